/* diff.h - what grew between two heaps, by class and by holder.
 *
 * The heaps are added one after the other, and all that is kept of one is names and sums, so the
 * old one can be closed before the new one is loaded.
 */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/holdings.h"

typedef enum { OLD, NEW, SIDES } Side;

typedef struct {
    const char *name, *brief;
    const char *package; /* set only where the heap tells namesakes apart by it */
    uint64_t count[SIDES], shallow[SIDES];

    /* The objects that the old heap lacks, if `same_process`, and the largest of them. */
    uint64_t new_count, new_shallow, example_size;
    ObjectId example;
    HolderName example_holder;
} ClassChange;
typedef VEC(ClassChange) ClassChanges;

typedef struct {
    HolderName holder;
    uint64_t bytes[SIDES];
    uint64_t entrances[SIDES];
} HolderChange;

/* A holding of either heap, or of both. */
typedef struct {
    uint32_t parent, holder;
    bool is_recursive;
    uint64_t entrances[SIDES], objects[SIDES], bytes[SIDES];
    uint64_t bytes_below[SIDES]; /* its own too */
} HoldingChange;

typedef struct {
    uint64_t count, bytes, strong_bytes; /* of the reachable objects */
    bool has_holders;
} SideTotals;

/* A zeroed Diff is empty. */
typedef struct {
    SideTotals totals[SIDES];
    ClassChanges classes;          /* after diff_finish, those that changed, largest growth first */
    VEC(HolderChange) holders;     /* likewise; their changes add up to that of the total */
    bool same_process;             /* the heaps' ids can be compared */
    ClassChanges with_new_objects; /* if so; the most bytes first */

    VEC(HoldingChange) tree;
    hh_intern_pool *names;
    IntMap class_index, holder_index, holding_index; /* one more than an index */
    IntMap old_objects;                              /* from a lasting id, likewise, to a class */
} Diff;

/* Needs reach. OLD comes first. */
bool diff_add_heap(Diff *diff, Side side, const Analysis *analysis, Error *error);

/* For a side that is only a list of classes. */
bool diff_add_class(Diff *diff, Side side, const char *name, uint64_t objects, uint64_t shallow,
                    Error *error);

bool diff_finish(Diff *diff, Error *error);
void diff_free(Diff *diff);

static inline int64_t change_of(const uint64_t figure[SIDES]) {
    return (int64_t)(figure[NEW] - figure[OLD]);
}

static inline bool diff_has_holders(const Diff *diff) {
    return diff->totals[OLD].has_holders && diff->totals[NEW].has_holders;
}

static inline int64_t diff_strong_growth(const Diff *diff) {
    return (int64_t)(diff->totals[NEW].strong_bytes - diff->totals[OLD].strong_bytes);
}

/* ---- Between the files of this folder ---- */

/* The diff's one copy of a name, without the parts that differ from run to run. */
const char *diff_lasting_name(Diff *diff, const char *name, Error *error);

bool diff_add_holdings(Diff *diff, Side side, const Holdings *holdings, Error *error);
void diff_charge_holders(Diff *diff);

#endif
