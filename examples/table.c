/* The statistics table: which compilations took the most memory, and for what.
 *
 * Give it any argument to get JSON.
 */
#include <heaphound/arena.h>
#include <heaphound/table.h>

static void compile(const char *kind, const char *name, int nodes, int types) {
    hh_job *job = hh_job_begin(kind, name);
    hh_arena *node_arena = hh_arena_create(hh_tag_named("node"));
    hh_arena *type_arena = hh_arena_create(hh_tag_named("type"));
    bool ok = node_arena && type_arena;

    hh_job_phase(job, "parse");
    for (int count = 1; ok && count <= nodes; count++) {
        hh_job_set_gauge(job, count);
        ok = hh_arena_alloc(node_arena, 48) != NULL;
    }
    hh_job_phase(job, "infer");
    for (int i = 0; ok && i < types; i++) ok = hh_arena_alloc(type_arena, 32) != NULL;

    hh_arena_destroy(node_arena);
    hh_arena_destroy(type_arena);
    hh_job_end(job, ok ? HH_RESULT_OK : HH_RESULT_OOM);
}

int main(int argc, char **argv) {
    (void)argv;
    hh_tag_describe(hh_tag_named("node"), "nodes of the syntax tree");
    hh_tag_describe(hh_tag_named("type"), "inferred types");
    hh_print_options options = {.format = argc > 1 ? HH_FORMAT_JSON : HH_FORMAT_TEXT,
                                .min_peak = 16 << 10};
    if (hh_table_print_at_exit(stdout, &options) != HH_OK) return 1;

    compile("quick", "HashMap.put", 900, 0);
    compile("full", "HashMap.put", 9000, 2000);
    compile("full", "HashMap.put", 7000, 1000); /* a second run of the same row */
    compile("full", "Parser.parse", 40000, 90000);
    compile("quick", "Object.init", 3, 1); /* too small to show */
    return 0;
}
