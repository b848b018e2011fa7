/* Beginning and ending a watched job, against 25 pairs of glibc's malloc and free.
 *
 * The watchdog runs, a limit applies, and the jobs have 500 names, so each end updates the table.
 * The pairs are of one size, and so always take malloc's fastest path.
 */
#include <heaphound/heaphound.h>

#include "bench.h"

enum { NAMES = 500, JOBS = 1000000, PAIRS_PER_JOB = 25 };

static char names[NAMES][48];

static double time_per_job(void) {
    double start = seconds_now();
    for (int i = 0; i < JOBS; i++)
        hh_job_end(must(hh_job_begin("compile", names[i % NAMES])), HH_RESULT_OK);
    return (seconds_now() - start) / JOBS;
}

static double time_for_pairs(void) {
    double start = seconds_now();
    for (int i = 0; i < JOBS * PAIRS_PER_JOB; i++) {
        void *memory = malloc(64);
        keep(memory);
        free(memory);
    }
    return (seconds_now() - start) / JOBS;
}

int main(void) {
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "org/example/Class%d::method", i);
    if (hh_watchdog_start(NULL) != HH_OK || hh_limits_parse("1G", NULL) != HH_OK) return 1;
    double jobs[ROUNDS], pairs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        jobs[round] = time_per_job();
        pairs[round] = time_for_pairs();
    }
    print_row("begin and end a watched job", jobs, "25 malloc/free pairs", pairs);
    hh_shutdown();
    return 0;
}
