/* memory.h - the library's own allocations, which all go through the user's hh_allocator. */
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include <heaphound/base.h>

/* No request above this is tried, so adding a header or padding to a size cannot overflow. */
#define LARGEST_REQUEST (SIZE_MAX / 4)

/* These set errno to ENOMEM on failure. Sizes must not be 0; pointers may be NULL. */
void *hh__allocate(size_t size);
void *hh__allocate_zeroed(size_t size);
void *hh__reallocate(void *memory, size_t size);
void hh__release(void *memory);

/* Returns an array with room for `count` items. On failure that is the old, smaller one. */
void *hh__grow(void *items, size_t *capacity, size_t count, size_t item_size);

/* Makes room in a growing array, or is false. Its arguments are evaluated more than once. */
#define RESERVE(items, capacity, count)                                                            \
    ((count) <= (capacity) ||                                                                      \
     ((items) = hh__grow(items, &(capacity), count, sizeof *(items)), (count) <= (capacity)))

/* `alignment` is a power of two. */
static inline size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline char *align_up(char *pointer, size_t alignment) {
    return pointer + (-(uintptr_t)pointer & (alignment - 1));
}

#endif
