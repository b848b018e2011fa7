#include "analysis/tree.h"

#include <wchar.h>

#include "base/parallel.h"

typedef struct {
    Tree *tree;
    Lineage *lineage;
    const Heap *heap;
    const uint64_t *counted;
    uint32_t *sizes; /* by entry: the objects in its subtree */
    /* Bitmaps by place. They say all that `ends` will, while there is no room for that yet. */
    uint64_t *has_children, *is_last_child;
    uint64_t *weights; /* for each range of places: its own, and then that of all before it */
} Arranger;

/* In `sizes`, marks an entry whose subtree ends where its parent's does. */
#define ENDS_PARENT UINT32_C(0x80000000)
/* In place of a place. */
#define DROPPED UINT32_MAX

static bool is_object_entry(const Arranger *self, size_t entry) {
    return self->lineage->nodes[entry] < self->heap->graph.count;
}

static void count_subtrees(Arranger *self) {
    uint32_t *parents = self->lineage->parents, *sizes = self->sizes;
    for (uint32_t entry = self->lineage->count; --entry;) {
        uint32_t size = sizes[entry] + is_object_entry(self, entry);
        uint32_t later_siblings = sizes[parents[entry]];
        sizes[parents[entry]] = later_siblings + size;
        sizes[entry] = later_siblings ? size : size | ENDS_PARENT;
    }
    self->tree->count = sizes[0] + 1;
}

static void bitmap_add_if(uint64_t *bitmap, size_t bit, bool condition) {
    bitmap[bit / 64] |= (uint64_t)condition << bit % 64;
}

/* Turns each entry's parent into its own place. An entry that is dropped takes no place, so its
 * children become its parent's, and the last of them is last only if the dropped one was. */
static void assign_places(Arranger *self) {
    /* Each item is overwritten just as it is used up. */
    uint32_t *parents = self->lineage->parents, *places = parents;
    uint32_t *sizes = self->sizes, *next_free = sizes;
    next_free[0] = 1 | ENDS_PARENT;
    bitmap_add_if(self->has_children, ROOT_PLACE, self->tree->count > 1);
    for (uint32_t entry = 1; entry < self->lineage->count; entry++) {
        uint32_t size = sizes[entry] & ~ENDS_PARENT, free = next_free[parents[entry]];
        uint32_t is_last = sizes[entry] & free & ENDS_PARENT;
        Place place = free & ~ENDS_PARENT;
        next_free[parents[entry]] = free + size;
        if (UNLIKELY(!is_object_entry(self, entry))) {
            next_free[entry] = place | is_last;
            places[entry] = DROPPED;
            continue;
        }
        next_free[entry] = (place + 1) | ENDS_PARENT;
        places[entry] = place;
        bitmap_add_if(self->has_children, place, size > 1);
        bitmap_add_if(self->is_last_child, place, is_last);
    }
}

static bool move_nodes(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Arranger *self = context;
    const uint32_t *places = self->lineage->parents;
    for (size_t entry = from; entry < to; entry++)
        if (places[entry] != DROPPED)
            self->tree->nodes[places[entry]] = self->lineage->nodes[entry];
    return true;
}

/* Going backwards, a parent comes after all its children, and ends where the last of them does.
 * `waiting` is a stack of those ends. */
static void find_ends(const Arranger *self, Place *waiting) {
    Place *ends = self->tree->ends;
    size_t top = 0;
    for (Place place = self->tree->count; place--;) {
        bool has_children = bitmap_has(self->has_children, place);
        Place end = ends[place] = has_children ? waiting[top] : place + 1;
        top -= has_children;
        waiting[top + 1] = end;
        top += bitmap_has(self->is_last_child, place);
    }
}

static ALWAYS_INLINE uint64_t weight_of(const Arranger *self, Place place) {
    Node node = self->tree->nodes[place];
    return self->counted ? bitmap_has(self->counted, node) : heap_size_of(self->heap, node);
}

static bool sum_range(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Arranger *self = context;
    enum { AHEAD = 32 };
    uint64_t sum = 0;
    for (size_t place = from; place < to; place++) {
        if (place + AHEAD < to)
            __builtin_prefetch(&self->heap->kinds[self->tree->nodes[place + AHEAD]]);
        self->tree->weight_before[place] = (uint32_t)sum;
        sum += weight_of(self, (Place)place);
    }
    self->weights[from / RANGE_ITEMS] = sum;
    return true;
}

static bool shift_range(void *context, size_t from, size_t to, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Arranger *self = context;
    uint32_t before = (uint32_t)self->weights[from / RANGE_ITEMS];
    for (size_t place = from; place < to; place++) self->tree->weight_before[place] += before;
    return true;
}

static bool note_carries(Arranger *self, Place from, uint64_t sum, Error *error) {
    Tree *tree = self->tree;
    for (Place place = from; place < MIN(from + RANGE_ITEMS, tree->count); place++)
        for (sum += weight_of(self, place); tree->carries.count < sum >> 32;)
            if (!vec_push(&tree->carries, "tree", error, place + 1)) return false;
    return true;
}

static bool sum_weights(Arranger *self, Error *error) {
    Tree *tree = self->tree;
    size_t ranges = howmany(tree->count, RANGE_ITEMS);
    if (!(self->weights = COLUMN_NEW("tree", ranges, uint64_t, error)) ||
        !parallel_ranges(tree->count, sum_range, self, error))
        return false;
    uint64_t sum = 0;
    for (size_t range = 0; range < ranges; range++) {
        uint64_t own = self->weights[range];
        if ((sum + own) >> 32 != sum >> 32 &&
            !note_carries(self, (Place)(range * RANGE_ITEMS), sum, error))
            return false;
        self->weights[range] = sum;
        sum += own;
    }
    tree->weight_before[tree->count] = (uint32_t)sum;
    return parallel_ranges(tree->count, shift_range, self, error);
}

/* Three columns at the most: each one that is used up becomes the next one's target. */
bool tree_arrange(Tree *tree, Lineage *lineage, const Heap *heap, const uint64_t *counted,
                  Error *error) {
    Arranger self = {tree, lineage, heap, counted};
    *tree = (Tree){0};
    bool ok = (tree->nodes = self.sizes = COLUMN_NEW("tree", lineage->count, uint32_t, error)) &&
              (self.has_children = bitmap_new("tree", lineage->count, error)) &&
              (self.is_last_child = bitmap_new("tree", lineage->count, error));
    if (ok) {
        count_subtrees(&self);
        assign_places(&self);
    }
    ok = ok && parallel_ranges(lineage->count, move_nodes, &self, error);
    tree->ends = lineage->nodes;
    tree->weight_before = lineage->parents;
    *lineage = (Lineage){0};
    if (ok) find_ends(&self, tree->weight_before);
    column_free(self.has_children);
    column_free(self.is_last_child);
    ok = ok && sum_weights(&self, error);
    column_free(self.weights);
    if (!ok) tree_free(tree);
    return ok;
}

void tree_free(Tree *tree) {
    column_free(tree->nodes);
    column_free(tree->ends);
    column_free(tree->weight_before);
    vec_free(&tree->carries);
    *tree = (Tree){0};
}

uint64_t tree_carried(const Tree *tree, Place place) {
    size_t low = 0, high = tree->carries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tree->carries.items[middle] <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint64_t)low << 32;
}

/* wmemchr is libc's vectorised search for a 32-bit value. */
Place tree_search(const Tree *tree, Node node) {
    _Static_assert(sizeof(wchar_t) == sizeof(Node), "wmemchr must step over nodes");
    const wchar_t *nodes = (const wchar_t *)tree->nodes;
    const wchar_t *found = wmemchr(nodes, (wchar_t)node, tree->count);
    return found ? (Place)(found - nodes) : ROOT_PLACE;
}

typedef struct {
    uint64_t retained;
    Node node;
    Place place;
} Contender;

static int largest_first(const void *left, const void *right) {
    const Contender *a = left, *b = right;
    return a->retained != b->retained ? COMPARE(b->retained, a->retained)
                                      : COMPARE(a->node, b->node);
}

/* Gathers twice `top`, keeps the better half, and from then on lets in only what beats its worst.
 */
bool tree_keep_largest(const Tree *tree, Places *places, size_t top, Error *error) {
    top = MIN(top, places->count);
    size_t room = MIN(2 * top + 64, places->count), count = 0;
    Contender *best = COLUMN_NEW("ranking", room, Contender, error), bar = {0, UINT32_MAX};
    if (!best) return false;
    for (size_t at = 0; top && at < places->count; at++) {
        Place place = places->items[at];
        Contender contender = {tree_retained(tree, place), tree->nodes[place], place};
        if (largest_first(&contender, &bar) > 0) continue;
        if (count == room) {
            qsort(best, count, sizeof *best, largest_first);
            count = top;
            bar = best[top - 1];
        }
        best[count++] = contender;
    }
    qsort(best, count, sizeof *best, largest_first);
    for (places->count = 0; places->count < top; places->count++)
        places->items[places->count] = best[places->count].place;
    column_free(best);
    return true;
}
