/* container.h - the class files of a jar or a folder. Errors don't name the container. */
#ifndef CLASSPATH_INPUT_CONTAINER_H
#define CLASSPATH_INPUT_CONTAINER_H

#include <heaphound/arena.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include "base/source.h"
#include "base/vec.h"
#include "classpath/bytes.h"

enum { MAX_CLASS_SIZE = 64 << 20 };

typedef struct {
    const char *path; /* within the container */
    uint64_t index;   /* within a jar */
    uint32_t size, stored_size, crc;
    bool deflated;

    Bytes class_name; /* a part of the path */
    unsigned release; /* N under META-INF/versions/N, else 0 */
} ClassItem;

typedef struct Jar Jar;

/* It must not move while it is open. */
typedef struct {
    Source source; /* the jar, or only the descriptor of the folder */
    struct stat status;
    VEC(ClassItem) items; /* in the jar's own order, which matters if a name occurs twice */
    Jar *jar;
    hh_arena *paths; /* of a folder */
} Container;

/* Reads nothing yet. Close the container even after a failure. */
bool container_open(Container *container, const char *path, Error *error);
void container_close(Container *container);

static inline bool container_is_folder(const Container *container) {
    return S_ISDIR(container->status.st_mode);
}

/* Lists the class files that a compiler could find, and refuses a zip bomb. */
bool container_list(Container *container, const char *path, Error *error);

/* Reads several items as they are stored, into `arena`. Any thread may call it. */
bool container_fetch(Container *container, const ClassItem *const *items, size_t count,
                     hh_arena *arena, Bytes *stored, Error *error);

/* Turns what was fetched into the file's content, and checks it. */
bool container_unpack(const Container *container, const ClassItem *item,
                      struct libdeflate_decompressor *inflater, hh_arena *arena, Bytes *bytes,
                      Error *error);

/* False if the jar has been written to since it was opened. */
bool container_check_unchanged(const Container *container, Error *error);

/* For the listers of jars and folders: whether a file is worth adding to `items`. */
bool container_wants(const char *path);

#endif
