/* survey.h - the JVMs and Node processes that this user may look into. Only files are read: no
 * process is signalled or connected to. */
#ifndef ATTACH_SURVEY_H
#define ATTACH_SURVEY_H

#include "attach/vm.h"
#include "base/vec.h"

/* What isn't known is NULL or 0. */
typedef struct {
    pid_t pid;
    uid_t uid;
    VmKind kind;
    const char *version;
    const char *program;  /* the main class, jar or script */
    const char *daemon;   /* gradle, kotlin, sbt, maven, bloop or bazel */
    const char *obstacle; /* why it can't be attached to */
    uint64_t resident, heap_used, heap_max;
    bool heap_is_bound; /* `heap_used` is all of its data, and the heap is less */
} VmSummary;

typedef VEC(VmSummary) VmSummaries;

/* Texts are kept in `arena`. */
VmSummary vm_summary(const Vm *vm, hh_arena *arena);

/* The largest resident size comes first. */
bool vm_survey(hh_arena *arena, VmSummaries *summaries, Error *error);

#endif
