/* tree.h - a tree of objects, laid out in preorder.
 *
 * An object's subtree is the places from its own up to its end. So "does it dominate that one?" is
 * a comparison, "what is it made of?" a scan of a range, and a retained size a subtraction.
 */
#ifndef ANALYSIS_TREE_H
#define ANALYSIS_TREE_H

#include "analysis/dominators.h"
#include "heap/heap.h"

typedef uint32_t Place;
typedef VEC(Place) Places;

enum { ROOT_PLACE = 0 };

typedef struct {
    Place count;
    Node *nodes;
    Place *ends;
    uint32_t *weight_before; /* the low 32 bits of the sum over all earlier places; one extra */
    Places carries;          /* the places at which that sum wraps, once for each time */
} Tree;

/* Takes over the lineage, and drops its entries that aren't nodes of the heap. An object weighs its
 * size; given the bitmap `counted`, it weighs 1 if it is a member and else nothing. */
bool tree_arrange(Tree *tree, Lineage *lineage, const Heap *heap, const uint64_t *counted,
                  Error *error);
void tree_free(Tree *tree);

uint64_t tree_carried(const Tree *tree, Place place);

static inline uint64_t tree_weight_before(const Tree *tree, Place place) {
    return tree->weight_before[place] + (tree->carries.count ? tree_carried(tree, place) : 0);
}

static inline uint64_t tree_shallow(const Tree *tree, Place place) {
    return tree_weight_before(tree, place + 1) - tree_weight_before(tree, place);
}

static inline uint64_t tree_retained(const Tree *tree, Place place) {
    return tree_weight_before(tree, tree->ends[place]) - tree_weight_before(tree, place);
}

#define FOR_EACH_CHILD(child, tree, parent)                                                        \
    for (Place child = (parent) + 1; (child) < (tree)->ends[parent]; (child) = (tree)->ends[child])

/* By a scan, for a few lookups; see NEED_PLACES for many. ROOT_PLACE if the node has none. */
Place tree_search(const Tree *tree, Node node);

/* Keeps the `top` places that retain most, largest first. Equal ones are in the order of nodes. */
bool tree_keep_largest(const Tree *tree, Places *places, size_t top, Error *error);

#endif
