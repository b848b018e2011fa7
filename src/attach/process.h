/* process.h - what /proc says about one process.
 *
 * A Process holds the process's folder in /proc open, so it never comes to mean another process
 * that was given the same id. Errors don't name the process.
 */
#ifndef ATTACH_PROCESS_H
#define ATTACH_PROCESS_H

#include <limits.h>
#include <sys/types.h>

#include "base/text.h"

typedef struct {
    pid_t pid;
    pid_t own_pid; /* in its own pid namespace */
    uid_t uid;     /* effective */
    gid_t gid;
    int folder;
} Process;

typedef struct {
    char state;              /* R, S, D, T and so on */
    uint64_t caught_signals; /* bit 0 is signal 1 */
    uint64_t resident;       /* bytes */
    uint64_t data; /* bytes that no file backs, resident or swapped out: a heap is among them */
} ProcessStatus;

bool process_open(Process *process, pid_t pid, Error *error);
void process_close(Process *process);

/* False if the process has exited. */
bool process_status(const Process *process, ProcessStatus *status);
bool process_is_alive(const Process *process);
bool process_catches(const Process *process, int signal_number);

/* Nanoseconds since it was forked. */
uint64_t process_age(const Process *process);

/* The CPU time of one of its threads, in nanoseconds; 0 if there is no such thread. */
uint64_t process_thread_time(const Process *process, pid_t thread);

/* Replaces `text` with a file of the process's folder. On failure errno says why. */
bool process_read(const Process *process, const char *name, Text *text);

/* Steps through the NUL-separated words of `cmdline` or `environ`. Start with NULL. */
const char *next_word(const Text *words, const char *word);

/* Adds the words of the environment variable `name`, then a NUL after each. */
void process_add_variable_words(const Process *process, const char *name, Text *words);

/* The path of the first mapped file that has `part` in it. */
bool process_find_mapping(const Process *process, const char *part, char path[PATH_MAX]);

/* Opens an absolute path as the process sees it, in whatever mount namespace. -1 sets errno. */
int process_open_path(const Process *process, const char *path, int flags);

/* Fails if the process has exited or is stopped. */
bool process_check_running(const Process *process, Error *error);

/* Sends a signal, but only to a running process that handles it. */
bool process_wake(const Process *process, int signal_number, Error *error);

/* Replaces `text` with all that is left to read, and closes `fd`, which may be -1. */
bool read_and_close(int fd, Text *text);

#endif
