#include "formats/v8/weakmap.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/v8/scan.h"

/* Finds ` @DIGITS` followed by `words`, and gives where they end; or NULL. */
static const char *after_id_and(const char *from, const char *words) {
    for (const char *at = from; (at = strstr(at, " @")); at++) {
        size_t digits = strspn(at + 2, "0123456789");
        if (digits && starts_with(at + 2 + digits, words)) return at + 2 + digits + strlen(words);
    }
    return NULL;
}

bool v8_names_weak_entry(const char *name, uint64_t *table_id) {
    static const char opening[] = " / part of key (";
    if (!is_digit(*name)) return false;
    const char *at = name + strspn(name, "0123456789");
    if (!starts_with(at, opening) || strpbrk(at, "\n\r")) return false;
    at = after_id_and(at + strlen(opening), ") -> value (");
    while (at && (at = after_id_and(at, ") pair in WeakMap (table @"))) {
        char *end;
        *table_id = strtoull(at, &end, 10);
        if (is_digit(*at) && !strcmp(end, ")")) return true;
    }
    return false;
}
