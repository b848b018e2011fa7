#include "formats/histogram.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/hprof/names.h"

enum { HEAD_BYTES = 4096, MOST_DIGITS = 15 };

static const char heading[] = "#instances";

/* PowerShell redirects a program's output as UTF-16. */
static bool read_text(const Source *source, size_t size, Text *text, Error *error) {
    uint8_t *bytes = COLUMN_NEW("input", size + 2, uint8_t, error);
    bool ok = bytes && source_read(source, 0, bytes, size, error);
    if (ok && (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2)))
        text_add_utf16(text, bytes, size / 2, *bytes == 0xFE);
    else if (ok)
        text_add_bytes(text, bytes, size);
    column_free(bytes);
    return ok && (!text->failed || fail_no_memory(error));
}

bool is_class_listing(const Source *source) {
    Text text = {0};
    Error ignored; /* it comes up again when the file is read as a dump */
    read_text(source, MIN(source->size, HEAD_BYTES), &text, &ignored);
    const char *start = strstr(text_string(&text), heading);
    bool found = start && strstr(start, "#bytes");
    text_free(&text);
    return found;
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

static bool take_number(const char **text, uint64_t *number) {
    const char *start = skip_blanks(*text), *end = start;
    for (*number = 0; isdigit((unsigned char)*end); end++) *number = *number * 10 + (*end - '0');
    *text = end;
    return end > start && end - start <= MOST_DIGITS;
}

/* "   1:   1000   24000  java.lang.String (java.base@17)" */
static bool parse_row(const char *line, ListedClass *class, Text *name) {
    uint64_t rank;
    if (!take_number(&line, &rank) || *line++ != ':' || !take_number(&line, &class->count) ||
        !take_number(&line, &class->shallow) || !isblank((unsigned char)*line))
        return false;
    line = skip_blanks(line);
    const char *module = strstr(line, " (");
    size_t length = module ? (size_t)(module - line) : strlen(line);
    while (length && isblank((unsigned char)line[length - 1])) length--;
    text_cut(name, 0);
    spell_java_class(name, line, length);
    return length > 0;
}

static bool parse_total(const char *line, uint64_t *count, uint64_t *shallow) {
    if (!starts_with(line, "Total")) return false;
    line += strlen("Total");
    return take_number(&line, count) && take_number(&line, shallow);
}

static bool add_class(ClassListing *listing, ListedClass class, const Text *name, Error *error) {
    listing->count += class.count;
    listing->shallow += class.shallow;
    if ((listing->count | listing->shallow) >> 60)
        return fail(error, "the numbers in this class histogram are too large for any heap");
    class.name = text_keep(name, listing->arena);
    return (class.name || fail_no_memory(error)) &&
           vec_push(&listing->classes, "classes", error, class);
}

/* `text` begins within the heading, and is cut into lines. */
static bool parse_lines(ClassListing *listing, char *text, Error *error) {
    Text name = {0};
    bool ok = true;
    listing->damage = "the class histogram ends before its total, so classes are missing";
    strsep(&text, "\r\n");
    for (const char *line; ok && (line = strsep(&text, "\r\n"));) {
        ListedClass class;
        uint64_t count, shallow;
        if (strstr(line, heading)) {
            ok = fail(error, "it has more than one class histogram; put each in a file of its own");
        } else if (parse_total(skip_blanks(line), &count, &shallow)) {
            bool agrees = count == listing->count && shallow == listing->shallow;
            listing->damage =
                agrees ? NULL : "the rows of the class histogram don't add up to its total";
        } else if (text && parse_row(line, &class, &name)) { /* an unended line may be cut */
            ok = add_class(listing, class, &name, error);
        }
    }
    text_free(&name);
    return ok && (listing->classes.count || fail(error, "this class histogram has no rows"));
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const ListedClass *)left)->name, ((const ListedClass *)right)->name);
}

static int largest_first(const void *left, const void *right) {
    const ListedClass *a = left, *b = right;
    return a->shallow != b->shallow ? COMPARE(b->shallow, a->shallow) : by_name(a, b);
}

static void sum_namesakes(ClassListing *listing) {
    vec_sort(&listing->classes, by_name);
    ListedClass *kept = listing->classes.items;
    for (size_t at = 1; at < listing->classes.count; at++) {
        const ListedClass *class = &listing->classes.items[at];
        if (by_name(kept, class)) {
            *++kept = *class;
        } else {
            kept->count += class->count;
            kept->shallow += class->shallow;
        }
    }
    listing->classes.count = (size_t)(kept - listing->classes.items) + 1;
    vec_sort(&listing->classes, largest_first);
}

bool listing_read(ClassListing *listing, const Source *source, Error *error) {
    *listing = (ClassListing){.arena = hh_arena_create(hh_tag_named("names"))};
    if (!listing->arena) return fail_no_memory(error);
    if (source->size > LARGEST_LISTING)
        return fail(error, "a class histogram can have %s at most",
                    human_bytes(LARGEST_LISTING).text);
    Text text = {0};
    bool ok = read_text(source, source->size, &text, error);
    char *start = ok ? strstr(text_string(&text), heading) : NULL;
    ok = ok && (start || fail(error, "this is no class histogram")) &&
         parse_lines(listing, start, error);
    if (ok) sum_namesakes(listing);
    text_free(&text);
    return ok;
}

void listing_free(ClassListing *listing) {
    vec_free(&listing->classes);
    if (listing->arena) hh_arena_destroy(listing->arena);
    *listing = (ClassListing){0};
}
