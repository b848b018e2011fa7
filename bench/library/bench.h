/* bench.h - what the library's benchmarks share. */
#ifndef BENCH_LIBRARY_BENCH_H
#define BENCH_LIBRARY_BENCH_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 9 };

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Stops the compiler from removing an allocation, or the writes to it. */
static inline void keep(const void *pointer) {
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

static inline void *must(void *pointer) {
    if (!pointer) abort();
    return pointer;
}

static inline int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The contestants take turns in each round, so that a change in the machine's speed meets all. */
static inline double median(double times[ROUNDS]) {
    qsort(times, ROUNDS, sizeof *times, by_value);
    return times[ROUNDS / 2];
}

/* A row of a Markdown table. Times are seconds for one operation. */
static inline void print_row(const char *work, double ours[ROUNDS], const char *peer,
                             double theirs[ROUNDS]) {
    printf("| %s | %.2f ns | %s | %.2f ns | %.2f |\n", work, median(ours) * 1e9, peer,
           median(theirs) * 1e9, median(theirs) / median(ours));
}

#endif
