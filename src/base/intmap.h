/* intmap.h - a hash map from 64-bit integers to 64-bit integers. A zeroed IntMap is empty.
 *
 * Any key but UINT64_MAX works. Threads may share a map while nobody adds to it.
 */
#ifndef BASE_INTMAP_H
#define BASE_INTMAP_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint64_t tag; /* the key plus one; 0 in a free entry */
    uint64_t value;
} IntMapEntry;

typedef struct {
    IntMapEntry *entries;
    size_t count, capacity;
} IntMap;

static inline IntMapEntry *intmap_probe(const IntMap *map, uint64_t key) {
    /* Keys are often aligned addresses; the high half of this product mixes in all their bits. */
    size_t at = (key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    for (;; at++) {
        IntMapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->tag == key + 1 || !entry->tag) return entry;
    }
}

/* The key's value, or 0 if it has none. */
static inline uint64_t intmap_get(const IntMap *map, uint64_t key) {
    return map->entries ? intmap_probe(map, key)->value : 0;
}

/* Where the key's value is, after adding it as 0 if it is new. Valid until the next addition. */
uint64_t *intmap_at(IntMap *map, uint64_t key, Error *error);

bool intmap_put(IntMap *map, uint64_t key, uint64_t value, Error *error);
void intmap_free(IntMap *map);

#endif
