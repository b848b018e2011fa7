/* shortcuts.h - what an analysis that is asked many questions remembers of its long chains.
 *
 * The path and the holder of an object in a list of millions take a walk up all of that list. With
 * `shortcuts` set in the analysis, the first such walk leaves marks at which later ones stop. The
 * answers are the same. Threads may share them.
 */
#ifndef ANALYSIS_SHORTCUTS_H
#define ANALYSIS_SHORTCUTS_H

#include "analysis/holders.h"
#include "analysis/paths.h"

/* The path to a node at which a cycle has just come round. */
typedef struct {
    size_t first, count; /* in `steps`; the last of them are that cycle */
    uint32_t cycle, rounds;
} Milestone;

typedef struct Shortcuts {
    pthread_mutex_t paths_lock, holders_lock;
    IntMap milestone_at; /* from a node to its milestone's index, plus one */
    VEC(Milestone) milestones;
    Path steps;
    HolderFinder holders;
} Shortcuts;

/* Sets the analysis's `shortcuts`, and walks to the deepest object. Free them after a failure too.
 */
bool shortcuts_init(Shortcuts *shortcuts, Analysis *analysis, Error *error);
void shortcuts_free(Shortcuts *shortcuts);

/* If the node has a milestone, adds the path to it to `out` and sets `*cycle`; else leaves both. */
bool milestone_recall(Shortcuts *shortcuts, Node node, Path *out, uint32_t *cycle, Error *error);

/* `path` ends with a cycle of `cycle` steps. `run` has the nodes of its last `rounds` rounds, which
 * begin at `run[0]` and go on towards lower addresses. */
bool milestones_leave(Shortcuts *shortcuts, const Path *path, uint32_t cycle, const Node *run,
                      uint32_t rounds, Error *error);

#endif
