#include "formats/hprof/ids.h"

enum { HINT_STEP = 64, TABLE_ROWS_PER_PAGE = 16 };

static uint64_t pack_page(uint64_t first_word, uint64_t lowest, uint64_t length) {
    return first_word << (2 * PAGE_SHIFT + 1) | length << PAGE_SHIFT | lowest;
}

static uint64_t page_length(uint64_t page) {
    return page >> PAGE_SHIFT & (2 * PAGE_WORDS - 1);
}

/* Widens the page of a run to take its two words. */
static bool cover(Ids *ids, const IdRun *run, Error *error) {
    uint64_t key = 2 * run->key, from = key & (PAGE_WORDS - 1), to = from + 2;
    uint64_t *page = intmap_at(&ids->directory, key >> PAGE_SHIFT, error);
    if (!page) return false;
    if (*page) {
        uint64_t lowest = *page & (PAGE_WORDS - 1);
        to = MAX(to, lowest + page_length(*page));
        from = MIN(from, lowest);
    }
    *page = pack_page(0, from, to - from);
    return true;
}

static int by_key(const void *left, const void *right) {
    return COMPARE(((const IdPage *)left)->first_key, ((const IdPage *)right)->first_key);
}

static bool tabulate_low_pages(Ids *ids, Error *error) {
    size_t count = ids->pages.count * TABLE_ROWS_PER_PAGE;
    if (!(ids->low_pages = COLUMN_NEW("addresses", count, uint64_t, error))) return false;
    ids->lowest_page = count ? ids->pages.items[0].first_key >> PAGE_SHIFT : 0;
    ids->low_page_count = count;
    for (size_t at = 0; at < count; at++)
        ids->low_pages[at] = intmap_get(&ids->directory, ids->lowest_page + at);
    return true;
}

bool ids_plan(Ids *ids, const IdRuns *notes, size_t note_count, Error *error) {
    for (const IdRuns *runs = notes; runs < notes + note_count; runs++)
        FOR_EACH (run, runs)
            if (!cover(ids, run, error)) return false;
    for (size_t at = 0; at < ids->directory.capacity; at++) {
        IntMapEntry entry = ids->directory.entries[at];
        IdPage page = {(entry.tag - 1) << PAGE_SHIFT | (entry.value & (PAGE_WORDS - 1))};
        if (entry.tag && !vec_push(&ids->pages, "addresses", error, page)) return false;
    }
    vec_sort(&ids->pages, by_key);
    FOR_EACH (page, &ids->pages) {
        uint64_t *packed = &intmap_probe(&ids->directory, page->first_key >> PAGE_SHIFT)->value;
        page->first_word = ids->word_count;
        *packed |= pack_page(page->first_word, 0, 0);
        ids->word_count += page_length(*packed);
    }
    return tabulate_low_pages(ids, error);
}

static size_t hint_count(const Ids *ids) {
    return ids->node_count / HINT_STEP + 2;
}

static bool make_hints(Ids *ids, Error *error) {
    ids->hints = COLUMN_NEW("addresses", hint_count(ids), uint64_t, error);
    if (!ids->hints) return false;
    uint64_t word = 0;
    for (size_t hint = 0; hint < hint_count(ids); hint++) {
        while (word + 1 < ids->word_count && ids->words[word + 1].first <= hint * HINT_STEP) word++;
        ids->hints[hint] = word;
    }
    return true;
}

bool ids_fill(Ids *ids, const IdRuns *notes, size_t note_count, Error *error) {
    ids->words = COLUMN_NEW("addresses", ids->word_count, IdWord, error);
    if (!ids->words) return false;
    for (const IdRuns *runs = notes; runs < notes + note_count; runs++) {
        FOR_EACH (run, runs) {
            IdWord *words = ids_word(ids, 2 * run->key);
            words[0].bits |= (uint32_t)run->bits;
            words[1].bits |= (uint32_t)(run->bits >> 32);
        }
    }
    ids->node_count = FIRST_OBJECT;
    for (IdWord *word = ids->words; word < ids->words + ids->word_count; word++) {
        word->first = ids->node_count;
        ids->node_count += (Node)__builtin_popcount(word->bits);
    }
    return make_hints(ids, error);
}

uint64_t ids_id(const Ids *ids, Node node) {
    uint64_t word = ids->hints[node / HINT_STEP];
    for (uint64_t last = ids->hints[node / HINT_STEP + 1]; word < last;) {
        uint64_t middle = last - (last - word) / 2;
        if (ids->words[middle].first <= node)
            word = middle;
        else
            last = middle - 1;
    }
    const IdPage *page = ids->pages.items;
    for (size_t left = ids->pages.count; left > 1; left -= left / 2)
        if (page[left / 2].first_word <= word) page += left / 2;

    uint32_t bits = ids->words[word].bits;
    for (Node before = ids->words[word].first; before < node; before++) bits &= bits - 1;
    uint64_t key = page->first_key + (word - page->first_word);
    return (key << WORD_SHIFT | (uint64_t)__builtin_ctz(bits)) << ids->grain;
}

uint64_t ids_gap(const Ids *ids, Node node) {
    return node + 1 < ids->node_count ? ids_id(ids, node + 1) - ids_id(ids, node) : 0;
}

void ids_archive(Ids *ids, Archive *archive) {
    archive_value(archive, "id grain", ids->grain);
    archive_value(archive, "id count", ids->node_count);
    archive_value(archive, "id words", ids->word_count);
    archive_intmap(archive, "id directory", &ids->directory);
    archive_vec(archive, "id pages", &ids->pages);
    archive_column(archive, "id words", ids->words, ids->word_count);
    archive_column(archive, "id hints", ids->hints, hint_count(ids));
}

void ids_free(Ids *ids) {
    intmap_free(&ids->directory);
    column_free(ids->low_pages);
    vec_free(&ids->pages);
    column_free(ids->words);
    column_free(ids->hints);
}
