#include "analysis/blame.h"

#include <string.h>

#include "analysis/referrers.h"

enum { SAMPLE = 1024, EDGES_PER_RANGE = 4096, MOST_CLAIMS = 256, FURTHEST_CLIMB = 256 };

typedef struct {
    Place place;
    uint32_t pile;
    uint64_t bytes;  /* which it stands for */
    bool is_threads; /* one of the many things that a thread keeps */
} Witness;

typedef struct {
    const Analysis *analysis;
    const Piles *piles;
    Blame *blames;
    HolderFinder finder;
    VEC(Witness) witnesses;
    IntMap by_node; /* a witness's place in that list, plus one */
    Error *error;
} Hearing;

static Node node_of(const Hearing *self, const Witness *witness) {
    return self->analysis->tree.nodes[witness->place];
}

/* Picks a member each time the running total passes another step, so large ones are never missed.
 */
static bool sample_members(Hearing *self, uint32_t pile, const Places *members, bool is_threads) {
    const Tree *tree = &self->analysis->tree;
    uint64_t total = 0, since_last = 0;
    FOR_EACH (member, members) total += tree_retained(tree, *member);
    uint64_t step = members->count > SAMPLE ? total / SAMPLE : 0;
    FOR_EACH (member, members) {
        since_last += tree_retained(tree, *member);
        if (since_last < step || !self->analysis->reach.parents[tree->nodes[*member]]) continue;
        if (!vec_push(&self->witnesses, "suspects", self->error,
                      (Witness){*member, pile, since_last, is_threads}) ||
            !intmap_put(&self->by_node, tree->nodes[*member], self->witnesses.count, self->error))
            return false;
        self->blames[pile].bytes += since_last;
        since_last = 0;
    }
    return true;
}

/* A thread is no field's to let go of; what matters is which locals lead to its things. */
static bool sample_pile(Hearing *self, uint32_t index) {
    const Tree *tree = &self->analysis->tree;
    const Pile *pile = &self->piles->piles.items[index];
    if (!heap_thread_at(self->analysis->heap, tree->nodes[pile->members.items[0]]))
        return sample_members(self, index, &pile->members, false);
    Places children = {0};
    bool ok = true;
    FOR_EACH (member, &pile->members)
        FOR_EACH_CHILD (child, tree, *member)
            if (!bitmap_has(self->piles->carved, child))
                ok = ok && vec_push(&children, "suspects", self->error, child);
    ok = ok && sample_members(self, index, &children, true);
    vec_free(&children);
    return ok;
}

static bool belongs_to(const Heap *heap, Node node, Node loader) {
    const HeapClass *mirrored = heap_class_mirrored(heap, node);
    return node == loader || (mirrored ? mirrored : heap_class_of(heap, node))->loader == loader;
}

/* The edge by which the way to `edge` first enters what the loader defines. */
static Edge into_loader(const Analysis *analysis, Edge edge, Node loader) {
    Node outermost = NO_NODE, node = edge.from;
    for (int steps = 0; node != ROOT && steps < FURTHEST_CLIMB; steps++) {
        if (belongs_to(analysis->heap, node, loader)) outermost = node;
        node = analysis->reach.parents[node];
    }
    return outermost ? edge_to(analysis, outermost) : edge;
}

/* The edge by which the way to `edge` leaves a thread. */
static Edge out_of_thread(const Analysis *analysis, Edge edge) {
    Node below = NO_NODE, node = edge.from;
    for (int steps = 0; node != ROOT && steps < FURTHEST_CLIMB; steps++) {
        if (heap_thread_at(analysis->heap, node)) return below ? edge_to(analysis, below) : edge;
        below = node;
        node = analysis->reach.parents[node];
    }
    return edge;
}

static bool hear(Hearing *self, const Witness *witness, Edge edge) {
    Node member = edge.to, loader = idle_loader_at(self->piles, self->analysis->heap, member);
    if (witness->is_threads) edge = out_of_thread(self->analysis, edge);
    Holder holder;
    if (!find_holder(&self->finder, loader ? into_loader(self->analysis, edge, loader) : edge,
                     &holder, self->error))
        return false;
    Blame *blame = &self->blames[witness->pile];
    size_t at = 0;
    while (at < blame->claims.count && !same_holder(blame->claims.items[at].link, holder.link))
        at++;
    if (at == MOST_CLAIMS) return true;
    if (at == blame->claims.count &&
        !vec_push(&blame->claims, "suspects", self->error, (Claim){holder.link, edge}))
        return false;
    Claim *claim = &blame->claims.items[at];
    if (claim->last_member == member) return true;
    claim->last_member = member;
    claim->bytes += witness->bytes;
    claim->changes += claim->last_holding != holder.edge.from;
    claim->last_holding = holder.edge.from;
    uint64_t retained = tree_retained(&self->analysis->tree, witness->place);
    if (retained > claim->largest_member) {
        claim->largest_member = retained;
        claim->way_in = edge;
    }
    return true;
}

static const Witness *witness_at(const Hearing *self, Node node) {
    return &self->witnesses.items[intmap_get(&self->by_node, node) - 1];
}

/* A reference from inside a witness only leads back to it. `nodes` is an empty bitmap. */
static bool drop_back_references(const Hearing *self, uint64_t *nodes, Edges *edges) {
    const Tree *tree = &self->analysis->tree;
    FOR_EACH (edge, edges) bitmap_add(nodes, edge->from);
    IntMap places = {0};
    bool ok = true;
    for (Place place = 1; ok && place < tree->count; place++)
        if (UNLIKELY(bitmap_has(nodes, tree->nodes[place])))
            ok = intmap_put(&places, tree->nodes[place], place, self->error);
    size_t kept = 0;
    FOR_EACH (edge, edges) {
        Place from = (Place)intmap_get(&places, edge->from),
              top = witness_at(self, edge->to)->place;
        if (from < top || from >= tree->ends[top]) edges->items[kept++] = *edge;
    }
    edges->count = kept;
    intmap_free(&places);
    return ok;
}

static bool find_other_edges(const Hearing *self, Edges *out) {
    const Graph *graph = &self->analysis->heap->graph;
    uint64_t *nodes = bitmap_new("search", graph->count, self->error), total;
    if (!nodes) return false;
    FOR_EACH (witness, &self->witnesses)
        if (!witness->is_threads) bitmap_add(nodes, node_of(self, witness));
    ReferrerQuery query = {nodes, self->analysis->reach.strong, .most_per_range = EDGES_PER_RANGE,
                           .skips_alike = true};
    bool ok = find_referrers(graph, query, out, &total, self->error);
    memset(nodes, 0, bitmap_words(graph->count) * sizeof *nodes);
    ok = ok && drop_back_references(self, nodes, out);
    column_free(nodes);
    return ok;
}

static int by_target(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    if (a->to != b->to) return COMPARE(a->to, b->to);
    if (a->from != b->from) return COMPARE(a->from, b->from);
    return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->slot, b->slot);
}

/* The last edge of a witness's shortest path. It is usually among the `others` that follow, which
 * spares each witness in a long array a scan of it. */
static Edge shortest_way_in(const Hearing *self, Node node, const Edge *others, const Edge *end) {
    for (; others < end && others->to == node; others++)
        if (others->from == self->analysis->reach.parents[node]) return *others;
    return edge_to(self->analysis, node);
}

/* Each witness's edges are heard together, that of its shortest path first. */
static bool hear_all(Hearing *self) {
    Edges edges = {0};
    bool ok = find_other_edges(self, &edges);
    FOR_EACH (witness, &self->witnesses)
        ok = ok && vec_push(&edges, "search", self->error, (Edge){NO_NODE, node_of(self, witness)});
    vec_sort(&edges, by_target);
    for (size_t at = 0; ok && at < edges.count; at++) {
        Edge edge = edges.items[at];
        if (!edge.from)
            edge = shortest_way_in(self, edge.to, edges.items + at + 1, edges.items + edges.count);
        ok = hear(self, witness_at(self, edge.to), edge);
    }
    vec_free(&edges);
    return ok;
}

/* A field before a bare root. Of two that hold about as much, the one with fewer holding objects:
 * a registry, and not the million things that mention its entries. */
static bool outranks(const Claim *a, const Claim *b) {
    if (is_holder(a->link) != is_holder(b->link)) return is_holder(a->link);
    bool about_equal = MIN(a->bytes, b->bytes) >= MAX(a->bytes, b->bytes) / 10 * 9;
    if (!about_equal) return a->bytes > b->bytes;
    if (a->changes != b->changes) return a->changes < b->changes;
    return a->link.kind != LINK_LOCAL && b->link.kind == LINK_LOCAL;
}

/* By selection, since "about as much" is no order that qsort could rely on. */
static void rank_claims(Blame *blame) {
    Claim *claims = blame->claims.items;
    for (size_t at = 0; at < blame->claims.count; at++) {
        size_t best = at;
        for (size_t other = at + 1; other < blame->claims.count; other++)
            if (outranks(&claims[other], &claims[best])) best = other;
        Claim chosen = claims[best];
        memmove(&claims[at + 1], &claims[at], (best - at) * sizeof *claims);
        claims[at] = chosen;
    }
}

bool blame_piles(const Analysis *analysis, const Piles *piles, Blame *out, Error *error) {
    Hearing self = {analysis, piles, out, {analysis}, .error = error};
    bool ok = true;
    for (uint32_t pile = 0; ok && pile < piles->piles.count; pile++) ok = sample_pile(&self, pile);
    ok = ok && hear_all(&self);
    for (size_t pile = 0; pile < piles->piles.count; pile++) rank_claims(&out[pile]);
    holder_finder_free(&self.finder);
    vec_free(&self.witnesses);
    intmap_free(&self.by_node);
    return ok;
}
