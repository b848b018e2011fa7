#include "formats/formats.h"

#include <string.h>

#include "formats/histogram.h"
#include "heap/build.h"

#define READER(name) extern const Reader name##_reader;
#include "reader_list.h"
#undef READER

static const Reader *const readers[] = {
#define READER(name) &name##_reader,
#include "reader_list.h" /* NOLINT(readability-duplicate-include) */
#undef READER
    NULL,
};

/* Files that people mistake for a dump we can read, and what they should do. */
static const struct {
    const char *magic, *advice;
} lookalikes[] = {
    {"\xFD"
     "7zXZ",
     "this is an xz file; unpack it, or pipe it in: xz -dc FILE | heaphound -"},
    {"BZh", "this is a bzip2 file; unpack it, or pipe it in: bzip2 -dc FILE | heaphound -"},
    {"PK\3\4", "this is a zip file; unpack the dump from it first"},
    {"\177ELF", "this is a program or a core dump; 'jhsdb jmap --binaryheap' turns a JVM's core "
                "into a heap dump"},
    {"FLR", "this is a Flight Recorder file, which has no heap in it"},
    {"JAVA PROFILE 1.0.1, created", "this is HPROF in text form; dump again with format=b"},
};

static const Reader *sniff(const Source *source, Error *error) {
    uint8_t start[SNIFF_BYTES + 1] = {0};
    size_t length = MIN(source->size, SNIFF_BYTES);
    if (!source_read(source, 0, start, length, error)) return NULL;
    for (const Reader *const *reader = readers; *reader; reader++)
        if ((*reader)->recognises(start, length)) return *reader;

    const char *cause = "not a heap dump: it is neither HPROF nor a V8 or Dart snapshot";
    for (size_t at = 0; at < COUNT_OF(lookalikes); at++)
        if (starts_with((char *)start, lookalikes[at].magic)) cause = lookalikes[at].advice;
    if (is_class_listing(source))
        cause = "this is a class histogram, which only 'classes' and 'diff' read";
    if (!length) cause = source->damage ? source->damage : "the file is empty";
    error_set(error, "%s", cause);
    return NULL;
}

static bool vet(const Source *so_far, uint64_t *checked) {
    if (so_far->size < SNIFF_BYTES) return true;
    Error ignored; /* it comes up again when the reader is chosen */
    const Reader *reader = sniff(so_far, &ignored);
    if (!reader) return so_far->size <= LARGEST_LISTING && is_class_listing(so_far);
    return !reader->vet || reader->vet(so_far, checked);
}

bool heap_open(Heap *heap, const char *path, const HeapOptions *options, Error *error) {
    return heap_init(heap, options, error) &&
           source_open(&heap->source, path, options->temp_dir, vet, error) &&
           (heap->reader = sniff(&heap->source, error));
}

bool heap_load(Heap *heap, Error *error) {
    const char *damage = heap->source.damage;
    if (!heap->reader->load(heap, error)) return damage && fail_within(error, "%s", damage);
    if (!damage) return true;
    heap->complete = false;
    return heap_warn(heap, error, "%s after %ju unpacked bytes", damage,
                     (uintmax_t)heap->source.size);
}
