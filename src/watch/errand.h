/* errand.h - slow work, done by a child process while we go on serving the build.
 *
 * A traced VM can't even take a signal or start a thread unless the tracer answers, so the tracer
 * must never be the one who waits for it.
 */
#ifndef WATCH_ERRAND_H
#define WATCH_ERRAND_H

#include "watch/build.h"

typedef void AideWork(int fd, const void *argument);

/* Forks a child that calls `work` and ends. Of our files it has only `fd`, and the signals that
 * the build gets don't reach it. The main loop reaps it. Gives its id, or -1. */
pid_t aide_start(Build *build, AideWork *work, int fd, const void *argument);

/* An aide that writes an answer to its `fd`. A zeroed Errand is not under way. */
typedef struct {
    bool under_way;
    int pipe;
    Text answer;
} Errand;

bool errand_start(Errand *errand, Build *build, AideWork *work, const void *argument);

/* Reads what has come, without waiting. True once the answer is whole. */
bool errand_done(Errand *errand);

/* One that is under way runs on unheard, so that it can leave its VM as it found it. */
void errand_free(Errand *errand);

#endif
