/* limit.h - ending a job that passes a size, after taking its stack. */
#ifndef WATCH_LIMIT_H
#define WATCH_LIMIT_H

#include "watch/probe.h"

typedef struct {
    Probe probe;
    uint64_t since, size; /* when it was found over the limit, and how large it was */
} Offender;

typedef struct {
    uint64_t size;
    VEC(Offender) offenders; /* whose stacks are awaited */
} Limit;

/* Call it after measuring. True if a job is so near the limit that the next call should be soon. */
bool limit_tick(Limit *limit, Build *build);

void limit_free(Limit *limit);

#endif
