/* cache.h - a cache that gives its memory back when the process needs it.
 *
 * An entry is in use, strong or soft:
 *   - It is in use from hh_cache_get to hh_cache_release, and is never freed meanwhile.
 *   - Once released it is strong. It drops to soft when it is the least recently used of too many,
 *     when it has been idle for `strong_age`, or when memory is short.
 *   - A soft entry still hits, which brings it back. It is evicted when it has been idle for
 *     `soft_age`, or, oldest first, when memory is needed.
 *
 * Any number of threads may use a cache at once. It has no thread of its own: it acts during
 * calls, so a daemon that sits idle should call hh_cache_maintain now and then. Callbacks run on
 * the caller's thread. Except for `clock`, they run with no lock held and may use the cache.
 */
#ifndef HH_CACHE_H
#define HH_CACHE_H

#include "system.h"

typedef struct hh_cache hh_cache;
typedef struct hh_cache_entry hh_cache_entry;

typedef struct hh_cache_options {
    hh_tag tag; /* for the keys and tables; values are allocated, and so counted, by the user */
    void (*free_value)(void *context, void *value); /* NULL if values need no freeing */
    void *context;                                  /* for the three callbacks in this struct */

    uint64_t strong_bytes;   /* by default 64 MiB */
    uint64_t strong_entries; /* by default no bound */
    uint64_t soft_bytes;     /* by default no bound but the memory there is */

    /* How long an entry may be idle, by `clock`. A clock may count builds instead of time, and must
     * never go back. */
    uint64_t strong_age;              /* by default for ever */
    uint64_t soft_age;                /* by default 600 * HH_SECOND */
    uint64_t (*clock)(void *context); /* by default nanoseconds */

    /* Memory is short, or needed, while less than this share of its limit is available. It is
     * looked at once in each interval, and whenever 4 MiB of values have been added. */
    hh_memory (*memory)(void *context); /* by default hh_memory_of(0), which heeds cgroups */
    unsigned short_percent;             /* by default 20 */
    unsigned needed_percent;            /* by default half of short_percent */
    uint64_t memory_interval_ns;        /* by default 100 ms */

    uint64_t reserved[6];
} hh_cache_options;

HH_API hh_cache *hh_cache_create(const hh_cache_options *options);

/* Accepts NULL. Entries that are in use stay valid, and are freed as they are released; no other
 * call on the cache may be under way or follow. */
HH_API void hh_cache_destroy(hh_cache *cache);

/* Makes the value for a key, and says how many bytes it keeps alive. Anything but HH_OK is passed
 * on to the caller of hh_cache_get, and nothing is cached. */
typedef hh_status hh_cache_compute(void *argument, const void *key, size_t key_size, void **value,
                                   size_t *bytes);

/* Finds or computes the entry for `key`, which is copied. Release `*entry` when done with it; on
 * failure it is NULL.
 *
 * Threads that miss one key together wait for the first to compute it. If that fails, the next one
 * tries. A computation that asks for its own key gets HH_INVALID; two threads whose computations
 * ask for each other's keys wait for ever. */
HH_API hh_status hh_cache_get(hh_cache *cache, const void *key, size_t key_size,
                              hh_cache_compute *compute, void *argument, hh_cache_entry **entry);

/* As hh_cache_get, but NULL if the value is absent or still being computed. */
HH_API hh_cache_entry *hh_cache_find(hh_cache *cache, const void *key, size_t key_size);

HH_API void *hh_cache_value(const hh_cache_entry *entry);

/* Accepts NULL. Any thread may release an entry. */
HH_API void hh_cache_release(hh_cache_entry *entry);

/* Forgets a key, so that the next hh_cache_get computes it anew. Those who have the old value, or
 * are computing it, keep it until they release it. False if the key was not there. */
HH_API bool hh_cache_remove(hh_cache *cache, const void *key, size_t key_size);

/* Looks at memory and at the ages now. */
HH_API void hh_cache_maintain(hh_cache *cache);

/* Evicts idle entries, soft ones first, until `bytes` are freed or none is left; UINT64_MAX evicts
 * them all. Returns the bytes freed. For when an allocation has failed. */
HH_API uint64_t hh_cache_shed(hh_cache *cache, uint64_t bytes);

typedef struct hh_cache_figures {
    uint64_t hits;      /* waiting for another thread's computation is a hit */
    uint64_t soft_hits; /* those of the hits that found a soft entry */
    uint64_t misses;
    uint64_t evictions; /* removals are not counted */
    uint64_t strong_entries, strong_bytes;
    uint64_t soft_entries, soft_bytes;
    uint64_t in_use_entries, in_use_bytes;
    uint64_t reserved[6];
} hh_cache_figures;

HH_API hh_cache_figures hh_cache_get_figures(hh_cache *cache);

#endif
