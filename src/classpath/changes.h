/* changes.h - a set of changed symbols, and which lookups they affect. A zeroed one is empty. */
#ifndef CLASSPATH_CHANGES_H
#define CLASSPATH_CHANGES_H

#include "classpath/abi.h"

typedef enum { CHANGE_CHANGED, CHANGE_ADDED, CHANGE_REMOVED } ChangeKind;

/* Why a symbol is listed. If there are several reasons, the first of these is given. */
typedef enum {
    CAUSE_DECLARED,  /* its own declaration differs */
    CAUSE_INHERITED, /* that of a supertype does */
    CAUSE_IMPLIED,   /* it is what some users of another changed symbol look up */
} ChangeCause;

typedef struct {
    AbiSymbol symbol;
    ChangeKind kind;
    ChangeCause cause;
    unsigned member_flags; /* 0 for a class */
    const char *origin;    /* the supertype that it is inherited from, as a scope */
    const char *whole;     /* a scope in which every name must be taken as changed, or NULL */
} Change;

typedef struct {
    VEC(Change) list;
    IntMap places;       /* of each symbol in the list, plus one */
    IntMap whole_scopes; /* the place of the change that covers each, plus one */
} Changes;

/* Adds the change, or joins it with the one of the same symbol. */
bool changes_add(Changes *changes, Change change, Error *error);

/* Sorts the list by scope and name. */
bool changes_sort(Changes *changes, Error *error);

/* The change to that symbol, and once they are sorted the one to a whole scope. NULL if none. */
const Change *changes_of_symbol(const Changes *changes, AbiSymbol symbol);
const Change *changes_of_scope(const Changes *changes, const char *scope);

void changes_free(Changes *changes);

#endif
