#include "classpath/input/container.h"

#include <ctype.h>
#include <fcntl.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"
#include "classpath/input/folder.h"
#include "classpath/input/jar.h"

#define MANIFEST "META-INF/MANIFEST.MF"
#define ANDROID_CODE "classes.jar"

bool container_open(Container *container, const char *path, Error *error) {
    *container = (Container){.source.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (container->source.fd < 0 || fstat(container->source.fd, &container->status) != 0)
        return fail(error, "%m");
    container->source.size = (uint64_t)container->status.st_size;
    return container_is_folder(container) || S_ISREG(container->status.st_mode) ||
           fail(error, "not a jar or a folder; if it is a pipe, save it to a file first");
}

void container_close(Container *container) {
    jar_close(container->jar);
    hh_arena_destroy(container->paths);
    vec_free(&container->items);
    source_close(&container->source);
}

bool container_wants(const char *path) {
    /* macOS leaves a ._NAME beside each file. */
    if (ends_with(path, ".class")) return *basename(path) != '.';
    return !strcasecmp(path, MANIFEST) || !strcmp(path, ANDROID_CODE);
}

bool container_fetch(Container *container, const ClassItem *const *items, size_t count,
                     hh_arena *arena, Bytes *stored, Error *error) {
    for (size_t at = 0; at < count; at++) {
        stored[at] = (Bytes){hh_arena_alloc(arena, items[at]->stored_size), items[at]->stored_size};
        if (!stored[at].data) return fail_no_memory(error);
    }
    return container->jar ? jar_fetch(container->jar, items, count, stored, error)
                          : folder_fetch(container, items, count, stored, error);
}

bool container_unpack(const Container *container, const ClassItem *item,
                      struct libdeflate_decompressor *inflater, hh_arena *arena, Bytes *bytes,
                      Error *error) {
    if (item->deflated) {
        uint8_t *content = hh_arena_alloc(arena, item->size);
        if (!content) return fail_no_memory(error);
        if (libdeflate_deflate_decompress(inflater, bytes->data, bytes->size, content, item->size,
                                          NULL) != LIBDEFLATE_SUCCESS)
            return fail(error, "damaged jar: %s does not inflate to its stated size", item->path);
        *bytes = (Bytes){content, item->size};
    }
    return !container->jar || libdeflate_crc32(0, bytes->data, bytes->size) == item->crc ||
           fail(error, "damaged jar: %s fails its checksum", item->path);
}

bool container_check_unchanged(const Container *container, Error *error) {
    const struct stat *before = &container->status;
    struct stat now;
    return container_is_folder(container) ||
           (fstat(container->source.fd, &now) == 0 && now.st_size == before->st_size &&
            now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
           fail(error, "it changed while it was being read");
}

static bool says_multi_release(Bytes manifest) {
    static const char line[] = "Multi-Release: true";
    const char *text = (const char *)manifest.data;
    for (size_t at = 0; at + sizeof line - 1 <= manifest.size; at++)
        if ((!at || text[at - 1] == '\n' || text[at - 1] == '\r') &&
            !strncasecmp(text + at, line, sizeof line - 1))
            return true;
    return false;
}

static bool read_manifest(Container *container, const ClassItem *item, bool *multi_release,
                          Error *error) {
    hh_arena *arena = hh_arena_create(hh_tag_named("class files"));
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    Bytes bytes;
    bool read = ((arena && inflater) || fail_no_memory(error)) &&
                container_fetch(container, &item, 1, arena, &bytes, error) &&
                container_unpack(container, item, inflater, arena, &bytes, error);
    *multi_release = read && says_multi_release(bytes);
    libdeflate_free_decompressor(inflater);
    hh_arena_destroy(arena);
    return read;
}

/* Sets the class name and release, unless the file is no class that a compiler would look for. */
static void name_item(ClassItem *item) {
    enum { FIRST_RELEASE = 9, LAST_RELEASE = 255 };
    static const char versions[] = "META-INF/versions/";
    const char *name = item->path;
    if (!ends_with(name, ".class")) return;
    if (starts_with(name, versions) && isdigit((unsigned char)name[sizeof versions - 1])) {
        char *end;
        unsigned long release = strtoul(name + sizeof versions - 1, &end, 10);
        if (*end != '/' || release < FIRST_RELEASE || release > LAST_RELEASE) return;
        item->release = (unsigned)release;
        name = end + 1;
    }
    if (!starts_with(name, "META-INF/") && strcmp(name, "module-info.class") != 0)
        item->class_name = (Bytes){(const uint8_t *)name, strlen(name) - strlen(".class")};
}

static bool check_size(const ClassItem *item, Error *error) {
    return MAX(item->size, item->stored_size) <= MAX_CLASS_SIZE ||
           fail(error, "%s is over %s, so it is refused as a possible zip bomb", item->path,
                human_bytes(MAX_CLASS_SIZE).text);
}

bool container_list(Container *container, const char *path, Error *error) {
    if (!(container_is_folder(container) ? folder_list(container, path, error)
                                         : jar_list(container, error)))
        return false;
    const ClassItem *manifest = NULL;
    bool has_versions = false, has_android_code = false, multi_release = false;
    FOR_EACH (item, &container->items) {
        name_item(item);
        if (item->class_name.size && !check_size(item, error)) return false;
        has_versions |= item->class_name.size && item->release;
        has_android_code |= !strcmp(item->path, ANDROID_CODE);
        if (!strcasecmp(item->path, MANIFEST)) manifest = item;
    }
    if (has_versions && manifest &&
        !(check_size(manifest, error) && read_manifest(container, manifest, &multi_release, error)))
        return false;

    size_t kept = 0;
    FOR_EACH (item, &container->items)
        if (item->class_name.size && (multi_release || !item->release))
            container->items.items[kept++] = *item;
    container->items.count = kept;
    return kept || !has_android_code ||
           fail(error, "an Android library keeps its code in " ANDROID_CODE "; name that instead");
}
