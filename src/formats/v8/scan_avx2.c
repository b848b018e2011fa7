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

/* One to eight digits, moved to the top of a word so that zeros lead them. */
static ALWAYS_INLINE uint64_t spelled(const uint8_t *digits, uint64_t length) {
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    return word << (-8 * length & 63);
}

/* Neighbouring digits are joined into pairs, then fours, then all eight. */
static ALWAYS_INLINE uint64_t value_of(uint64_t word) {
    word = (word & UINT64_C(0x0F0F0F0F0F0F0F0F)) * (10 << 8 | 1) >> 8;
    word = (word & UINT64_C(0x00FF00FF00FF00FF)) * (100 << 16 | 1) >> 16;
    return (word & UINT64_C(0x0000FFFF0000FFFF)) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The same in place, four words at a time. */
AVX2 static ALWAYS_INLINE void convert(uint64_t *word, const uint64_t *end) {
    for (; end - word >= 4; word += 4) {
        __m256i digits =
            _mm256_and_si256(_mm256_loadu_si256((__m256i *)word), _mm256_set1_epi8(15));
        __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
        __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
        __m256i upper = _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000));
        _mm256_storeu_si256((__m256i *)word, _mm256_add_epi64(upper, _mm256_srli_epi64(fours, 32)));
    }
    for (; word < end; word++) *word = value_of(*word);
}

/* The numbers that end within one stride: a bit where each starts, and one just after it. */
typedef struct {
    uint64_t starts, ends;
    uint64_t long_runs; /* a bit at each digit that eight more follow */
    unsigned length;    /* up to and with the last comma */
} Stride;

/* False if there are none, or anything is unusual. */
AVX2 static ALWAYS_INLINE bool find_numbers(const uint8_t *text, Stride *stride) {
    Masks masks = classify(text);
    if (!masks.commas) return false;
    unsigned length = STRIDE - (unsigned)__builtin_clzll(masks.commas);
    uint64_t digits = _bzhi_u64(masks.digits, length), runs = digits & digits >> 1;
    runs &= runs >> 2;
    runs &= runs >> 4;
    *stride = (Stride){digits & ~(digits << 1), ~digits & digits << 1, runs & runs >> 1, length};

    /* If numbers and commas take turns, this has a run of ones from each number to its comma. */
    uint64_t items = masks.commas - stride->starts;
    bool take_turns =
        (items & ~(items << 1)) == stride->starts && (~items & items << 1) == masks.commas;
    bool over_sixteen_digits = stride->long_runs & stride->long_runs >> 8;
    return take_turns && !over_sixteen_digits && !_bzhi_u64(masks.others, length);
}

/* If all are short, they are left for `convert`. */
AVX2 static ALWAYS_INLINE uint64_t *take_numbers(const uint8_t *text, Stride stride, bool all_short,
                                                 uint64_t *out) {
    for (; stride.starts;
         stride.starts = _blsr_u64(stride.starts), stride.ends = _blsr_u64(stride.ends)) {
        const uint8_t *number = text + _tzcnt_u64(stride.starts);
        uint64_t length = _tzcnt_u64(stride.ends) - _tzcnt_u64(stride.starts);
        if (all_short)
            *out++ = spelled(number, length);
        else if (length <= 8)
            *out++ = value_of(spelled(number, length));
        else
            *out++ = value_of(spelled(number, length - 8)) * 100000000 +
                     value_of(spelled(number + length - 8, 8));
    }
    return out;
}

AVX2 static size_t numbers(const uint8_t **at, const uint8_t *end, uint64_t *out, size_t most) {
    uint64_t *next = out, *unconverted = out;
    while (end - *at >= STRIDE && out + most - next >= MOST_PER_STRIDE) {
        Stride stride = {0};
        bool ordinary = find_numbers(*at, &stride);
        if (ordinary && !stride.long_runs) {
            next = take_numbers(*at, stride, true, next);
            *at += stride.length;
            continue;
        }
        convert(unconverted, next);
        if (ordinary) {
            next = take_numbers(*at, stride, false, next);
            *at += stride.length;
        } else if (!v8_portable_scanner.numbers(at, end, next++, 1)) {
            return (size_t)(next - 1 - out);
        }
        unconverted = next;
    }
    convert(unconverted, next);
    size_t count = (size_t)(next - out);
    return count + v8_portable_scanner.numbers(at, end, next, most - count);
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
