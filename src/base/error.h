/* error.h - errors travel as values.
 *
 * A function that can fail takes an Error last and returns false or NULL. The message says what
 * failed, where, and what to do; it is one line, without a full stop. Only `main` prints it.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct {
    char message[1024];
} Error;

PRINTF_LIKE(2) void error_set(Error *error, const char *format, ...);

/* Puts "CONTEXT: " before the message, for a caller that knows the file or the step. */
PRINTF_LIKE(2) void error_prefix(Error *error, const char *format, ...);

/* These are false, so that `return fail(...)` reports and leaves. `%m` is the text of errno. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
#define fail_within(error, ...) (error_prefix(error, __VA_ARGS__), false)
#define fail_no_memory(error) fail(error, "out of memory")

#endif
