/* libFuzzer's way into the targets: fuzzer --target=NAME [libFuzzer's flags] [CORPUS...] */
#include <stdlib.h>

#include "fuzz/targets/targets.h"

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static FuzzTarget *target;

/* libFuzzer ignores flags that begin with two dashes. */
int LLVMFuzzerInitialize(const int *count, char ***words) {
    const char *flag = *count > 1 ? (*words)[1] : "";
    target = fuzz_start(starts_with(flag, "--target=") ? strchr(flag, '=') + 1 : "");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target((FuzzInput){{data, size}});
    return 0;
}

/* A place after a byte like `before`, and not amid padding; 0 if a few tries find none. */
static size_t place_after(const uint8_t *data, size_t size, int before, unsigned *seed) {
    for (int tries = 0; tries < 200; tries++) {
        size_t at = 1 + (size_t)rand_r(seed) % (size - 2);
        if (data[at] && (before < 0 || data[at - 1] == before)) return at;
    }
    return 0;
}

/* Most of libFuzzer's changes break a file's framing. Every other one here copies a byte or two
 * from a like place instead, which swaps one id, type or name for another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    size_t to = size > 2 && rand_r(&seed) % 2 ? place_after(data, size, -1, &seed) : 0;
    size_t from = to ? place_after(data, size, data[to - 1], &seed) : 0;
    size_t length = 1 + (size_t)rand_r(&seed) % 2;
    if (!from || !memcmp(data + to, data + from, length)) return LLVMFuzzerMutate(data, size, most);
    memmove(data + to, data + from, length);
    return size;
}
