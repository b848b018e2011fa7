#include "analysis/retained.h"

#include "base/parallel.h"

typedef struct {
    IntMap seen;
    Links links;
    char padding[64];
} Collected;

typedef struct {
    const Analysis *analysis;
    Collected *by_worker;
} Collection;

static bool collect(Collected *into, Link link, Error *error) {
    uint64_t key = holder_key(link);
    return intmap_get(&into->seen, key) || (intmap_put(&into->seen, key, true, error) &&
                                            vec_push(&into->links, "search", error, link));
}

static bool collect_range(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    const Collection *collection = context;
    const Heap *heap = collection->analysis->heap;
    for (size_t node = MAX(from, ROOT); node < to; node++) {
        FOR_EACH_EDGE (walk, &heap->graph, (Node)node) {
            Link link = link_of(heap, walk.edge);
            if (is_holder(link) && !collect(&collection->by_worker[worker], link, error))
                return false;
        }
    }
    return true;
}

bool list_holders(const Analysis *analysis, Links *out, Error *error) {
    unsigned workers = parallel_workers();
    Collection collection = {analysis, COLUMN_NEW("search", workers, Collected, error)};
    if (!collection.by_worker) return false;
    bool ok = parallel_ranges(analysis->heap->graph.count, collect_range, &collection, error);
    Collected all = {0};
    for (Collected *part = collection.by_worker; part < collection.by_worker + workers; part++) {
        FOR_EACH (link, &part->links) ok = ok && collect(&all, *link, error);
        intmap_free(&part->seen);
        vec_free(&part->links);
    }
    column_free(collection.by_worker);
    intmap_free(&all.seen);
    *out = all.links;
    return ok;
}

typedef struct {
    const Analysis *analysis;
    const uint64_t *objects;
    IntMap holders;
    size_t labelled_roots; /* the ownership graph may give the root more edges than the heap has */
    HolderFinder finder;
    bool failed;
    Error *error;
} Cut;

static bool survives(void *context, Edge edge) {
    Cut *cut = context;
    const Analysis *analysis = cut->analysis;
    if (!analysis_counts_edge(analysis, edge) ||
        (cut->objects && bitmap_has(cut->objects, edge.to)))
        return false;
    if (!cut->holders.count || (edge.from == ROOT && edge.slot >= cut->labelled_roots)) return true;
    Holder holder = {link_of(analysis->heap, edge)};
    /* A thread local's values go with the field that holds it. */
    if (holder.link.kind == LINK_KEYED && analysis->reach.parents[edge.from])
        cut->failed |= !find_holder(&cut->finder, edge, &holder, cut->error);
    return !is_holder(holder.link) || !intmap_get(&cut->holders, holder_key(holder.link));
}

static void count_freed(const Analysis *analysis, const uint64_t *kept, Freed *out) {
    const Tree *tree = &analysis->tree;
    for (Place place = 1; place < tree->count; place++) {
        if (bitmap_has(kept, tree->nodes[place])) continue;
        uint64_t size = tree_shallow(tree, place);
        histogram_add(&out->classes, analysis->heap,
                      heap_class_id(analysis->heap, tree->nodes[place]), size);
        out->objects++;
        out->bytes += size;
    }
    histogram_finish(&out->classes, analysis->heap, true);
}

bool find_freed(const Analysis *analysis, Removal removal, Freed *out, Error *error) {
    const Heap *heap = analysis->heap;
    const uint32_t *roots = graph_run(&heap->graph, ROOT);
    Cut cut = {analysis, removal.objects,
               .labelled_roots = roots ? (size_t)(run_end(roots) - roots) : 0, .finder = {analysis},
               .error = error};
    *out = (Freed){0};
    uint64_t *kept = bitmap_new("search", heap->graph.count, error);
    bool ok = kept && histogram_init(&out->classes, heap, error);
    for (size_t at = 0; ok && removal.holders && at < removal.holders->count; at++)
        ok = intmap_put(&cut.holders, holder_key(removal.holders->items[at]), true, error);
    ok = ok && graph_flood(heap_ownership(heap), ROOT, survives, &cut, kept, error) && !cut.failed;
    if (ok) count_freed(analysis, kept, out);
    column_free(kept);
    intmap_free(&cut.holders);
    holder_finder_free(&cut.finder);
    return ok;
}
