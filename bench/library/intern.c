/* Interning class names on two threads, against GLib's g_intern_string.
 *
 * GLib never forgets a name, so each measurement runs in a new process. Keep the number of names
 * modest: GLib's memory grows with its square, and a few million take tens of gigabytes.
 */
#include <glib.h>
#include <heaphound/intern.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

enum { THREADS = 2, REQUESTS = 500000 /* on each thread */, NAME_SIZE = 48 };

typedef struct {
    const char *(*intern)(const char *);
    char requests[REQUESTS][NAME_SIZE];
} Worker;

static Worker workers[THREADS];
static hh_intern_pool *pool;

static const char *intern_in_pool(const char *text) {
    return hh_intern_text(pool, text);
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (int i = 0; i < REQUESTS; i++) must((void *)worker->intern(worker->requests[i]));
    return NULL;
}

static double time_per_request(const char *(*intern)(const char *)) {
    pthread_t threads[THREADS];
    double start = seconds_now();
    for (int i = 0; i < THREADS; i++) {
        workers[i].intern = intern;
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0) abort();
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return (seconds_now() - start) / (THREADS * REQUESTS);
}

static double time_in_child(const char *(*intern)(const char *)) {
    int ends[2];
    double time;
    if (pipe(ends) != 0) abort();
    if (fork() == 0) {
        time = time_per_request(intern);
        _exit(write(ends[1], &time, sizeof time) != sizeof time);
    }
    close(ends[1]);
    if (read(ends[0], &time, sizeof time) != sizeof time) abort();
    close(ends[0]);
    wait(NULL);
    return time;
}

static void make_requests(int names) {
    unsigned seed = 1;
    for (int thread = 0; thread < THREADS; thread++) {
        for (int i = 0; i < REQUESTS; i++) {
            int name = rand_r(&seed) % names;
            snprintf(workers[thread].requests[i], NAME_SIZE, "org/example/library/part%d/Class%d",
                     name % 97, name);
        }
    }
}

static void compare(const char *work_name, int names) {
    double ours[ROUNDS], glib[ROUNDS];
    make_requests(names);
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] = time_in_child(intern_in_pool);
        glib[round] = time_in_child(g_intern_string);
    }
    print_row(work_name, ours, "g_intern_string", glib);
}

int main(void) {
    pool = must(hh_intern_pool_create(NULL));
    compare("intern on two threads, 10,000 names", 10000);
    compare("intern on two threads, 200,000 names", 200000);
    hh_intern_pool_destroy(pool);
    return 0;
}
