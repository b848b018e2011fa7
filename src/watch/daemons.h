/* daemons.h - programs whose work we can't see, or that don't work while they are traced. */
#ifndef WATCH_DAEMONS_H
#define WATCH_DAEMONS_H

#include "watch/build.h"

typedef struct {
    const char *name;
    const char *clients, *servers; /* programs or main classes, separated by spaces */
    const char *advice;
} DaemonKind;

/* Ends with a zeroed one. */
extern const DaemonKind daemon_kinds[];

/* Marks the job and the build if the job has just exec'ed such a program. */
void notice_special_program(Build *build, Job *job, char *const *words);

/* Whether the build called on a daemon of this kind, and none ran inside it. */
bool worked_outside(const Build *build, const DaemonKind *kind);

#endif
