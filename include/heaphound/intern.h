/* intern.h - one copy of each distinct string or blob, so that equal means the same pointer.
 *
 * Any number of threads may use a pool at once. Finding what is already there writes to nothing
 * that they share. Copies never move, and live until the pool is destroyed. The pool's memory
 * counts towards the job of whichever thread makes it grow.
 */
#ifndef HH_INTERN_H
#define HH_INTERN_H

#include "base.h"

typedef struct hh_intern_pool hh_intern_pool;

typedef struct hh_intern_options {
    hh_tag tag;
    size_t alignment; /* of the copies, for blobs that are structs: a power of two, by default 4 */
    uint64_t reserved[6];
} hh_intern_options;

HH_API hh_intern_pool *hh_intern_pool_create(const hh_intern_options *options);

/* Accepts NULL. No other thread may be using the pool. */
HH_API void hh_intern_pool_destroy(hh_intern_pool *pool);

/* The pool's copy of these bytes, which may hold NULs and is followed by one. NULL if memory ran
 * out, or if `size` is 4 GiB or more. */
HH_API const char *hh_intern(hh_intern_pool *pool, const void *bytes, size_t size);

/* The same for a C string. */
HH_API const char *hh_intern_text(hh_intern_pool *pool, const char *text);

/* The copy if there is one, or else NULL. Adds nothing, and is left out of the figures. */
HH_API const char *hh_intern_find(hh_intern_pool *pool, const void *bytes, size_t size);

/* The size of a copy that came from a pool, without its NUL. */
HH_API size_t hh_interned_size(const void *copy);

/* Byte counts include one NUL for each string. */
typedef struct hh_intern_figures {
    uint64_t requests;
    uint64_t requested_bytes; /* what a tightly packed copy for every request would take */
    uint64_t distinct;
    uint64_t distinct_bytes;
    uint64_t pool_bytes; /* all that the pool holds: copies, tables and room not yet used */
    int64_t saved_bytes; /* requested_bytes - pool_bytes; negative while the pool doesn't pay */
    uint64_t reserved[4];
} hh_intern_figures;

HH_API hh_intern_figures hh_intern_get_figures(hh_intern_pool *pool);

#endif
