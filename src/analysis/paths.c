#include "analysis/paths.h"

enum { LONGEST_CYCLE = 32 };

Edge edge_to(const Analysis *analysis, Node node) {
    return graph_edge_between(&analysis->heap->graph, analysis->reach.parents[node], node);
}

uint64_t step_key(const Heap *heap, Node from, Link link) {
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t key = (heap_class_of(heap, from)->row * odd ^ (uintptr_t)link.owner) * odd;
    return ((key ^ key >> 32 ^ (uintptr_t)link.name) * odd) >> 1;
}

const Frame *frame_of(const Heap *heap, Edge edge) {
    const HeapThread *thread = edge.run == RUN_OWN ? heap_thread_at(heap, edge.from) : NULL;
    if (!thread || edge.slot - thread->first_local_slot >= thread->local_count) return NULL;
    uint32_t frame = thread->locals[edge.slot - thread->first_local_slot].frame;
    return frame < thread->frame_count ? &thread->frames[frame] : NULL;
}

/* A path before folding. */
typedef struct {
    const Heap *heap;
    Nodes upwards; /* from `last.from` to the root */
    Edge last;
    uint64_t *keys; /* from the root down */
} Trail;

static Edge edge_at(const Trail *trail, size_t step) {
    size_t from = trail->upwards.count - 1 - step;
    const Node *nodes = trail->upwards.items;
    return from ? graph_edge_between(&trail->heap->graph, nodes[from], nodes[from - 1])
                : trail->last;
}

static void find_keys(Trail *trail) {
    enum { FAR_AHEAD = 16, NEAR_AHEAD = 8 };
    const Heap *heap = trail->heap;
    for (size_t step = 0, left = trail->upwards.count; left--; step++) {
        if (left > FAR_AHEAD) {
            const Node *nodes = trail->upwards.items;
            __builtin_prefetch(&heap->graph.first[nodes[left - FAR_AHEAD]]);
            __builtin_prefetch(&heap->kinds[nodes[left - FAR_AHEAD]]);
            __builtin_prefetch(graph_run(&heap->graph, nodes[left - NEAR_AHEAD]));
        }
        Edge edge = edge_at(trail, step);
        trail->keys[step] = step_key(heap, edge.from, heap->reader->link(heap, edge));
    }
}

/* The cycle at the start of `keys` that covers most steps. */
static Step best_fold(const uint64_t *keys, size_t count) {
    Step best = {.repeat = 1, .cycle = 1};
    for (uint32_t cycle = 1; cycle <= LONGEST_CYCLE && 2 * (size_t)cycle <= count; cycle++) {
        size_t end = cycle;
        while (end < count && keys[end] == keys[end - cycle]) end++;
        uint32_t repeat = (uint32_t)(end / cycle);
        if (repeat > 1 && repeat * cycle > best.repeat * best.cycle)
            best = (Step){.repeat = repeat, .cycle = cycle};
        if (end > 2 * (size_t)LONGEST_CYCLE) break; /* any longer cycle is this one again */
    }
    return best;
}

static bool fold(const Trail *trail, Path *out, Error *error) {
    for (size_t at = 0, count = trail->upwards.count; at < count;) {
        Step fold = best_fold(trail->keys + at, count - at);
        for (uint32_t member = 0; member < fold.cycle; member++) {
            Edge edge = edge_at(trail, at + member);
            Step step = {edge, trail->heap->reader->link(trail->heap, edge), fold.repeat,
                         member ? 0 : fold.cycle};
            if (!vec_push(out, "paths", error, step)) return false;
        }
        at += (size_t)fold.cycle * fold.repeat;
    }
    return true;
}

bool path_through(const Analysis *analysis, Edge last, Path *out, Error *error) {
    Trail trail = {analysis->heap, .last = last};
    bool ok = true;
    for (Node node = last.from; ok && node; node = analysis->reach.parents[node])
        ok = vec_push(&trail.upwards, "paths", error, node);
    ok = ok && (trail.keys = COLUMN_NEW("paths", trail.upwards.count, uint64_t, error));
    if (ok) find_keys(&trail);
    ok = ok && fold(&trail, out, error);
    vec_free(&trail.upwards);
    column_free(trail.keys);
    return ok;
}
