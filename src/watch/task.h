/* task.h - what /proc says of a process or thread. One that is gone gives false, 0 or "". */
#ifndef WATCH_TASK_H
#define WATCH_TASK_H

#include <limits.h>
#include <sys/types.h>

#include "base/text.h"

typedef struct {
    pid_t process, parent;
    bool is_dead;
    bool ending; /* a signal that asks it to end is pending */
    uint64_t resident, anonymous, peak, addresses;
} TaskStatus;

bool task_status(pid_t task, TaskStatus *status);

typedef struct {
    char state;  /* R, S, D, T, Z... */
    bool forked; /* it has not exec'ed */
    uint64_t cpu_ticks;
    uint64_t image; /* changes with each exec */
} TaskState;

bool task_state(pid_t pid, pid_t thread, TaskState *state);

/* The command line, in a malloc'ed array of pointers into `line` that ends with NULL. */
char **task_words(pid_t pid, Text *line);

typedef struct {
    char path[PATH_MAX];
} Link;

Link task_link(pid_t pid, const char *name);

/* Of all its threads, without its children. */
uint64_t task_cpu_ns(pid_t pid);
uint64_t task_io_bytes(pid_t pid);

/* What a forked process has resident and doesn't share with its parent. */
uint64_t task_unshared_bytes(pid_t pid, pid_t parent);

/* A running thread if there is one, and of those the one that has run longest. */
pid_t task_busiest_thread(pid_t pid, char *state);

void task_each_child(pid_t pid, void (*visit)(pid_t child, pid_t parent, void *state), void *state);

/* How many processes the kernel has killed for memory, on the whole machine. */
uint64_t kernel_kill_count(void);

#endif
