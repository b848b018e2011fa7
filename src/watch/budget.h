/* budget.h - which waiting compilers may start, so that the build stays within a size.
 *
 * It only opens gates. The tracer or the poller does the holding.
 */
#ifndef WATCH_BUDGET_H
#define WATCH_BUDGET_H

#include "watch/build.h"

/* What a job of this tool may need, if nothing is known of the job itself. */
typedef struct {
    const char *tool;
    Work work;
    uint64_t peak; /* 0 until one job's is known */
} Guess;

typedef struct {
    uint64_t size;
    History *history; /* or NULL */
    VEC(Guess) guesses;
    uint64_t cpu_ns, cpu_since; /* of the admitted jobs, to tell when they all wait */
} Budget;

void budget_admit(Budget *budget, Build *build);

/* Call it for each job that ends. */
void budget_learn(Budget *budget, Build *build, const Job *job);

void budget_free(Budget *budget);

#endif
