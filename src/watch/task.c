/* These are read for every process of a build, so each is one open and a read or two. */
#include "watch/task.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "attach/wait.h"

enum { FORKED_FLAG = 0x40 }; /* the kernel's PF_FORKNOEXEC */

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

PRINTF_LIKE(2) static bool read_proc(Text *text, const char *format, ...) {
    char path[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return read_and_close(open(path, O_RDONLY | O_CLOEXEC), text) && text->length;
}

static uint64_t number_after(const Text *text, const char *label, int base) {
    const char *at = strstr(text_string(text), label);
    return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

bool task_status(pid_t task, TaskStatus *status) {
    Text text = {0};
    bool found = read_proc(&text, "/proc/%d/status", task);
    uint64_t pending = number_after(&text, "\nShdPnd:", 16) | number_after(&text, "\nSigPnd:", 16);
    *status = (TaskStatus){
        .process = (pid_t)number_after(&text, "\nTgid:", 10),
        .parent = (pid_t)number_after(&text, "\nPPid:", 10),
        .is_dead = !strstr(text_string(&text), "\nVmRSS:"),
        .ending = pending & (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) |
                             SIGNAL_BIT(SIGTERM)),
        .resident = number_after(&text, "\nVmRSS:", 10) << 10,
        .anonymous = number_after(&text, "\nRssAnon:", 10) << 10,
        .peak = number_after(&text, "\nVmHWM:", 10) << 10,
        .addresses = number_after(&text, "\nVmSize:", 10) << 10,
    };
    text_free(&text);
    return found;
}

bool task_state(pid_t pid, pid_t thread, TaskState *state) {
    enum { FIRST = 4, FLAGS = 9, USER_TIME = 14, SYSTEM_TIME, CODE = 26, STACK = 28, FIELDS };
    Text text = {0};
    /* The name may hold anything, parentheses too. */
    char *at =
        read_proc(&text, "/proc/%d/task/%d/stat", pid, thread) ? strrchr(text.bytes, ')') : NULL;
    if (at) {
        uint64_t fields[FIELDS];
        state->state = at[strlen(") ")];
        at += strlen(") S");
        for (int field = FIRST; field < FIELDS; field++) fields[field] = strtoull(at, &at, 10);
        state->forked = fields[FLAGS] & FORKED_FLAG;
        state->cpu_ticks = fields[USER_TIME] + fields[SYSTEM_TIME];
        state->image = fields[CODE] + fields[STACK];
    }
    text_free(&text);
    return at != NULL;
}

char **task_words(pid_t pid, Text *line) {
    if (!read_proc(line, "/proc/%d/cmdline", pid)) return NULL;
    size_t count = 0;
    for (const char *word = NULL; (word = next_word(line, word));) count++;
    char **words = calloc(count + 1, sizeof *words), **end = words;
    for (const char *word = NULL; words && (word = next_word(line, word));) *end++ = (char *)word;
    return words;
}

Link task_link(pid_t pid, const char *name) {
    char path[64];
    Link link;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    ssize_t length = readlink(path, link.path, sizeof link.path - 1);
    link.path[length > 0 ? length : 0] = '\0';
    return link;
}

uint64_t task_cpu_ns(pid_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t task_io_bytes(pid_t pid) {
    Text text = {0};
    read_proc(&text, "/proc/%d/io", pid);
    uint64_t bytes = number_after(&text, "rchar:", 10) + number_after(&text, "wchar:", 10);
    text_free(&text);
    return bytes;
}

uint64_t task_unshared_bytes(pid_t pid, pid_t parent) {
    /* After a vfork the two have one address space, whose pages all look private. */
    if (syscall(SYS_kcmp, pid, parent, KCMP_VM, 0, 0) == 0) return 0;
    Text text = {0};
    read_proc(&text, "/proc/%d/smaps_rollup", pid);
    uint64_t kibibytes =
        number_after(&text, "\nPrivate_Clean:", 10) + number_after(&text, "\nPrivate_Dirty:", 10);
    text_free(&text);
    return kibibytes << 10;
}

static DIR *open_threads(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return opendir(path);
}

/* Closes the list at its end, and gives 0. */
static pid_t next_thread(DIR *threads) {
    if (!threads) return 0;
    for (const struct dirent *entry; (entry = readdir(threads));)
        if (entry->d_name[0] != '.') return (pid_t)strtol(entry->d_name, NULL, 10);
    closedir(threads);
    return 0;
}

pid_t task_busiest_thread(pid_t pid, char *state) {
    pid_t busiest = 0;
    TaskState best = {0}, next;
    DIR *threads = open_threads(pid);
    for (pid_t thread; (thread = next_thread(threads));) {
        if (!task_state(pid, thread, &next) || next.state == 'Z') continue;
        int livelier = (next.state == 'R') - (best.state == 'R');
        if (busiest && (livelier ? livelier < 0 : next.cpu_ticks <= best.cpu_ticks)) continue;
        busiest = thread;
        best = next;
    }
    *state = best.state;
    return busiest;
}

void task_each_child(pid_t pid, void (*visit)(pid_t child, pid_t parent, void *state),
                     void *state) {
    Text text = {0};
    DIR *threads = open_threads(pid);
    for (pid_t thread; (thread = next_thread(threads));) {
        if (!read_proc(&text, "/proc/%d/task/%d/children", pid, thread)) continue;
        char *at = text.bytes;
        for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;) visit(child, pid, state);
    }
    text_free(&text);
}

uint64_t kernel_kill_count(void) {
    Text text = {0};
    read_proc(&text, "/proc/vmstat");
    uint64_t count = number_after(&text, "\noom_kill ", 10);
    text_free(&text);
    return count;
}
