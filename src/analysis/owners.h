/* owners.h - the shortest paths to a set of objects, as one tree. Needs reach. */
#ifndef ANALYSIS_OWNERS_H
#define ANALYSIS_OWNERS_H

#include "analysis/analysis.h"
#include "analysis/merged.h"

typedef struct {
    Tree tree;      /* each of the set's objects weighs 1, so a node "retains" those under it */
    uint64_t *keys; /* for merging: equal for objects of one class that one field leads to */
} Owners;

/* `objects` is a bitmap. Free the owners even after a failure. */
bool owners_find(Owners *owners, const Analysis *analysis, const uint64_t *objects, Error *error);
void owners_free(Owners *owners);

#endif
