#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/column.h"
#include "base/macros.h"
#include "base/unpack.h"

bool source_open(Source *source, const char *path, const char *temp_dir, SourceVetter *vet,
                 Error *error) {
    bool standard_input = !strcmp(path, "-");
    *source = (Source){standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0) return fail(error, "%m");
    if (S_ISDIR(status.st_mode)) return fail(error, "this is a folder, not a file");
    if (isatty(source->fd)) return fail(error, "this is a terminal, not a file or a pipe");

    if (S_ISREG(status.st_mode)) {
        uint8_t magic[4] = {0};
        source->size = (uint64_t)status.st_size;
        if (!source_read(source, 0, magic, MIN(sizeof magic, source->size), error)) return false;
        if (packing_of(magic, sizeof magic) == PACKING_NONE) return true;
    }
    Source packed = *source;
    bool unpacked = unpack(packed.fd, packed.size, temp_dir, vet, source, error);
    source_close(&packed);
    return unpacked;
}

void source_close(Source *source) {
    if (source->fd >= 0) close(source->fd);
    source->fd = -1;
}

bool source_read(const Source *source, uint64_t offset, void *buffer, size_t size, Error *error) {
    if (offset > source->size || size > source->size - offset)
        return fail(error, "the file ends at byte %ju, too early", (uintmax_t)source->size);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got == 0) return fail(error, "the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return fail(error, "can't read byte %ju: %m", (uintmax_t)(offset + done));
        done += (size_t)MAX(got, 0);
    }
    return true;
}

const uint8_t *window_refill(Window *window, uint64_t offset, size_t size, Error *error) {
    uint64_t end = window->limit ? window->limit : window->source->size;
    size_t length = MAX(size, MIN(window->read_ahead, end - MIN(offset, end)));
    window->length = 0;
    if (!window->bytes || length > window->capacity) {
        window_free(window);
        window->capacity = MAX(length, MIN(window->read_ahead, window->source->size));
        window->bytes = column_new("input", window->capacity + WINDOW_SLACK, 1, error);
        if (!window->bytes) return NULL;
    }
    if (!source_read(window->source, offset, window->bytes, length, error)) return NULL;
    window->start = offset;
    window->length = length;
    return window->bytes;
}

void window_free(Window *window) {
    column_free(window->bytes);
    window->bytes = NULL;
    window->length = window->capacity = 0;
}
