#include "runtime/support.h"

#include <heaphound/intern.h>
#include <heaphound/job.h>

TEST(equal_bytes_give_one_pointer) {
    hh_intern_pool *pool = hh_intern_pool_create(NULL);
    char text[] = "java/lang/Object";
    const char *copy = hh_intern_text(pool, text);
    assert_ptr_not_equal(copy, text);
    assert_ptr_equal(hh_intern(pool, "java/lang/Object;", 16), copy);
    assert_ptr_equal(hh_intern_find(pool, text, 16), copy);
    assert_null(hh_intern_find(pool, text, 15));
    text[0] = 'x';
    assert_string_equal(copy, "java/lang/Object");
    assert_int_equal(hh_interned_size(copy), 16);
    assert_ptr_equal(hh_intern(pool, NULL, 0), hh_intern_text(pool, ""));
    assert_null(hh_intern(pool, text, (size_t)UINT32_MAX + 1));
    hh_intern_pool_destroy(pool);
}

TEST(blobs_differ_by_every_byte_and_by_length) {
    enum { LONGEST = 70 };
    hh_intern_pool *pool = hh_intern_pool_create(&(hh_intern_options){.alignment = 32});
    for (int round = 0; round < 2; round++) {
        for (size_t size = 1; size <= LONGEST; size++) {
            for (size_t set = 0; set <= size; set++) {
                char blob[LONGEST + 1] = {0};
                blob[set] = 1;
                const char *copy = hh_intern(pool, blob, size);
                assert_int_equal((uintptr_t)copy % 32, 0);
                assert_int_equal(hh_interned_size(copy), size);
                assert_memory_equal(copy, blob, size);
                assert_int_equal(copy[size], 0);
            }
        }
    }
    assert_int_equal(hh_intern_get_figures(pool).distinct, LONGEST * (LONGEST + 3) / 2);
    hh_intern_pool_destroy(pool);
    assert_null(hh_intern_pool_create(&(hh_intern_options){.alignment = 24}));
}

TEST(figures_agree_with_the_job_that_paid) {
    hh_job *job = hh_job_begin(NULL, "intern");
    hh_intern_pool *pool = hh_intern_pool_create(NULL);
    assert_true(hh_intern_get_figures(pool).saved_bytes < 0);
    for (int i = 0; i < 100000; i++) {
        char text[32];
        snprintf(text, sizeof text, "package.name.%06d", i % 5000);
        hh_intern_text(pool, text);
    }
    hh_intern_figures figures = hh_intern_get_figures(pool);
    assert_int_equal(figures.requests, 100000);
    assert_int_equal(figures.requested_bytes, 100000 * 20);
    assert_int_equal(figures.distinct, 5000);
    assert_int_equal(figures.distinct_bytes, 5000 * 20);
    assert_int_equal(figures.pool_bytes, hh_job_bytes(job));
    assert_int_equal(figures.saved_bytes, figures.requested_bytes - hh_job_bytes(job));
    hh_intern_pool_destroy(pool);
    assert_int_equal(hh_job_bytes(job), 0);
    hh_job_end(job, HH_RESULT_OK);
}

enum { THREADS = 40 /* more than there are lanes */, WORDS = 5003 /* a prime */ };
static hh_intern_pool *shared;
static const char *seen[THREADS][WORDS];

static void *intern_all(void *argument) {
    size_t thread = (size_t)argument;
    for (size_t i = 0; i < WORDS; i++) {
        size_t word = i * (thread / 2 + 1) % WORDS;
        seen[thread][word] = hh_intern(shared, &word, sizeof word);
        if (i % 1000 == 0) REQUIRE(hh_intern_get_figures(shared).distinct <= WORDS);
    }
    return NULL;
}

TEST(threads_agree_while_tables_grow) {
    shared = hh_intern_pool_create(NULL);
    run_threads(THREADS, intern_all);
    for (size_t word = 0; word < WORDS; word++) {
        assert_memory_equal(seen[0][word], &word, sizeof word);
        for (size_t thread = 1; thread < THREADS; thread++)
            assert_ptr_equal(seen[thread][word], seen[0][word]);
    }
    assert_int_equal(hh_intern_get_figures(shared).distinct, WORDS);
    assert_int_equal(hh_intern_get_figures(shared).requests, THREADS * WORDS);
    hh_intern_pool_destroy(shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(equal_bytes_give_one_pointer),
        CASE(blobs_differ_by_every_byte_and_by_length),
        CASE(figures_agree_with_the_job_that_paid),
        CASE(threads_agree_while_tables_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
