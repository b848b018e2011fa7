/* mix.h - a quick hash of a few integers, for when a call to xxHash costs more than the work. */
#ifndef BASE_MIX_H
#define BASE_MIX_H

#include <stdint.h>

/* Order matters. Every bit of either argument reaches every bit of the result. */
static inline uint64_t mix_in(uint64_t hash, uint64_t more) {
    hash = (hash * UINT64_C(0xD6E8FEB86659FD93) + more + 1) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return hash ^ hash >> 29;
}

#endif
