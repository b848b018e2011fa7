/* limit.h - the limit that the rules give a job. */
#ifndef RUNTIME_LIMIT_H
#define RUNTIME_LIMIT_H

#include <heaphound/limit.h>

typedef struct {
    uint64_t bytes; /* 0 for none */
    hh_limit_action action;
} Limit;

Limit hh__limit_for(const char *kind, const char *name);

#endif
