/* mapping.h - zero-filled address space for large blocks, anonymous or backed by a file. */
#ifndef RUNTIME_MAPPING_H
#define RUNTIME_MAPPING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *start;   /* aligned to a huge page */
    size_t length; /* whole pages */
    int file;      /* -1 if anonymous */
} Mapping;

/* `directory` is where to make the file, or NULL for none. A `sparse` mapping is not counted
 * against the kernel's commit limit. On failure these two set errno and change nothing. */
bool hh__mapping_create(Mapping *mapping, size_t length, const char *directory, bool sparse);
bool hh__mapping_resize(Mapping *mapping, size_t length);

void hh__mapping_want_huge_pages(const Mapping *mapping);
void hh__mapping_destroy(Mapping mapping);

#endif
