/* Limits: a job that takes too much bails out, and the process goes on.
 *
 * For a core dump instead, run it with HEAPHOUND_LIMITS='runaway=1M:crash'.
 */
#include <heaphound/arena.h>
#include <heaphound/limit.h>
#include <stdio.h>

static void compile(const char *name, int nodes) {
    hh_job *job = hh_job_begin("optimize", name);
    hh_arena *arena = hh_arena_create(hh_tag_named("node"));
    int made = 0;
    while (arena && made < nodes && !hh_job_should_stop(job) && hh_arena_alloc(arena, 64)) made++;
    hh_arena_destroy(arena);

    hh_result result = hh_job_end(job, made == nodes ? HH_RESULT_OK : HH_RESULT_ERROR);
    printf("%s: %s\n", name, result == HH_RESULT_OK ? "optimized" : "too large, left as it is");
}

int main(void) {
    const char *wrong = "";
    hh_status status = hh_limits_add("optimize", "*", 4 << 20, HH_LIMIT_STOP);
    if (status == HH_OK) status = hh_limits_from_environment(NULL, &wrong);
    if (status != HH_OK) {
        fprintf(stderr, "HEAPHOUND_LIMITS: %s at '%s'\n", hh_status_text(status), wrong);
        return 2;
    }
    compile("small", 1000);
    compile("runaway", 1000000);
    compile("next", 1000);
    return 0;
}
