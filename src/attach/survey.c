#include "attach/survey.h"

#include <dirent.h>

#include "attach/driver.h"
#include "base/macros.h"

VmSummary vm_summary(const Vm *vm, hh_arena *arena) {
    ProcessStatus status;
    process_status(&vm->process, &status);
    VmSummary summary = {
        vm->process.pid,          vm->process.uid,      vm->kind, .resident = status.resident,
        .heap_used = status.data, .heap_is_bound = true};
    vm_driver(vm->kind)->describe(&vm->process, arena, &summary);
    return summary;
}

static int largest_first(const void *left, const void *right) {
    const VmSummary *a = left, *b = right;
    return a->resident != b->resident ? COMPARE(b->resident, a->resident) : COMPARE(a->pid, b->pid);
}

bool vm_survey(hh_arena *arena, VmSummaries *summaries, Error *error) {
    DIR *processes = opendir("/proc");
    if (!processes) return fail(error, "can't read /proc: %m");
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(processes));) {
        Error not_a_vm;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        Vm *vm = pid ? vm_open(pid, -1, &not_a_vm) : NULL;
        if (vm) done = vec_push(summaries, "processes", error, vm_summary(vm, arena));
        vm_close(vm);
    }
    closedir(processes);
    vec_sort(summaries, largest_first);
    return done;
}
