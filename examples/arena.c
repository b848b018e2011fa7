/* Arenas: build a list, try something in scratch memory, and free it all at once. */
#include <heaphound/arena.h>
#include <stdio.h>

typedef struct Node {
    struct Node *next;
    int value;
} Node;

static Node *prepend_numbers(hh_arena *arena, Node *list, int count) {
    for (int value = 0; value < count; value++) {
        Node *node = HH_NEW(arena, Node);
        if (!node) return NULL;
        *node = (Node){list, value};
        list = node;
    }
    return list;
}

int main(void) {
    hh_arena *arena = hh_arena_create(hh_tag_named("node"));
    if (!arena) return 1;
    Node *list = prepend_numbers(arena, NULL, 1000);
    printf("a short list:   %7zu bytes\n", hh_arena_size(arena));

    hh_mark mark = hh_arena_mark(arena);
    Node *longer = prepend_numbers(arena, list, 100000);
    printf("a long one:     %7zu bytes\n", hh_arena_size(arena));
    bool succeeded = list && longer;

    hh_arena_rollback(arena, mark); /* `longer` is gone, and `list` stays */
    printf("after rollback: %7zu bytes, and %zu spare for the next arena\n", hh_arena_size(arena),
           hh_spare_chunks_size());
    hh_arena_destroy(arena);
    return succeeded ? 0 : 1;
}
