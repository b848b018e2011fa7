/* codec.h - classes as bytes: the snapshot file, and what the cache keeps for a jar.
 *
 *   file    "HHABI\r\n\0", version, stage, count, classes, and an XXH3 of all that
 *   class   how much of the previous name it shares, the rest of its name, flags, nesting, hash,
 *           package, count and names of supertypes, count and list of members
 *   member  name, flags, and at member level its hash
 *
 * Numbers are varints, and hashes 8 bytes, lowest first. Other names than a class's own go through
 * a table of recent ones, where the XXH3 of a name picks its slot: 0 is no name, 1 and a text put a
 * name in its slot, and 2 plus a slot is the name there. Nothing is compressed: the hashes wouldn't
 * shrink, and the bytes would depend on a library's version.
 */
#ifndef CLASSPATH_CODEC_H
#define CLASSPATH_CODEC_H

#include "base/source.h"
#include "classpath/abi.h"

typedef enum {
    STAGE_LINKED,
    STAGE_UNLINKED, /* each class is followed by the fields that linking needs */
} AbiStage;

typedef VEC(uint8_t) Encoding;

/* Appends to an empty `out`. */
bool abi_encode(const AbiClasses *classes, AbiStage stage, Encoding *out, Error *error);

/* Writes a snapshot file without holding all of it, and gives its size. For the main thread. */
bool abi_save(const Snapshot *snapshot, const char *path, uint64_t *size, Error *error);

/* Appends to `classes`. Threads may do this at once, each as its own `worker`. */
bool abi_decode(Workspace *workspace, unsigned worker, Bytes bytes, AbiStage stage,
                AbiClasses *classes, Error *error);

/* Whether the path is that of a regular file that begins as a snapshot does. */
bool abi_is_snapshot(const char *path);

/* These two name the path in their errors. Writing is for the main thread. */
bool encoding_read(Encoding *encoding, const char *path, Error *error);
bool encoding_write(const Encoding *encoding, const char *path, Error *error);

static inline Bytes encoding_bytes(const Encoding *encoding) {
    return (Bytes){encoding->items, encoding->count};
}

#endif
