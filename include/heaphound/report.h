/* report.h - the figures of a job, as plain data. */
#ifndef HH_REPORT_H
#define HH_REPORT_H

#include "job.h"

typedef struct hh_tag_figures {
    hh_tag tag;
    uint64_t at_peak;  /* at the job's peak; these add up to it */
    uint64_t own_peak; /* the most that this tag held at any time */
    uint64_t reserved[2];
} hh_tag_figures;

typedef struct hh_phase_figures {
    char name[HH_MAX_LABEL + 1];
    uint64_t time_ns;
    uint64_t peak; /* the most that the job held during the phase */
    uint64_t reserved[2];
} hh_phase_figures;

/* Only the library makes reports, so later releases can add fields at the end. */
typedef struct hh_report {
    const char *kind; /* "" if none was given */
    const char *name;
    hh_result result;
    uint64_t peak;
    const char *peak_phase;    /* NULL if the peak fell in no phase */
    const char *current_phase; /* or the one that the job ended in; NULL if none */
    bool has_gauge;
    int64_t gauge;  /* when the peak was first reached */
    uint64_t limit; /* 0 if none */
    uint64_t time_ns;
    int64_t thread; /* the kernel's id of the thread that began the job */

    const hh_tag_figures *tags; /* those that held anything, in the order of their numbers */
    size_t tag_count;
    const hh_phase_figures *phases; /* in the order in which they were first entered */
    size_t phase_count;

    /* A row of the table stands for every run of one kind and name. The fields above describe the
     * run with the highest peak, except that `result` is the worst of any run. */
    uint64_t runs;
    uint64_t total_time_ns;
} hh_report;

/* The figures of a running job so far. Release the report with hh_report_free. */
HH_API hh_report *hh_job_report(hh_job *job);

/* Accepts NULL. */
HH_API void hh_report_free(hh_report *report);

#endif
