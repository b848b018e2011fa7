/* A HotSpot log, alone and compared with its first half. */
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/targets/targets.h"

void fuzz_memstat(FuzzInput input) {
    MemoryFile log = memory_file(input.bytes);
    MemoryFile half = memory_file((Bytes){input.bytes.data, input.bytes.size / 2});
    const Line lines[] = {
        {{"memstat", log.path}},
        {{"memstat", log.path, "--format=json"}},
        {{"memstat", log.path, "--source=table", "--format=csv"}},
        {{"memstat", log.path, "--source=records"}},
        {{"memstat", half.path, log.path}},
    };
    for (size_t at = 0; at < COUNT_OF(lines); at++)
        if (is_chosen(input, at, COUNT_OF(lines))) free(output_of(lines[at]));
    close(log.fd);
    close(half.fd);
}
