/* abi.h - what a classpath shows to the code that is compiled against it.
 *
 *   input/      jars and folders give class files
 *   summary     each class file becomes an AbiClass, knowing nothing of other classes
 *   scan        does that for a classpath, in parallel and through the cache, and drops the
 * shadowed link        settles what depends on other classes, and drops what no dependent can reach
 *   diff, shrink and codec work on the Snapshot that results
 *
 * All names are interned in the Workspace, so equal names are equal pointers.
 */
#ifndef CLASSPATH_ABI_H
#define CLASSPATH_ABI_H

#include <heaphound/arena.h>
#include <heaphound/intern.h>

#include "base/intmap.h"
#include "base/parallel.h"
#include "base/vec.h"
#include "classpath/bytes.h"

/* Owns the names, members and links of the snapshots that are made in it. */
typedef struct {
    hh_intern_pool *names;
    hh_arena *arenas[MAX_WORKERS]; /* one for each of parallel_workers(); 0 is the main thread's */
} Workspace;

/* Close it even after a failure. */
bool workspace_open(Workspace *workspace, Error *error);
void workspace_close(Workspace *workspace);

/* The flags below are stored in files, so their values must stay. */
enum {
    MEMBER_FIELD = 1 << 0,
    MEMBER_METHOD = 1 << 1,
    MEMBER_PROPERTY = 1 << 2,
    MEMBER_ALIAS = 1 << 3,
    /* Those who depend on it may name only its class: a constructor's callers, or the subclasses
     * that must implement it. */
    MEMBER_BINDING = 1 << 4,
    MEMBER_TOP_LEVEL = 1 << 5, /* a Kotlin declaration whose scope is the package */
    MEMBER_HIDDEN = 1 << 6,    /* no symbol, and kept only until linking */
    MEMBER_SPACE = MEMBER_TOP_LEVEL | MEMBER_HIDDEN, /* the same name may occur once in each */
};

/* Everything in a class that has one name: overloads share a symbol, and so they share a hash. */
typedef struct {
    const char *name;
    uint64_t hash;
    unsigned flags;
} AbiMember;

/* The top-level member of a class that may declare anything, since it couldn't be understood. */
#define ANY_NAME "*"

/* A part of one class's ABI that is found in another class file. */
typedef struct {
    AbiMember member;   /* the name and flags of the borrower; no name for the class as a whole */
    const char *lender; /* a class */
    AbiMember lent;     /* its member; no name for what it passes on */
} AbiLink;

enum {
    CLASS_INTERFACE = 1 << 0,
    CLASS_COARSE = 1 << 1, /* class level: `hash` covers the members, and only top-level ones are
                            * listed, without hashes */
    /* The rest is cleared by linking. */
    CLASS_HIDDEN = 1 << 2,     /* private or synthetic, or a local class that may get inlined */
    CLASS_IRRELEVANT = 1 << 3, /* it can shadow another, and do no more */
    CLASS_MISPLACED = 1 << 4,  /* its path is not its name, so no compiler finds it */
    CLASS_TOO_NEW = 1 << 5,    /* this and the next two say why it was hashed whole */
    CLASS_MALFORMED = 1 << 6,
    CLASS_ODD_METADATA = 1 << 7,
    CLASS_OPAQUE = CLASS_TOO_NEW | CLASS_MALFORMED | CLASS_ODD_METADATA,
};

typedef struct {
    const char *name;    /* java/util/Map$Entry */
    const char *package; /* the scope of its top-level members, if it has any: kotlin.text */
    uint64_t nesting;    /* bit N is set if the Nth `$` of the name follows an outer class */
    uint64_t hash;       /* of the class without its members */
    const char **supertypes;
    AbiMember *members; /* in the order of abi_member_order */
    uint32_t supertype_count, member_count;
    unsigned flags;

    /* The rest is needed only until linking. */
    unsigned release;     /* N for META-INF/versions/N, else 0 */
    uint64_t annotations; /* which also apply to nested classes, or to a package's classes */
    uint64_t passed_on;   /* the code of a class that gets inlined, or the cases of a closed one */
    const char *facade;   /* of a part of a multifile class */
    AbiLink *links;
    uint64_t *private_fields; /* hashes of their names */
    uint32_t link_count, private_field_count;
} AbiClass;

typedef VEC(AbiClass) AbiClasses;

/* A zeroed Snapshot is empty. */
typedef struct {
    AbiClasses classes; /* in the order of their names */
    IntMap index;       /* see abi_index */
} Snapshot;

void abi_free(Snapshot *snapshot);

/* Makes abi_find work, until the classes move. */
bool abi_index(Snapshot *snapshot, Error *error);

/* `name` is interned, or NULL. */
AbiClass *abi_find(const Snapshot *snapshot, const char *name);

/* Extends `marked`, which has a flag for each class of an indexed snapshot, to all supertypes. */
bool abi_mark_supertypes(const Snapshot *snapshot, bool *marked, Error *error);

/* Removes the classes that are not marked, and the index. */
void abi_keep_marked(Snapshot *snapshot, const bool *marked);

int abi_member_order(const void *left, const void *right);

/* Sorts the members, joins those that share a symbol, and returns how many are left. */
uint32_t abi_join_members(AbiMember *members, size_t count);

/* The member with the name and MEMBER_SPACE of `like`, or NULL. */
AbiMember *abi_find_member(const AbiClass *type, AbiMember like);

/* One hash for the class and its members, which is the same at both levels. */
uint64_t abi_digest(const AbiClass *type);

/* The binary name of the class that it is nested in. Empty if there is none. */
Bytes abi_outer_name(const AbiClass *type);

/* A name as a compiler looks it up. The scope is a package or a class, spelled with dots. */
typedef struct {
    const char *scope, *name;
} AbiSymbol;

/* How a class is spelled in source: (java.util.Map, Entry), and java.util.Map.Entry as a scope. */
typedef struct {
    AbiSymbol symbol;
    const char *as_scope;
} AbiSpelling;

bool abi_spell(Workspace *workspace, const AbiClass *type, AbiSpelling *spelling, Error *error);

/* An IntMap key. Two symbols share one as rarely as two ABIs share a hash. */
uint64_t abi_symbol_key(AbiSymbol symbol);

#endif
