/* measure.h - the memory and time of processes, jobs and the build. */
#ifndef WATCH_MEASURE_H
#define WATCH_MEASURE_H

#include "watch/build.h"

/* Reads every process, and brings all sizes and peaks and the curve up to date. */
void measure_build(Build *build);

/* Takes the last figures of a process, while its thread `task` is stopped on its way out. */
void measure_exit(Build *build, Member *process, pid_t task, int status);

/* For a peak that is learned only after the fact. */
void measure_peak(Build *build, Job *job, uint64_t peak);

/* Whether the kernel has just killed a process for memory. Each kill is claimed once. */
bool claim_kernel_kill(Build *build);

/* Keeps the count of the kernel's kills fresh. It must be called before the build begins. */
void count_kernel_kills(Build *build);

#endif
