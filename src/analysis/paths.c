#include "analysis/paths.h"

#include "analysis/shortcuts.h"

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
    Shortcuts *shortcuts;
    Nodes upwards; /* from `last.from` to the root, or to a milestone */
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

static bool leave_milestones(const Trail *trail, size_t at, const Path *path, Step fold,
                             Error *error) {
    const Node *run = &vec_last(&trail->upwards) - at;
    return !trail->shortcuts ||
           milestones_leave(trail->shortcuts, path, fold.cycle, run, fold.repeat, error);
}

/* Adds to the cycle that `path` ends with the further rounds that the trail begins with. */
static Step go_on_round(const Trail *trail, Path *path, uint32_t cycle) {
    Step *steps = path->items + path->count - cycle;
    size_t end = 0;
    for (; end < trail->upwards.count; end++) {
        const Step *step = &steps[end % cycle];
        if (trail->keys[end] != step_key(trail->heap, step->edge.from, step->link)) break;
    }
    Step more = {.repeat = (uint32_t)(end / cycle), .cycle = cycle};
    for (uint32_t member = 0; member < cycle; member++) steps[member].repeat += more.repeat;
    return more;
}

/* `open_cycle` is the length of the cycle that `out` ends with at a milestone, or 0. */
static bool fold(const Trail *trail, uint32_t open_cycle, Path *out, Error *error) {
    Step more = open_cycle ? go_on_round(trail, out, open_cycle) : (Step){0};
    if (open_cycle && !leave_milestones(trail, 0, out, more, error)) return false;
    for (size_t at = (size_t)more.cycle * more.repeat, count = trail->upwards.count; at < count;) {
        Step fold = best_fold(trail->keys + at, count - at);
        for (uint32_t member = 0; member < fold.cycle; member++) {
            Edge edge = edge_at(trail, at + member);
            Step step = {edge, trail->heap->reader->link(trail->heap, edge), fold.repeat,
                         member ? 0 : fold.cycle};
            if (!vec_push(out, "paths", error, step)) return false;
        }
        if (!leave_milestones(trail, at, out, fold, error)) return false;
        at += (size_t)fold.cycle * fold.repeat;
    }
    return true;
}

bool path_through(const Analysis *analysis, Edge last, Path *out, Error *error) {
    Trail trail = {analysis->heap, analysis->shortcuts, .last = last};
    uint32_t open_cycle = 0;
    bool ok = true;
    for (Node node = last.from; ok && node && !open_cycle; node = analysis->reach.parents[node])
        ok = vec_push(&trail.upwards, "paths", error, node) &&
             (!trail.shortcuts || milestone_recall(trail.shortcuts, node, out, &open_cycle, error));
    ok = ok && (trail.keys = COLUMN_NEW("paths", trail.upwards.count, uint64_t, error));
    if (ok) find_keys(&trail);
    ok = ok && fold(&trail, open_cycle, out, error);
    vec_free(&trail.upwards);
    column_free(trail.keys);
    return ok;
}
