#include "classpath/input/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

static bool add_file(Container *container, const FTSENT *file, const char *path, Error *error) {
    if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR) {
        errno = file->fts_errno;
        return fail(error, "can't read %s: %m", file->fts_path);
    }
    if (!container_wants(path)) return true;
    if (file->fts_info == FTS_NS || file->fts_info == FTS_SLNONE)
        return fail(error, "can't read %s; is it a broken link?", path);
    if (file->fts_info != FTS_F) return true;
    uint32_t size = (uint32_t)MIN(file->fts_statp->st_size, UINT32_MAX);
    ClassItem item = {hh_arena_copy_text(container->paths, path, strlen(path)), 0, size, size};
    return item.path ? vec_push(&container->items, "listings", error, item) : fail_no_memory(error);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool folder_list(Container *container, const char *path, Error *error) {
    container->paths = hh_arena_create(hh_tag_named("listings"));
    if (!container->paths) return fail_no_memory(error);
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, by_name);
    if (!walk) return fail(error, "%m");
    size_t root_size = 0;
    bool listed = true;
    for (const FTSENT *file; listed && (errno = 0, file = fts_read(walk));) {
        if (file->fts_level == 1) root_size = (size_t)file->fts_pathlen - file->fts_namelen;
        listed =
            add_file(container, file, file->fts_level ? file->fts_path + root_size : "", error);
    }
    if (listed && errno) listed = fail(error, "%m");
    fts_close(walk);
    return listed;
}

bool folder_fetch(const Container *container, const ClassItem *const *items, size_t count,
                  const Bytes *stored, Error *error) {
    for (size_t at = 0; at < count; at++) {
        Source file = {openat(container->source.fd, items[at]->path, O_RDONLY | O_CLOEXEC),
                       stored[at].size};
        bool read = file.fd >= 0 ? source_read(&file, 0, (void *)stored[at].data, file.size, error)
                                 : fail(error, "%m");
        source_close(&file);
        if (!read) return fail_within(error, "%s", items[at]->path);
    }
    return true;
}
