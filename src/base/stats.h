/* stats.h - the time and peak memory of this run, by phase and purpose, for --stats. */
#ifndef BASE_STATS_H
#define BASE_STATS_H

#include <stdbool.h>
#include <stdio.h>

/* Starts measuring. Until then the calls below do nothing. Main thread only. */
void stats_start(const char *command);

/* Ends the current phase and begins the next. `name` is a string literal. Main thread only. */
void stats_phase(const char *name);

/* Makes a worker thread's allocations count towards the run, until it leaves. */
void stats_thread_join(void);
void stats_thread_leave(void);

/* Stops measuring and prints the table. */
void stats_finish(FILE *out, bool succeeded);

#endif
