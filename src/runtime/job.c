#include "runtime/job.h"

#include <unistd.h>

#include "runtime/charge.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/report.h"
#include "runtime/text.h"

static hh_job *_Atomic newest;
static _Thread_local hh_job *current;

static bool claim(hh_job *job) {
    pthread_mutex_lock(&job->lock);
    if (!job->running) return true;
    pthread_mutex_unlock(&job->lock);
    return false;
}

/* Returns an idle struct, locked. */
static hh_job *claim_any(void) {
    for (hh_job *job = newest; job; job = job->older)
        if (claim(job)) return job;
    hh_job *job = hh__allocate_zeroed(sizeof *job);
    if (!job) return NULL;
    pthread_mutex_init(&job->lock, NULL);
    pthread_mutex_lock(&job->lock);
    job->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &job->older, job)) continue;
    return job;
}

hh_job *hh_job_begin(const char *kind, const char *name) {
    hh_job *job = claim_any();
    if (!job) return NULL;
    job->running = true;
    job->outer = current;
    job->thread = gettid();
    job->gauge = job->gauge_at_peak = NO_GAUGE;
    job->progress = 0;
    copy_cut(job->kind, kind ? kind : "", HH_MAX_LABEL);
    copy_cut(job->name, name ? name : "", HH_MAX_JOB_NAME);
    ledger_reset(&job->ledger);
    job->began_ns = now_ns();
    pthread_mutex_unlock(&job->lock);
    return current = job;
}

hh_result hh_job_end(hh_job *job, hh_result result) {
    if (!job) return result;
    pthread_mutex_lock(&job->lock);
    current = job->outer;
    job->running = false;
    job->serial++;
    pthread_mutex_unlock(&job->lock);
    return result;
}

hh_job *hh_job_current(void) {
    return current;
}

hh_job *hh_job_join(hh_job *job) {
    hh_job *previous = current;
    current = job;
    return previous;
}

void hh_job_leave(hh_job *previous) {
    hh_job_join(previous);
}

void hh_job_phase(hh_job *job, const char *name) {
    if (!job) return;
    pthread_mutex_lock(&job->lock);
    hh__ledger_enter_phase(&job->ledger, name, now_ns());
    pthread_mutex_unlock(&job->lock);
}

void hh__job_describe(const hh_job *job, uint64_t now, ReportSpace *space) {
    space->report = (hh_report){
        .kind = job->kind,
        .name = job->name,
        .time_ns = now - job->began_ns,
        .thread = job->thread,
        .runs = 1,
        .total_time_ns = now - job->began_ns,
    };
    hh__ledger_describe(&job->ledger, now, space);
}

hh_report *hh_job_report(hh_job *job) {
    if (!job) return NULL;
    ReportSpace space;
    pthread_mutex_lock(&job->lock);
    hh__job_describe(job, now_ns(), &space);
    hh_report *report = hh__report_copy(&space.report);
    pthread_mutex_unlock(&job->lock);
    return report;
}

bool hh__charge_allowed(const Charge *charge, size_t bytes) {
    (void)charge, (void)bytes;
    return true;
}

void hh__charge_set(Charge *charge, size_t bytes) {
    hh__charge_refund(charge);
    hh_job *job = current;
    if (!job) return;
    pthread_mutex_lock(&job->lock);
    if (hh__ledger_add(&job->ledger, charge->tag, bytes)) job->gauge_at_peak = job->gauge;
    *charge = (Charge){job, job->serial, bytes, charge->tag};
    pthread_mutex_unlock(&job->lock);
}

void hh__charge_refund(Charge *charge) {
    hh_job *job = charge->job;
    if (!job) return;
    pthread_mutex_lock(&job->lock);
    if (job->serial == charge->serial)
        hh__ledger_subtract(&job->ledger, charge->tag, charge->bytes);
    pthread_mutex_unlock(&job->lock);
    charge->job = NULL;
}

void hh__jobs_shutdown(void) {
    for (hh_job *job = atomic_exchange(&newest, NULL), *older; job; job = older) {
        older = job->older;
        pthread_mutex_destroy(&job->lock);
        hh__release(job);
    }
}

uint64_t hh_job_bytes(hh_job *job) {
    if (!job) return 0;
    pthread_mutex_lock(&job->lock);
    uint64_t bytes = job->ledger.bytes;
    pthread_mutex_unlock(&job->lock);
    return bytes;
}
