/* watchdog.h - one thread that reports long jobs and finds stuck ones.
 *
 * A job costs the watchdog nothing until it has run for the start delay. From then on it is
 * sampled once in each interval, on up to 16 of the threads where it is current. It is stuck after
 * more than `stuck_after` samples in a row
 *   - between which hh_job_advance was not called, if the job has ever called it;
 *   - or else that are identical: the same chain of calls, or asleep at the same place.
 * A real endless loop tends to wander among functions, and a long healthy one may stay in one, so
 * call hh_job_advance if you can. Every run of a job starts afresh.
 *
 * A stack is taken by sending a signal to the thread, with SA_RESTART. A thread that is asleep in
 * the kernel is reported as blocked and gets no signal. One race remains: if the thread falls
 * asleep just after it was seen running, a call that the kernel never restarts (poll, epoll_wait,
 * nanosleep and others; see signal(7)) fails with EINTR. Retry such calls, or block the signal.
 */
#ifndef HH_WATCHDOG_H
#define HH_WATCHDOG_H

#include <stdio.h>

#include "report.h"

/* Valid only during the call that it is passed to. Later releases can add fields. */
typedef struct hh_sample {
    const hh_report *job; /* its figures so far */
    uint64_t unchanged;   /* how many samples in a row showed no progress, this one included */
    bool stuck;
    bool blocked;   /* all its threads are asleep in the kernel */
    int64_t thread; /* the one whose stack this is: one that is running, if there is any */
    /* Code addresses, innermost first, at most 1024. For a blocked thread there is only the place
     * of its system call, and for one that blocks the signal there are none. */
    void *const *frames;
    size_t frame_count;
} hh_sample;

/* Runs on the watchdog's thread, with no lock held. It must not start or stop the watchdog. */
typedef void hh_sample_handler(void *context, const hh_sample *sample);

typedef struct hh_watchdog_options {
    uint64_t start_delay_ns; /* by default 10 s */
    uint64_t interval_ns;    /* by default the same as the start delay */
    unsigned stuck_after;    /* by default 5; UINT_MAX for never */
    int signal;              /* by default SIGRTMIN + 4 */

    /* For each sample. */
    FILE *log;
    hh_sample_handler *on_sample;

    /* When a job becomes stuck, in this order. They happen again only after it has made progress.
     */
    hh_sample_handler *on_stuck;
    bool stop_stuck_jobs; /* makes hh_job_should_stop true */
    int exit_status;      /* unless 0, ends the process with it, by _exit */

    void *context; /* for the handlers */
    uint64_t reserved[6];
} hh_watchdog_options;

/* Watches all jobs, those already running too. Fails with HH_INVALID if a watchdog is running, or
 * if the signal cannot be caught or has a handler already.
 * A child of fork has no watchdog; if it will use jobs, stop the watchdog before forking. */
HH_API hh_status hh_watchdog_start(const hh_watchdog_options *options);

/* Waits for its thread to end, and gives the signal back. Does nothing if none is running. */
HH_API void hh_watchdog_stop(void);

/* Prints a sample as `log` gets it. Only exported functions have names, so link with -rdynamic, or
 * give the printed file and offset to addr2line. */
HH_API hh_status hh_sample_print(const hh_sample *sample, FILE *out);

#endif
