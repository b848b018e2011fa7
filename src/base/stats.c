/* stats.c - the run is one job of the library, and --stats prints its figures. */
#include "base/stats.h"

#include <heaphound/report.h>

static hh_job *run;

void stats_start(const char *command) {
    run = hh_job_begin("heaphound", command);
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

void stats_finish(FILE *out) {
    hh_report *report = hh_job_report(run);
    hh_job_end(run, HH_RESULT_OK);
    run = NULL;
    if (!report) return;
    const double mebibyte = 1 << 20;
    fprintf(out, "%-28s %9.3f s %9.1f MiB\n", report->name, (double)report->time_ns / 1e9,
            (double)report->peak / mebibyte);
    for (size_t i = 0; i < report->phase_count; i++)
        fprintf(out, "  %-26s %9.3f s %9.1f MiB\n", report->phases[i].name,
                (double)report->phases[i].time_ns / 1e9, (double)report->phases[i].peak / mebibyte);
    for (size_t i = 0; i < report->tag_count; i++)
        fprintf(out, "  %-26s %9.1f MiB at the peak, %9.1f MiB at most\n",
                hh_tag_name(report->tags[i].tag), (double)report->tags[i].at_peak / mebibyte,
                (double)report->tags[i].own_peak / mebibyte);
    hh_report_free(report);
}
