/* ids.h - from an object's id to its node, and back.
 *
 * Ids are addresses, so they are dense: a bitmap with a bit for each possible address, and a count
 * of the bits before each word, numbers the objects in address order. A lookup costs one cache
 * miss. Only the stretches of address space that hold objects get words.
 */
#ifndef FORMATS_HPROF_IDS_H
#define FORMATS_HPROF_IDS_H

#include "heap/archive.h"
#include "heap/graph.h"

typedef struct {
    uint32_t bits;
    Node first; /* the node of its lowest bit */
} IdWord;

enum { WORD_SHIFT = 5, PAGE_SHIFT = 12, PAGE_WORDS = 1 << PAGE_SHIFT };

typedef struct {
    uint64_t first_key; /* the key of a word is id >> grain >> WORD_SHIFT */
    uint64_t first_word;
} IdPage;

typedef struct {
    unsigned grain; /* every id is a multiple of 1 << grain */
    Node node_count;
    IntMap directory; /* from a page's number to its place in `words`, packed: see ids_word */
    /* The same as a plain table, for the pages from the lowest on. An index does without. */
    uint64_t *low_pages, lowest_page, low_page_count;
    VEC(IdPage) pages;
    IdWord *words;
    uint64_t word_count;
    uint64_t *hints; /* the word of every 64th node */
} Ids;

/* One thread's notes of the ids that it met, 64 possible ones at a time. */
typedef struct {
    uint64_t key, bits;
} IdRun;
typedef VEC(IdRun) IdRuns;

static inline bool ids_note(IdRuns *runs, uint64_t id, unsigned grain, Error *error) {
    uint64_t key = id >> grain >> 6, bit = UINT64_C(1) << (id >> grain & 63);
    if (runs->count && vec_last(runs).key == key) {
        vec_last(runs).bits |= bit;
        return true;
    }
    return vec_push(runs, "addresses", error, (IdRun){key, bit});
}

/* Sets out the pages; `word_count` then tells how much memory ids_fill will take. */
bool ids_plan(Ids *ids, const IdRuns *notes, size_t note_count, Error *error);
bool ids_fill(Ids *ids, const IdRuns *notes, size_t note_count, Error *error);

static ALWAYS_INLINE IdWord *ids_word(const Ids *ids, uint64_t key) {
    uint64_t low = (key >> PAGE_SHIFT) - ids->lowest_page;
    uint64_t page = UNLIKELY(low >= ids->low_page_count)
                        ? intmap_get(&ids->directory, key >> PAGE_SHIFT)
                        : ids->low_pages[low];
    uint64_t lowest = page & (PAGE_WORDS - 1), length = page >> PAGE_SHIFT & (2 * PAGE_WORDS - 1);
    uint64_t within = (key & (PAGE_WORDS - 1)) - lowest;
    return within < length ? &ids->words[(page >> (2 * PAGE_SHIFT + 1)) + within] : NULL;
}

/* NO_NODE for 0, and for an id that has no record. */
static ALWAYS_INLINE Node ids_node(const Ids *ids, uint64_t id) {
    uint64_t slot = id >> ids->grain;
    const IdWord *word = ids_word(ids, slot >> WORD_SHIFT);
    uint32_t bit = UINT32_C(1) << (slot & 31);
    if (!word || !(word->bits & bit) || slot << ids->grain != id) return NO_NODE;
    return word->first + (Node)__builtin_popcount(word->bits & (bit - 1));
}

uint64_t ids_id(const Ids *ids, Node node);

/* How far the next higher id is from this object's; 0 if it is the last. */
uint64_t ids_gap(const Ids *ids, Node node);

void ids_archive(Ids *ids, Archive *archive);
void ids_free(Ids *ids);

#endif
