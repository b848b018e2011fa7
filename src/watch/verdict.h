/* verdict.h - whether a long job is blocked, stuck or only slow, from a window of samples. */
#ifndef WATCH_VERDICT_H
#define WATCH_VERDICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { VERDICT_NONE, VERDICT_SLOW, VERDICT_BLOCKED, VERDICT_STUCK } Verdict;

/* The texts are interned, so equal names are equal pointers. */
typedef struct {
    const char *function;
    const char *line; /* HashMap.java:612, or NULL */
} Frame;

typedef struct {
    Frame *items; /* the innermost first */
    size_t count;
} Frames;

/* What a job did during one interval, and where it was at the end. */
typedef struct {
    uint64_t wall_ns, cpu_ns, io_bytes;
    int64_t growth;
    Frames frames; /* none if its stack wasn't taken */
} Sample;

typedef struct {
    Verdict verdict;
    int64_t growth_per_second;
    const char *place; /* the deepest named frame that all stacks share, or NULL */
} Finding;

/* The samples are in order of time, and `size` is the job's size now. */
Finding judge(const Sample *samples, size_t count, uint64_t size);

/* How many samples in a row must show no progress before a job is stuck, when `earlier` ones came
 * before them. */
size_t patience_for(size_t window, size_t earlier);

bool is_idle(uint64_t cpu_ns, uint64_t wall_ns);

/* A frame without a name is spelled `module+0xOFFSET`. */
bool is_named_frame(const char *frame);

/* NULL if no frame has a name. */
const char *innermost_name(const Frames *frames);

/* NULL for VERDICT_NONE. */
const char *verdict_name(Verdict verdict);

#endif
