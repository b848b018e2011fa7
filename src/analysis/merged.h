/* merged.h - a tree in which siblings that are alike are one node, and so are chains.
 *
 * It is opened a node at a time, so looking at the top of it costs little, and opening all of it
 * looks at each object once.
 */
#ifndef ANALYSIS_MERGED_H
#define ANALYSIS_MERGED_H

#include "analysis/tree.h"

enum { LONGEST_MERGED_CYCLE = 8 };

typedef struct {
    const Heap *heap;
    const Tree *tree;
    const uint64_t *keys; /* by place, what makes objects alike; NULL for their class */
} Merging;

typedef struct Merged {
    Places members; /* where it begins */
    Place largest;  /* of those */
    uint64_t retained;

    /* Known once it is open. A chain's count and shallow size cover all its cells. */
    uint64_t count, shallow;
    uint32_t repeat; /* the cells, or rounds of a cycle, in its longest chain; 1 without one */
    uint32_t cycle_length;
    Place cycle[LONGEST_MERGED_CYCLE]; /* an example of each cell in a round */
    VEC(struct Merged) children;       /* the largest first */
} Merged;

/* A node of one object. Free it even after a failure. */
bool merged_at(const Merging *merging, Place place, Merged *out, Error *error);

/* Does nothing to a node that is open. */
bool merged_open(const Merging *merging, Merged *node, Error *error);

/* Frees the node and its children, none of which may be open any more. */
void merged_free(Merged *node);

/* Visits the nodes under `top`, in preorder, each one open. `depth` starts at 0. A visitor sets
 * `*children` to how many of the node's children it wants. After the last of those, if there are
 * more, `cut`, if given, is called with the rest. */
typedef struct {
    bool (*visit)(void *context, const Merged *node, uint32_t depth, size_t *children,
                  Error *error);
    void (*cut)(void *context, const Merged *rest, size_t count, uint32_t depth);
    void *context;
} MergedVisitor;

bool merged_walk(const Merging *merging, Place top, MergedVisitor visitor, Error *error);

#endif
