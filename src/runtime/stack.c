#include "runtime/stack.h"

#include <errno.h>
#include <execinfo.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "runtime/hash.h"

/* How long a thread may take to answer. Even on a loaded machine it gets a turn sooner. */
enum { PATIENCE_SECONDS = 1 };

static int capture_signal;
static struct sigaction action_before;

/* Whoever swaps `wanted` for 0 decides: the handler that it will answer, or the watchdog that it
 * has given up. So a signal that comes late, or from elsewhere, writes nothing. */
static struct {
    _Atomic pid_t wanted;
    Stack *stack;
    sem_t answered;
} request;

static void drop_frames_up_to(Stack *stack, const void *last) {
    for (size_t i = 0; i < stack->frame_count; i++) {
        if (stack->frames[i] != last) continue;
        stack->frame_count -= i + 1;
        memmove(stack->frames, stack->frames + i + 1, stack->frame_count * sizeof(void *));
        return;
    }
}

static void answer(int signal) {
    (void)signal;
    pid_t self = gettid();
    if (!atomic_compare_exchange_strong(&request.wanted, &self, 0)) return;
    int saved = errno;
    request.stack->frame_count = (size_t)backtrace(request.stack->frames, MOST_FRAMES);
    drop_frames_up_to(request.stack, __builtin_return_address(0)); /* the kernel's trampoline */
    sem_post(&request.answered);
    errno = saved;
}

hh_status hh__stacks_start(int signal) {
    struct sigaction action = {.sa_handler = answer, .sa_flags = SA_RESTART};
    if (sigaction(signal, NULL, &action_before) != 0) return HH_INVALID;
    if (action_before.sa_handler != SIG_DFL && action_before.sa_handler != SIG_IGN)
        return HH_INVALID;
    if (sigaction(signal, &action, NULL) != 0) return HH_INVALID;
    capture_signal = signal;
    sem_init(&request.answered, 0, 0);

    /* The first backtrace loads the unwinder, which a signal handler must not do. */
    void *frames[4];
    backtrace(frames, 4);
    return HH_OK;
}

/* Ignoring the signal for a moment discards any that is pending, and would otherwise kill. */
void hh__stacks_stop(void) {
    sigaction(capture_signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(capture_signal, &action_before, NULL);
    sem_destroy(&request.answered);
}

static FILE *open_task_file(pid_t thread, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", (int)thread, name);
    return fopen(path, "re");
}

/* The state letter of proc(5), or 0 if it cannot be read. */
static char read_status(pid_t thread, uint64_t *blocked_signals) {
    FILE *file = open_task_file(thread, "status");
    if (!file) return 0;
    char line[256], state = 0;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, "State:\t", 7) == 0) state = line[7];
        if (strncmp(line, "SigBlk:\t", 8) == 0) *blocked_signals = strtoull(line + 8, NULL, 16);
    }
    fclose(file);
    return state;
}

/* The last two words of the `syscall` file are the stack pointer and the program counter. */
static void describe_sleeper(Stack *stack) {
    stack->state = THREAD_BLOCKED;
    FILE *file = open_task_file(stack->thread, "syscall");
    if (!file) return;
    char line[256];
    char *last = fgets(line, sizeof line, file) ? strrchr(line, ' ') : NULL;
    fclose(file);
    const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
    if (!before) return;
    stack->frames[stack->frame_count++] = (void *)(uintptr_t)strtoull(last, NULL, 16);
    stack->fingerprint = hash_bytes(before, strlen(before), 0);
}

static bool await_answer(pid_t thread) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    bool sent = tgkill(getpid(), thread, capture_signal) == 0;
    while (sent) {
        if (sem_timedwait(&request.answered, &deadline) == 0) return true;
        if (errno != EINTR) break;
    }
    if (atomic_exchange(&request.wanted, 0) != 0) return false;
    while (sem_wait(&request.answered) != 0) continue; /* it has just begun to answer */
    return true;
}

static void describe_runner(Stack *stack) {
    request.stack = stack;
    request.wanted = stack->thread;
    if (!await_answer(stack->thread) || stack->frame_count == 0) return;
    stack->state = THREAD_RUNNING;
    /* The innermost address moves even in the tightest loop. Its caller's says which call it is. */
    stack->fingerprint =
        hash_bytes(stack->frames + 1, (stack->frame_count - 1) * sizeof(void *), 0);
}

void hh__stack_take(pid_t thread, Stack *stack) {
    stack->thread = thread;
    stack->state = THREAD_UNKNOWN;
    stack->fingerprint = stack->frame_count = 0;
    uint64_t blocked_signals = 0;
    char state = read_status(thread, &blocked_signals);
    if (state == 'S' || state == 'D')
        describe_sleeper(stack);
    else if (state == 'R' && !(blocked_signals >> (capture_signal - 1) & 1))
        describe_runner(stack);
}
