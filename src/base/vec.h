/* vec.h - growable arrays, kept in columns. A zeroed VEC is empty. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdlib.h>

#include "base/column.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` items. `purpose` is the column's. */
#define vec_reserve(vec, more, purpose, error)                                                     \
    (((vec)->items && (vec)->capacity - (vec)->count >= (more)) ||                                 \
     vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count + (more), sizeof *(vec)->items,        \
              purpose, error))

/* The item comes last, so that it can be a compound literal. */
#define vec_push(vec, purpose, error, ...)                                                         \
    (vec_reserve(vec, 1, purpose, error) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_sort(vec, compare) sort_items((vec)->items, (vec)->count, sizeof *(vec)->items, compare)
#define vec_free(vec)                                                                              \
    (column_free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* `item` is a pointer to each item in turn. The vector must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declared name */
#define FOR_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size,
              const char *purpose, Error *error);

/* qsort, but `items` may be NULL when there are none. */
static inline void sort_items(void *items, size_t count, size_t item_size,
                              int (*compare)(const void *, const void *)) {
    if (items) qsort(items, count, item_size, compare);
}

#endif
