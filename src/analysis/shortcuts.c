#include "analysis/shortcuts.h"

/* Links between milestones. It is far more than folding looks ahead, so the folds up to a milestone
 * don't depend on where the path goes from there. */
enum { SPACING = 256 };

bool shortcuts_init(Shortcuts *shortcuts, Analysis *analysis, Error *error) {
    *shortcuts =
        (Shortcuts){PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, .holders = {analysis}};
    analysis->shortcuts = shortcuts;
    Node deepest = analysis->reach.totals.deepest;
    Path path = {0};
    Holder holder;
    bool ok = !deepest || (path_through(analysis, edge_to(analysis, deepest), &path, error) &&
                           holder_of(analysis, deepest, &holder, error));
    vec_free(&path);
    return ok;
}

void shortcuts_free(Shortcuts *shortcuts) {
    intmap_free(&shortcuts->milestone_at);
    vec_free(&shortcuts->milestones);
    vec_free(&shortcuts->steps);
    holder_finder_free(&shortcuts->holders);
}

bool milestone_recall(Shortcuts *shortcuts, Node node, Path *out, uint32_t *cycle, Error *error) {
    pthread_mutex_lock(&shortcuts->paths_lock);
    uint64_t known = intmap_get(&shortcuts->milestone_at, node);
    Milestone milestone = known ? shortcuts->milestones.items[known - 1] : (Milestone){0};
    bool ok = true;
    for (size_t at = 0; ok && at < milestone.count; at++) {
        Step step = shortcuts->steps.items[milestone.first + at];
        if (at + milestone.cycle >= milestone.count) step.repeat = milestone.rounds;
        ok = vec_push(out, "paths", error, step);
    }
    pthread_mutex_unlock(&shortcuts->paths_lock);
    if (known) *cycle = milestone.cycle;
    return ok;
}

bool milestones_leave(Shortcuts *shortcuts, const Path *path, uint32_t cycle, const Node *run,
                      uint32_t rounds, Error *error) {
    /* Each run keeps a copy of its path, which a short run isn't worth. */
    if ((size_t)rounds * cycle < MAX(2 * (size_t)SPACING, path->count)) return true;
    uint32_t stride = SPACING / cycle, earlier = vec_last(path).repeat - rounds;
    pthread_mutex_lock(&shortcuts->paths_lock);
    Milestone milestone = {shortcuts->steps.count, path->count, cycle};
    bool ok = true;
    FOR_EACH (step, path) ok = ok && vec_push(&shortcuts->steps, "paths", error, *step);
    for (uint32_t round = stride; ok && round < rounds; round += stride) {
        milestone.rounds = earlier + round;
        ok = vec_push(&shortcuts->milestones, "paths", error, milestone) &&
             intmap_put(&shortcuts->milestone_at, *(run - (size_t)round * cycle),
                        shortcuts->milestones.count, error);
    }
    pthread_mutex_unlock(&shortcuts->paths_lock);
    return ok;
}
