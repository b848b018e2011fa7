/* base.h - what every part of libheaphound shares: status codes, tags and the allocator.
 *
 * The library never exits, aborts or prints unless it is configured to. A function that returns a
 * pointer returns NULL on failure; the others return an hh_status. A call that fails changes
 * nothing, unless its comment says otherwise. A callback must return: no exception or longjmp may
 * pass through the library.
 *
 * In every options struct zero means the default, and NULL means all defaults. Start from `{0}`:
 * later releases give the `reserved` fields a meaning without changing the struct's size.
 */
#ifndef HH_BASE_H
#define HH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HH_API extern "C" __attribute__((visibility("default")))
#else
#define HH_API extern __attribute__((visibility("default")))
#endif

/* Times are nanoseconds: write 250 * HH_MILLISECOND. */
#define HH_MILLISECOND UINT64_C(1000000)
#define HH_SECOND UINT64_C(1000000000)

typedef enum hh_status {
    HH_OK = 0,
    HH_NO_MEMORY = 1,
    HH_INVALID = 2,      /* a bad argument, or a call out of order */
    HH_SYSTEM_ERROR = 3, /* errno says more */
    HH_FAILED = 4        /* for callbacks, which keep their own account of why */
} hh_status;

/* A short phrase for a message, such as "out of memory". */
HH_API const char *hh_status_text(hh_status status);

/* The release of the library that is running, such as "0.1.0". */
HH_API const char *hh_version(void);

/* A tag says what memory is for. Tags are dense, belong to the process and are never removed. */
typedef uint32_t hh_tag;

#define HH_TAG_OTHER ((hh_tag)0) /* named "other" */
#define HH_MAX_TAGS 256
#define HH_MAX_LABEL 47 /* names of tags, phases and kinds are cut to this many bytes */

/* The same name always gives the same tag. It allocates nothing and cannot fail: NULL, "" and new
 * names beyond HH_MAX_TAGS give HH_TAG_OTHER. Any thread may call it. */
HH_API hh_tag hh_tag_named(const char *name);

/* NULL if there is no such tag. The text lives as long as the process. */
HH_API const char *hh_tag_name(hh_tag tag);

/* Gives a tag a line in the statistics table's legend. The text is not copied. */
HH_API void hh_tag_describe(hh_tag tag, const char *description);

/* NULL if it has none. */
HH_API const char *hh_tag_description(hh_tag tag);

/* Where the library gets its memory, except for the mappings behind large blocks. The functions
 * behave as malloc, realloc and free, but never see a size of 0 or a NULL pointer. */
typedef struct hh_allocator {
    void *(*allocate)(void *context, size_t size);
    void *(*reallocate)(void *context, void *memory, size_t size);
    void (*release)(void *context, void *memory);
    void *context;
    uint64_t reserved[4];
} hh_allocator;

/* Call it before anything else, or straight after hh_shutdown. NULL restores malloc. */
HH_API void hh_set_allocator(const hh_allocator *allocator);

/* Stops the watchdog and frees all that the library keeps for the process: spare chunks, limits
 * and the statistics table. Only leak checkers and plug-ins that get unloaded need it. Every job
 * must have ended and every object be destroyed. The library can be used again afterwards. */
HH_API void hh_shutdown(void);

#endif
