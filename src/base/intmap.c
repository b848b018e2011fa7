#include "base/intmap.h"

#include "base/column.h"

static bool grow(IntMap *map, Error *error) {
    IntMap grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 64};
    grown.entries = COLUMN_NEW("lookup", grown.capacity, IntMapEntry, error);
    if (!grown.entries) return false;
    for (size_t at = 0; at < map->capacity; at++) {
        IntMapEntry entry = map->entries[at];
        if (entry.tag) *intmap_probe(&grown, entry.tag - 1) = entry;
    }
    column_free(map->entries);
    *map = grown;
    return true;
}

uint64_t *intmap_at(IntMap *map, uint64_t key, Error *error) {
    if (key == UINT64_MAX) {
        error_set(error, "0x%jx is not a possible id", (uintmax_t)key);
        return NULL;
    }
    if (map->count * 2 >= map->capacity && !grow(map, error)) return NULL;
    IntMapEntry *entry = intmap_probe(map, key);
    map->count += !entry->tag;
    entry->tag = key + 1;
    return &entry->value;
}

bool intmap_put(IntMap *map, uint64_t key, uint64_t value, Error *error) {
    uint64_t *slot = intmap_at(map, key, error);
    if (slot) *slot = value;
    return slot != NULL;
}

void intmap_free(IntMap *map) {
    column_free(map->entries);
    *map = (IntMap){0};
}
