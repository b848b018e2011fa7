#include "runtime/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/memory.h"

enum { HUGE_PAGE = 2 << 20 };

static size_t whole_pages(size_t length) {
    return round_up(length, (size_t)sysconf(_SC_PAGESIZE));
}

/* Inaccessible address space that starts on a huge page. The kernel gives huge pages only to
 * aligned ranges, and mremap keeps them only if both places are aligned. */
static char *claim_aligned(size_t length) {
    char *wide = mmap(NULL, length + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    char *start = align_up(wide, HUGE_PAGE);
    if (start > wide) munmap(wide, (size_t)(start - wide));
    munmap(start + length, HUGE_PAGE - (size_t)(start - wide));
    return start;
}

static int open_unlinked(const char *directory) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/heaphound-XXXXXX", directory) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) unlink(path);
    return file;
}

static bool claim_disk(int file, size_t from, size_t to) {
    int failure;
    do failure = posix_fallocate(file, (off_t)from, (off_t)(to - from));
    while (failure == EINTR);
    errno = failure;
    return failure == 0;
}

/* Gives disk space back. Failing to is harmless: the file goes when it is closed. */
static void fit_file(const Mapping *mapping) {
    int saved = errno;
    if (mapping->file >= 0 && ftruncate(mapping->file, (off_t)mapping->length) != 0) errno = saved;
}

void hh__mapping_destroy(Mapping mapping) {
    int saved = errno;
    if (mapping.start) munmap(mapping.start, mapping.length);
    if (mapping.file >= 0) close(mapping.file);
    errno = saved;
}

static bool map(Mapping *mapping, const char *directory, bool sparse) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (sparse ? MAP_NORESERVE : 0);
    if (directory) {
        flags = MAP_SHARED;
        mapping->file = open_unlinked(directory);
        if (mapping->file < 0 || !claim_disk(mapping->file, 0, mapping->length)) return false;
    }
    mapping->start = claim_aligned(mapping->length);
    return mapping->start && mmap(mapping->start, mapping->length, PROT_READ | PROT_WRITE,
                                  flags | MAP_FIXED, mapping->file, 0) != MAP_FAILED;
}

bool hh__mapping_create(Mapping *mapping, size_t length, const char *directory, bool sparse) {
    Mapping made = {.length = whole_pages(length), .file = -1};
    if (!map(&made, directory, sparse)) {
        hh__mapping_destroy(made);
        return false;
    }
    *mapping = made;
    return true;
}

void hh__mapping_want_huge_pages(const Mapping *mapping) {
    if (mapping->file < 0) madvise(mapping->start, mapping->length, MADV_HUGEPAGE);
}

static char *remap(const Mapping *mapping, size_t length) {
    if (mremap(mapping->start, mapping->length, length, 0) != MAP_FAILED) return mapping->start;
    char *place = claim_aligned(length);
    if (!place) return NULL;
    int flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    if (mremap(mapping->start, mapping->length, length, flags, place) != MAP_FAILED) return place;
    hh__mapping_destroy((Mapping){.start = place, .length = length, .file = -1});
    return NULL;
}

bool hh__mapping_resize(Mapping *mapping, size_t length) {
    length = whole_pages(length);
    if (length == mapping->length) return true;
    bool needs_disk = mapping->file >= 0 && length > mapping->length;
    bool has_disk = !needs_disk || claim_disk(mapping->file, mapping->length, length);
    char *start = has_disk ? remap(mapping, length) : NULL;
    if (start) {
        mapping->start = start;
        mapping->length = length;
    }
    fit_file(mapping);
    return start != NULL;
}
