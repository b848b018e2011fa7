/* chunk.h - the pieces that arenas are made of, and the process's stock of spare ones. */
#ifndef RUNTIME_CHUNK_H
#define RUNTIME_CHUNK_H

#include <heaphound/arena.h>

#include "runtime/charge.h"

/* The powers of two between these are kept for reuse. The smallest keeps an idle arena cheap. The
 * largest bounds how far a job's figures can be from the bytes that it asked for. arena.h and the
 * guide state both. */
enum { SMALLEST_CHUNK = 1 << 10, LARGEST_CHUNK = 1 << 18 };

typedef struct Chunk {
    struct Chunk *older;
    size_t size; /* with this header */
    Charge charge;
    _Alignas(HH_ALIGNMENT) char bytes[];
} Chunk;

static inline size_t chunk_capacity(const Chunk *chunk) {
    return chunk->size - sizeof *chunk;
}

/* A chunk of exactly `size` bytes, charged to the current job and poisoned. */
Chunk *hh__chunk_take(hh_tag tag, size_t size);

/* Refunds the chunk, and keeps or frees it. */
void hh__chunk_give_back(Chunk *chunk);

void hh__chunks_shutdown(void);

#endif
