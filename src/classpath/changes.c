#include "classpath/changes.h"

bool changes_add(Changes *changes, Change change, Error *error) {
    uint64_t *place = intmap_at(&changes->places, abi_symbol_key(change.symbol), error);
    if (!place) return false;
    if (!*place) {
        if (!vec_push(&changes->list, "changes", error, change)) return false;
        *place = changes->list.count;
        return true;
    }
    Change *known = &changes->list.items[*place - 1];
    const char *whole = known->whole ? known->whole : change.whole;
    if (change.cause < known->cause) *known = change;
    known->whole = whole;
    return true;
}

static int by_symbol(const void *left, const void *right) {
    const AbiSymbol a = ((const Change *)left)->symbol, b = ((const Change *)right)->symbol;
    return a.scope == b.scope ? strcmp(a.name, b.name) : strcmp(a.scope, b.scope);
}

bool changes_sort(Changes *changes, Error *error) {
    vec_sort(&changes->list, by_symbol);
    for (size_t at = 0; at < changes->list.count; at++) {
        const Change *change = &changes->list.items[at];
        if (!intmap_put(&changes->places, abi_symbol_key(change->symbol), at + 1, error) ||
            (change->whole &&
             !intmap_put(&changes->whole_scopes, (uintptr_t)change->whole, at + 1, error)))
            return false;
    }
    return true;
}

static const Change *change_at(const Changes *changes, uint64_t place) {
    return place ? &changes->list.items[place - 1] : NULL;
}

const Change *changes_of_symbol(const Changes *changes, AbiSymbol symbol) {
    return change_at(changes, intmap_get(&changes->places, abi_symbol_key(symbol)));
}

const Change *changes_of_scope(const Changes *changes, const char *scope) {
    return change_at(changes, intmap_get(&changes->whole_scopes, (uintptr_t)scope));
}

void changes_free(Changes *changes) {
    vec_free(&changes->list);
    intmap_free(&changes->places);
    intmap_free(&changes->whole_scopes);
}
