#include "attach/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "attach/wait.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_USER_TIME = 14, STAT_SYSTEM_TIME = 15, STAT_START_TIME = 22 };

bool read_and_close(int fd, Text *text) {
    text_cut(text, 0);
    if (fd < 0) return false;
    char block[16384];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        text_add_bytes(text, block, (size_t)got);
    close(fd);
    return got == 0 && !text->failed;
}

bool process_read(const Process *process, const char *name, Text *text) {
    return read_and_close(openat(process->folder, name, O_RDONLY | O_CLOEXEC), text);
}

/* What follows `key` in /proc/PID/status, or "". */
static const char *value_of(const Text *status, const char *key) {
    const char *found = strstr(text_string(status), key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " \t") : "";
}

/* The number in the line's column `wanted`, or in its last one if there are fewer. */
static uint64_t column_of(const Text *status, const char *key, unsigned wanted) {
    const char *at = value_of(status, key);
    uint64_t number = 0;
    for (unsigned column = 0; column <= wanted && *at >= '0' && *at <= '9'; column++) {
        char *end;
        number = strtoull(at, &end, 10);
        at = end + (*end == '\t');
    }
    return number;
}

bool process_open(Process *process, pid_t pid, Error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    *process = (Process){pid, .folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    Text status = {0};
    bool found = process->folder >= 0 && process_read(process, "status", &status);
    pid_t group = (pid_t)column_of(&status, "\nTgid:", 0);
    pid_t own_pid = (pid_t)column_of(&status, "\nNSpid:", UINT_MAX);
    process->own_pid = own_pid ? own_pid : pid;
    process->uid = (uid_t)column_of(&status, "\nUid:", 1);
    process->gid = (gid_t)column_of(&status, "\nGid:", 1);
    text_free(&status);
    if (found && group == pid) return true;
    process_close(process);
    return found ? fail(error, "that is a thread of process %d; give that id", group)
                 : fail(error, "there is no such process");
}

void process_close(Process *process) {
    if (process->folder >= 0) close(process->folder);
    process->folder = -1;
}

bool process_status(const Process *process, ProcessStatus *status) {
    Text text = {0};
    bool found = process_read(process, "status", &text);
    *status = (ProcessStatus){
        .state = *value_of(&text, "\nState:"),
        .caught_signals = strtoull(value_of(&text, "\nSigCgt:"), NULL, 16),
        .resident = column_of(&text, "\nVmRSS:", 0) * 1024,
        .data = 1024 * (column_of(&text, "\nRssAnon:", 0) + column_of(&text, "\nRssShmem:", 0) +
                        column_of(&text, "\nHugetlbPages:", 0) + column_of(&text, "\nVmSwap:", 0)),
    };
    text_free(&text);
    /* A process gives up its memory before it closes its sockets and becomes a zombie. */
    return found && status->resident > 0;
}

bool process_is_alive(const Process *process) {
    ProcessStatus status;
    return process_status(process, &status);
}

bool process_catches(const Process *process, int signal_number) {
    ProcessStatus status;
    return process_status(process, &status) && status.caught_signals >> (signal_number - 1) & 1;
}

/* A field of a `stat` file that counts clock ticks, in nanoseconds. */
static uint64_t stat_time(const Process *process, const char *name, int wanted) {
    Text stat = {0};
    /* The name before the state may hold spaces and parentheses. */
    const char *at = process_read(process, name, &stat) ? strrchr(text_string(&stat), ')') : NULL;
    for (int field = STAT_STATE; at && field <= wanted; field++) at = strchr(at + 1, ' ');
    uint64_t ticks = at ? strtoull(at, NULL, 10) : 0;
    text_free(&stat);
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t process_age(const Process *process) {
    struct timespec since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    uint64_t now = (uint64_t)since_boot.tv_sec * SECOND + (uint64_t)since_boot.tv_nsec;
    uint64_t start = stat_time(process, "stat", STAT_START_TIME);
    return now > start ? now - start : 0;
}

uint64_t process_thread_time(const Process *process, pid_t thread) {
    char name[32];
    snprintf(name, sizeof name, "task/%d/stat", thread);
    return stat_time(process, name, STAT_USER_TIME) + stat_time(process, name, STAT_SYSTEM_TIME);
}

const char *next_word(const Text *words, const char *word) {
    const char *next = word ? word + strlen(word) + 1 : text_string(words);
    return next < text_string(words) + words->length ? next : NULL;
}

void process_add_variable_words(const Process *process, const char *name, Text *words) {
    Text variables = {0};
    process_read(process, "environ", &variables);
    for (const char *variable = NULL; (variable = next_word(&variables, variable));) {
        if (!starts_with(variable, name) || variable[strlen(name)] != '=') continue;
        for (const char *at = variable + strlen(name) + 1; *(at += strspn(at, " \t\n\"'"));) {
            size_t length = strcspn(at, " \t\n\"'");
            text_add_bytes(words, at, length);
            text_add_bytes(words, "", 1);
            at += length;
        }
    }
    text_free(&variables);
}

bool process_find_mapping(const Process *process, const char *part, char path[PATH_MAX]) {
    Text maps = {0};
    const char *found =
        process_read(process, "maps", &maps) ? strstr(text_string(&maps), part) : NULL;
    if (found) {
        const char *line = memrchr(maps.bytes, '\n', (size_t)(found - maps.bytes));
        const char *start = strchrnul(line ? line : maps.bytes, '/');
        snprintf(path, PATH_MAX, "%.*s", (int)strcspn(start, "\n"), start);
    }
    text_free(&maps);
    return found != NULL;
}

int process_open_path(const Process *process, const char *path, int flags) {
    int root = openat(process->folder, "root", O_PATH | O_CLOEXEC);
    if (root < 0) return -1;
    /* A plain openat would follow a container's absolute links into our own files. It is all that
     * kernels before 5.6 have, and all that older seccomp profiles allow. */
    struct open_how how = {.flags = (uint64_t)flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        fd = openat(root, path[1] ? path + 1 : ".", flags | O_CLOEXEC);
    close(root);
    return fd;
}

bool process_check_running(const Process *process, Error *error) {
    ProcessStatus status;
    if (!process_status(process, &status)) return fail(error, "it exited");
    return status.state != 'T' ||
           fail(error, "it is stopped; 'kill -CONT %d' lets it run", process->pid);
}

bool process_wake(const Process *process, int signal_number, Error *error) {
    if (!process_check_running(process, error)) return false;
    if (!process_catches(process, signal_number))
        return fail(error, "it doesn't handle SIG%s, so that signal was not sent",
                    sigabbrev_np(signal_number));
    return kill(process->pid, signal_number) == 0 || fail(error, "can't signal it: %m");
}
