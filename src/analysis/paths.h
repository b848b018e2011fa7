/* paths.h - the shortest path from the root to an object, with what repeats folded. Needs reach. */
#ifndef ANALYSIS_PATHS_H
#define ANALYSIS_PATHS_H

#include "analysis/analysis.h"

typedef struct {
    Edge edge; /* the first time round */
    Link link;
    uint32_t repeat;
    uint32_t cycle; /* how many steps repeat together, on the first of them; 0 on the others */
} Step;

/* From the root down. The repeats add up to the distance. */
typedef VEC(Step) Path;

/* The last edge of the node's shortest path. The node must be a reachable object. */
Edge edge_to(const Analysis *analysis, Node node);

/* The shortest path to `last.from`, and then `last`. */
bool path_through(const Analysis *analysis, Edge last, Path *out, Error *error);

/* Equal for edges that a path would show alike. */
uint64_t step_key(const Heap *heap, Node from, Link link);

/* The frame that holds a local, given its edge; NULL for any other edge or an unknown frame. */
const Frame *frame_of(const Heap *heap, Edge edge);

#endif
