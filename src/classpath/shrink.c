#include "classpath/shrink.h"

typedef struct {
    Workspace *workspace;
    Snapshot *snapshot;
    const Lookups *lookups;
    bool *kept;
    IntMap symbols, scopes; /* those looked up */
    IntMap by_scope;        /* the classes that are looked into */
    IntMap nested;          /* by the binary name of the outer class, and the simple name */
    IntMap nested_names;
} Shrinker;

static void keep(Shrinker *shrinker, const AbiClass *type) {
    if (type) shrinker->kept[type - shrinker->snapshot->classes.items] = true;
}

static const AbiClass *class_in(const IntMap *map, uint64_t key) {
    return (const AbiClass *)(uintptr_t)intmap_get(map, key);
}

static bool declares_looked_up(const Shrinker *shrinker, const AbiClass *type) {
    if (!type->package || !intmap_get(&shrinker->scopes, (uintptr_t)type->package)) return false;
    for (const AbiMember *member = type->members; member < type->members + type->member_count;
         member++)
        if (member->flags & MEMBER_TOP_LEVEL &&
            (!strcmp(member->name, ANY_NAME) ||
             intmap_get(&shrinker->symbols,
                        abi_symbol_key((AbiSymbol){type->package, member->name}))))
            return true;
    return false;
}

static bool consider(Shrinker *shrinker, const AbiClass *type, Error *error) {
    AbiSpelling spelling;
    if (!abi_spell(shrinker->workspace, type, &spelling, error)) return false;
    bool is_scope = intmap_get(&shrinker->scopes, (uintptr_t)spelling.as_scope);
    if (is_scope || intmap_get(&shrinker->symbols, abi_symbol_key(spelling.symbol)) ||
        declares_looked_up(shrinker, type))
        keep(shrinker, type);
    if (is_scope &&
        !intmap_put(&shrinker->by_scope, (uintptr_t)spelling.as_scope, (uintptr_t)type, error))
        return false;
    if (!type->nesting) return true;
    Bytes outer = abi_outer_name(type);
    AbiSymbol key = {hh_intern_find(shrinker->workspace->names, outer.data, outer.size),
                     spelling.symbol.name};
    return intmap_put(&shrinker->nested, abi_symbol_key(key), (uintptr_t)type, error) &&
           intmap_put(&shrinker->nested_names, (uintptr_t)key.name, true, error);
}

/* A lookup in a class may find a class that is nested in one of its supertypes. */
static bool keep_inherited_nested(Shrinker *shrinker, AbiSymbol symbol, Error *error) {
    const AbiClass *start = class_in(&shrinker->by_scope, (uintptr_t)symbol.scope);
    if (!start || !intmap_get(&shrinker->nested_names, (uintptr_t)symbol.name)) return true;
    VEC(const AbiClass *) pending = {0};
    IntMap seen = {0};
    bool done = vec_push(&pending, "hierarchy", error, start);
    while (done && pending.count) {
        const AbiClass *type = pending.items[--pending.count];
        for (size_t at = 0; done && at < type->supertype_count; at++) {
            const char *name = type->supertypes[at];
            if (intmap_get(&seen, (uintptr_t)name)) continue;
            keep(shrinker,
                 class_in(&shrinker->nested, abi_symbol_key((AbiSymbol){name, symbol.name})));
            const AbiClass *super = abi_find(shrinker->snapshot, name);
            done = intmap_put(&seen, (uintptr_t)name, true, error) &&
                   (!super || vec_push(&pending, "hierarchy", error, super));
        }
    }
    vec_free(&pending);
    intmap_free(&seen);
    return done;
}

static bool mark_needed(Shrinker *shrinker, const Snapshot *previous, Error *error) {
    FOR_EACH (lookup, shrinker->lookups)
        if (!intmap_put(&shrinker->symbols, abi_symbol_key(lookup->symbol), true, error) ||
            !intmap_put(&shrinker->scopes, (uintptr_t)lookup->symbol.scope, true, error))
            return false;
    FOR_EACH (type, &shrinker->snapshot->classes)
        if (!consider(shrinker, type, error)) return false;
    FOR_EACH (lookup, shrinker->lookups)
        if (!keep_inherited_nested(shrinker, lookup->symbol, error)) return false;
    FOR_EACH (type, &previous->classes) keep(shrinker, abi_find(shrinker->snapshot, type->name));
    return abi_mark_supertypes(shrinker->snapshot, shrinker->kept, error);
}

bool abi_shrink(Workspace *workspace, Snapshot *snapshot, const Lookups *lookups,
                const Snapshot *previous, Error *error) {
    Shrinker shrinker = {workspace, snapshot, lookups,
                         COLUMN_NEW("hierarchy", snapshot->classes.count, bool, error)};
    bool marked =
        shrinker.kept && abi_index(snapshot, error) && mark_needed(&shrinker, previous, error);
    if (marked) abi_keep_marked(snapshot, shrinker.kept);
    IntMap *maps[] = {&shrinker.symbols, &shrinker.scopes, &shrinker.by_scope, &shrinker.nested,
                      &shrinker.nested_names};
    for (size_t at = 0; at < COUNT_OF(maps); at++) intmap_free(maps[at]);
    column_free(shrinker.kept);
    return marked;
}
