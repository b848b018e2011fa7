/* Fails the first allocation, then the second, and so on until a run meets no fault; once as a
 * single fault and once as a lasting one. Each run must give right answers or report the failure,
 * and leave nothing allocated. */
#include "runtime/support.h"

#include <heaphound/heaphound.h>

static struct {
    long countdown, live, faults, noticed;
    bool lasting;
} heap;

static bool must_fail(void) {
    bool fails = heap.countdown == 0 || (heap.countdown < 0 && heap.lasting);
    heap.countdown--;
    heap.faults += fails;
    return fails;
}

static void *allocate(void *context, size_t size) {
    (void)context;
    REQUIRE(size > 0);
    if (must_fail()) return NULL;
    heap.live++;
    return malloc(size);
}

static void *reallocate(void *context, void *memory, size_t size) {
    (void)context;
    REQUIRE(memory && size > 0);
    return must_fail() ? NULL : realloc(memory, size);
}

static void release(void *context, void *memory) {
    (void)context;
    REQUIRE(memory);
    heap.live--;
    free(memory);
}

/* A call may fail only if an allocation has. */
static bool worked(bool success) {
    REQUIRE(success || heap.faults > 0);
    heap.noticed += !success;
    return success;
}

static bool succeeded(hh_status status) {
    REQUIRE(status == HH_OK || status == HH_NO_MEMORY);
    return worked(status == HH_OK);
}

static void fail_each_allocation(void (*scenario)(void)) {
    for (int lasting = 0; lasting < 2; lasting++) {
        heap.noticed = 0;
        heap.faults = 1;
        for (long first = 0; heap.faults > 0; first++) {
            heap.countdown = first, heap.lasting = lasting, heap.faults = 0;
            hh_set_allocator(&(hh_allocator){allocate, reallocate, release});
            hh_job *job = hh_job_begin(NULL, "faults");
            scenario();
            assert_int_equal(hh_job_bytes(job), 0);
            hh_job_end(job, HH_RESULT_OK);
            hh_shutdown();
            assert_int_equal(heap.live, 0);
        }
        assert_true(heap.noticed >= 3);
    }
}

static void use_arena_and_block(void) {
    hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
    const char *first = worked(arena) ? hh_arena_copy_text(arena, "first", 5) : NULL;
    for (size_t size = 1; arena && size < 100000; size *= 3) {
        void *memory = hh_arena_alloc(arena, size);
        if (worked(memory)) memset(memory, 1, size);
    }
    if (first) assert_string_equal(first, "first");
    hh_arena_destroy(arena);

    char *block = hh_block_alloc(HH_TAG_OTHER, 1, NULL);
    if (!worked(block)) return;
    *block = 'x';
    for (size_t size = 10; size <= 10000000; size *= 10) {
        char *grown = hh_block_resize(block, size);
        if (worked(grown)) block = grown;
        assert_int_equal(*block, 'x');
    }
    hh_block_free(block);
}

static void use_jobs_and_table(void) {
    bool limited = succeeded(hh_limits_parse("a=1M,b=2M,*=3M", NULL));
    uint64_t ended = 0;
    hh_table_set_max_rows(4);
    for (size_t i = 0; i < 12; i++) {
        hh_job *job = hh_job_begin(NULL, (char[]){(char)('a' + i / 2), '\0'});
        hh_job_phase(job, "only");
        hh_job_charge(job, HH_TAG_OTHER, i + 1);
        hh_report *report = hh_job_report(job);
        if (worked(report)) assert_int_equal(report->limit > 0, limited);
        hh_report_free(report);
        hh_job_end(job, HH_RESULT_OK);
        ended += job != NULL;
    }
    hh_table *table = hh_table_copy();
    if (worked(table)) {
        for (size_t i = 0; i < table->row_count; i++) ended -= table->rows[i]->runs;
        assert_int_equal(table->runs_left_out, ended);
    }
    hh_table_free(table);

    Capture capture;
    bool printed = succeeded(hh_table_print(capture_start(&capture), NULL));
    char *text = capture_finish(&capture);
    assert_int_equal(*text != '\0', printed);
    free(text);
}

static void use_intern_pool(void) {
    enum { WORDS = 200 };
    const char *copies[WORDS];
    hh_intern_pool *pool = hh_intern_pool_create(NULL);
    if (!worked(pool)) return;
    uint64_t added = 0;
    for (size_t word = 0; word < WORDS; word++) {
        copies[word] = hh_intern(pool, &word, sizeof word);
        added += worked(copies[word]);
    }
    for (size_t word = 0; word < WORDS; word++)
        assert_ptr_equal(hh_intern_find(pool, &word, sizeof word), copies[word]);
    assert_int_equal(hh_intern_get_figures(pool).distinct, added);
    assert_int_equal(hh_intern_get_figures(pool).requests, added);
    hh_intern_pool_destroy(pool);
}

static hh_status copy_key(void *argument, const void *key, size_t size, void **value,
                          size_t *bytes) {
    *value = allocate(argument, *bytes = size);
    if (*value) memcpy(*value, key, size);
    return *value ? HH_OK : HH_NO_MEMORY;
}

static void use_cache(void) {
    hh_cache *cache =
        hh_cache_create(&(hh_cache_options){.free_value = release, .strong_entries = 5});
    if (!worked(cache)) return;
    for (size_t i = 0; i < 60; i++) {
        size_t key = i % 40;
        hh_cache_entry *entry;
        if (succeeded(hh_cache_get(cache, &key, sizeof key, copy_key, NULL, &entry)))
            assert_memory_equal(hh_cache_value(entry), &key, sizeof key);
        hh_cache_release(entry);
    }
    assert_int_equal(hh_cache_get_figures(cache).in_use_entries, 0);
    hh_cache_destroy(cache);
}

static void use_undo_log(void) {
    int cells[300] = {0}, zeroes[300] = {0};
    hh_undo_log *log = hh_undo_create(HH_TAG_OTHER);
    hh_undo_scope outer, inner;
    if (worked(log) && succeeded(hh_undo_begin(log, &outer))) {
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            if (!succeeded(hh_undo_begin(log, &inner))) continue;
            if (succeeded(HH_UNDO_SAVE(log, cells[i]))) cells[i] = 1;
            assert_int_equal(hh_undo_commit(log, inner), HH_OK);
        }
        assert_int_equal(hh_undo_rollback(log, outer), HH_OK);
    }
    assert_memory_equal(cells, zeroes, sizeof cells);
    hh_undo_destroy(log);
}

static void use_snapshot(void) {
    static char objects[100];
    hh_snapshot *snapshot = hh_snapshot_create();
    hh_snapshot_root(snapshot, "first", objects);
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        hh_snapshot_object(snapshot, &objects[i], (char[]){(char)(' ' + i), '\0'}, 1);
        hh_snapshot_field(snapshot, &objects[i], "next", &objects[(i + 1) % COUNT_OF(objects)]);
    }
    Capture capture;
    bool printed = succeeded(hh_snapshot_print(snapshot, capture_start(&capture)));
    char *text = capture_finish(&capture);
    assert_true(printed ? matches(text, "\"node_count\":102,\"edge_count\":102,") : *text == '\0');
    free(text);
    hh_snapshot_destroy(snapshot);
}

TEST(arenas_and_blocks) {
    fail_each_allocation(use_arena_and_block);
}

TEST(jobs_limits_and_the_table) {
    fail_each_allocation(use_jobs_and_table);
}

TEST(the_intern_pool) {
    fail_each_allocation(use_intern_pool);
}

TEST(the_cache) {
    fail_each_allocation(use_cache);
}

TEST(the_undo_log) {
    fail_each_allocation(use_undo_log);
}

TEST(the_snapshot_writer) {
    fail_each_allocation(use_snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(arenas_and_blocks), CASE(jobs_limits_and_the_table),
        CASE(the_intern_pool),   CASE(the_cache),
        CASE(the_undo_log),      CASE(the_snapshot_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
