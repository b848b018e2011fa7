/* Blocks: an array that grows large without being copied, if the machine has room for it. */
#include <heaphound/block.h>
#include <heaphound/system.h>
#include <stdio.h>

int main(void) {
    enum { WANTED = 1 << 20 };
    size_t count = 0;
    uint64_t *squares = hh_block_alloc(hh_tag_named("squares"), 0, NULL);
    if (!squares) return 1;

    for (size_t capacity = 1024; capacity <= WANTED; capacity *= 2) {
        if (capacity * sizeof *squares > hh_memory_available() / 2) break;
        uint64_t *grown = hh_block_resize(squares, capacity * sizeof *squares);
        if (!grown) break; /* the old block stands */
        for (squares = grown; count < capacity; count++) squares[count] = count * count;
    }
    printf("%zu squares in %zu bytes\n", count, hh_block_size(squares));
    hh_block_free(squares);
    return 0;
}
