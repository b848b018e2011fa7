#include "runtime/support.h"

#include <heaphound/heaphound.h>

static void run(const char *kind, const char *name, size_t nodes, size_t types, hh_result result) {
    hh_job *job = hh_job_begin(kind, name);
    hh_job_charge(job, hh_tag_named("node"), nodes);
    hh_job_charge(job, hh_tag_named("type"), types);
    hh_job_end(job, result);
}

static char *printed(hh_print_options options) {
    Capture capture;
    assert_int_equal(hh_table_print(capture_start(&capture), &options), HH_OK);
    return capture_finish(&capture);
}

TEST(a_row_stands_for_all_runs_of_a_kind_and_name) {
    run("c2", "put", 100, 1, HH_RESULT_ERROR);
    run("c2", "put", 10, 200, HH_RESULT_OK);
    run("c2", "put", 150, 0, HH_RESULT_OK);
    run("c1", "put", 500, 0, HH_RESULT_OK);
    hh_table *table = hh_table_copy();
    hh_table_clear();
    assert_int_equal(table->row_count, 2);
    assert_string_equal(table->rows[0]->kind, "c1");
    const hh_report *row = table->rows[1];
    assert_int_equal(row->runs, 3);
    assert_int_equal(row->peak, 210);
    assert_int_equal(row->tags[0].at_peak, 10);
    assert_int_equal(row->result, HH_RESULT_ERROR);
    assert_true(row->total_time_ns > row->time_ns);
    hh_table_free(table);
}

TEST(long_names_are_cut_but_not_confused) {
    char name[400] = {0};
    memset(name, 'x', sizeof name - 1);
    run(NULL, name, 2, 0, HH_RESULT_OK);
    name[390] = 'y';
    run(NULL, name, 1, 0, HH_RESULT_OK);
    hh_table *table = hh_table_copy();
    assert_int_equal(table->row_count, 2);
    assert_int_equal(strlen(table->rows[0]->name), HH_MAX_JOB_NAME);
    hh_table_free(table);
}

enum { THREADS = 4, JOBS = 1009 /* a prime */, ROWS = 20 };

static void *run_many(void *argument) {
    for (size_t i = 0; i < JOBS; i++) {
        char name[32];
        size_t peak = i * 387 % JOBS * THREADS + (size_t)argument;
        snprintf(name, sizeof name, "job %zu", peak);
        run(NULL, name, peak, 0, HH_RESULT_OK);
        if (i % 200 == 0) hh_table_free(hh_table_copy());
    }
    return NULL;
}

TEST(a_full_table_keeps_the_highest_peaks) {
    hh_table_set_max_rows(2 * ROWS);
    run_threads(THREADS, run_many);
    hh_table_set_max_rows(ROWS);
    hh_table *table = hh_table_copy();
    assert_int_equal(table->row_count, ROWS);
    assert_int_equal(table->runs_left_out, THREADS * JOBS - ROWS);
    for (size_t i = 0; i < ROWS; i++)
        assert_int_equal(table->rows[i]->peak, THREADS * JOBS - 1 - i);
    hh_table_free(table);

    hh_table_set_max_rows(0);
    run(NULL, "any", 1 << 20, 0, HH_RESULT_OK);
    char *text = printed((hh_print_options){0});
    assert_matches(text, "no room for: 4037");
    free(text);
}

static char *printed_report(const hh_report *report, hh_print_options options) {
    Capture capture;
    assert_int_equal(hh_report_print(report, capture_start(&capture), &options), HH_OK);
    return capture_finish(&capture);
}

static void assert_prints(hh_print_options options, const char *expected) {
    hh_tag_figures tags[] = {{hh_tag_named("node"), 1536, 5 << 20},
                             {hh_tag_named("type"), 1047039, 1047039},
                             {hh_tag_named("resource"), 0, 10}};
    hh_phase_figures phases[] = {{"parse", 999, 1536}, {"infer", 1250000, 1048575}};
    hh_report report = {.kind = "c2",
                        .name = "caf\xc3\xa9 \"\x1b[2J\xc2\x9b\xff\\",
                        .result = HH_RESULT_OOM,
                        .peak = 1048575,
                        .peak_phase = "infer",
                        .has_gauge = true,
                        .gauge = -7,
                        .limit = 1000000,
                        .time_ns = 1300000,
                        .thread = 42,
                        .tags = tags,
                        .tag_count = 3,
                        .phases = phases,
                        .phase_count = 2,
                        .runs = 1,
                        .total_time_ns = 2504000000};
    options.no_legend = true;
    char *text = printed_report(&report, options);
    assert_string_equal(text, expected);
    free(text);
}

/* clang-format off */
TEST(text_is_aligned_rounded_and_harmless) {
    assert_prints((hh_print_options){.details = true},
        "  total        type     node  resource  result  gauge      limit    time  runs  thread  phase  kind  name\n"
        "1.0 MiB  1022.5 KiB  1.5 KiB         0  oom        -7  976.6 KiB  2.50 s     1      42  infer  c2    caf\xc3\xa9 \"?[2J??\\\n"
        "\n"
        "  phase             time          peak\n"
        "  parse           999 ns       1.5 KiB\n"
        "  infer           1.2 ms       1.0 MiB  <- the peak\n"
        "\n"
        "  tag        at the peak       at most\n"
        "  node           1.5 KiB       5.0 MiB\n"
        "  type        1022.5 KiB    1022.5 KiB\n"
        "  resource             0          10 B\n");
}

TEST(small_tags_share_a_column_to_fit_the_width) {
    assert_prints((hh_print_options){.raw = true, .width = 105},
        "  total     type  rest  result  gauge    limit        time  runs  thread  phase  kind  name\n"
        "1048575  1047039  1536  oom        -7  1000000  2504000000     1      42  infer  c2    caf\xc3\xa9 \"?[2J??\\\n");
}

TEST(json_has_every_figure) {
    assert_prints((hh_print_options){.format = HH_FORMAT_JSON},
        "{\"schema\":1,\"jobs\":[{\"name\":\"caf\xc3\xa9 \\\"\\u001b[2J\\u009b\\ufffd\\\\\",\"kind\":\"c2\","
        "\"result\":\"oom\",\"total\":1048575,\"by_tag\":{\"node\":1536,\"type\":1047039,\"resource\":0},"
        "\"own_peak_by_tag\":{\"node\":5242880,\"type\":1047039,\"resource\":10},\"peak_phase\":\"infer\","
        "\"gauge\":-7,\"limit\":1000000,\"time_ns\":1300000,\"total_time_ns\":2504000000,\"runs\":1,"
        "\"thread\":42,\"phases\":[{\"name\":\"parse\",\"time_ns\":999,\"peak\":1536},"
        "{\"name\":\"infer\",\"time_ns\":1250000,\"peak\":1048575}]}],\"runs_left_out\":0}\n");
}
/* clang-format on */

TEST(the_legend_and_the_columns_come_from_the_rows_shown) {
    hh_tag_describe(hh_tag_named("node"), "IR nodes");
    run(NULL, "large", 5000, 0, HH_RESULT_OK);
    run(NULL, "small", 0, 4999, HH_RESULT_OK);
    char *text = printed((hh_print_options){.min_peak = 5000});
    assert_matches(text, "^  node +of that, IR nodes$");
    assert_false(matches(text, "small|type"));
    free(text);
}

TEST(each_job_can_be_printed_as_it_ends) {
    Capture capture;
    hh_print_options options = {.raw = true, .min_peak = 10};
    hh_table_print_each_job(capture_start(&capture), &options);
    run(NULL, "shown", 10, 0, HH_RESULT_ERROR);
    run(NULL, "small", 9, 0, HH_RESULT_OK);
    hh_table_print_each_job(NULL, NULL);
    run(NULL, "late", 10, 0, HH_RESULT_OK);
    char *text = capture_finish(&capture);
    assert_matches(text, "^ +10 +10  err .* shown$");
    assert_false(matches(text, "small|late"));
    free(text);
}

TEST(a_failing_stream_is_reported) {
    FILE *full = fopen("/dev/full", "w");
    REQUIRE(full);
    assert_int_equal(hh_table_print(full, NULL), HH_SYSTEM_ERROR);
    fclose(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_row_stands_for_all_runs_of_a_kind_and_name),
        CASE(long_names_are_cut_but_not_confused),
        CASE(a_full_table_keeps_the_highest_peaks),
        CASE(text_is_aligned_rounded_and_harmless),
        CASE(small_tags_share_a_column_to_fit_the_width),
        CASE(json_has_every_figure),
        CASE(the_legend_and_the_columns_come_from_the_rows_shown),
        CASE(each_job_can_be_printed_as_it_ends),
        CASE(a_failing_stream_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
