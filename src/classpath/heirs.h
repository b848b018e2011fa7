/* heirs.h - the subclasses of a class, direct or not, on one side of a diff.
 *
 * Only those that the other side has too are of interest: the others are reported anyway.
 */
#ifndef CLASSPATH_HEIRS_H
#define CLASSPATH_HEIRS_H

#include "classpath/abi.h"

typedef struct {
    const AbiClass *type;
    size_t next; /* the next subclass of the same class, plus one */
} Subclass;

typedef struct {
    const Snapshot *snapshot, *other;
    IntMap first_subclass; /* by the name of a supertype, plus one */
    VEC(Subclass) subclasses;
    size_t *walks, walk; /* the last one that came by each class, and the current one */
    VEC(const AbiClass *) found;
} Heirs;

/* Both snapshots are indexed. Free the heirs even after a failure. */
bool heirs_build(Heirs *heirs, const Snapshot *snapshot, const Snapshot *other, Error *error);
void heirs_free(Heirs *heirs);

/* Fills `found` for the class of that name, which need not be in the snapshot. */
bool heirs_find(Heirs *heirs, const char *name, Error *error);

#endif
