#include "base/bitmap.h"

size_t bitmap_next(const uint64_t *bitmap, size_t bits, size_t bit) {
    if (bit >= bits) return bits;
    size_t at = bit / 64;
    uint64_t word = bitmap[at] & UINT64_MAX << bit % 64;
    while (!word) {
        if (++at == bitmap_words(bits)) return bits;
        word = bitmap[at];
    }
    return at * 64 + (size_t)__builtin_ctzll(word);
}

bool ranked_count(RankedBitmap *set, size_t bits, const char *purpose, Error *error) {
    set->ranks = COLUMN_NEW(purpose, bitmap_words(bits), uint32_t, error);
    if (!set->ranks) return false;
    set->members = 0;
    for (size_t at = 0; at < bitmap_words(bits); at++) {
        set->ranks[at] = set->members;
        set->members += (uint32_t)__builtin_popcountll(set->words[at]);
    }
    return true;
}

void ranked_free(RankedBitmap *set) {
    column_free(set->words);
    column_free(set->ranks);
    *set = (RankedBitmap){0};
}
