/* scan_avx2.c - sorts 64 bytes at a time into digits, commas and spaces, so that no branch depends
 * on how long a number is. Whatever is unusual goes to the portable scanner. */
#include "formats/v8/scan.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#include "base/macros.h"

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

enum { STRIDE = 64, MOST_PER_STRIDE = STRIDE / 2 };

/* One bit for each byte. */
typedef struct {
    uint64_t digits, commas, others;
} Masks;

AVX2 static ALWAYS_INLINE uint64_t bits_of(__m256i matches, unsigned shift) {
    return (uint64_t)(uint32_t)_mm256_movemask_epi8(matches) << shift;
}

AVX2 static ALWAYS_INLINE Masks classify(const uint8_t *bytes) {
    /* Each kind of white space is at the place of its low four bits. */
    const __m256i spaces = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, 0, '\r', 0, 0));
    uint64_t digits = 0, commas = 0, blanks = 0;
#pragma GCC unroll 2
    for (unsigned half = 0; half < STRIDE; half += STRIDE / 2) {
        __m256i text = _mm256_loadu_si256((const __m256i *)(bytes + half));
        digits |= bits_of(_mm256_cmpgt_epi8(text, _mm256_set1_epi8('0' - 1)), half) &
                  bits_of(_mm256_cmpgt_epi8(_mm256_set1_epi8('9' + 1), text), half);
        commas |= bits_of(_mm256_cmpeq_epi8(text, _mm256_set1_epi8(',')), half);
        blanks |= bits_of(_mm256_cmpeq_epi8(text, _mm256_shuffle_epi8(spaces, text)), half);
    }
    return (Masks){digits, commas, ~(digits | commas | blanks)};
}

AVX2 static Tally tally(const uint8_t *bytes, size_t length) {
    uint64_t commas = 0, others = 0;
    for (size_t at = 0; at < length; at += STRIDE) {
        Masks masks = classify(bytes + at);
        unsigned wanted = (unsigned)MIN(length - at, STRIDE);
        commas += (uint64_t)__builtin_popcountll(_bzhi_u64(masks.commas, wanted));
        others |= _bzhi_u64(masks.others, wanted);
    }
    return (Tally){commas, !others};
}

/* One to eight digits: neighbours are joined into pairs, then fours, then all. */
static ALWAYS_INLINE uint64_t short_number(const uint8_t *digits, uint64_t length) {
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    word = word << (64 - 8 * length) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    word = word * (10 << 8 | 1) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
    word = word * (100 << 16 | 1) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Reads the numbers that end within the next stride, if all are ordinary. */
AVX2 static ALWAYS_INLINE size_t one_stride(const uint8_t **at, uint64_t *out) {
    const uint8_t *text = *at;
    Masks masks = classify(text);
    if (!masks.commas) return 0;
    unsigned used = STRIDE - (unsigned)__builtin_clzll(masks.commas);
    uint64_t digits = _bzhi_u64(masks.digits, used);
    uint64_t starts = digits & ~(digits << 1), ends = ~digits & digits << 1;

    /* If numbers and commas take turns, this has a run of ones from each number to its comma. */
    uint64_t items = masks.commas - starts;
    if (_bzhi_u64(masks.others, used) || (items & ~(items << 1)) != starts ||
        (~items & items << 1) != masks.commas)
        return 0;

    size_t count = 0;
    for (; starts; starts = _blsr_u64(starts), ends = _blsr_u64(ends)) {
        const uint8_t *number = text + _tzcnt_u64(starts);
        uint64_t length = _tzcnt_u64(ends) - _tzcnt_u64(starts);
        if (UNLIKELY(length > 8)) {
            if (length > 16) return 0;
            out[count++] =
                short_number(number, length - 8) * 100000000 + short_number(number + length - 8, 8);
        } else {
            out[count++] = short_number(number, length);
        }
    }
    *at += used;
    return count;
}

AVX2 static size_t numbers(const uint8_t **at, const uint8_t *end, uint64_t *out, size_t most) {
    size_t count = 0;
    while (end - *at >= STRIDE && most - count >= MOST_PER_STRIDE) {
        size_t more = one_stride(at, out + count);
        if (!more && !(more = v8_portable_scanner.numbers(at, end, out + count, 1))) return count;
        count += more;
    }
    return count + v8_portable_scanner.numbers(at, end, out + count, most - count);
}

const Scanner *v8_vector_scanner(void) {
    static const Scanner scanner = {tally, numbers};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? &scanner : NULL;
}

#else

const Scanner *v8_vector_scanner(void) {
    return NULL;
}

#endif
