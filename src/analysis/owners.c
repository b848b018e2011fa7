#include "analysis/owners.h"

#include "analysis/paths.h"
#include "base/parallel.h"

static bool mark_ways(const Analysis *analysis, const uint64_t *objects, RankedBitmap *on_way,
                      Error *error) {
    const Node *parents = analysis->reach.parents;
    Node count = analysis->heap->graph.count;
    if (!(on_way->words = bitmap_new("search", count, error))) return false;
    bitmap_add(on_way->words, ROOT);
    for (size_t object = 0; (object = bitmap_next(objects, count, object + 1)) < count;)
        for (size_t node = object; parents[node] && !bitmap_has(on_way->words, node);
             node = parents[node])
            bitmap_add(on_way->words, node);
    return ranked_count(on_way, count, "search", error);
}

/* Climbs from each node to one that is listed, then lists those on the way from the top down. */
static bool list_ways(const Analysis *analysis, const RankedBitmap *on_way, Lineage *lineage,
                      Error *error) {
    const Node *parents = analysis->reach.parents;
    Node count = analysis->heap->graph.count;
    uint32_t *entries = COLUMN_NEW("search", on_way->members, uint32_t, error);
    bool ok = entries && lineage_init(lineage, on_way->members, error);
    if (ok) lineage->nodes[lineage->count++] = ROOT;
    for (size_t start = ROOT;
         ok && (start = bitmap_next(on_way->words, count, start + 1)) < count;) {
        uint32_t steps = 0;
        Node top = (Node)start;
        for (; top != ROOT && !entries[ranked_before(on_way, top)]; top = parents[top]) steps++;
        uint32_t entry = lineage->count += steps;
        for (Node node = (Node)start; node != top; node = parents[node]) {
            entries[ranked_before(on_way, node)] = --entry;
            lineage->nodes[entry] = node;
            lineage->parents[entry] =
                parents[node] == top ? entries[ranked_before(on_way, top)] : entry - 1;
        }
    }
    column_free(entries);
    return ok;
}

typedef struct {
    const Analysis *analysis;
    const RankedBitmap *on_way;
    uint64_t *by_rank;
} Labelling;

/* From the parent's side, so that each run of slots is read once. */
static bool label_children(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Labelling *job = context;
    const Heap *heap = job->analysis->heap;
    for (size_t node = from; node < to; node++) {
        if (!bitmap_has(job->on_way->words, node)) continue;
        FOR_EACH_EDGE (walk, &heap->graph, (Node)node) {
            Node child = walk.edge.to;
            if (!bitmap_has(job->on_way->words, child) ||
                job->analysis->reach.parents[child] != node)
                continue;
            uint64_t *key = &job->by_rank[ranked_before(job->on_way, child)];
            const HeapClass *mirrored = heap_class_mirrored(heap, child);
            uint64_t target =
                mirrored ? heap->classes.count + mirrored->row : heap_class_of(heap, child)->row;
            if (!*key)
                *key = step_key(heap, (Node)node, heap->reader->link(heap, walk.edge)) + target;
        }
    }
    return true;
}

bool owners_find(Owners *owners, const Analysis *analysis, const uint64_t *objects, Error *error) {
    RankedBitmap on_way = {0};
    Lineage lineage = {0};
    Labelling job = {analysis, &on_way};
    bool ok = mark_ways(analysis, objects, &on_way, error) &&
              list_ways(analysis, &on_way, &lineage, error) &&
              tree_arrange(&owners->tree, &lineage, analysis->heap, objects, error) &&
              (job.by_rank = COLUMN_NEW("paths", on_way.members, uint64_t, error)) &&
              (owners->keys = COLUMN_NEW("paths", on_way.members, uint64_t, error)) &&
              parallel_ranges(analysis->heap->graph.count, label_children, &job, error);
    for (Place place = 0; ok && place < owners->tree.count; place++)
        owners->keys[place] = job.by_rank[ranked_before(&on_way, owners->tree.nodes[place])];
    column_free(job.by_rank);
    lineage_free(&lineage);
    ranked_free(&on_way);
    return ok;
}

void owners_free(Owners *owners) {
    tree_free(&owners->tree);
    column_free(owners->keys);
}
