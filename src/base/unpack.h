/* unpack.h - copies a stream, inflated if need be, to a temporary source. */
#ifndef BASE_UNPACK_H
#define BASE_UNPACK_H

#include "base/source.h"

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } Packing;

Packing packing_of(const uint8_t *bytes, size_t length);

/* `size` is for the progress bar, and 0 if unknown. A stream that is cut off or damaged gives what
 * came before, and sets `out->damage`. */
bool unpack(int fd, uint64_t size, const char *temp_dir, SourceVetter *vet, Source *out,
            Error *error);

#endif
