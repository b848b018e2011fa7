/* sources.h - many lists of ascending numbers, packed. Part of dominators.c.
 *
 * Most entries belong to a few long lists, and there lie close together: a class is referred to
 * from nearly everywhere. So a list is a chain of small blocks of differences, at about a byte an
 * entry.
 */
#ifndef ANALYSIS_SOURCES_H
#define ANALYSIS_SOURCES_H

#include <stdint.h>

#include "base/macros.h"
#include "base/vec.h"

enum { BLOCK_BYTES = 23, BLOCK_ENTRIES = BLOCK_BYTES + 1, LONGEST_DIFFERENCE = 5 };

typedef struct {
    uint32_t older;  /* the next block; 0 ends the list */
    uint32_t newest; /* the block's largest entry */
    uint8_t used;
    uint8_t differences[BLOCK_BYTES]; /* LEB128, in the order in which they were added */
} SourceBlock;

/* Block 0 is never used, so that 0 can be the empty list. */
typedef VEC(SourceBlock) SourceBlocks;

static inline bool sources_add(SourceBlocks *blocks, uint32_t *list, uint32_t entry, Error *error) {
    if (*list && blocks->items[*list].used <= BLOCK_BYTES - LONGEST_DIFFERENCE) {
        SourceBlock *block = &blocks->items[*list];
        uint32_t difference = entry - block->newest;
        for (; difference >= 0x80; difference >>= 7)
            block->differences[block->used++] = (uint8_t)(difference | 0x80);
        block->differences[block->used++] = (uint8_t)difference;
        block->newest = entry;
        return true;
    }
    if (blocks->count > UINT32_MAX) return fail(error, "the heap is too densely linked");
    SourceBlock block = {*list, entry};
    *list = (uint32_t)blocks->count;
    return vec_push(blocks, "dominators", error, block);
}

/* Gives one block's entries, the largest first, and returns how many there are. */
static inline size_t sources_unpack(const SourceBlock *block, uint32_t entries[BLOCK_ENTRIES]) {
    size_t count = 0;
    entries[count++] = block->newest;
    for (size_t at = block->used; at; count++) {
        uint32_t difference = block->differences[--at];
        while (at && block->differences[at - 1] & 0x80)
            difference = difference << 7 | (block->differences[--at] & 0x7F);
        entries[count] = entries[count - 1] - difference;
    }
    return count;
}

#endif
