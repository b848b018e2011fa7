/* hash.h - the 64-bit hashes that stand for an ABI. They are the same on every machine.
 *
 * Where order matters, hashes are chained with hash_mix. Where it doesn't, they are added.
 */
#ifndef CLASSPATH_HASH_H
#define CLASSPATH_HASH_H

#include <endian.h>

/* Most inputs are a few bytes long, so a call would cost as much as the hash. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "classpath/bytes.h"

static inline uint64_t hash_bytes(Bytes bytes) {
    return XXH3_64bits(bytes.data, bytes.size);
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    const uint64_t pair[] = {htole64(hash), htole64(value)};
    return XXH3_64bits(pair, sizeof pair);
}

#endif
