/* Gives files to a fuzz target, with any compiler: fuzz_replay TARGET FILE... */
#include <stdio.h>

#include "classpath/codec.h"
#include "fuzz/targets/targets.h"

int main(int count, char **words) {
    FuzzTarget *target = fuzz_start(count > 1 ? words[1] : "");
    for (int at = 2; at < count; at++) {
        fprintf(stderr, "%s\n", words[at]);
        Error error;
        Encoding file = {0};
        require(encoding_read(&file, words[at], &error));
        target((FuzzInput){file.count ? encoding_bytes(&file) : BYTES(""), .thorough = true});
        vec_free(&file);
    }
    return 0;
}
