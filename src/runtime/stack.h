/* stack.h - what another thread of this process is doing. For the watchdog's thread only. */
#ifndef RUNTIME_STACK_H
#define RUNTIME_STACK_H

#include <heaphound/base.h>
#include <sys/types.h>

enum { MOST_FRAMES = 1024 };

typedef struct {
    pid_t thread;
    enum { THREAD_UNKNOWN, THREAD_BLOCKED, THREAD_RUNNING } state; /* by how much it tells */
    uint64_t fingerprint; /* equal for stacks that count as identical; void if THREAD_UNKNOWN */
    size_t frame_count;
    void *frames[MOST_FRAMES];
} Stack;

/* Installs the signal's handler, and removes it. */
hh_status hh__stacks_start(int signal);
void hh__stacks_stop(void);

void hh__stack_take(pid_t thread, Stack *stack);

#endif
