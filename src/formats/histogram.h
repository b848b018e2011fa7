/* histogram.h - the text of `jmap -histo` or `jcmd PID GC.class_histogram`.
 *
 * It has classes and no objects, so it is no Heap. Lines before its heading and after its total,
 * such as the rest of a log, are passed over.
 */
#ifndef FORMATS_HISTOGRAM_H
#define FORMATS_HISTOGRAM_H

#include <heaphound/arena.h>

#include "base/source.h"
#include "base/vec.h"

enum { LARGEST_LISTING = 256 << 20 };

typedef struct {
    const char *name; /* as in a dump: `byte[]`, not `[B`, and without its module */
    uint64_t count, shallow;
} ListedClass;

typedef struct {
    VEC(ListedClass) classes; /* the largest first; namesakes are summed */
    uint64_t count, shallow;  /* the sums */
    const char *damage;       /* if rows are missing, a warning that says so; else NULL */
    hh_arena *arena;
} ClassListing;

/* Looks at the first few kilobytes. */
bool is_class_listing(const Source *source);

/* Errors don't name the path. Free the listing even after a failure. */
bool listing_read(ClassListing *listing, const Source *source, Error *error);
void listing_free(ClassListing *listing);

#endif
