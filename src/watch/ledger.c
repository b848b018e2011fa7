#include "watch/ledger.h"

enum { NOTABLE_PEAK = 16 << 20 };

/* A transaction costs as much as watching several processes, so jobs share one. */
static const uint64_t WRITE_INTERVAL = 250 * MILLISECOND;

void ledger_add(Ledger *ledger, Build *build, Job *job) {
    bool notable = is_heavy(job->work) || job->peak >= NOTABLE_PEAK || job->killer ||
                   job->finding.verdict || job->pid == build->pid;
    /* A cache hit says nothing of what the compiler takes, nor does a job that never got to run. */
    bool ran = !job->cached && job->gate != GATE_WAITING && job->peak;
    if (ledger->history && notable && ran) (void)build_push(build, &ledger->unwritten, job);
}

static Record record_of(const Job *job, uint64_t now) {
    return (Record){
        .key = job->key,
        .tool = job->tool,
        .kind = work_name(job->work),
        .result = job->unfinished && !job->killer ? "running" : job_result(job),
        .peak = job->peak,
        .wall_ns = job_wall_ns(job, now),
        .cpu_ns = job->cpu_ns,
    };
}

void ledger_write(Ledger *ledger, Build *build, bool patient) {
    size_t count = ledger->unwritten.count;
    uint64_t now = build_now(build);
    if (!count || (!patient && now < ledger->next_write)) return;
    Job **jobs = ledger->unwritten.items;
    Record *records = COLUMN_NEW("history", count, Record, &ledger->error);
    for (size_t at = 0; records && at < count; at++) records[at] = record_of(jobs[at], now);
    ledger->failed =
        !records || !history_add(ledger->history, records, count, patient, &ledger->error);
    for (size_t at = 0; !ledger->failed && at < count; at++) {
        jobs[at]->runs = records[at].runs;
        jobs[at]->earlier_peak = records[at].earlier_peak;
    }
    if (!ledger->failed) ledger->unwritten.count = 0;
    ledger->next_write = now + WRITE_INTERVAL;
    column_free(records);
}

void ledger_free(Ledger *ledger) {
    vec_free(&ledger->unwritten);
}
