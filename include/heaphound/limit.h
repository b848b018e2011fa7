/* limit.h - how much memory a job may hold, and what happens when it takes more.
 *
 * A job passes its limit when it holds more than that many bytes. Its result is then
 * HH_RESULT_OOM, whatever follows. A limit of 0 is none. Any thread may call these.
 */
#ifndef HH_LIMIT_H
#define HH_LIMIT_H

#include "job.h"

typedef enum hh_limit_action {
    /* hh_job_should_stop becomes true. Allocation still succeeds, so the job can bail out at a
     * place of its choosing, and the process goes on. */
    HH_LIMIT_STOP = 0,
    /* The job's breakdown goes to stderr and the process aborts, inside the allocation that passed
     * the limit. That is the moment to have a core dump of. */
    HH_LIMIT_CRASH = 1,
    /* As HH_LIMIT_STOP, but an allocation that would pass the limit fails. Workers that allocate at
     * the same instant can each get one chunk or block past it. */
    HH_LIMIT_REFUSE = 2
} hh_limit_action;

/* Replaces the limit that the rules gave this job. It applies from the next allocation on. */
HH_API void hh_job_set_limit(hh_job *job, uint64_t bytes, hh_limit_action action);

/* Adds a rule for jobs that begin from now on. The patterns are the shell's, with `*` matching `/`
 * too; NULL matches all. Of the rules that match a job, the one added last applies. */
HH_API hh_status hh_limits_add(const char *kind_pattern, const char *name_pattern, uint64_t bytes,
                               hh_limit_action action);

/* Adds rules from text, all or none. They are separated by commas, and each is
 *
 *     [[KIND@]NAME=]SIZE[:stop|:crash|:refuse]
 *
 * as in "512M, optimize@*=1.5g:crash, *.generated.c=0". Sizes are binary: K, M, G or T in either
 * case, then optionally B or iB. In a pattern, write `?` for a comma. On HH_INVALID `*error_at`,
 * unless NULL, points into `text` at the rule that is wrong. */
HH_API hh_status hh_limits_parse(const char *text, const char **error_at);

/* The same for an environment variable, by default HEAPHOUND_LIMITS. Call it after adding the
 * program's own rules, so that the user's win. It is fine for the variable to be unset, and it is
 * ignored in a setuid program. The library reads the environment only here. */
HH_API hh_status hh_limits_from_environment(const char *variable, const char **error_at);

HH_API void hh_limits_clear(void);

#endif
