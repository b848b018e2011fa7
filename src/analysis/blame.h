/* blame.h - who holds each pile. The second half of finding suspects. */
#ifndef ANALYSIS_BLAME_H
#define ANALYSIS_BLAME_H

#include "analysis/holders.h"
#include "analysis/piles.h"

typedef struct {
    Link link;
    Edge way_in; /* into the largest member that it holds */
    uint64_t bytes;
    uint64_t changes; /* how often its holding object differs from one member to the next */
    Node last_member, last_holding;
    uint64_t largest_member;
} Claim;

typedef struct {
    VEC(Claim) claims; /* the largest first */
    uint64_t bytes;    /* of the members that were looked at */
} Blame;

/* Fills one Blame for each pile. Of a pile of very many objects it looks at an even sample. */
bool blame_piles(const Analysis *analysis, const Piles *piles, Blame *out, Error *error);

#endif
