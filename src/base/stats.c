/* stats.c - the run is one job of the library, and --stats is the library's table. */
#include "base/stats.h"

#include <heaphound/table.h>

static hh_job *run;

void stats_start(const char *command) {
    run = hh_job_begin(NULL, command);
}

void stats_phase(const char *name) {
    hh_job_phase(run, name);
}

void stats_thread_join(void) {
    hh_job_join(run);
}

void stats_thread_leave(void) {
    hh_job_leave(NULL);
}

void stats_finish(FILE *out, bool succeeded) {
    if (!run) return;
    hh_job_end(run, succeeded ? HH_RESULT_OK : HH_RESULT_ERROR);
    run = NULL;
    hh_table_print(out, &(hh_print_options){.no_legend = true, .details = true, .width = 100});
}
