/* inbound.h - the model read backwards: each shape's objects, and the edges into each node.
 *
 * For many lookups; referrers.h answers a few without these columns. See NEED_INBOUND.
 */
#ifndef ANALYSIS_INBOUND_H
#define ANALYSIS_INBOUND_H

#include "heap/heap.h"

/* A class's instances are the objects of its shapes. */
typedef struct {
    uint32_t *starts; /* by shape, with one extra */
    Node *nodes;      /* each shape's in ascending order */
} Instances;

typedef struct {
    const Node *next, *end;
} NodeSpan;

bool instances_find(Instances *instances, const Heap *heap, Error *error);
void instances_free(Instances *instances);

static inline NodeSpan instances_of_shape(const Instances *instances, uint32_t shape) {
    return (NodeSpan){instances->nodes + instances->starts[shape],
                      instances->nodes + instances->starts[shape + 1]};
}

/* A few slots of one run. An edge is stored as the 32-bit number of its piece, and its slot is
 * found again by a short search, however long the array that it is in. */
typedef struct {
    const uint32_t *slots;
    Edge first; /* without `to` */
} Piece;

typedef struct {
    const Graph *graph;
    const Instances *instances; /* which a common reference stands for */
    uint32_t *starts;           /* by node, with one extra: where its entries begin */
    uint8_t *starts_high;       /* the bits above those 32, if there are so many edges */
    uint32_t *entries;          /* pieces; the first of a node's own run has the node's number */
    VEC(Piece) later_pieces;
} Inbound;

/* `instances` must outlast it. A failure leaves it zeroed. */
bool inbound_find(Inbound *inbound, const Graph *graph, const Instances *instances, Error *error);
void inbound_free(Inbound *inbound);

typedef struct {
    Edge edge;
    const Inbound *inbound;
    const uint32_t *entry, *end;
    const uint32_t *slot; /* where `edge` was found; NULL before the first */
    NodeSpan sharers;     /* the other sources of a common reference */
} InboundWalk;

/* Each step sets `edge` to an edge into `node`, weak ones too, in an order that never changes. */
InboundWalk inbound_walk(const Inbound *inbound, Node node);
bool next_inbound(InboundWalk *walk);

/* How many edges that walk gives. */
uint64_t inbound_count(const Inbound *inbound, Node node);

#endif
