/* hash.h - a fast hash of bytes, for tables in memory. Values are never stored or shown. */
#ifndef RUNTIME_HASH_H
#define RUNTIME_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* A full multiplication with its halves folded, so that every input bit reaches every output. */
static inline uint64_t hash_fold(uint64_t left, uint64_t right) {
    __extension__ unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load_64(const unsigned char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t load_32(const unsigned char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Takes 16 bytes a step. The last step overlaps the one before it instead of looping over a tail.
 */
static inline uint64_t hash_bytes(const void *data, size_t size, uint64_t seed) {
    const unsigned char *bytes = data;
    uint64_t key = seed * HASH_GOLDEN + UINT64_C(0xb7e151628aed2a6b);
    uint64_t state = seed ^ UINT64_C(0x243f6a8885a308d3);
    uint64_t first = 0, last = 0;
    if (size > 16) {
        for (size_t at = 0; at + 16 < size; at += 16)
            state = hash_fold(load_64(bytes + at) ^ key, load_64(bytes + at + 8) ^ state);
        first = load_64(bytes + size - 16);
        last = load_64(bytes + size - 8);
    } else if (size >= 8) {
        first = load_64(bytes);
        last = load_64(bytes + size - 8);
    } else if (size >= 4) {
        first = load_32(bytes);
        last = load_32(bytes + size - 4);
    } else if (size > 0) {
        first = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | bytes[size - 1];
    }
    return hash_fold(hash_fold(first ^ key, last ^ state) ^ size, HASH_GOLDEN);
}

#endif
