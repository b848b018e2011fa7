/* Small allocations in phases: arenas inside a job, against APR pools and mimalloc heaps.
 *
 * A phase makes a linked list of objects of 16 to 64 bytes, whose sizes the compiler cannot know,
 * and frees them all at once. Each library keeps its memory between phases as it does by default.
 */
#include <apr_general.h>
#include <apr_pools.h>
#include <heaphound/arena.h>
#include <heaphound/job.h>
#include <mimalloc.h>

#include "bench.h"

enum { SIZES = 1024, OBJECTS_PER_ROUND = 20000000 };

typedef struct Object {
    struct Object *previous;
    size_t number;
} Object;

static size_t sizes[SIZES];

/* A macro, so that each allocator is called directly, as a program would call it. */
#define FILL(count, allocate)                                                                      \
    do {                                                                                           \
        Object *last = NULL;                                                                       \
        for (size_t i = 0; i < (count); i++) {                                                     \
            size_t size = sizes[i % SIZES];                                                        \
            Object *object = must(allocate);                                                       \
            *object = (Object){last, i};                                                           \
            last = object;                                                                         \
        }                                                                                          \
        keep(last);                                                                                \
    } while (0)

/* APR and mimalloc promise these sizes an alignment of 8, so the arena is asked for the same. */
static void arena_phase(size_t count) {
    hh_job *job = must(hh_job_begin("bench", "phase"));
    hh_arena *arena = must(hh_arena_create(hh_tag_named("object")));
    FILL(count, hh_arena_alloc_aligned(arena, size, 8));
    hh_arena_destroy(arena);
    if (hh_job_peak(job) < count * sizeof(Object)) abort();
    hh_job_end(job, HH_RESULT_OK);
}

static void apr_phase(size_t count) {
    apr_pool_t *pool;
    if (apr_pool_create(&pool, NULL) != APR_SUCCESS) abort();
    FILL(count, apr_palloc(pool, size));
    apr_pool_destroy(pool);
}

static void mimalloc_phase(size_t count) {
    mi_heap_t *heap = must(mi_heap_new());
    FILL(count, mi_heap_malloc_small(heap, size));
    mi_heap_destroy(heap);
}

static double time_per_object(void (*phase)(size_t), size_t count) {
    phase(count);
    double start = seconds_now();
    for (size_t done = 0; done < OBJECTS_PER_ROUND; done += count) phase(count);
    return (seconds_now() - start) / OBJECTS_PER_ROUND;
}

static void compare(const char *work, size_t count) {
    double arena[ROUNDS], apr[ROUNDS], mimalloc[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        arena[round] = time_per_object(arena_phase, count);
        apr[round] = time_per_object(apr_phase, count);
        mimalloc[round] = time_per_object(mimalloc_phase, count);
    }
    print_row(work, arena, "APR pool", apr);
    print_row(work, arena, "mimalloc heap", mimalloc);
}

int main(void) {
    if (apr_initialize() != APR_SUCCESS) return 1;
    unsigned seed = 1;
    for (size_t i = 0; i < SIZES; i++) sizes[i] = 16 + 8 * (size_t)(rand_r(&seed) % 7);
    compare("allocate, 10,000 objects a phase", 10000);
    compare("allocate, 1,000,000 objects a phase", 1000000);
    apr_terminate();
    return 0;
}
