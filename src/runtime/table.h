/* table.h - how a run gets into the statistics table. */
#ifndef RUNTIME_TABLE_H
#define RUNTIME_TABLE_H

#include <heaphound/table.h>

/* Enters a job that is ending. Its lock is held, and is always taken before the table's. */
void hh__table_enter(const hh_job *job, uint64_t now);

/* Whether hh_table_print_each_job is on, and the printing itself. Hold no lock for that. */
bool hh__table_prints_each_job(void);
void hh__table_print_job(const hh_report *report);

void hh__table_shutdown(void);

#endif
