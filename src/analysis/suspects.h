/* suspects.h - the piles of at least 5% of the reachable bytes, and who holds them. Needs the tree.
 */
#ifndef ANALYSIS_SUSPECTS_H
#define ANALYSIS_SUSPECTS_H

#include "analysis/histogram.h"
#include "analysis/holders.h"

enum { SUSPECT_PERCENT = 5, MOST_HOLDERS = 6 };

typedef struct {
    Node node;        /* the pile's object, or the largest of them */
    uint64_t members; /* how many of those there are */
    uint64_t bytes, objects;
    uint64_t bytes_by_strength[STRENGTHS];
    Strength strength; /* of most of its bytes */
    Link holders[MOST_HOLDERS];
    size_t holder_count;
    double holder_share; /* how much of the pile the first holder has */
    Path path;           /* empty if nothing leads to it */
    Histogram made_of;
    uint64_t loaders, loader_bytes; /* class loaders that no thread uses */
    bool is_chain;
    bool is_work_in_progress; /* only a running frame keeps it */
} Suspect;

typedef VEC(Suspect) Suspects;

/* The largest first. Free them even after a failure. */
bool find_suspects(const Analysis *analysis, Suspects *out, Error *error);
void suspects_free(Suspects *suspects);

#endif
