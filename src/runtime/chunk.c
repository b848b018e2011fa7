#include "runtime/chunk.h"

#include <pthread.h>

#include "runtime/memory.h"
#include "runtime/poison.h"

enum { SIZE_CLASSES = 9, DEFAULT_CAP = 64 << 20 };
_Static_assert(SMALLEST_CHUNK << (SIZE_CLASSES - 1) == LARGEST_CHUNK, "one class for each size");

static struct {
    pthread_mutex_t lock;
    Chunk *newest[SIZE_CLASSES];
    size_t size, cap;
} spare = {.lock = PTHREAD_MUTEX_INITIALIZER, .cap = DEFAULT_CAP};

/* The list for chunks of this size, or NULL if they are not kept. */
static Chunk **list_for(size_t size) {
    if (size < SMALLEST_CHUNK || size > LARGEST_CHUNK || (size & (size - 1))) return NULL;
    return &spare.newest[__builtin_ctzl(size / SMALLEST_CHUNK)];
}

static Chunk *pop(Chunk **list) {
    Chunk *chunk = *list;
    if (chunk) {
        *list = chunk->older;
        spare.size -= chunk->size;
    }
    return chunk;
}

static Chunk *take_spare(size_t size) {
    Chunk **list = list_for(size);
    if (!list) return NULL;
    pthread_mutex_lock(&spare.lock);
    Chunk *chunk = pop(list);
    pthread_mutex_unlock(&spare.lock);
    return chunk;
}

static bool keep_spare(Chunk *chunk) {
    Chunk **list = list_for(chunk->size);
    if (!list) return false;
    pthread_mutex_lock(&spare.lock);
    bool fits = spare.size + chunk->size <= spare.cap;
    if (fits) {
        chunk->older = *list;
        *list = chunk;
        spare.size += chunk->size;
    }
    pthread_mutex_unlock(&spare.lock);
    return fits;
}

static void free_chunk(Chunk *chunk) {
    hh__unpoison(chunk->bytes, chunk_capacity(chunk)); /* a custom allocator may reuse it */
    hh__release(chunk);
}

Chunk *hh__chunk_take(hh_tag tag, size_t size) {
    Charge charge = {.tag = tag};
    if (!hh__charge_allowed(&charge, size)) return NULL;
    Chunk *chunk = take_spare(size);
    if (!chunk) chunk = hh__allocate(size);
    if (!chunk) return NULL;
    hh__charge_set(&charge, size);
    *chunk = (Chunk){.size = size, .charge = charge};
    hh__poison(chunk->bytes, chunk_capacity(chunk));
    return chunk;
}

void hh__chunk_give_back(Chunk *chunk) {
    hh__charge_refund(&chunk->charge);
    hh__poison(chunk->bytes, chunk_capacity(chunk));
    if (!keep_spare(chunk)) free_chunk(chunk);
}

void hh_spare_chunks_set_cap(size_t bytes) {
    pthread_mutex_lock(&spare.lock);
    spare.cap = bytes;
    for (size_t i = SIZE_CLASSES; i-- > 0;)
        while (spare.size > spare.cap && spare.newest[i]) free_chunk(pop(&spare.newest[i]));
    pthread_mutex_unlock(&spare.lock);
}

size_t hh_spare_chunks_size(void) {
    pthread_mutex_lock(&spare.lock);
    size_t size = spare.size;
    pthread_mutex_unlock(&spare.lock);
    return size;
}

void hh__chunks_shutdown(void) {
    hh_spare_chunks_set_cap(0);
    hh_spare_chunks_set_cap(DEFAULT_CAP);
}
