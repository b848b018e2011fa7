/* targets.h - the fuzz targets. Each takes any bytes, and aborts if heaphound mishandles them. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include "base/text.h"
#include "classpath/bytes.h"

typedef struct {
    Bytes bytes;
    /* A replay tries every option and command on an input. The fuzzer is faster with one of each,
     * which the bytes choose, so a replay always includes what the fuzzer did. */
    bool thorough;
} FuzzInput;

typedef void FuzzTarget(FuzzInput input);
FuzzTarget fuzz_heap, fuzz_index, fuzz_classes, fuzz_kotlin, fuzz_snapshot, fuzz_memstat;

/* Prepares the process for the target of this name. Ends it if there is none. */
FuzzTarget *fuzz_start(const char *name);

/* Whether to try alternative `at` of `count`. */
bool is_chosen(FuzzInput input, size_t at, size_t count);

/* A number that depends on all the bytes. */
uint64_t fuzz_hash(Bytes bytes, uint64_t seed);

_Noreturn void fuzz_fault(const char *claim, const char *file, int line);
#define require(claim) ((claim) ? (void)0 : fuzz_fault(#claim, __FILE__, __LINE__))

/* ---- commands.c ---- */

/* A file in memory that has a path. */
typedef struct {
    int fd;
    char path[32];
} MemoryFile;

MemoryFile memory_file(Bytes content);

enum { MOST_WORDS = 16 };

/* A command line without the program's name. Unused words are NULL. */
typedef struct {
    const char *words[MOST_WORDS];
} Line;

Line line_join(Line first, Line second);

/* Runs a command in this process, and checks that what it writes is well formed and can't drive a
 * terminal. Returns that, or the error, for the caller to free. */
char *output_of(Line line);

#endif
