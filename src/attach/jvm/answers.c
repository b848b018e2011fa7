#include "attach/jvm/answers.h"

#include <stdlib.h>
#include <string.h>

#include "attach/wait.h"
#include "base/units.h"

#define FRAME "\n\tat "

/* A thread's part of the dump:
 *
 *     "main" #1 prio=5 cpu=41.2ms elapsed=9.1s tid=0x7f00 nid=0x3039 runnable
 *        java.lang.Thread.State: RUNNABLE
 *             at Parser.next(Parser.java:12)
 */
typedef struct {
    const char *start, *end; /* from the opening quote */
    size_t frame_count;
    bool running;
    uint64_t cpu_nanos;
} Thread;

/* What follows `word` between `start` and `end`, or NULL. */
static const char *after(const char *start, const char *end, const char *word) {
    const char *found = memmem(start, (size_t)(end - start), word, strlen(word));
    return found ? found + strlen(word) : NULL;
}

static Thread read_thread(const char *start, const char *dump_end, const Process *process) {
    const char *next = after(start, dump_end, "\n\"");
    Thread thread = {start, next ? next - 2 : dump_end};
    const char *top = after(start, thread.end, FRAME);
    if (!top) return thread;
    for (const char *at = top; at; at = after(at, thread.end, FRAME)) thread.frame_count++;
    /* A thread that waits in a system call is RUNNABLE too. */
    thread.running =
        after(start, top, "State: RUNNABLE") && !after(top, strchrnul(top, '\n'), "Native Method)");
    const char *cpu = after(start, top, " cpu="), *id = after(start, top, " nid=");
    if (cpu)
        thread.cpu_nanos = strtoull(cpu, NULL, 10) * MILLISECOND;
    else if (id && process && process->pid == process->own_pid)
        thread.cpu_nanos = process_thread_time(process, (pid_t)strtol(id, NULL, 0));
    return thread;
}

static bool works_harder(const Thread *thread, const Thread *other) {
    if (!thread->frame_count || !other->frame_count) return thread->frame_count > 0;
    if (thread->running != other->running) return thread->running;
    if (thread->cpu_nanos != other->cpu_nanos) return thread->cpu_nanos > other->cpu_nanos;
    return starts_with(thread->start, "\"main\"");
}

static const char *keep(hh_arena *arena, const char *start, const char *end) {
    return hh_arena_copy_text(arena, start, (size_t)(end - start));
}

/* Parser.next(app@1.0/Parser.java:12) */
static VmFrame read_frame(const char *start, hh_arena *arena) {
    const char *end = strchrnul(start, '\n'), *open = memrchr(start, '(', (size_t)(end - start));
    if (!open || end[-1] != ')') return (VmFrame){keep(arena, start, end), ""};
    const char *module_end = memrchr(open, '/', (size_t)(end - open));
    return (VmFrame){keep(arena, start, open),
                     keep(arena, (module_end ? module_end : open) + 1, end - 1)};
}

static bool keep_thread(const Thread *thread, hh_arena *arena, VmStack *stack) {
    const char *name = thread->start + 1, *line_end = strchrnul(name, '\n');
    const char *name_end = memrchr(name, '"', (size_t)(line_end - name));
    stack->thread = keep(arena, name, name_end ? name_end : line_end);
    stack->frames = HH_NEW_ARRAY(arena, VmFrame, thread->frame_count);
    if (!stack->thread || !stack->frames) return false;
    for (const char *at = thread->start; (at = after(at, thread->end, FRAME));) {
        VmFrame frame = stack->frames[stack->count++] = read_frame(at, arena);
        if (!frame.function || !frame.place) return false;
    }
    return true;
}

bool read_thread_dump(const char *dump, const Process *process, hh_arena *arena, VmStack *stack,
                      Error *error) {
    const char *end = dump + strlen(dump);
    /* The threads of a deadlock are listed again at the end. */
    const char *deadlock = after(dump, end, "\nFound one Java-level deadlock");
    Thread best = {0};
    for (const char *at = deadlock ? deadlock : dump; (at = after(at, end, "\n\""));) {
        Thread thread = read_thread(at - 1, end, process);
        if (works_harder(&thread, &best)) best = thread;
    }
    *stack = (VmStack){"main", .deadlocked = deadlock != NULL};
    return !best.start || keep_thread(&best, arena, stack) || fail_no_memory(error);
}

/* The size that begins at `at`, such as 2048K, or 0. */
static uint64_t size_at(const char *at) {
    char word[24] = "";
    size_t length = strspn(at, "0123456789BKMG");
    uint64_t bytes;
    if (length < sizeof word) memcpy(word, at, length);
    return parse_size(word, &bytes) ? bytes : 0;
}

uint64_t read_heap_info(const char *info) {
    const char *metaspace = strstr(info, "Metaspace");
    const char *end = metaspace ? metaspace : info + strlen(info);
    uint64_t used = 0;
    for (const char *at = info; (at = after(at, end, " used "));) used += size_at(at);
    /* Shenandoah alone puts the number first. */
    const char *shenandoah = after(info, end, " committed, ");
    return used || !shenandoah ? used : size_at(shenandoah);
}
