/* ledger.h - taking ended jobs to the history, without making the build wait for it. */
#ifndef WATCH_LEDGER_H
#define WATCH_LEDGER_H

#include "watch/build.h"

typedef struct {
    History *history; /* or NULL */
    Jobs unwritten;
    uint64_t next_write;
    bool failed; /* at the last attempt */
    Error error;
} Ledger;

/* Ignores the shells and small utilities that make up most of a build's processes. */
void ledger_add(Ledger *ledger, Build *build, Job *job);

/* Gives the jobs their run counts and earlier peaks. Unless `patient`, it leaves them for a later
 * call if it has just written, or if another build is writing. */
void ledger_write(Ledger *ledger, Build *build, bool patient);

void ledger_free(Ledger *ledger);

#endif
