/* job.h - the memory and time of one compilation, query or request.
 *
 * A thread has at most one current job. Each chunk or block is charged to the job that is current
 * on the thread that takes it, and refunded to that same job when it is released, on whichever
 * thread. So:
 *   - memory taken before a job began never counts towards it, nor does releasing such memory;
 *   - an arena may outlive its job: the job's figures stand, and no later job inherits its chunks;
 *   - an arena may change thread: old chunks stay with their job, new ones go to the new thread's;
 *   - the free end of a chunk is already paid for, even if a later job fills it.
 *
 * Any thread may call these functions between begin and end, except where noted. All accept a NULL
 * job and then do nothing, so a program can carry on unmeasured if hh_job_begin fails.
 */
#ifndef HH_JOB_H
#define HH_JOB_H

#include "base.h"

typedef struct hh_job hh_job;

#define HH_MAX_JOB_NAME 255 /* longer names are told apart, but shown cut */
#define HH_MAX_PHASES 64    /* the last one is named "other", and takes all further names */

typedef enum hh_result {
    HH_RESULT_OK = 0,
    HH_RESULT_ERROR = 1, /* shown as "err" */
    HH_RESULT_OOM = 2    /* it passed its limit, or the program says that memory ran out */
} hh_result;

/* Begins a job and makes it current on this thread. A job that was current is set aside until the
 * new one ends: its clock runs on, but it is not charged. `kind` groups jobs, as "c1" and "c2" do
 * in HotSpot, and may be NULL. Both texts are copied. */
HH_API hh_job *hh_job_begin(const char *kind, const char *name);

/* Ends the job and enters it in the statistics table. Call it on the thread that began the job,
 * innermost job first, after its workers have left. Returns the result that was recorded, which
 * is HH_RESULT_OOM if the job passed its limit. */
HH_API hh_result hh_job_end(hh_job *job, hh_result result);

/* NULL if this thread has none. */
HH_API hh_job *hh_job_current(void);

/* Makes `job` current on this thread too. Returns what was current, to be given to hh_job_leave.
 * Joining NULL makes a stretch of code count towards no job. */
HH_API hh_job *hh_job_join(hh_job *job);
HH_API void hh_job_leave(hh_job *previous);

/* Ends the current phase, if any, and begins the named one; NULL begins none. A phase that is
 * entered again adds to its time. The name is copied. */
HH_API void hh_job_phase(hh_job *job, const char *name);

/* Sets the number that is noted at each new peak, such as the count of live nodes. It is one store.
 * INT64_MIN means none. */
HH_API void hh_job_set_gauge(hh_job *job, int64_t value);

/* Tells the watchdog that the job is getting somewhere. From the first call on, the job is judged
 * by these calls instead of by its stack. As cheap as a store. */
HH_API void hh_job_advance(hh_job *job);

/* True once the job has passed its limit, or the watchdog has asked it to stop. It is one load:
 * ask wherever it is safe to bail out. */
HH_API bool hh_job_should_stop(const hh_job *job);

/* Counts memory from elsewhere, and stops counting it. hh_job_charge fails only under
 * HH_LIMIT_REFUSE, or for a size that no machine has. A refund never takes back more than
 * hh_job_charge added to that tag. */
HH_API hh_status hh_job_charge(hh_job *job, hh_tag tag, size_t bytes);
HH_API void hh_job_refund(hh_job *job, hh_tag tag, size_t bytes);

/* The bytes that the job holds now, and the most it has held. */
HH_API uint64_t hh_job_bytes(hh_job *job);
HH_API uint64_t hh_job_peak(hh_job *job);

#endif
