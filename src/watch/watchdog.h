/* watchdog.h - sampling jobs that take long, and saying whether they get anywhere. */
#ifndef WATCH_WATCHDOG_H
#define WATCH_WATCHDOG_H

#include "watch/build.h"

typedef struct {
    uint64_t after, interval; /* nanoseconds */
    size_t window;            /* samples to a verdict */
    bool kills;
} Watchdog;

/* Call it after measuring. */
void watchdog_tick(const Watchdog *watchdog, Build *build);

/* Drops what the watchdog keeps of a job, when it ends or when its samples no longer count. */
void watchdog_forget(Job *job);

#endif
