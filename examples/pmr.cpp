/* C++: standard containers in an arena, counted by a job and held to a limit. */
#include <heaphound/limit.h>
#include <heaphound/pmr.hpp>
#include <heaphound/table.h>
#include <map>
#include <string>

static void index_names(int count) {
    hh::arena_resource memory(hh_tag_named("symbols"));
    std::pmr::map<int, std::pmr::string> names(&memory);
    for (int i = 0; i < count; i++) names.emplace(i, "a name too long to be stored inline");
}

static void run(const char *name, int count) {
    hh_job *job = hh_job_begin("index", name);
    hh_job_set_limit(job, 1 << 20, HH_LIMIT_REFUSE);
    try {
        index_names(count);
        hh_job_end(job, HH_RESULT_OK);
    } catch (const std::bad_alloc &) {
        hh_job_end(job, HH_RESULT_OOM);
    }
}

int main() {
    run("small", 1000);
    run("huge", 1000000);
    hh_print_options options = {};
    options.no_legend = true;
    return hh_table_print(stdout, &options) == HH_OK ? 0 : 1;
}
