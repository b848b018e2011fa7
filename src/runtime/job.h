/* job.h - the inside of a job.
 *
 * An ended job's struct is reused but not freed. So a chunk that outlives its job, or the watchdog,
 * can always lock it and see by the serial number whether it is still the same job, and beginning
 * a job needs no registration anywhere. There are as many structs as jobs ever ran at once.
 */
#ifndef RUNTIME_JOB_H
#define RUNTIME_JOB_H

#include <heaphound/job.h>
#include <pthread.h>
#include <stdatomic.h>

#include "runtime/ledger.h"

#define NO_GAUGE INT64_MIN

struct hh_job {
    hh_job *older; /* the list of all structs; never changes */
    _Atomic int64_t gauge;
    _Atomic uint64_t progress;

    pthread_mutex_t lock; /* guards all below */
    bool running;
    uint64_t serial; /* goes up at each end */
    hh_job *outer;   /* was current before */
    pid_t thread;
    uint64_t began_ns;
    int64_t gauge_at_peak;
    char kind[HH_MAX_LABEL + 1];
    char name[HH_MAX_JOB_NAME + 1];
    Ledger ledger;
};

/* The job must be locked, and stay so while the report is in use. */
void hh__job_describe(const hh_job *job, uint64_t now, ReportSpace *space);

void hh__jobs_shutdown(void);

#endif
