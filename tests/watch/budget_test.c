/* The budget, on simulated builds whose jobs have no processes. */
#include "support/unit.h"

#include "base/macros.h"
#include "watch/budget.h"

enum { BUDGET = 1000 };

typedef struct {
    Build build;
    Budget budget;
} Simulation;

static void begin(Simulation *simulation) {
    Error error;
    assert_true(build_init(&simulation->build, &error));
    simulation->budget = (Budget){BUDGET};
}

static void end(Simulation *simulation) {
    budget_free(&simulation->budget);
    build_free(&simulation->build);
}

static Job *arrive(Simulation *simulation, const char *tool, uint64_t expected) {
    Build *build = &simulation->build;
    Job *job = HH_NEW(build->arena, Job);
    *job = (Job){.tool = build_keep(build, tool),
                 .work = WORK_COMPILE,
                 .gate = GATE_WAITING,
                 .expected = expected};
    assert_true(build_push(build, &build->running, job));
    budget_admit(&simulation->budget, build);
    return job;
}

static void leave(Simulation *simulation, Job *job, uint64_t peak, int status) {
    Jobs *running = &simulation->build.running;
    size_t kept = 0;
    FOR_EACH (other, running)
        if (*other != job) running->items[kept++] = *other;
    running->count = kept;
    job->peak = peak;
    job->status = status;
    budget_learn(&simulation->budget, &simulation->build, job);
    budget_admit(&simulation->budget, &simulation->build);
}

static bool runs(const Job *job) {
    return job->gate == GATE_ADMITTED;
}

TEST(a_new_tool_runs_alone_until_one_job_succeeds) {
    Simulation simulation;
    begin(&simulation);
    Job *jobs[5];
    for (size_t at = 0; at < COUNT_OF(jobs); at++) jobs[at] = arrive(&simulation, "g++", 0);
    assert_true(runs(jobs[0]) && !runs(jobs[1]));
    Job *other = arrive(&simulation, "rustc", 100);
    assert_true(runs(other));
    leave(&simulation, jobs[0], 1, 1 << 8);
    assert_true(runs(jobs[1]) && !runs(jobs[2]));
    leave(&simulation, jobs[1], 400, 0);
    assert_true(runs(jobs[2]) && runs(jobs[3]) && !runs(jobs[4]));
    end(&simulation);
}

TEST(small_jobs_pass_a_large_one_but_dont_starve_it) {
    Simulation simulation;
    begin(&simulation);
    Job *first = arrive(&simulation, "cc", 600), *large = arrive(&simulation, "cc", 700);
    Job *small = arrive(&simulation, "cc", 200), *too_much = arrive(&simulation, "cc", 200);
    assert_true(!runs(large) && runs(small) && !runs(too_much));
    leave(&simulation, first, 600, 0);
    assert_true(runs(large));
    end(&simulation);
}

TEST(a_job_counts_for_its_size_once_it_passes_its_expectation) {
    Simulation simulation;
    begin(&simulation);
    arrive(&simulation, "cc", 100)->size = 950;
    assert_false(runs(arrive(&simulation, "cc", 100)));
    end(&simulation);
}

TEST(jobs_that_all_stand_still_let_one_more_start) {
    Simulation simulation;
    begin(&simulation);
    arrive(&simulation, "cc", 900);
    Job *second = arrive(&simulation, "cc", 900), *third = arrive(&simulation, "cc", 900);
    assert_false(runs(second));
    simulation.build.began -= 11 * SECOND;
    budget_admit(&simulation.budget, &simulation.build);
    budget_admit(&simulation.budget, &simulation.build);
    assert_true(runs(second) && !runs(third));
    end(&simulation);
}

TEST(one_job_always_runs_and_several_always_fit) {
    uint64_t seed = 11;
    Simulation simulation;
    begin(&simulation);
    Jobs *running = &simulation.build.running;
    for (int step = 0; step < 20000; step++) {
        Job *chosen = running->count ? running->items[random_below(&seed, running->count)] : NULL;
        if (chosen && runs(chosen))
            leave(&simulation, chosen, chosen->expected, 0);
        else if (running->count < 16)
            arrive(&simulation, "cc", 1 + random_below(&seed, random_below(&seed, 9) ? 300 : 1500));
        uint64_t admitted = 0, total = 0;
        FOR_EACH (job, running) {
            admitted += runs(*job);
            total += runs(*job) ? (*job)->expected : 0;
        }
        assert_true(admitted || !running->count);
        assert_true(admitted <= 1 || total <= BUDGET);
    }
    end(&simulation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_tool_runs_alone_until_one_job_succeeds),
        cmocka_unit_test(small_jobs_pass_a_large_one_but_dont_starve_it),
        cmocka_unit_test(a_job_counts_for_its_size_once_it_passes_its_expectation),
        cmocka_unit_test(jobs_that_all_stand_still_let_one_more_start),
        cmocka_unit_test(one_job_always_runs_and_several_always_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
