/* table.h - the statistics table: one row for each kind and name of job that has ended.
 *
 * The table belongs to the process, and any thread may call these. Its memory is bounded: when it
 * is full, the row with the lowest peak makes way. A run that cannot be entered for lack of memory
 * is left out, and counted as such.
 */
#ifndef HH_TABLE_H
#define HH_TABLE_H

#include <stdio.h>

#include "report.h"

typedef enum hh_format { HH_FORMAT_TEXT = 0, HH_FORMAT_JSON = 1 } hh_format;

typedef struct hh_print_options {
    hh_format format;  /* JSON is one line with every figure, and heeds only `min_peak` */
    uint64_t min_peak; /* leaves out jobs with a lower peak */
    bool raw;          /* bytes and nanoseconds instead of rounded figures with units */
    bool no_legend;
    bool details; /* after the table, each row's phases and all its tags */
    unsigned
        width; /* the smallest tags share one column if lines would be longer; 0 for no bound */
    uint64_t reserved[6];
} hh_print_options;

/* Prints the table, highest peak first. Control characters in names are made harmless. Fails with
 * HH_SYSTEM_ERROR if the stream does. */
HH_API hh_status hh_table_print(FILE *out, const hh_print_options *options);

/* Prints a table of this one row. It allocates nothing. */
HH_API hh_status hh_report_print(const hh_report *report, FILE *out,
                                 const hh_print_options *options);

/* From now on, prints each job as it ends, on that job's thread. A NULL stream turns this off. */
HH_API void hh_table_print_each_job(FILE *out, const hh_print_options *options);

/* Prints the table when the process calls exit or returns from main. The stream must still be
 * open then; NULL turns this off. */
HH_API hh_status hh_table_print_at_exit(FILE *out, const hh_print_options *options);

/* A copy of the table. Only the library makes these, so later releases can add fields. */
typedef struct hh_table {
    const hh_report *const *rows; /* highest peak first, then by name and kind */
    size_t row_count;
    uint64_t runs_left_out; /* runs that no row stands for any more, or ever did */
} hh_table;

HH_API hh_table *hh_table_copy(void);

/* Accepts NULL. */
HH_API void hh_table_free(hh_table *table);

/* 1024 unless set. A row takes about 200 bytes, its name, 40 for each tag and 80 for each phase.
 * With 0 nothing is kept. */
HH_API void hh_table_set_max_rows(size_t rows);

HH_API void hh_table_clear(void);

#endif
