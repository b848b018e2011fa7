#include "base/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/column.h"
#include "base/macros.h"
#include "base/progress.h"
#include "base/units.h"

enum {
    BLOCK = 2 << 20, /* holds a member of `jcmd -gz`, which inflates to 1 MiB at most */
    INPUT = 8 * BLOCK,
    SPARE_DISK = 32 << 20, /* left free for the machine's other programs */
    ZSTD_LONGEST_WINDOW_LOG = 31,
};

static const char CUT_OFF[] = "the compressed data is cut off";
static const char DAMAGED[] = "the compressed data is damaged";

typedef struct {
    int fd;
    uint64_t size, taken;
    uint8_t *input, *block;
    size_t from, to; /* the unused part of `input` */
    bool input_ended;

    Source *out;
    const char *temp_dir;
    SourceVetter *vet;
    uint64_t checked;
    bool stopped;
} Unpacker;

Packing packing_of(const uint8_t *bytes, size_t length) {
    if (length < 4) return PACKING_NONE;
    if (bytes[0] == 0x1F && bytes[1] == 0x8B) return PACKING_GZIP;
    bool skippable_frame = bytes[0] >> 4 == 5 && !memcmp(bytes + 1, "\x2A\x4D\x18", 3);
    return skippable_frame || !memcmp(bytes, "\x28\xB5\x2F\xFD", 4) ? PACKING_ZSTD : PACKING_NONE;
}

/* Makes a block's worth of input available, or all that is left. */
static bool fill(Unpacker *self, Error *error) {
    if (self->input_ended || self->to - self->from >= BLOCK) return true;
    memmove(self->input, self->input + self->from, self->to - self->from);
    self->to -= self->from;
    self->from = 0;
    while (!self->input_ended && self->to < BLOCK) {
        ssize_t got = read(self->fd, self->input + self->to, INPUT - self->to);
        if (got < 0 && errno != EINTR) return fail(error, "%m");
        self->input_ended = got == 0;
        self->to += (size_t)MAX(got, 0);
        self->taken += (size_t)MAX(got, 0);
    }
    if (self->size) progress_at(self->taken, self->size);
    return true;
}

static bool has_room(int fd, size_t length) {
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0 || !disk.f_blocks) return true;
    errno = ENOSPC;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= length + SPARE_DISK;
}

static bool put(Unpacker *self, const uint8_t *bytes, size_t length, Error *error) {
    for (size_t done = 0; done < length;) {
        int fd = self->out->fd;
        ssize_t wrote = has_room(fd, length) ? write(fd, bytes + done, length - done) : -1;
        if (wrote < 0 && errno != EINTR)
            return fail(error, "can't unpack more than %s into %s: %m; choose another --temp-dir",
                        human_bytes(self->out->size).text, self->temp_dir);
        done += (size_t)MAX(wrote, 0);
    }
    self->out->size += length;
    self->stopped |= self->vet && !self->vet(self->out, &self->checked);
    return true;
}

static void stop(Unpacker *self, const char *damage) {
    self->out->damage = damage;
    self->stopped = true;
}

static bool copy(Unpacker *self, Error *error) {
    while (self->from < self->to && !self->stopped) {
        if (!put(self, self->input + self->from, self->to - self->from, error)) return false;
        self->from = self->to;
        if (!fill(self, error)) return false;
    }
    return true;
}

static bool inflate_long_member(Unpacker *self, Error *error) {
    z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) return fail_no_memory(error);
    bool ok = true;
    for (int status = Z_OK; ok && status == Z_OK && !self->stopped;) {
        stream.next_in = self->input + self->from;
        stream.avail_in = (uInt)(self->to - self->from);
        stream.next_out = self->block;
        stream.avail_out = BLOCK;
        status = inflate(&stream, Z_NO_FLUSH);
        self->from = self->to - stream.avail_in;
        ok = put(self, self->block, BLOCK - stream.avail_out, error) && fill(self, error);
        if (status != Z_OK && status != Z_STREAM_END)
            stop(self, status == Z_BUF_ERROR ? CUT_OFF : DAMAGED);
    }
    inflateEnd(&stream);
    return ok;
}

/* libdeflate is three times as fast as zlib, but takes only members that fit in memory whole. */
static bool gunzip(Unpacker *self, Error *error) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater || fail_no_memory(error);
    /* Like gzip, ignore the zeros with which tapes and block devices pad a file. */
    while (ok && !self->stopped && self->from < self->to && self->input[self->from]) {
        size_t used, made;
        if (libdeflate_gzip_decompress_ex(inflater, self->input + self->from, self->to - self->from,
                                          self->block, BLOCK, &used, &made) == LIBDEFLATE_SUCCESS) {
            self->from += used;
            ok = put(self, self->block, made, error) && fill(self, error);
        } else {
            ok = inflate_long_member(self, error);
        }
    }
    libdeflate_free_decompressor(inflater);
    return ok;
}

static bool unzstd(Unpacker *self, Error *error) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) return fail_no_memory(error);
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, ZSTD_LONGEST_WINDOW_LOG);
    bool ok = true;
    for (size_t owed = 1; ok && !self->stopped && (owed || self->from < self->to);) {
        ZSTD_inBuffer in = {self->input, self->to, self->from};
        ZSTD_outBuffer out = {self->block, BLOCK, 0};
        owed = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(owed))
            stop(self, DAMAGED);
        else if (owed && !out.pos && in.pos == self->from)
            stop(self, CUT_OFF);
        self->from = in.pos;
        ok = put(self, self->block, out.pos, error) && fill(self, error);
    }
    ZSTD_freeDCtx(context);
    return ok;
}

static bool open_private_file(const char *directory, Source *out, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/heaphound-XXXXXX", directory);
    *out = (Source){mkostemp(path, O_CLOEXEC)};
    if (out->fd < 0)
        return fail(error, "can't unpack into %s: %m; choose another --temp-dir", directory);
    unlink(path);
    return true;
}

bool unpack(int fd, uint64_t size, const char *temp_dir, SourceVetter *vet, Source *out,
            Error *error) {
    progress_phase("unpack");
    if (!open_private_file(temp_dir, out, error)) return false;
    Unpacker self = {.fd = fd, .size = size, .out = out, .temp_dir = temp_dir, .vet = vet};
    self.input = column_new("input", INPUT + BLOCK, 1, error);
    if (!self.input) return false;
    self.block = self.input + INPUT;
    bool ok = fill(&self, error);
    Packing packing = packing_of(self.input, self.to);
    ok = ok && (packing == PACKING_GZIP   ? gunzip(&self, error)
                : packing == PACKING_ZSTD ? unzstd(&self, error)
                                          : copy(&self, error));
    column_free(self.input);
    return ok;
}
