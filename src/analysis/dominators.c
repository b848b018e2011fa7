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

#include "analysis/sources.h"
#include "base/progress.h"

typedef struct {
    uint32_t semi;     /* an entry; after linking, the least on the path up to `ancestor` */
    uint32_t ancestor; /* the owner, until paths are compressed */
    /* While searching, `label` is the latest source and `list` has the earlier ones. Once linked,
     * `label` is where `semi` was found, and `list` the next in a bucket or the final verdict. */
    uint32_t label, list;
} Shared;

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
    SourceBlocks sources;
    /* The search's tree, until there is room for `parents`: a 1 for each entry and a 0 for each
     * return from one. */
    uint64_t *moves, move_count;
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
    target->label = owner;
    return !latest || bitmap_has(self->open_owners, latest) ||
           sources_add(&self->sources, &target->list, latest, self->error);
}

/* Numbers `node` as a child of `from`. `index` is where a shared node's index goes. */
static ALWAYS_INLINE Visit discover(Dominance *self, Node node, uint32_t *index, Visit from) {
    Lineage *lineage = self->lineage;
    Visit visit = {graph_run(self->graph, node), lineage->count++, from.owner};
    lineage->nodes[visit.entry] = node;
    bitmap_add(self->moves, self->move_count++);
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
    self->move_count++;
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
    self->move_count += !child.slot;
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
    if (!vec_push(&self->sources, "dominators", self->error, (SourceBlock){0})) return false;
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
    Shared *shared = self->shared, node = shared[index];
    uint32_t semi = least_above(shared, node.label, index).semi;
    semi = MIN(semi, node.semi);
    while (node.list && semi) {
        const SourceBlock *block = &self->sources.items[node.list];
        node.list = block->older;
        __builtin_prefetch(&self->sources.items[node.list]);
        uint32_t sources[BLOCK_ENTRIES];
        size_t count = sources_unpack(block, sources);
        for (size_t at = 0; at < count; at++) __builtin_prefetch(&shared[sources[at]]);
        for (size_t at = 0; at < count; at++)
            __builtin_prefetch(&shared[shared[sources[at]].ancestor]);
        for (size_t at = 0; at < count; at++) {
            uint32_t offered = least_above(shared, sources[at], index).semi;
            semi = MIN(semi, offered);
        }
    }
    return semi;
}

/* Afterwards a node's `list` is 0 if its semidominator dominates it, and otherwise the node that
 * has the same dominator. */
static void empty_bucket(Dominance *self, uint32_t first, uint32_t unlinked) {
    for (uint32_t index = first, next; index; index = next) {
        next = self->shared[index].list;
        uint32_t least = least_above(self->shared, index, unlinked).label;
        self->shared[index].list = least == index ? 0 : least;
    }
}

/* Goes back through the shared nodes. A node's place in `found` heads its bucket until that is
 * emptied, and then keeps its semidominator. */
static void link_backwards(Dominance *self, uint32_t *found) {
    enum { AHEAD = 8 };
    for (uint32_t index = self->shared_count; index; index--) {
        Shared *node = &self->shared[index];
        if (index > AHEAD) {
            __builtin_prefetch(&self->shared[node[-AHEAD].label]);
            __builtin_prefetch(&self->sources.items[node[-AHEAD].list]);
        }
        empty_bucket(self, found[index], index);
        node->semi = found[index] = semidominator(self, index);
        node->label = index;
        node->list = 0;
        /* The verdict waits until just the shared nodes after the semidominator are linked. */
        uint32_t bucket = ranked_before(&self->shared_entries, node->semi + 1);
        if (node->semi && bucket < node->ancestor) {
            node->list = found[bucket];
            found[bucket] = index;
        }
    }
    empty_bucket(self, found[0], 0);
}

/* Turns each semidominator in `found` into the dominator. */
static void settle_forwards(const Dominance *self, uint32_t *found) {
    for (uint32_t index = 1; index <= self->shared_count; index++)
        if (self->shared[index].list) found[index] = found[self->shared[index].list];
}

static void write_parents(const Dominance *self, const uint32_t *found) {
    uint32_t *parents = self->lineage->parents, count = self->lineage->count, current = 0;
    for (uint64_t entry = 1, move = 1; entry < count; move++) {
        bool enters = bitmap_has(self->moves, move);
        uint32_t above = parents[current];
        parents[entry] = current; /* written again if this move is a return */
        current = enters ? (uint32_t)entry : above;
        entry += enters;
    }
    for (size_t word = 0; word < bitmap_words(count); word++)
        for (uint64_t left = self->shared_entries.words[word]; left; left &= left - 1)
            parents[word * 64 + (size_t)__builtin_ctzll(left)] = *++found;
}

static bool prepare(Dominance *self, Error *error) {
    const Graph *graph = self->graph;
    size_t nodes = (size_t)graph->count + graph->shape_count;
    if (!ranked_count(&self->shared_nodes, graph->count, "search", error)) return false;
    size_t most_shared = (size_t)self->shared_nodes.members + graph->shape_count + 1;
    *self->lineage = (Lineage){COLUMN_NEW("tree", nodes, Node, error)};
    return self->lineage->nodes && (self->moves = bitmap_new("search", 2 * nodes, error)) &&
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

    uint32_t *found = NULL;
    ok = ok && ranked_count(&self.shared_entries, out->count, "dominators", error) &&
         (found = COLUMN_NEW("dominators", self.shared_count + 1, uint32_t, error));
    if (ok) {
        link_backwards(&self, found);
        settle_forwards(&self, found);
    }
    column_free(self.shared);
    vec_free(&self.sources);

    ok = ok && (out->parents =
                    COLUMN_NEW("tree", (size_t)graph->count + graph->shape_count, uint32_t, error));
    if (ok) write_parents(&self, found);
    column_free(found);
    column_free(self.moves);
    ranked_free(&self.shared_entries);
    return ok;
}

bool lineage_init(Lineage *lineage, size_t capacity, Error *error) {
    *lineage = (Lineage){0};
    return (lineage->nodes = COLUMN_NEW("tree", capacity, Node, error)) &&
           (lineage->parents = COLUMN_NEW("tree", capacity + 1, uint32_t, error));
}

void lineage_free(Lineage *lineage) {
    column_free(lineage->nodes);
    column_free(lineage->parents);
    *lineage = (Lineage){0};
}
