/* libFuzzer's way into the targets: fuzzer --target=NAME [libFuzzer's flags] [CORPUS...] */
#include "fuzz/targets/targets.h"

int LLVMFuzzerInitialize(const int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
