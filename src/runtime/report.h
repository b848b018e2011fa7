/* report.h - copying and printing reports. */
#ifndef RUNTIME_REPORT_H
#define RUNTIME_REPORT_H

#include <heaphound/table.h>

/* A copy in one allocation, which shares nothing with the original. */
hh_report *hh__report_copy(const hh_report *report);

static inline const char *result_name(hh_result result) {
    return result == HH_RESULT_OK ? "ok" : result == HH_RESULT_OOM ? "oom" : "err";
}

/* These print every row given. They allocate nothing, and the caller holds the stream's lock. */
void hh__print_text(const hh_table *table, FILE *out, const hh_print_options *options);
void hh__print_json(const hh_table *table, FILE *out);

/* Prints the rows that reach `min_peak`, in the format asked for. */
hh_status hh__print_table(hh_table table, FILE *out, const hh_print_options *options);

#endif
