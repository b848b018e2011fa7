#include "base/vec.h"

#include <string.h>

#include "base/macros.h"

bool vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size,
              const char *purpose, Error *error) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    size_t grown = MAX(wanted, *capacity + *capacity / 2 + 8);
    items = items ? column_resize(items, grown, item_size, error)
                  : column_new(purpose, grown, item_size, error);
    if (!items) return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}
