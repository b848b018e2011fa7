#include "classpath/link.h"

#include "base/progress.h"
#include "classpath/hash.h"
#include "classpath/releases.h"

/* What linking needs to know of each class, beside the class itself. */
typedef struct {
    AbiClass *outer, *first_nested, *next_nested;
    size_t walk; /* the last one that came by */
} Node;

typedef struct {
    Workspace *workspace;
    Snapshot *snapshot;
    AbiClass *classes;
    size_t count;
    Node *nodes;
    bool *kept;
    AbiClass **pending; /* the classes of the walk under way; each gets here at most once */
    size_t pending_count, walk;
} Linker;

static Node *node_of(const Linker *linker, const AbiClass *type) {
    return &linker->nodes[type - linker->classes];
}

static void begin_walk(Linker *linker) {
    linker->walk++;
    linker->pending_count = 0;
}

/* Accepts NULL. */
static void reach(Linker *linker, AbiClass *type) {
    if (!type || node_of(linker, type)->walk == linker->walk) return;
    node_of(linker, type)->walk = linker->walk;
    linker->pending[linker->pending_count++] = type;
}

static void reach_supertypes(Linker *linker, const AbiClass *type) {
    for (size_t at = 0; at < type->supertype_count; at++)
        reach(linker, abi_find(linker->snapshot, type->supertypes[at]));
}

static AbiClass *class_called(const Linker *linker, Bytes name) {
    return abi_find(linker->snapshot,
                    hh_intern_find(linker->workspace->names, name.data, name.size));
}

static void find_outer_classes(Linker *linker) {
    FOR_EACH (type, &linker->snapshot->classes) {
        AbiClass *outer = type->nesting ? class_called(linker, abi_outer_name(type)) : NULL;
        if (!outer) continue;
        node_of(linker, type)->outer = outer;
        node_of(linker, type)->next_nested = node_of(linker, outer)->first_nested;
        node_of(linker, outer)->first_nested = type;
    }
}

/* Top-level members come after the others, and before the hidden ones. */
static size_t find_top_level(const AbiClass *type, size_t *count) {
    size_t first = type->package ? 0 : type->member_count;
    while (first < type->member_count && !(type->members[first].flags & MEMBER_TOP_LEVEL)) first++;
    for (*count = 0; first + *count < type->member_count; ++*count)
        if (!(type->members[first + *count].flags & MEMBER_TOP_LEVEL)) break;
    return first;
}

static AbiClass *facade_of(const Linker *linker, AbiClass *part) {
    AbiClass *facade = abi_find(linker->snapshot, part->facade);
    bool fits = facade && !facade->facade && (!facade->package || facade->package == part->package);
    return fits ? facade : part;
}

/* A dependent reaches the visible top-level classes, what is visibly nested in those it reaches,
 * and their supertypes, however private. */
static void mark_reachable(Linker *linker) {
    begin_walk(linker);
    FOR_EACH (type, &linker->snapshot->classes) {
        size_t declarations;
        find_top_level(type, &declarations);
        if (declarations) {
            facade_of(linker, type)->package = type->package;
            reach(linker, facade_of(linker, type));
        }
        if (!(type->flags & CLASS_HIDDEN) && !node_of(linker, type)->outer) reach(linker, type);
    }
    while (linker->pending_count) {
        AbiClass *type = linker->pending[--linker->pending_count];
        linker->kept[type - linker->classes] = true;
        reach_supertypes(linker, type);
        for (AbiClass *nested = node_of(linker, type)->first_nested; nested;
             nested = node_of(linker, nested)->next_nested)
            if (!(nested->flags & CLASS_HIDDEN)) reach(linker, nested);
    }
}

/* What the pending classes pass on, with all that they borrow in turn. */
static uint64_t sum_passed_on(Linker *linker) {
    uint64_t sum = 0;
    while (linker->pending_count) {
        const AbiClass *type = linker->pending[--linker->pending_count];
        sum += type->passed_on;
        for (size_t at = 0; at < type->link_count; at++)
            if (!type->links[at].member.name)
                reach(linker, abi_find(linker->snapshot, type->links[at].lender));
    }
    return sum;
}

static void resolve_links(Linker *linker, AbiClass *type) {
    for (const AbiLink *link = type->links; link < type->links + type->link_count; link++) {
        AbiMember *member = link->member.name ? abi_find_member(type, link->member) : NULL;
        AbiClass *lender = abi_find(linker->snapshot, link->lender);
        if (!lender || (link->member.name && !member)) continue;
        uint64_t borrowed;
        if (link->lent.name) {
            const AbiMember *lent = abi_find_member(lender, link->lent);
            borrowed = lent ? lent->hash : 0;
        } else {
            begin_walk(linker);
            reach(linker, lender);
            borrowed = sum_passed_on(linker);
        }
        if (borrowed) *(member ? &member->hash : &type->hash) += hash_mix(0, borrowed);
    }
}

static Bytes package_of(const AbiClass *type) {
    const char *slash = strrchr(type->name, '/');
    return (Bytes){(const uint8_t *)type->name, slash ? (size_t)(slash + 1 - type->name) : 0};
}

/* An annotation such as @NullMarked on a package or an outer class holds for all within it. */
static bool apply_surroundings(Linker *linker, Error *error) {
    IntMap packages = {0};
    bool done = true;
    FOR_EACH (type, &linker->snapshot->classes) {
        if (!type->annotations || strcmp(type->name + package_of(type).size, "package-info") != 0)
            continue;
        done = done &&
               intmap_put(&packages, hash_bytes(package_of(type)) >> 1, type->annotations, error);
    }
    FOR_EACH (type, &linker->snapshot->classes) {
        if (!linker->kept[type - linker->classes]) continue;
        uint64_t around = intmap_get(&packages, hash_bytes(package_of(type)) >> 1);
        for (const AbiClass *outer = type; (outer = node_of(linker, outer)->outer);)
            around = hash_mix(around, outer->annotations);
        type->hash = hash_mix(type->hash, around);
    }
    intmap_free(&packages);
    return done;
}

static bool inherits_field(Linker *linker, const AbiClass *type, const char *name) {
    begin_walk(linker);
    node_of(linker, type)->walk = linker->walk; /* in case it is its own supertype */
    for (reach_supertypes(linker, type); linker->pending_count;) {
        const AbiClass *super = linker->pending[--linker->pending_count];
        const AbiMember *member = abi_find_member(super, (AbiMember){name});
        if (member && member->flags & MEMBER_FIELD) return true;
        reach_supertypes(linker, super);
    }
    return false;
}

/* Maps the hashes of the names of fields that some class inherits to those names. */
static bool list_inherited_fields(Linker *linker, IntMap *names, Error *error) {
    begin_walk(linker);
    FOR_EACH (type, &linker->snapshot->classes) reach_supertypes(linker, type);
    while (linker->pending_count) {
        const AbiClass *super = linker->pending[--linker->pending_count];
        for (size_t at = 0; at < super->member_count; at++) {
            const char *name = super->members[at].name;
            if (super->members[at].flags & MEMBER_FIELD &&
                !intmap_put(names, hash_bytes(bytes_of(name)) >> 1, (uintptr_t)name, error))
                return false;
        }
    }
    return true;
}

static bool add_members(Linker *linker, AbiClass *type, const AbiMember *added, size_t count,
                        Error *error) {
    AbiMember *members =
        HH_NEW_ARRAY(linker->workspace->arenas[0], AbiMember, type->member_count + count);
    if (!members) return fail_no_memory(error);
    memcpy(members, added, count * sizeof *members);
    if (type->members) memcpy(members + count, type->members, type->member_count * sizeof *members);
    type->members = members;
    type->member_count = abi_join_members(members, type->member_count + count);
    return true;
}

/* A private field hides an inherited one of its name, and so breaks those who used that. */
static bool reveal_hiding_fields(Linker *linker, Error *error) {
    IntMap inherited = {0};
    VEC(AbiMember) hiding = {0};
    bool done = list_inherited_fields(linker, &inherited, error);
    FOR_EACH (type, &linker->snapshot->classes) {
        if (!linker->kept[type - linker->classes]) continue;
        hiding.count = 0;
        for (size_t at = 0; done && at < type->private_field_count; at++) {
            uint64_t hash = type->private_fields[at];
            const char *name = (const char *)(uintptr_t)intmap_get(&inherited, hash >> 1);
            if (name && inherits_field(linker, type, name))
                done = vec_push(&hiding, "linking", error, (AbiMember){name, hash, MEMBER_FIELD});
        }
        done =
            done && (!hiding.count || add_members(linker, type, hiding.items, hiding.count, error));
    }
    vec_free(&hiding);
    intmap_free(&inherited);
    return done;
}

/* Callers name the facade, so it makes no difference which part holds a declaration. */
static bool move_to_facade(Linker *linker, AbiClass *part, Error *error) {
    AbiClass *facade = facade_of(linker, part);
    size_t count, first = find_top_level(part, &count);
    if (facade == part || !count) return true;
    part->member_count = (uint32_t)first;
    return add_members(linker, facade, part->members + first, count, error);
}

/* Leaves only what goes into a snapshot. */
static void finish_class(AbiClass *type) {
    while (type->member_count && type->members[type->member_count - 1].flags & MEMBER_HIDDEN)
        type->member_count--;
    size_t count, first = find_top_level(type, &count);
    if (!count) type->package = NULL;
    bool coarse = type->flags & CLASS_COARSE;
    type->flags &= CLASS_INTERFACE;
    if (!coarse) return;
    type->hash = abi_digest(type);
    type->flags |= CLASS_COARSE;
    type->members = count ? type->members + first : NULL;
    type->member_count = (uint32_t)count;
}

static bool link_classes(Linker *linker, Error *error) {
    AbiClasses *classes = &linker->snapshot->classes;
    find_outer_classes(linker);
    mark_reachable(linker);
    FOR_EACH (type, classes)
        if (type->link_count && (linker->kept[type - classes->items] || type->facade))
            resolve_links(linker, type);
    if (!apply_surroundings(linker, error) || !reveal_hiding_fields(linker, error)) return false;
    FOR_EACH (type, classes)
        if (type->facade && !move_to_facade(linker, type, error)) return false;
    abi_keep_marked(linker->snapshot, linker->kept);
    FOR_EACH (type, classes) finish_class(type);
    return true;
}

static int by_name_and_release(const void *left, const void *right) {
    const AbiClass *a = left, *b = right;
    return a->name == b->name ? COMPARE(a->release, b->release) : strcmp(a->name, b->name);
}

bool abi_link(Workspace *workspace, Snapshot *snapshot, Error *error) {
    progress_phase("sort");
    vec_sort(&snapshot->classes, by_name_and_release);
    progress_phase("link");
    if (!abi_fold_releases(workspace->arenas[0], &snapshot->classes, error)) return false;
    Linker linker = {workspace, snapshot, snapshot->classes.items, snapshot->classes.count};
    bool linked = abi_index(snapshot, error) &&
                  (linker.nodes = COLUMN_NEW("linking", linker.count, Node, error)) &&
                  (linker.kept = COLUMN_NEW("linking", linker.count, bool, error)) &&
                  (linker.pending = COLUMN_NEW("linking", linker.count, AbiClass *, error)) &&
                  link_classes(&linker, error);
    column_free(linker.nodes);
    column_free(linker.kept);
    column_free(linker.pending);
    return linked;
}
