#include "analysis/referrers.h"

#include "base/parallel.h"

typedef struct {
    Edges edges;
    uint64_t total;
} Found;

typedef struct {
    const Graph *graph;
    ReferrerQuery query;
    uint64_t *shapes; /* a bitmap of those whose common references include a target */
    Found *found;     /* for each range */
} Scan;

static inline bool run_has_target(const uint32_t *slot, const uint64_t *targets) {
    bool found = false;
    for (uint32_t value = slot ? 0 : LAST_SLOT; !(value & LAST_SLOT);) {
        value = *slot++;
        found |= bitmap_has(targets, value & ~LAST_SLOT);
    }
    return found;
}

/* Nearly every node fails this test, which is cheaper than a walk of its edges. */
static inline bool may_refer(const Scan *scan, Node node) {
    const Graph *graph = scan->graph;
    return run_has_target(graph_run(graph, node), scan->query.targets) ||
           (scan->query.with_weak && bitmap_has(graph->weak_holders, node)) ||
           (graph->shape_count && bitmap_has(scan->shapes, graph->kinds[node] & graph->shape_mask));
}

enum { RECENT_EDGES = 64 };

static bool was_recent(uint64_t recent[RECENT_EDGES], const Graph *graph, Edge edge) {
    uint64_t shape = graph->shape_count ? graph->kinds[edge.from] & graph->shape_mask : edge.from;
    uint64_t key = (shape * 64 + MIN(edge.slot, 63)) << 32 | edge.to,
             *seen = &recent[(shape * 31 + edge.to) % RECENT_EDGES];
    bool same = *seen == key;
    *seen = key;
    return same;
}

static bool scan_range(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    (void)worker;
    const Scan *scan = context;
    ReferrerQuery query = scan->query;
    Found *found = &scan->found[from / RANGE_ITEMS];
    uint64_t recent[RECENT_EDGES] = {0};
    for (Node node = (Node)from; node < to; node++) {
        if ((query.sources && !bitmap_has(query.sources, node)) || !may_refer(scan, node)) continue;
        FOR_EACH_EDGE (walk, scan->graph, node) {
            if (!bitmap_has(query.targets, walk.edge.to) ||
                (walk.edge.run == RUN_WEAK && !query.with_weak) ||
                (query.skips_alike && was_recent(recent, scan->graph, walk.edge)))
                continue;
            if (found->total++ < query.most_per_range &&
                !vec_push(&found->edges, "search", error, walk.edge))
                return false;
        }
    }
    return true;
}

bool find_referrers(const Graph *graph, ReferrerQuery query, Edges *out, uint64_t *total,
                    Error *error) {
    size_t ranges = howmany(graph->count, RANGE_ITEMS);
    Scan scan = {graph, query};
    bool ok = (scan.shapes = bitmap_new("search", graph->shape_count, error)) &&
              (scan.found = COLUMN_NEW("search", ranges, Found, error));
    for (uint32_t shape = 0; ok && shape < graph->shape_count; shape++)
        if (run_has_target(graph_run(graph, graph->count + shape), query.targets))
            bitmap_add(scan.shapes, shape);
    ok = ok && parallel_ranges(graph->count, scan_range, &scan, error);
    *total = 0;
    for (size_t range = 0; scan.found && range < ranges; range++) {
        *total += scan.found[range].total;
        FOR_EACH (edge, &scan.found[range].edges) ok = ok && vec_push(out, "search", error, *edge);
        vec_free(&scan.found[range].edges);
    }
    column_free(scan.found);
    column_free(scan.shapes);
    return ok;
}

static bool look_up_referrers(const Inbound *inbound, Node node, Slice *slice, Edges *out,
                              Error *error) {
    slice->total = inbound_count(inbound, node);
    InboundWalk walk = inbound_walk(inbound, node);
    for (uint64_t at = 0; out->count < slice->limit && next_inbound(&walk); at++)
        if (at >= slice->from && !vec_push(out, "search", error, walk.edge)) return false;
    return true;
}

bool referrers_of(const Analysis *analysis, Node node, Slice *slice, Edges *out, Error *error) {
    if (analysis->inbound.entries)
        return look_up_referrers(&analysis->inbound, node, slice, out, error);
    const Graph *graph = &analysis->heap->graph;
    uint64_t *target = bitmap_new("search", graph->count, error);
    if (!target) return false;
    bitmap_add(target, node);
    size_t end = slice->from + MIN(slice->limit, SIZE_MAX - slice->from);
    bool ok =
        find_referrers(graph, (ReferrerQuery){target, NULL, true, end}, out, &slice->total, error);
    out->count = MIN(out->count, end) - MIN(out->count, slice->from);
    for (size_t at = 0; at < out->count; at++) out->items[at] = out->items[slice->from + at];
    column_free(target);
    return ok;
}
