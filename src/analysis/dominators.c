/* Lengauer-Tarjan, run on only the nodes that need it.
 *
 * Most objects have one reference to them, and its holder is their dominator. Call the others
 * shared. A depth-first search numbers every node, but keeps state only for the shared ones:
 *
 * - A private node's semidominator is its parent, so it never lowers the minimum along a tree path.
 *   Paths can therefore skip from one shared node to its `owner`, the nearest shared ancestor.
 * - An edge v -> w offers w two semidominators: the nearest common ancestor of v and w, and the
 *   least semidominator among v's shared ancestors that are numbered after w. The first is on the
 *   search's stack and is taken at once. For the second it is enough to remember v's owner, and of
 *   two owners on one tree path, only the deeper.
 *
 * Entries are the search's numbers for all nodes; shared nodes also have an index, from 1, in the
 * same order. docs/architecture.md has more.
 */
#include "analysis/dominators.h"

#include "base/progress.h"

typedef struct {
    uint32_t semi;     /* an entry; after linking, the least on the path up to `ancestor` */
    uint32_t ancestor; /* the owner, until paths are compressed */
    /* While searching, `label` is the latest source and `list` has the earlier ones. Once linked,
     * `label` is where `semi` was found, and `list` the next in a bucket or the final verdict. */
    uint64_t label : 31, list : 33;
} Shared;

typedef struct {
    uint64_t owner : 31, next : 33;
} SourceCell;

#define INDEX_MASK UINT32_C(0x7FFFFFFF)
#define LIST_MASK ((UINT64_C(1) << 33) - 1)

typedef struct {
    const uint32_t *slot; /* the next to follow, or NULL */
    uint32_t entry, owner;
} Visit;

typedef struct {
    const Graph *graph;
    Lineage *lineage;
    RankedBitmap shared_nodes;
    uint32_t *index_by_rank, *index_by_shape; /* 0 until found */
    Shared *shared;
    uint32_t shared_count;
    RankedBitmap shared_entries;
    VEC(SourceCell) sources;
    VEC(Visit) stack;
    uint64_t *open_entries, *open_owners; /* bitmaps of what is on the stack */
    Error *error;
} Dominance;

static void bitmap_remove(uint64_t *bitmap, size_t bit) {
    bitmap[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

/* The deepest entry on the stack that isn't after `entry`. It is usually near the top. */
static uint32_t open_ancestor(const Dominance *self, uint32_t entry) {
    const Visit *stack = self->stack.items;
    size_t above = self->stack.count, step = 1;
    for (; step < above && stack[above - step].entry > entry; step *= 2) above -= step;
    size_t found = above > step ? above - step : 0;
    while (above - found > 1) {
        size_t middle = found + (above - found) / 2;
        *(stack[middle].entry <= entry ? &found : &above) = middle;
    }
    return stack[found].entry;
}

/* An edge to a shared node that was found before, from `entry` or a leaf below it. */
static ALWAYS_INLINE bool meet_again(Dominance *self, uint32_t index, uint32_t entry,
                                     uint32_t owner) {
    Shared *target = &self->shared[index];
    if (!target->semi) return true; /* nothing is above the root */
    if (!bitmap_has(self->open_entries, target->semi))
        target->semi = entry <= target->semi ? entry : open_ancestor(self, target->semi);
    uint32_t latest = target->label;
    if (owner <= index || owner <= latest) return true;
    target->label = owner & INDEX_MASK;
    if (!latest || bitmap_has(self->open_owners, latest)) return true;
    SourceCell cell = {latest & INDEX_MASK, target->list};
    if (self->sources.count > LIST_MASK) return fail(self->error, "the heap is too densely linked");
    target->list = self->sources.count & LIST_MASK;
    return vec_push(&self->sources, "dominators", self->error, cell);
}

/* Numbers `node` as a child of `from`. `index` is where a shared node's index goes. */
static ALWAYS_INLINE Visit discover(Dominance *self, Node node, uint32_t *index, Visit from) {
    Lineage *lineage = self->lineage;
    Visit visit = {graph_run(self->graph, node), lineage->count++, from.owner};
    lineage->nodes[visit.entry] = node;
    lineage->parents[visit.entry] = from.entry;
    if (index) {
        visit.owner = *index = ++self->shared_count;
        self->shared[visit.owner] = (Shared){from.entry, from.owner};
        bitmap_add(self->shared_entries.words, visit.entry);
    }
    if (UNLIKELY(visit.entry % (1 << 20) == 0)) progress_at(visit.entry, self->graph->count);
    return visit;
}

static ALWAYS_INLINE bool descend(Dominance *self, Visit *current, Visit child) {
    bitmap_add(self->open_entries, child.entry);
    bitmap_add(self->open_owners, child.owner);
    if (!vec_push(&self->stack, "search", self->error, *current)) return false;
    *current = child;
    return true;
}

static ALWAYS_INLINE void ascend(Dominance *self, Visit *current) {
    Visit parent = self->stack.items[--self->stack.count];
    bitmap_remove(self->open_entries, current->entry);
    if (parent.owner != current->owner) bitmap_remove(self->open_owners, current->owner);
    *current = parent;
}

static ALWAYS_INLINE bool follow(Dominance *self, Visit *current, Node node) {
    const Graph *graph = self->graph;
    uint32_t *index = NULL;
    if (bitmap_has(self->shared_nodes.words, node)) {
        index = &self->index_by_rank[ranked_before(&self->shared_nodes, node)];
        if (*index) return meet_again(self, *index, current->entry, current->owner);
    }
    Visit child = discover(self, node, index, *current);
    if (graph->shape_count) {
        Node common = graph_common_node(graph, node);
        index = &self->index_by_shape[common - graph->count];
        if (UNLIKELY(!*index))
            return descend(self, current, child) &&
                   descend(self, current, discover(self, common, index, child));
        if (!meet_again(self, *index, current->entry, child.owner)) return false;
    }
    return !child.slot || descend(self, current, child);
}

/* The search waits for memory, so it asks early for what the slots after this one lead to. */
static ALWAYS_INLINE void look_ahead(const Graph *graph, const uint32_t *slot) {
    enum { FAR_AHEAD = 8, NEAR_AHEAD = 3 };
    if (UNLIKELY(slot + FAR_AHEAD >= graph->slots + graph->slot_capacity)) return;
    Node far = slot[FAR_AHEAD] & ~LAST_SLOT, near = slot[NEAR_AHEAD] & ~LAST_SLOT;
    __builtin_prefetch(&graph->first[far]);
    if (graph->kinds) __builtin_prefetch(&graph->kinds[far]);
    __builtin_prefetch(&graph->slots[graph->first[near]]);
}

static bool search(Dominance *self) {
    Visit current = discover(self, ROOT, NULL, (Visit){0});
    bitmap_add(self->open_entries, 0);
    if (!vec_push(&self->sources, "dominators", self->error, (SourceCell){0})) return false;
    for (;;) {
        while (!current.slot) {
            if (!self->stack.count) return true;
            ascend(self, &current);
        }
        look_ahead(self->graph, current.slot);
        uint32_t slot = *current.slot;
        current.slot = slot & LAST_SLOT ? NULL : current.slot + 1;
        Node target = slot & ~LAST_SLOT;
        if (target > ROOT && !follow(self, &current, target)) return false;
    }
}

/* The node with the least semidominator from `index` up, among those after `unlinked`; the deepest
 * of several. Halves the path on the way. */
static ALWAYS_INLINE Shared least_above(Shared *shared, uint32_t index, uint32_t unlinked) {
    Shared least = {UINT32_MAX};
    while (index > unlinked) {
        Shared *node = &shared[index];
        if (node->ancestor > unlinked) {
            const Shared *above = &shared[node->ancestor];
            if (above->semi < node->semi) {
                node->semi = above->semi;
                node->label = above->label;
            }
            node->ancestor = above->ancestor;
        }
        if (node->semi < least.semi) least = *node;
        index = node->ancestor;
    }
    return least;
}

static uint32_t semidominator(Dominance *self, uint32_t index) {
    const Shared *node = &self->shared[index];
    uint32_t semi = node->semi;
    SourceCell source = {node->label, node->list};
    for (; source.owner && semi; source = self->sources.items[source.next]) {
        uint32_t offered = least_above(self->shared, source.owner, index).semi;
        semi = MIN(semi, offered);
    }
    return semi;
}

/* Afterwards a node's `list` is 0 if its semidominator dominates it, and otherwise the node that
 * has the same dominator. */
static void empty_bucket(Dominance *self, uint32_t first, uint32_t unlinked) {
    for (uint32_t index = first, next; index; index = next) {
        next = (uint32_t)self->shared[index].list;
        uint32_t least = least_above(self->shared, index, unlinked).label;
        self->shared[index].list = least == index ? 0 : least;
    }
}

/* Goes back through the shared nodes, and leaves each one's semidominator as its parent. */
static void link_backwards(Dominance *self, uint32_t *buckets) {
    const RankedBitmap *entries = &self->shared_entries;
    uint32_t entry = self->lineage->count;
    for (uint32_t index = self->shared_count; index; index--) {
        while (!bitmap_has(entries->words, --entry)) continue;
        empty_bucket(self, buckets[index], index);
        Shared *node = &self->shared[index];
        node->semi = self->lineage->parents[entry] = semidominator(self, index);
        node->label = index & INDEX_MASK;
        node->list = 0;
        /* The verdict waits until just the shared nodes after the semidominator are linked. */
        uint32_t bucket = ranked_before(entries, node->semi + 1);
        if (node->semi && bucket < node->ancestor) {
            node->list = buckets[bucket];
            buckets[bucket] = index;
        }
    }
    empty_bucket(self, buckets[0], 0);
}

static void settle_forwards(Dominance *self) {
    uint32_t *parents = self->lineage->parents;
    size_t entry = 0;
    for (uint32_t index = 1; index <= self->shared_count; index++) {
        entry = bitmap_next(self->shared_entries.words, self->lineage->count, entry + 1);
        Shared *node = &self->shared[index];
        if (node->list) parents[entry] = self->shared[node->list].semi;
        node->semi = parents[entry];
    }
}

static bool prepare(Dominance *self, Error *error) {
    const Graph *graph = self->graph;
    size_t nodes = (size_t)graph->count + graph->shape_count;
    if (!ranked_count(&self->shared_nodes, graph->count, "search", error)) return false;
    size_t most_shared = (size_t)self->shared_nodes.members + graph->shape_count + 1;
    return lineage_init(self->lineage, nodes, error) &&
           (self->index_by_rank = COLUMN_NEW("search", most_shared, uint32_t, error)) &&
           (self->index_by_shape = COLUMN_NEW("search", graph->shape_count, uint32_t, error)) &&
           (self->open_entries = bitmap_new("search", nodes, error)) &&
           (self->open_owners = bitmap_new("search", most_shared, error)) &&
           (self->shared = COLUMN_NEW("dominators", most_shared, Shared, error)) &&
           (self->shared_entries.words = bitmap_new("dominators", nodes, error));
}

bool find_dominators(const Graph *graph, uint64_t *shared, Lineage *out, Error *error) {
    Dominance self = {graph, out, {shared}, .error = error};
    bool ok = prepare(&self, error) && search(&self);
    ranked_free(&self.shared_nodes);
    column_free(self.index_by_rank);
    column_free(self.index_by_shape);
    column_free(self.open_entries);
    column_free(self.open_owners);
    vec_free(&self.stack);

    uint32_t *buckets = NULL;
    ok = ok && ranked_count(&self.shared_entries, out->count, "dominators", error) &&
         (buckets = COLUMN_NEW("dominators", self.shared_count + 1, uint32_t, error));
    if (ok) {
        link_backwards(&self, buckets);
        settle_forwards(&self);
    }
    column_free(buckets);
    column_free(self.shared);
    ranked_free(&self.shared_entries);
    vec_free(&self.sources);
    return ok;
}

bool lineage_init(Lineage *lineage, size_t capacity, Error *error) {
    *lineage = (Lineage){0};
    return (lineage->nodes = COLUMN_NEW("tree", capacity, Node, error)) &&
           (lineage->parents = COLUMN_NEW("tree", capacity, uint32_t, error));
}

void lineage_free(Lineage *lineage) {
    column_free(lineage->nodes);
    column_free(lineage->parents);
    *lineage = (Lineage){0};
}
