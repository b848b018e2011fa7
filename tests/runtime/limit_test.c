/* The crash action is tested on a whole program, in installed.test.mjs. */
#include "runtime/support.h"

#include <heaphound/heaphound.h>

static uint64_t limit_of(const char *kind, const char *name) {
    hh_job *job = hh_job_begin(kind, name);
    hh_report *report = hh_job_report(job);
    uint64_t limit = report->limit;
    hh_report_free(report);
    hh_job_end(job, HH_RESULT_OK);
    return limit;
}

TEST(stop_flags_the_job_and_lets_it_allocate) {
    hh_limits_add(NULL, NULL, 1000, HH_LIMIT_STOP);
    hh_job *job = hh_job_begin(NULL, "big");
    hh_job_charge(job, HH_TAG_OTHER, 1000);
    assert_false(hh_job_should_stop(job));
    void *block = hh_block_alloc(HH_TAG_OTHER, 1, NULL);
    assert_non_null(block);
    hh_block_free(block);
    assert_true(hh_job_should_stop(job));
    assert_int_equal(hh_job_end(job, HH_RESULT_OK), HH_RESULT_OOM);

    job = hh_job_begin(NULL, "big");
    assert_false(hh_job_should_stop(job));
    assert_int_equal(hh_job_end(job, HH_RESULT_ERROR), HH_RESULT_ERROR);
}

TEST(refuse_keeps_the_job_within_its_limit) {
    hh_job *job = hh_job_begin(NULL, "big");
    hh_job_set_limit(job, 100000, HH_LIMIT_REFUSE);
    void *block = hh_block_resize(hh_block_alloc(HH_TAG_OTHER, 60000, NULL), 100000);
    assert_non_null(block);
    assert_false(hh_job_should_stop(job));
    assert_null(hh_block_resize(block, 100001));
    assert_int_equal(hh_job_charge(job, HH_TAG_OTHER, 1), HH_NO_MEMORY);
    hh_block_free(block);

    hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
    while (hh_arena_alloc(arena, 100)) continue;
    assert_in_range(hh_arena_size(arena), 50000, 100000);
    hh_arena_destroy(arena);
    assert_int_equal(hh_job_peak(job), 100000);
    assert_int_equal(hh_job_end(job, HH_RESULT_OK), HH_RESULT_OOM);
}

TEST(the_last_matching_rule_applies) {
    hh_limits_add("c2", NULL, 1, HH_LIMIT_STOP);
    setenv("TEST_LIMITS",
           " java/*::put = 2k , c1@* = 1.5 MiB:CRASH,*.gen.c=0,,*@@a/operator==3\r\n", 1);
    assert_int_equal(hh_limits_from_environment("TEST_LIMITS", NULL), HH_OK);
    assert_int_equal(hh_limits_from_environment("TEST_LIMITS_UNSET", NULL), HH_OK);
    assert_int_equal(limit_of(NULL, "main"), 0);
    assert_int_equal(limit_of("c2", "main"), 1);
    assert_int_equal(limit_of("c2", "java/util/HashMap::put"), 2048);
    assert_int_equal(limit_of("c1", "java/util/HashMap::put"), 1572864);
    assert_int_equal(limit_of("c1", "parser.gen.c"), 0);
    assert_int_equal(limit_of(NULL, "@a/operator="), 3);
    hh_limits_clear();
    assert_int_equal(limit_of("c2", "main"), 0);
}

TEST(sizes_are_binary) {
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {
        {"123", 123},          {"7b", 7},          {"512M", 536870912},  {"1.5g", 1610612736},
        {"2GiB", 2147483648u}, {".5KB:stop", 512}, {"1t", 1099511627776}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(hh_limits_parse(cases[i].text, NULL), HH_OK);
        assert_int_equal(limit_of(NULL, "any"), cases[i].bytes);
    }
}

TEST(a_wrong_rule_is_pointed_at_and_nothing_is_added) {
    static const char *const wrong[] = {
        "big", "a=",  "=1M",     "@a=1M", "a@=1M",  "-1M",      "1X",  "1Mi",       "1.2.3",
        ".",   "1M:", "1M:halt", "1e9",   "0.0001", "1M:stop:", "1 2", "99999999T", "M"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        char text[64];
        const char *error_at = NULL;
        snprintf(text, sizeof text, "1G, %s,2G", wrong[i]);
        assert_int_equal(hh_limits_parse(text, &error_at), HH_INVALID);
        assert_ptr_equal(error_at, text + 4);
    }
    assert_int_equal(limit_of(NULL, "any"), 0);
}

TEST(any_text_is_parsed_or_refused_cleanly) {
    static const char signs[] = "019.kM=@:,* [\\\xff";
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        size_t length = random_below(&seed, 9);
        char *text = calloc(length + 1, 1); /* exact, so that reading past it is caught */
        REQUIRE(text);
        for (size_t i = 0; i < length; i++) text[i] = signs[random_below(&seed, sizeof signs - 1)];
        if (hh_limits_parse(text, NULL) == HH_OK)
            accepted++;
        else
            assert_int_equal(limit_of("k", "M"), 0);
        hh_limits_clear();
        free(text);
    }
    assert_in_range(accepted, 500, 2500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(stop_flags_the_job_and_lets_it_allocate),
        CASE(refuse_keeps_the_job_within_its_limit),
        CASE(the_last_matching_rule_applies),
        CASE(sizes_are_binary),
        CASE(a_wrong_rule_is_pointed_at_and_nothing_is_added),
        CASE(any_text_is_parsed_or_refused_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
