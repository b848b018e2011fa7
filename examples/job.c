/* Jobs: one compilation with two phases and a worker thread, and what it held at its peak. */
#include <heaphound/arena.h>
#include <heaphound/report.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

static void *optimize(void *job) {
    hh_job *previous = hh_job_join(job);
    hh_arena *scratch = hh_arena_create(hh_tag_named("resource"));
    for (int i = 0; scratch && i < 3000; i++) hh_arena_alloc(scratch, 100);
    hh_arena_destroy(scratch);
    hh_job_leave(previous);
    return NULL;
}

static void show(const hh_report *report) {
    printf("%s peaked at %" PRIu64 " bytes in phase %s, with %" PRId64 " nodes\n", report->name,
           report->peak, report->peak_phase ? report->peak_phase : "none", report->gauge);
    for (size_t i = 0; i < report->tag_count; i++)
        printf("  %-8s %7" PRIu64 "\n", hh_tag_name(report->tags[i].tag), report->tags[i].at_peak);
}

int main(void) {
    hh_job *job = hh_job_begin("compile", "Parser.parse");

    hh_job_phase(job, "parse");
    hh_job_charge(job, hh_tag_named("source"), 20000); /* a file that is mapped, say */
    hh_arena *nodes = hh_arena_create(hh_tag_named("node"));
    for (int count = 1; nodes && count <= 2000; count++) {
        hh_job_set_gauge(job, count);
        hh_arena_alloc(nodes, 48);
    }

    hh_job_phase(job, "optimize");
    pthread_t worker;
    if (pthread_create(&worker, NULL, optimize, job) == 0) pthread_join(worker, NULL);
    hh_arena_destroy(nodes);

    hh_report *report = hh_job_report(job);
    hh_job_end(job, HH_RESULT_OK);
    if (!report) return 1;
    show(report);
    hh_report_free(report);
    return 0;
}
