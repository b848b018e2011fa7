/* snapshot.h - writes a program's own objects as a .heapsnapshot, for heaphound and Chrome
 * DevTools.
 *
 * Describe objects and references in any order, then write. An object is known by its address,
 * which is never read, so any unique number other than 0 will do. A reference from or to NULL is
 * skipped. An object that is referred to but never described appears as "(undescribed)", size 0.
 *
 * A failure is remembered, and returned by the write; so there is one place to check. All calls
 * accept the NULL of a failed hh_snapshot_create. Texts are UTF-8, and are copied. A snapshot's
 * memory counts towards no job, so taking one disturbs no peak. One thread at a time may use it.
 */
#ifndef HH_SNAPSHOT_H
#define HH_SNAPSHOT_H

#include <stdio.h>

#include "base.h"

typedef struct hh_snapshot hh_snapshot;

HH_API hh_snapshot *hh_snapshot_create(void);
HH_API void hh_snapshot_destroy(hh_snapshot *snapshot);

/* True if the object is new, and so its references are still to be described. False, changing
 * nothing, if it is NULL or already described, or after a failure. So a walk over a graph needs no
 * visited set of its own. */
HH_API bool hh_snapshot_object(hh_snapshot *snapshot, const void *object, const char *class_name,
                               size_t size);

/* The same for a string, which viewers show by its first 1024 bytes of `text`. */
HH_API bool hh_snapshot_string(hh_snapshot *snapshot, const void *object, const char *text,
                               size_t length, size_t size);

/* What keeps objects alive. Viewers show these as the fields of one object, named "roots". */
HH_API void hh_snapshot_root(hh_snapshot *snapshot, const char *name, const void *object);

HH_API void hh_snapshot_field(hh_snapshot *snapshot, const void *from, const char *name,
                              const void *to);
HH_API void hh_snapshot_element(hh_snapshot *snapshot, const void *from, uint32_t index,
                                const void *to);

/* A reference that owns nothing, such as a pointer back to a parent. */
HH_API void hh_snapshot_weak_field(hh_snapshot *snapshot, const void *from, const char *name,
                                   const void *to);

/* Writes a file that only its owner can read, by way of a temporary one beside it: `path` is
 * either whole or as it was. More can be described and written afterwards. */
HH_API hh_status hh_snapshot_write(const hh_snapshot *snapshot, const char *path);

/* Writes to a stream, and flushes it. */
HH_API hh_status hh_snapshot_print(const hh_snapshot *snapshot, FILE *out);

#endif
