/* Tests wait for samples instead of for the clock, so a loaded machine only makes them slower. */
#include "runtime/support.h"

#include <dlfcn.h>
#include <heaphound/heaphound.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STUCK_AFTER = 3 };

static struct {
    atomic_int samples, blocked, stuck_calls, in_spin, without_frames;
    _Atomic uint64_t first_time_ns, first_unchanged, unchanged_when_stuck;
    _Atomic int64_t thread;
    const char *_Atomic name;
} seen;

static bool is_in(const hh_sample *sample, const char *function) {
    for (size_t i = 0; i < sample->frame_count; i++) {
        Dl_info symbol;
        if (dladdr(sample->frames[i], &symbol) && symbol.dli_sname &&
            strcmp(symbol.dli_sname, function) == 0)
            return true;
    }
    return false;
}

static void on_sample(void *context, const hh_sample *sample) {
    (void)context;
    REQUIRE(!seen.name || strcmp(sample->job->name, seen.name) == 0);
    if (seen.samples == 0) {
        seen.first_time_ns = sample->job->time_ns;
        seen.first_unchanged = sample->unchanged;
    }
    seen.blocked += sample->blocked;
    seen.in_spin += is_in(sample, "spin_until");
    seen.without_frames += sample->frame_count == 0;
    if (!sample->blocked) seen.thread = sample->thread;
    seen.samples++;
}

static void on_stuck(void *context, const hh_sample *sample) {
    (void)context;
    REQUIRE(sample->stuck);
    seen.unchanged_when_stuck = sample->unchanged;
    seen.stuck_calls++;
}

static void watch(hh_watchdog_options options) {
    memset(&seen, 0, sizeof seen);
    if (!options.start_delay_ns) options.start_delay_ns = 5 * HH_MILLISECOND;
    if (!options.on_sample) options.on_sample = on_sample;
    if (!options.stuck_after) options.stuck_after = STUCK_AFTER;
    options.interval_ns = 2 * HH_MILLISECOND;
    options.on_stuck = on_stuck;
    REQUIRE(hh_watchdog_start(&options) == HH_OK);
}

/* Exported, so that it has a name in stacks. */
void spin_until(atomic_int *counter, int value);
__attribute__((noinline)) void spin_until(atomic_int *counter, int value) {
    while (*counter < value) continue;
}

TEST(a_tight_loop_is_stuck_and_its_stack_is_shown) {
    Capture capture;
    watch((hh_watchdog_options){.start_delay_ns = 30 * HH_MILLISECOND,
                                .log = capture_start(&capture)});
    hh_job *job = hh_job_begin("c2", "tight");
    hh_job_phase(job, "loops");
    spin_until(&seen.stuck_calls, 1);
    hh_watchdog_stop();
    assert_false(hh_job_should_stop(job));
    hh_job_end(job, HH_RESULT_OK);

    assert_true(seen.first_time_ns >= 30 * HH_MILLISECOND);
    assert_int_equal(seen.unchanged_when_stuck, STUCK_AFTER + 1);
    assert_int_equal(seen.thread, gettid());
    char *text = capture_finish(&capture);
    assert_matches(text, "^heaphound: c2 tight has run for .*, in phase loops, .* is running$");
    assert_matches(text, "^heaphound: c2 tight is stuck after .*no progress in 4 samples");
    assert_matches(text, "^  #[0-9]+ +spin_until \\(.*\\+0x[0-9a-f]+\\)$");
    free(text);
}

static atomic_int moves;

/* Holds the watchdog back until the job has reacted to this sample. */
static void on_sample_in_step(void *context, const hh_sample *sample) {
    int before = moves;
    on_sample(context, sample);
    while (moves == before && moves >= 0) sleep_ms(1);
}

/* Is in a different place at each sample, as a real endless loop tends to be. */
static void react_to_samples(hh_job *job, int count, bool advance) {
    for (int i = 0; i < count; i += 2) {
        spin_until(&seen.samples, moves + 1);
        if (advance) hh_job_advance(job);
        moves++;
        spin_until(&seen.samples, moves + 1);
        moves++;
    }
}

TEST(a_wandering_loop_is_caught_only_by_its_progress_counter) {
    moves = 0;
    watch((hh_watchdog_options){.on_sample = on_sample_in_step, .stop_stuck_jobs = true});
    hh_job *job = hh_job_begin(NULL, "wander");
    react_to_samples(job, 12, false);
    assert_int_equal(seen.stuck_calls, 0);
    react_to_samples(job, 12, true);
    assert_int_equal(seen.stuck_calls, 0);
    assert_false(hh_job_should_stop(job));
    react_to_samples(job, 12, false);
    assert_int_equal(seen.stuck_calls, 1);
    assert_true(hh_job_should_stop(job));

    react_to_samples(job, 2, true);
    react_to_samples(job, 12, false);
    assert_int_equal(seen.stuck_calls, 2);
    moves = -1;
    hh_job_end(job, HH_RESULT_OK);
}

static int pipe_ends[2];

static void wake_when_stuck(void *context, const hh_sample *sample) {
    on_sample(context, sample);
    if (sample->stuck && sample->blocked) REQUIRE(write(pipe_ends[1], "", 1) == 1);
}

static void *start_watching_a_sleeper(void *thread) {
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", (int)(intptr_t)thread);
    for (bool polling = false; !polling; sleep_ms(1)) {
        FILE *file = fopen(path, "r");
        REQUIRE(file && fgets(text, sizeof text, file));
        polling = matches(text, "^[0-9]+ 0x[0-9a-f]+ 0x1 "); /* a call with one descriptor */
        fclose(file);
    }
    watch((hh_watchdog_options){.on_sample = wake_when_stuck});
    return NULL;
}

/* poll is never restarted, so a signal would show as EINTR. */
TEST(a_sleeping_thread_is_blocked_and_not_signalled) {
    pthread_t starter;
    REQUIRE(pipe(pipe_ends) == 0);
    hh_job *job = hh_job_begin(NULL, "sleeper");
    REQUIRE(pthread_create(&starter, NULL, start_watching_a_sleeper, (void *)(intptr_t)gettid()) ==
            0);
    int ready = poll(&(struct pollfd){pipe_ends[0], POLLIN}, 1, -1);
    hh_job_end(job, HH_RESULT_OK);
    pthread_join(starter, NULL);
    hh_watchdog_stop();
    assert_int_equal(ready, 1);
    assert_true(seen.blocked > STUCK_AFTER && seen.stuck_calls > 0);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
}

static atomic_int first_samples;

static void count_first_samples(void *context, const hh_sample *sample) {
    on_sample(context, sample);
    if (sample->unchanged > 1) return;
    REQUIRE(sample->job->time_ns >= 20 * HH_MILLISECOND);
    first_samples++;
}

TEST(a_second_run_of_the_same_name_starts_afresh) {
    watch((hh_watchdog_options){.start_delay_ns = 20 * HH_MILLISECOND,
                                .on_sample = count_first_samples,
                                .stop_stuck_jobs = true});
    for (int run = 1; run <= 3; run++) {
        hh_job *job = hh_job_begin(NULL, "again");
        hh_job_advance(job);
        while (!hh_job_should_stop(job)) continue;
        hh_job_end(job, HH_RESULT_ERROR);
        assert_true(first_samples >= run);
        assert_int_equal(seen.stuck_calls, run);
    }
}

static void *spin_for_job(void *job) {
    hh_job *previous = hh_job_join(job);
    spin_until(&seen.in_spin, 3);
    hh_job_leave(previous);
    return NULL;
}

TEST(the_stack_shown_is_of_a_thread_that_is_working) {
    watch((hh_watchdog_options){0});
    hh_job *job = hh_job_begin(NULL, "parallel");
    pthread_t worker;
    REQUIRE(pthread_create(&worker, NULL, spin_for_job, job) == 0);
    pthread_join(worker, NULL); /* returns only once the worker's stack has been seen */
    hh_job_end(job, HH_RESULT_OK);
    assert_true(seen.in_spin >= 3);
}

TEST(a_job_that_is_set_aside_is_not_sampled) {
    hh_job *outer = hh_job_begin(NULL, "outer"), *inner = hh_job_begin(NULL, "inner");
    watch((hh_watchdog_options){0});
    seen.name = "inner";
    spin_until(&seen.samples, 5);
    hh_watchdog_stop();
    hh_job_end(inner, HH_RESULT_OK);
    watch((hh_watchdog_options){0});
    seen.name = "outer";
    spin_until(&seen.samples, 2);
    hh_job_end(outer, HH_RESULT_OK);
    assert_int_equal(seen.first_unchanged, 1);
}

TEST(a_thread_that_blocks_the_signal_is_reported_without_a_stack) {
    sigset_t one, pending;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    watch((hh_watchdog_options){.signal = SIGUSR2});
    hh_job *job = hh_job_begin(NULL, "deaf");
    spin_until(&seen.without_frames, 3 * STUCK_AFTER);
    hh_job_end(job, HH_RESULT_OK);
    sigpending(&pending);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    assert_false(sigismember(&pending, SIGUSR2));
    assert_int_equal(seen.stuck_calls, 0);
}

static void do_nothing(int number) {
    (void)number;
}

TEST(it_takes_no_signal_that_is_in_use_and_gives_its_own_back) {
    assert_int_equal(hh_watchdog_start(&(hh_watchdog_options){.signal = SIGKILL}), HH_INVALID);
    signal(SIGUSR1, do_nothing);
    assert_int_equal(hh_watchdog_start(&(hh_watchdog_options){.signal = SIGUSR1}), HH_INVALID);
    assert_true(signal(SIGUSR1, SIG_DFL) == do_nothing);

    struct sigaction action;
    assert_int_equal(hh_watchdog_start(&(hh_watchdog_options){.signal = SIGUSR1}), HH_OK);
    assert_int_equal(hh_watchdog_start(NULL), HH_INVALID);
    sigaction(SIGUSR1, NULL, &action);
    assert_true(action.sa_flags & SA_RESTART);
    hh_watchdog_stop();
    hh_watchdog_stop();
    assert_true(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
}

TEST(it_can_end_the_process) {
    pid_t child = fork();
    if (child == 0) {
        watch((hh_watchdog_options){.exit_status = 84});
        hh_job_begin(NULL, "for ever");
        spin_until(&seen.samples, INT_MAX);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 84);
}

static void *run_short_jobs(void *argument) {
    (void)argument;
    while (seen.samples < 30) {
        hh_job *job = hh_job_begin(NULL, "short");
        for (int i = 0; i < 200; i++) hh_block_free(hh_block_alloc(HH_TAG_OTHER, 100, NULL));
        hh_job_end(job, HH_RESULT_OK);
    }
    return NULL;
}

TEST(jobs_may_end_while_they_are_being_sampled) {
    watch((hh_watchdog_options){.start_delay_ns = 1000, .stuck_after = UINT_MAX});
    run_threads(3, run_short_jobs);
    hh_watchdog_stop();
    assert_int_equal(seen.stuck_calls, 0);
}

int main(void) {
    alarm(120); /* most failures here are waits that never end */
    const struct CMUnitTest tests[] = {
        CASE(a_tight_loop_is_stuck_and_its_stack_is_shown),
        CASE(a_wandering_loop_is_caught_only_by_its_progress_counter),
        CASE(a_sleeping_thread_is_blocked_and_not_signalled),
        CASE(a_second_run_of_the_same_name_starts_afresh),
        CASE(the_stack_shown_is_of_a_thread_that_is_working),
        CASE(a_job_that_is_set_aside_is_not_sampled),
        CASE(a_thread_that_blocks_the_signal_is_reported_without_a_stack),
        CASE(it_takes_no_signal_that_is_in_use_and_gives_its_own_back),
        CASE(it_can_end_the_process),
        CASE(jobs_may_end_while_they_are_being_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
