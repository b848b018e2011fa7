#include "runtime/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static hh_allocator custom; /* all NULL while malloc is in use */

void hh_set_allocator(const hh_allocator *allocator) {
    custom = allocator ? *allocator : (hh_allocator){0};
}

static void *checked(void *memory) {
    if (!memory) errno = ENOMEM;
    return memory;
}

void *hh__allocate(size_t size) {
    return checked(custom.allocate ? custom.allocate(custom.context, size) : malloc(size));
}

void *hh__allocate_zeroed(size_t size) {
    if (!custom.allocate) return checked(calloc(1, size));
    void *memory = hh__allocate(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *hh__reallocate(void *memory, size_t size) {
    if (!memory) return hh__allocate(size);
    if (!custom.reallocate) return checked(realloc(memory, size));
    return checked(custom.reallocate(custom.context, memory, size));
}

void hh__release(void *memory) {
    if (!custom.release)
        free(memory);
    else if (memory)
        custom.release(custom.context, memory);
}

void *hh__grow(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (count > LARGEST_REQUEST / item_size) return items;
    size_t larger = 2 * count + 16;
    void *grown = hh__reallocate(items, larger * item_size);
    if (!grown) return items;
    *capacity = larger;
    return grown;
}
