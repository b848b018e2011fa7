#include "classpath/input/jar.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <zip.h>

#include "base/text.h"
#include "base/units.h"

enum { READ_AHEAD = 32 << 10 };

/* Classes shrink to a half or a third. The allowance is for a small jar of generated tables. */
enum { MAX_INFLATION = 100, INFLATION_ALLOWANCE = 32 << 20 };

struct Jar {
    pthread_mutex_t lock; /* guards all the rest */
    zip_t *zip;
    Window window;
    uint64_t start, size; /* the part of the file that the zip's offsets count in */
    zip_uint64_t position;
    zip_error_t trouble;
};

static zip_int64_t read_for_zip(Jar *jar, void *buffer, size_t size) {
    const uint64_t offset = jar->start + jar->position;
    size = MIN(size, jar->size - jar->position);
    Error error;
    const uint8_t *bytes = window_at(&jar->window, offset, size, &error);
    if (!bytes) {
        zip_error_set(&jar->trouble, ZIP_ER_READ, EIO);
        return -1;
    }
    memcpy(buffer, bytes, size);
    jar->position += size;
    return (zip_int64_t)size;
}

/* libzip reads through this, so that its many small reads and seeks cost no system calls. */
static zip_int64_t serve_zip(void *context, void *data, zip_uint64_t size,
                             zip_source_cmd_t command) {
    Jar *jar = context;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_for_zip(jar, data, size);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position =
            zip_source_seek_compute_offset(jar->position, jar->size, data, size, &jar->trouble);
        if (position >= 0) jar->position = (zip_uint64_t)position;
        return MIN(position, 0);
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)jar->position;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = jar->size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&jar->trouble, data, size);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

static uint64_t load_little(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return le64toh(value);
}

/* A script that was simply put in front of a zip leaves all its offsets short, which libzip doesn't
 * allow for. The directory ends where the closing records begin, and that gives the shortfall. */
static uint64_t script_size(const uint8_t *tail, size_t size, uint64_t tail_offset) {
    enum { END_SIZE = 22, ZIP64_END_SIZE = 56 + 20 };
    for (size_t back = END_SIZE; back <= size; back++) {
        const uint8_t *end = tail + size - back;
        if (memcmp(end, "PK\5\6", 4) != 0 || load_little(end + 20, 2) != back - END_SIZE) continue;
        uint64_t stated = load_little(end + 12, 4) + load_little(end + 16, 4);
        if (end - tail >= ZIP64_END_SIZE && !memcmp(end - ZIP64_END_SIZE, "PK\6\6", 4)) {
            end -= ZIP64_END_SIZE;
            stated = load_little(end + 40, 8) + load_little(end + 48, 8);
        }
        uint64_t actual = tail_offset + (uint64_t)(end - tail);
        return actual - MIN(stated, actual);
    }
    return 0;
}

static bool open_zip(Jar *jar, Error *error) {
    enum { LONGEST_TAIL = 65535 + 22 + 76, SIGNATURE_SIZE = 4 };
    const uint64_t size = jar->window.source->size;
    if (size < SIGNATURE_SIZE)
        return fail(error, "not a jar: it is %s", size ? "too short" : "empty");
    const uint8_t *head = window_at(&jar->window, 0, SIGNATURE_SIZE, error);
    if (!head) return false;
    if (load_u4(head) == 0xCAFEBABE)
        return fail(error, "this is one class; name the folder or jar that holds its package");
    bool begins_as_zip = !memcmp(head, "PK", 2);
    if (!begins_as_zip) {
        size_t tail_size = MIN(size, LONGEST_TAIL);
        const uint8_t *tail = window_at(&jar->window, size - tail_size, tail_size, error);
        if (!tail) return false;
        jar->start = script_size(tail, tail_size, size - tail_size);
    }
    jar->size = size - jar->start;

    zip_error_t problem;
    zip_error_init(&problem);
    zip_source_t *source = zip_source_function_create(serve_zip, jar, &problem);
    jar->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &problem) : NULL;
    if (jar->zip) return true;
    zip_source_free(source);
    if (zip_error_code_zip(&problem) != ZIP_ER_NOZIP)
        error_set(error, "damaged jar: %s", zip_error_strerror(&problem));
    else if (begins_as_zip)
        error_set(error, "damaged jar: its directory is missing or broken; was it cut short?");
    else
        error_set(error, "not a jar or a folder of classes");
    zip_error_fini(&problem);
    return false;
}

static bool add_entry(Container *container, const zip_stat_t *entry, Error *error) {
    bool deflated = entry->comp_method == ZIP_CM_DEFLATE;
    if (entry->encryption_method != ZIP_EM_NONE ||
        !(deflated || entry->comp_method == ZIP_CM_STORE))
        return fail(error, "%s is encrypted, or compressed in a way that no JVM reads",
                    entry->name);
    return vec_push(&container->items, "listings", error,
                    (ClassItem){entry->name, entry->index, (uint32_t)MIN(entry->size, UINT32_MAX),
                                (uint32_t)MIN(entry->comp_size, UINT32_MAX), entry->crc, deflated});
}

static bool check_totals(const Container *container, Error *error) {
    uint64_t stored = 0, unpacked = 0, size = container->source.size;
    FOR_EACH (item, &container->items) {
        stored += item->stored_size;
        unpacked += item->size;
    }
    if (unpacked > MAX_INFLATION * size + INFLATION_ALLOWANCE)
        return fail(error, "refused as a zip bomb: its %s would inflate to %s of classes",
                    human_bytes(size).text, human_bytes(unpacked).text);
    return stored <= size || fail(error, "damaged jar or zip bomb: its entries overlap");
}

bool jar_list(Container *container, Error *error) {
    Jar *jar = container->jar = malloc(sizeof *jar);
    if (!jar) return fail_no_memory(error);
    *jar = (Jar){PTHREAD_MUTEX_INITIALIZER, .window = {&container->source, READ_AHEAD}};
    if (!open_zip(jar, error)) return false;
    for (zip_int64_t at = 0, count = zip_get_num_entries(jar->zip, 0); at < count; at++) {
        zip_stat_t entry;
        if (zip_stat_index(jar->zip, at, ZIP_FL_ENC_RAW, &entry) != 0)
            return fail(error, "damaged jar: %s", zip_strerror(jar->zip));
        if (container_wants(entry.name) && !add_entry(container, &entry, error)) return false;
    }
    return check_totals(container, error);
}

static bool fetch_one(Jar *jar, const ClassItem *item, Bytes into, Error *error) {
    if (!into.size) return true;
    zip_file_t *file = zip_fopen_index(jar->zip, item->index, ZIP_FL_COMPRESSED);
    if (!file) return fail(error, "damaged jar: %s: %s", item->path, zip_strerror(jar->zip));
    bool read = zip_fread(file, (void *)into.data, into.size) == (zip_int64_t)into.size;
    zip_fclose(file);
    return read || fail(error, "damaged jar: %s is cut short or unreadable", item->path);
}

bool jar_fetch(Jar *jar, const ClassItem *const *items, size_t count, const Bytes *stored,
               Error *error) {
    bool read = true;
    pthread_mutex_lock(&jar->lock);
    for (size_t at = 0; read && at < count; at++)
        read = fetch_one(jar, items[at], stored[at], error);
    pthread_mutex_unlock(&jar->lock);
    return read;
}

void jar_close(Jar *jar) {
    if (!jar) return;
    if (jar->zip) zip_discard(jar->zip);
    window_free(&jar->window);
    free(jar);
}
