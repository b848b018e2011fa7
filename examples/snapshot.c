/* The snapshot writer: describes a list of symbols, for `heaphound FILE` or Chrome DevTools.
 *
 * It writes to the file that is named, or else to standard output.
 */
#include <heaphound/snapshot.h>
#include <string.h>

typedef struct Symbol {
    const char *name;
    struct Symbol *next, *owner;
    char members[4000];
} Symbol;

static void describe(hh_snapshot *snapshot, const Symbol *symbol) {
    for (; symbol; symbol = symbol->next) {
        /* False for a symbol seen before, so the walk ends even on a cycle. */
        if (!hh_snapshot_object(snapshot, symbol, "Symbol", sizeof *symbol)) return;
        size_t length = strlen(symbol->name);
        hh_snapshot_string(snapshot, symbol->name, symbol->name, length, length + 1);
        hh_snapshot_field(snapshot, symbol, "name", symbol->name);
        hh_snapshot_field(snapshot, symbol, "next", symbol->next);
        hh_snapshot_weak_field(snapshot, symbol, "owner", symbol->owner);
    }
}

int main(int argc, char **argv) {
    static Symbol symbols[] = {
        {.name = "List", .next = &symbols[1]},
        {.name = "head", .next = &symbols[2], .owner = &symbols[0]},
        {.name = "tail", .owner = &symbols[0]},
    };
    hh_snapshot *snapshot = hh_snapshot_create();
    hh_snapshot_root(snapshot, "symbols", symbols);
    describe(snapshot, symbols);

    hh_status status =
        argc > 1 ? hh_snapshot_write(snapshot, argv[1]) : hh_snapshot_print(snapshot, stdout);
    if (status == HH_SYSTEM_ERROR)
        perror("cannot write the snapshot");
    else if (status != HH_OK)
        fprintf(stderr, "cannot write the snapshot: %s\n", hh_status_text(status));
    hh_snapshot_destroy(snapshot);
    return status == HH_OK ? 0 : 1;
}
