/* poller.h - following a build through /proc, where it can't or mustn't be traced.
 *
 * It misses processes that live less than one interval, and what a process gains in its last.
 */
#ifndef WATCH_POLLER_H
#define WATCH_POLLER_H

#include "watch/build.h"

/* A zeroed Poller has not started. */
typedef struct {
    bool has_keeper;
    int keeper; /* the pipe on which it hears what we stop */
} Poller;

/* Takes over the command, which has exec'ed these words or is about to. */
void poller_start(Poller *poller, Build *build, char *const *words);
void poller_stop(Poller *poller);

/* Reaps our own children. */
void poller_collect(Build *build);

/* Finds the forks, execs and exits since the last scan. */
void poller_scan(Build *build);

/* Stops the jobs that must wait for the budget, and continues those that were admitted. */
void poller_hold(Poller *poller, Build *build);

#endif
