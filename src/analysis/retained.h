/* retained.h - what would be freed without some objects or references. Needs the tree.
 *
 * This is a question of reachability, and no sum over the dominator tree: two fields that share an
 * object each free nothing, and together free all of it.
 */
#ifndef ANALYSIS_RETAINED_H
#define ANALYSIS_RETAINED_H

#include "analysis/histogram.h"
#include "analysis/holders.h"

/* Every field, static and local through which some reference goes. */
typedef VEC(Link) Links;
bool list_holders(const Analysis *analysis, Links *out, Error *error);

typedef struct {
    const uint64_t *objects; /* a bitmap, or NULL */
    const Links *holders;    /* from list_holders, or NULL */
} Removal;

typedef struct {
    uint64_t objects, bytes;
    Histogram classes;
} Freed;

/* Free `out->classes` even after a failure. */
bool find_freed(const Analysis *analysis, Removal removal, Freed *out, Error *error);

#endif
