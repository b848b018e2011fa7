#include "classpath/heirs.h"

static bool add_subclass(Heirs *heirs, const AbiClass *type, Error *error) {
    for (size_t at = 0; at < type->supertype_count; at++) {
        uint64_t *first = intmap_at(&heirs->first_subclass, (uintptr_t)type->supertypes[at], error);
        if (!first || !vec_push(&heirs->subclasses, "hierarchy", error, (Subclass){type, *first}))
            return false;
        *first = heirs->subclasses.count;
    }
    return true;
}

bool heirs_build(Heirs *heirs, const Snapshot *snapshot, const Snapshot *other, Error *error) {
    const AbiClasses *classes = &snapshot->classes;
    *heirs =
        (Heirs){snapshot, other, .walks = COLUMN_NEW("hierarchy", classes->count, size_t, error)};
    bool *wanted = heirs->walks ? COLUMN_NEW("hierarchy", classes->count, bool, error) : NULL;
    if (!wanted) return false;
    for (size_t at = 0; at < classes->count; at++)
        wanted[at] = abi_find(other, classes->items[at].name) != NULL;
    bool built = abi_mark_supertypes(snapshot, wanted, error);
    for (size_t at = 0; built && at < classes->count; at++)
        built = !wanted[at] || add_subclass(heirs, &classes->items[at], error);
    column_free(wanted);
    return built;
}

void heirs_free(Heirs *heirs) {
    intmap_free(&heirs->first_subclass);
    vec_free(&heirs->subclasses);
    vec_free(&heirs->found);
    column_free(heirs->walks);
}

static bool find_direct(Heirs *heirs, const char *name, Error *error) {
    for (size_t place = intmap_get(&heirs->first_subclass, (uintptr_t)name); place;) {
        Subclass subclass = heirs->subclasses.items[place - 1];
        size_t *walk = &heirs->walks[subclass.type - heirs->snapshot->classes.items];
        if (*walk != heirs->walk && !vec_push(&heirs->found, "hierarchy", error, subclass.type))
            return false;
        *walk = heirs->walk;
        place = subclass.next;
    }
    return true;
}

bool heirs_find(Heirs *heirs, const char *name, Error *error) {
    heirs->walk++;
    heirs->found.count = 0;
    if (!find_direct(heirs, name, error)) return false;
    size_t kept = 0;
    for (size_t at = 0; at < heirs->found.count; at++) {
        const AbiClass *type = heirs->found.items[at];
        if (abi_find(heirs->other, type->name)) heirs->found.items[kept++] = type;
        if (!find_direct(heirs, type->name, error)) return false;
    }
    heirs->found.count = kept;
    return true;
}
