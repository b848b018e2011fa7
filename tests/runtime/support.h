/* support.h - what the library's tests share. */
#ifndef TESTS_RUNTIME_SUPPORT_H

#include "support/unit.h"

#include <heaphound/base.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Each test starts with a library that remembers nothing. */
#define CASE(name) cmocka_unit_test_teardown(name, shut_down)

static inline int shut_down(__attribute__((unused)) void **state) {
    hh_shutdown();
    hh_set_allocator(NULL);
    return 0;
}

/* Unlike cmocka's assertions, this may be used on any thread, and the analyzer knows that it does
 * not return. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) assert_string_equal(text, part);                                  \
    } while (0)

static inline void sleep_ms(long milliseconds) {
    struct timespec rest = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&rest, &rest) != 0) continue;
}

/* Runs `work` on `count` threads at once. Each gets its own number, cast to a pointer. */
static inline void run_threads(size_t count, void *(*work)(void *)) {
    pthread_t threads[64];
    REQUIRE(count <= COUNT_OF(threads));
    for (size_t i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

#endif
