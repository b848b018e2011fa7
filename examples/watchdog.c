/* The watchdog: an optimizer whose two rewrites undo each other for ever is found and stopped. */
#include <heaphound/watchdog.h>

static int unroll(int size) {
    return size * 2;
}

static int reroll(int size) {
    return size / 2;
}

static void optimize(const char *name, int size) {
    hh_job *job = hh_job_begin("optimize", name);
    hh_job_phase(job, "loops");
    for (int best = size + 1; size > 1 && !hh_job_should_stop(job);) {
        if (size < best) { /* a new best is progress; going round again is not */
            best = size;
            hh_job_advance(job);
        }
        size = size % 2 ? unroll(size) : reroll(size);
    }
    printf("%s: %s\n", name, size > 1 ? "given up" : "done");
    hh_job_end(job, size > 1 ? HH_RESULT_ERROR : HH_RESULT_OK);
}

static void on_stuck(void *out, const hh_sample *sample) {
    hh_sample_print(sample, out);
}

int main(void) {
    hh_watchdog_options options = {
        .start_delay_ns = 100 * HH_MILLISECOND,
        .interval_ns = 20 * HH_MILLISECOND,
        .stuck_after = 3,
        .on_stuck = on_stuck,
        .context = stdout,
        .stop_stuck_jobs = true,
    };
    if (hh_watchdog_start(&options) != HH_OK) return 1;
    optimize("even", 64);
    optimize("odd", 48);
    hh_watchdog_stop();
    return 0;
}
