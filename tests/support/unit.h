/* unit.h - cmocka with what it needs first, and seeded random numbers. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* base/error.h has its own `fail`, so include this file first and fail with assert_true. */
#undef fail

/* The start of a test, without cmocka's unused state. */
#define TEST(name) static void name(void **unused_state __attribute__((unused)))

/* A number below `limit`, from SplitMix64. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit) {
    uint64_t mixed = *seed += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return (mixed ^ mixed >> 31) % limit;
}

#endif
