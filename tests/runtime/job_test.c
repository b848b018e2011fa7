#include "runtime/support.h"

#include <heaphound/heaphound.h>
#include <unistd.h>

/* The model keeps a list of who paid for what, and sums it afresh after every step. It learns the
 * sizes of chunks by standing in for the allocator, with no chunks kept spare. */
enum { TAGS = 4, PHASES = 3, HOLDERS = 6, DEEPEST = 3, MOST_DEBTS = 4096 };

static const char *const phase_names[PHASES] = {"parse", "infer", "emit"};

typedef struct {
    const void *what;
    uint64_t run;
    size_t tag, bytes;
} Debt;

typedef struct {
    hh_job *job;
    uint64_t number, peak, at_peak[TAGS], own_peak[TAGS], phase_peak[PHASES], foreign[TAGS];
    int phase, peak_phase;
    int64_t gauge, gauge_at_peak;
} Run;

static struct {
    Debt debts[MOST_DEBTS];
    size_t debt_count;
    Run runs[DEEPEST];
    size_t depth;
    uint64_t runs_begun;
    hh_tag tags[TAGS];
    int chunk_tag; /* -1 unless the next allocation is a chunk */
    hh_arena *arenas[HOLDERS];
    void *blocks[HOLDERS];
} model;

static void owe(const void *what, size_t tag, size_t bytes) {
    REQUIRE(model.debt_count < MOST_DEBTS);
    if (model.depth == 0) return;
    model.debts[model.debt_count++] = (Debt){what, model.runs[model.depth - 1].number, tag, bytes};
}

static void settle(const void *what) {
    for (size_t i = 0; i < model.debt_count; i++)
        if (model.debts[i].what == what) model.debts[i] = model.debts[--model.debt_count];
}

static void *spy_allocate(void *context, size_t size) {
    (void)context;
    void *memory = calloc(1, size);
    if (model.chunk_tag >= 0) owe(memory, (size_t)model.chunk_tag, size);
    return memory;
}

static void *spy_reallocate(void *context, void *memory, size_t size) {
    (void)context;
    return realloc(memory, size);
}

static void spy_release(void *context, void *memory) {
    (void)context;
    settle(memory);
    free(memory);
}

static void observe(Run *run) {
    uint64_t by_tag[TAGS], total = 0;
    memcpy(by_tag, run->foreign, sizeof by_tag);
    for (size_t i = 0; i < model.debt_count; i++)
        if (model.debts[i].run == run->number) by_tag[model.debts[i].tag] += model.debts[i].bytes;
    for (size_t tag = 0; tag < TAGS; tag++) {
        total += by_tag[tag];
        if (by_tag[tag] > run->own_peak[tag]) run->own_peak[tag] = by_tag[tag];
    }
    if (total > run->phase_peak[run->phase]) run->phase_peak[run->phase] = total;
    if (total > run->peak) {
        run->peak = total;
        run->peak_phase = run->phase;
        run->gauge_at_peak = run->gauge;
        memcpy(run->at_peak, by_tag, sizeof by_tag);
    }
    assert_int_equal(hh_job_bytes(run->job), total);
    assert_int_equal(hh_job_peak(run->job), run->peak);
}

static void compare_report(const Run *run) {
    hh_report *report = hh_job_report(run->job);
    uint64_t at_peak[TAGS] = {0}, own_peak[TAGS] = {0}, phase_peak[PHASES] = {0};
    for (size_t i = 0; i < report->tag_count; i++) {
        at_peak[report->tags[i].tag - model.tags[0]] = report->tags[i].at_peak;
        own_peak[report->tags[i].tag - model.tags[0]] = report->tags[i].own_peak;
    }
    for (size_t i = 0; i < report->phase_count; i++)
        for (size_t phase = 0; phase < PHASES; phase++)
            if (strcmp(report->phases[i].name, phase_names[phase]) == 0)
                phase_peak[phase] = report->phases[i].peak;
    assert_memory_equal(at_peak, run->at_peak, sizeof at_peak);
    assert_memory_equal(own_peak, run->own_peak, sizeof own_peak);
    assert_memory_equal(phase_peak, run->phase_peak, sizeof phase_peak);
    assert_string_equal(report->current_phase, phase_names[run->phase]);
    assert_int_equal(report->has_gauge, run->peak > 0);
    assert_int_equal(report->gauge, run->gauge_at_peak);
    if (run->peak > 0) assert_string_equal(report->peak_phase, phase_names[run->peak_phase]);
    hh_report_free(report);
}

static void begin_or_end(bool begin) {
    if (begin && model.depth < DEEPEST) {
        Run *run = &model.runs[model.depth++];
        *run = (Run){.job = hh_job_begin(NULL, "model"), .number = ++model.runs_begun};
        hh_job_phase(run->job, phase_names[0]);
        hh_job_set_gauge(run->job, 0);
    } else if (model.depth > 0) {
        compare_report(&model.runs[--model.depth]);
        hh_job_end(model.runs[model.depth].job, HH_RESULT_OK);
    }
    assert_ptr_equal(hh_job_current(), model.depth ? model.runs[model.depth - 1].job : NULL);
}

static void change_memory(uint64_t *seed) {
    size_t holder = random_below(seed, HOLDERS), tag = holder % TAGS;
    size_t size = random_below(seed, 50000);
    uint64_t choice = random_below(seed, 10);
    if (choice < 5) {
        model.chunk_tag = (int)tag;
        hh_arena_alloc(model.arenas[holder], size);
        model.chunk_tag = -1;
    } else if (choice < 7) {
        hh_arena_reset(model.arenas[holder]);
    } else {
        settle(&model.blocks[holder]);
        model.blocks[holder] = hh_block_resize(model.blocks[holder], size);
        owe(&model.blocks[holder], tag, size);
    }
}

static void change_run(Run *run, uint64_t *seed) {
    size_t tag = random_below(seed, TAGS), size = random_below(seed, 50000);
    switch (random_below(seed, 5)) {
    case 0:
        hh_job_charge(run->job, model.tags[tag], size);
        run->foreign[tag] += size;
        break;
    case 1:
        hh_job_refund(run->job, model.tags[tag], size);
        run->foreign[tag] -= size < run->foreign[tag] ? size : run->foreign[tag];
        break;
    case 2:
        hh_job_phase(run->job, phase_names[run->phase = (int)(size % PHASES)]);
        break;
    case 3:
        hh_job_set_gauge(run->job, run->gauge = (int64_t)size - 100);
        break;
    default:
        compare_report(run);
    }
}

TEST(accounts_follow_the_model) {
    static const char *const tag_names[TAGS] = {"a", "b", "c", "d"};
    model.chunk_tag = -1;
    hh_set_allocator(&(hh_allocator){spy_allocate, spy_reallocate, spy_release});
    hh_spare_chunks_set_cap(0);
    for (size_t tag = 0; tag < TAGS; tag++) model.tags[tag] = hh_tag_named(tag_names[tag]);
    for (size_t i = 0; i < HOLDERS; i++) {
        model.arenas[i] = hh_arena_create(model.tags[i % TAGS]);
        model.blocks[i] = hh_block_alloc(model.tags[i % TAGS], 0, NULL);
    }
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        uint64_t choice = random_below(&seed, 100);
        if (choice < 6)
            begin_or_end(choice < 4);
        else if (choice < 70)
            change_memory(&seed);
        else if (model.depth > 0)
            change_run(&model.runs[random_below(&seed, model.depth)], &seed);
        for (size_t i = 0; i < model.depth; i++) observe(&model.runs[i]);
    }
    assert_true(model.runs_begun > 300);
    while (model.depth > 0) begin_or_end(false);
    for (size_t i = 0; i < HOLDERS; i++) {
        hh_arena_destroy(model.arenas[i]);
        hh_block_free(model.blocks[i]);
    }
}

enum { WORKERS = 20 /* more than the watchdog samples */ };
static hh_job *shared;
static hh_arena *arenas[WORKERS];

static void *fill_for_shared_job(void *argument) {
    hh_job *own = hh_job_begin("worker", "own");
    hh_job *previous = hh_job_join(shared);
    hh_arena *arena = arenas[(size_t)argument] = hh_arena_create(hh_tag_named("a"));
    for (int i = 0; i < 300; i++) {
        hh_arena_alloc(arena, 500);
        hh_job_set_gauge(shared, i);
        hh_job_advance(shared);
        if (i % 100 == 0) hh_arena_reset(arena);
    }
    hh_job_leave(previous);
    REQUIRE(previous == own && hh_job_current() == own && hh_job_peak(own) == 0);
    hh_job_end(own, HH_RESULT_OK);
    return NULL;
}

static void *destroy_in_another_job(void *argument) {
    hh_job *job = hh_job_begin("worker", "other");
    hh_arena *arena = arenas[(size_t)argument];
    size_t before = hh_arena_size(arena);
    hh_arena_alloc(arena, 100000);
    REQUIRE(hh_job_bytes(job) == hh_arena_size(arena) - before);
    hh_arena_destroy(arena);
    REQUIRE(hh_job_bytes(job) == 0);
    hh_job_end(job, HH_RESULT_OK);
    return NULL;
}

TEST(workers_pay_into_the_job_and_chunks_are_refunded_from_any_thread) {
    shared = hh_job_begin(NULL, "shared");
    run_threads(WORKERS, fill_for_shared_job);
    size_t total = 0;
    for (size_t i = 0; i < WORKERS; i++) total += hh_arena_size(arenas[i]);
    assert_int_equal(hh_job_bytes(shared), total);
    run_threads(WORKERS, destroy_in_another_job);
    assert_int_equal(hh_job_bytes(shared), 0);
    assert_int_equal(hh_job_peak(shared), total);
    hh_job_end(shared, HH_RESULT_OK);
}

TEST(joining_null_counts_towards_nobody) {
    hh_job *job = hh_job_begin(NULL, NULL);
    hh_job *previous = hh_job_join(NULL);
    hh_block_free(hh_block_alloc(HH_TAG_OTHER, 100, NULL));
    hh_job_leave(previous);
    hh_block_free(hh_block_alloc(9999, 7, NULL));
    hh_report *report = hh_job_report(job);
    assert_int_equal(report->peak, 7);
    assert_int_equal(report->tags[0].tag, HH_TAG_OTHER);
    assert_int_equal(report->thread, gettid());
    assert_null(report->peak_phase);
    hh_report_free(report);
    hh_job_end(job, HH_RESULT_OK);
}

TEST(times_add_up_by_phase_without_rounding) {
    hh_job *job = hh_job_begin(NULL, "timed");
    for (int i = 0; i < 3; i++) {
        hh_job_phase(job, "slow");
        sleep_ms(2);
        hh_job_phase(job, "brief");
        hh_job_phase(job, NULL);
        sleep_ms(1);
    }
    hh_report *report = hh_job_report(job);
    assert_int_equal(report->phase_count, 2);
    uint64_t slow = report->phases[0].time_ns, brief = report->phases[1].time_ns;
    assert_true(slow >= 6 * HH_MILLISECOND && brief > 0);
    assert_true(slow + brief + 3 * HH_MILLISECOND <= report->time_ns);
    hh_report_free(report);

    for (int i = 0; i < 2 * HH_MAX_PHASES; i++) {
        char name[24];
        snprintf(name, sizeof name, "pass %d", i);
        hh_job_phase(job, name);
    }
    report = hh_job_report(job);
    assert_int_equal(report->phase_count, HH_MAX_PHASES);
    assert_string_equal(report->current_phase, "other");
    hh_report_free(report);
    hh_job_end(job, HH_RESULT_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(accounts_follow_the_model),
        CASE(workers_pay_into_the_job_and_chunks_are_refunded_from_any_thread),
        CASE(joining_null_counts_towards_nobody),
        CASE(times_add_up_by_phase_without_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
