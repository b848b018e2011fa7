/* clock.h - the time that jobs, caches and the watchdog go by. */
#ifndef RUNTIME_CLOCK_H
#define RUNTIME_CLOCK_H

#include <heaphound/base.h>
#include <time.h>

static inline uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * HH_SECOND + (uint64_t)now.tv_nsec;
}

#endif
