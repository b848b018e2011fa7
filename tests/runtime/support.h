/* support.h - what the library's tests share. */
#ifndef TESTS_RUNTIME_SUPPORT_H

#include "support/unit.h"

#include <heaphound/base.h>
#include <pthread.h>
#include <regex.h>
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

/* Whether a line of `text` matches an extended regular expression. */
static inline bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    REQUIRE(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0);
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* On failure cmocka prints both. */
#define assert_matches(text, pattern)                                                              \
    assert_string_equal(matches(text, pattern) ? (pattern) : (text), pattern)

/* Collects what is printed to a stream. Free the text. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} Capture;

static inline FILE *capture_start(Capture *capture) {
    capture->stream = open_memstream(&capture->text, &capture->size);
    REQUIRE(capture->stream);
    return capture->stream;
}

static inline char *capture_finish(Capture *capture) {
    fclose(capture->stream);
    return capture->text;
}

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
