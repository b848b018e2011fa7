/* values.c - hashes each small graph from its leaves up, and groups the equal ones.
 *
 * A cycle has no leaves, but the usual one is a part that points back to its owner. There the edge
 * back is hashed as just that, and isn't counted as a referrer of the owner. In any other cycle an
 * object is hashed by identity, which can hide a duplicate but never invents one.
 */
#include "analysis/waste/values.h"

#include "base/mix.h"
#include "base/progress.h"

enum { TALLEST_VALUE = MARK_HEIGHT, PREFETCH_DISTANCE = 16 };

/* What an edge is hashed with, besides its slot. */
enum { BY_VALUE, BY_IDENTITY, TO_ITSELF, TO_OWNER };

typedef struct {
    EdgeWalk walk;
    uint64_t hash;
    unsigned height;
    bool is_string;
} Visit;

typedef struct {
    Values *values;
    VEC(Visit) stack;
    Arcs back_edges;
} Hashing;

static void hash_edge(Visit *visit, unsigned how, uint64_t target) {
    Edge edge = visit->walk.edge;
    visit->hash =
        mix_in(mix_in(visit->hash, (uint64_t)edge.slot << 8 | edge.run << 4 | how), target);
}

/* For the edge that the visit is at. An object that points back is a value only for its owner. */
static void hash_target(const Values *values, Visit *visit, bool is_owner) {
    Node target = visit->walk.edge.to;
    Marks marks = values->marks[target];
    Marks relevant = MARK_VALUE | MARK_HASHED | MARK_CUT | (is_owner ? 0 : MARK_POINTS_BACK);
    if ((marks & relevant) != (MARK_VALUE | MARK_HASHED)) {
        hash_edge(visit, BY_IDENTITY, target);
        return;
    }
    hash_edge(visit, BY_VALUE, values->hashes[target]);
    visit->height = MAX(visit->height, (marks & MARK_HEIGHT) + 1U);
}

static bool enter(Hashing *hashing, Node node, Error *error) {
    Values *values = hashing->values;
    const Graph *graph = &values->heap->graph;
    values->marks[node] |= MARK_SEEN;
    Visit visit = {edges_out_of(graph, node),
                   mix_in(mix_in(0, heap_class_id(values->heap, node)), values->hashes[node]),
                   .is_string = heap_is(values->heap, node, TRAIT_STRING)};
    return vec_push(&hashing->stack, "search", error, visit);
}

static void leave(Hashing *hashing) {
    Values *values = hashing->values;
    const Visit *visit = &hashing->stack.items[--hashing->stack.count];
    Marks *marks = &values->marks[visit->walk.edge.from];
    if (visit->height > TALLEST_VALUE) *marks &= (Marks)~MARK_VALUE;
    *marks |= (Marks)(MARK_HASHED | (visit->height & MARK_HEIGHT));
    values->hashes[visit->walk.edge.from] = visit->hash;
    if (hashing->stack.count && !visit[-1].is_string)
        hash_target(values, &vec_last(&hashing->stack), true);
}

/* A string's digest stands for its characters, wherever they are. */
static bool follow(Hashing *hashing, Visit *visit, Error *error) {
    Values *values = hashing->values;
    Node from = visit->walk.edge.from, to = visit->walk.edge.to;
    if (to == from) {
        hash_edge(visit, TO_ITSELF, 0);
        return true;
    }
    values->referrers[to] += values->referrers[to] < UINT32_MAX;
    if (visit->is_string && visit->walk.edge.run == RUN_OWN &&
        !heap_is(values->heap, to, TRAIT_STRING | TRAIT_VM))
        values->marks[to] |= MARK_PART;
    if (!(values->marks[to] & MARK_SEEN)) return enter(hashing, to, error);
    if (visit->is_string || !(values->marks[from] & MARK_VALUE)) return true;

    bool to_owner = hashing->stack.count > 1 && to == visit[-1].walk.edge.from;
    if (!to_owner || !(values->marks[to] & MARK_VALUE)) {
        hash_target(values, visit, false);
        return true;
    }
    hash_edge(visit, TO_OWNER, 0);
    values->marks[from] |= MARK_POINTS_BACK;
    values->marks[to] |= MARK_POINTED_BACK_AT;
    return vec_push(&hashing->back_edges, "search", error, (Arc){from, to});
}

bool values_hash(Values *values, Error *error) {
    progress_phase("values");
    Hashing hashing = {values};
    values->referrers = COLUMN_NEW("waste", values->heap->graph.count, uint32_t, error);
    bool ok = values->referrers && enter(&hashing, ROOT, error);
    while (ok && hashing.stack.count) {
        Visit *visit = &vec_last(&hashing.stack);
        if (next_edge(&visit->walk) && visit->walk.edge.run != RUN_WEAK)
            ok = follow(&hashing, visit, error);
        else
            leave(&hashing);
    }
    /* A part that something else holds too does keep its owner alive. */
    FOR_EACH (back, &hashing.back_edges)
        if (values->referrers[back->from] == 1) values->referrers[back->to]--;
    vec_free(&hashing.stack);
    vec_free(&hashing.back_edges);
    return ok;
}

/* With the high bits of its hash beside each node, a probe seldom needs to look any further. */
typedef struct {
    uint32_t check;
    Node node;
} Slot;

static size_t home_of(uint64_t hash, size_t size) {
    return (size_t)((uint32_t)hash * (uint64_t)size >> 32);
}

static Node find_or_add(const Values *values, Slot *table, size_t size, Node node) {
    uint64_t hash = values->hashes[node];
    for (size_t at = home_of(hash, size);; at = at + 1 < size ? at + 1 : 0) {
        if (!table[at].node) table[at] = (Slot){(uint32_t)(hash >> 32), node};
        if (table[at].check == hash >> 32 && values->hashes[table[at].node] == hash)
            return table[at].node;
    }
}

bool values_group(Values *values, Error *error) {
    Node count = values->heap->graph.count;
    size_t stored = 0;
    for (Node node = FIRST_OBJECT; node < count; node++)
        stored += (values->marks[node] & MARK_STORED) != 0;
    size_t size = stored + stored / 2 + 1;
    Slot *table = COLUMN_NEW("hashes", size, Slot, error);
    bool ok = table && (values->first_equal = COLUMN_NEW("waste", count, Node, error));
    for (Node node = FIRST_OBJECT; ok && node < count; node++) {
        Node ahead = MIN(node + PREFETCH_DISTANCE, count - 1);
        if (values->marks[ahead] & MARK_STORED)
            __builtin_prefetch(&table[home_of(values->hashes[ahead], size)]);
        if (values->marks[node] & MARK_STORED)
            values->first_equal[node] = find_or_add(values, table, size, node);
    }
    column_free(table);
    column_free(values->hashes);
    values->hashes = NULL;
    size_t most = MAX(count, values->heap->classes.count);
    return ok && (values->by_value = COLUMN_NEW("waste", most, uint32_t, error));
}
