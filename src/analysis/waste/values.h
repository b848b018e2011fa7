/* values.h - which objects are equal by value, and what letting go of some would free.
 *
 * Two objects are equal if they have one class and the same own data, and their references lead to
 * equal or identical objects. Only small graphs are values; anything else is equal to itself alone.
 * Values are compared by a 64-bit hash.
 */
#ifndef ANALYSIS_WASTE_VALUES_H
#define ANALYSIS_WASTE_VALUES_H

#include "analysis/waste/waste.h"

typedef uint16_t Marks;

enum {
    MARK_HEIGHT = 7, /* of a value's graph; a mask */
    MARK_VALUE = 1 << 3,
    MARK_CUT = 1 << 4,         /* a string of which the dump has only the beginning */
    MARK_PART = 1 << 5,        /* the characters of a string */
    MARK_CONTAINER = 1 << 6,   /* TRAIT_CONTAINER, without the look-up */
    MARK_EMPTY = 1 << 7,       /* an empty collection */
    MARK_POINTS_BACK = 1 << 8, /* it refers to its owner, and is a value only as a part of that */
    MARK_POINTED_BACK_AT = 1 << 9,
    MARK_SEEN = 1 << 10,
    MARK_HASHED = 1 << 11,
    MARK_STORED = 1 << 12, /* a value in a field or a collection, which a program could share */
    MARK_FREED = 1 << 13,
    MARK_POOLED = 1 << 14, /* it isn't freed with its last referrer */
    MARK_COUNTED = 1 << 15,
};

typedef struct {
    const Heap *heap;
    Holdings *holdings;
    Marks *marks;
    uint64_t *hashes;    /* until values_group */
    Node *first_equal;   /* afterwards, for stored values */
    uint32_t *by_value;  /* scratch, indexed by those or by class; left zeroed by each user */
    uint32_t *referrers; /* how many edges from strongly reachable objects lead to it */
} Values;

typedef struct SlackSums SlackSums;

/* These are called in this order, with forecast_list_uses before the last. */
bool values_read(Values *values, SlackSums *oversized, Error *error);
bool values_hash(Values *values, Error *error);
bool values_group(Values *values, Error *error);

/* ---- trial.c: letting go of objects, by counting references, and taking it back ---- */

/* Says whether an edge out of a freed object was let go of already. */
typedef bool EdgeTest(void *context, Edge edge);

/* Set the first four members, and zero the rest. */
typedef struct {
    Values *values;
    Marks follows; /* only objects with one of these marks are freed with their last referrer */
    EdgeTest *is_gone;
    void *context;
    Nodes freed, released;
    bool failed; /* memory ran out */
    Error error;
} Trial;

/* Takes one reference to the object away, without freeing it. */
void trial_release(Trial *trial, Node node);

/* Frees the object and what only it holds. Gives their bytes. */
uint64_t trial_free(Trial *trial, Node node);

void trial_undo(Trial *trial);
bool trial_end(Trial *trial, Error *error);

/* ---- The findings: forecast.c, duplicates.c and slack.c ---- */

/* A reference to a value, from a field or from a collection in one. */
typedef struct {
    uint32_t owner : 31;
    bool is_echo : 1; /* the dump shows this reference twice */
    Node target;
} Use;
typedef VEC(Use) Uses;

/* Sets MARK_STORED. */
bool forecast_list_uses(Values *values, Uses *uses, Error *error);
bool forecast_savings(Values *values, const Uses *uses, Waste *waste, Error *error);

bool find_duplicates(Values *values, Waste *waste, Error *error);

/* Sums of slack, by kind, holder and class. */
struct SlackSums {
    IntMap rows[SLACK_KINDS];
    SlackList lists[SLACK_KINDS];
};

/* The holder and the class are those of the slack's example. */
bool slack_add(SlackSums *sums, const Holdings *holdings, SlackKind kind, Slack slack,
               Error *error);
bool slack_merge(SlackSums *sums, const SlackSums *more, const Holdings *holdings, Error *error);
bool slack_add_boxes_and_empties(SlackSums *sums, Values *values, Error *error);
void slack_free(SlackSums *sums);

#endif
