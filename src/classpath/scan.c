/* The classpath is read in waves of a few entries, which bounds the open files and the memory for
 * their directories. A wave passes through four steps, and four successive waves take theirs at
 * once: list     its entries are listed, or found in the cache; claim    their classes claim their
 * names, in the order of the classpath; read     the classes that won are read, in batches, so that
 * one large jar fills all cores; collect  they join the snapshot, and the entries are closed. So
 * neither the result nor any message depends on timing.
 */
#include "classpath/scan.h"

#include <stdio.h>

#include "base/progress.h"
#include "base/units.h"
#include "classpath/hash.h"
#include "classpath/link.h"
#include "classpath/summary.h"

enum { WAVE_ENTRIES = 32, WAVE_BYTES = 16 << 20, BATCH_CLASSES = 128, BATCH_BYTES = 1 << 20 };

typedef struct {
    const ClasspathEntry *entry;
    Container container;
    JarKey key;
    enum { NOT_CACHED, CACHE_HIT, CACHE_MISS } cached;
    AbiClasses classes; /* unless they are from the cache, one for each item of the container */
    bool *shadowed;
} Input;

typedef struct {
    Input *input;
    size_t from, to;
} Batch;

typedef struct {
    Input items[WAVE_ENTRIES];
    size_t count;
    VEC(Batch) batches;
} Wave;

typedef struct {
    _Alignas(64) Draft draft;
    struct libdeflate_decompressor *inflater;
} Worker;

typedef struct {
    ScanSetting *setting;
    Snapshot *snapshot;
    IntMap claims; /* for each name and release, the first entry that has it */
    Wave *listing, *claiming, *reading, *collecting;
    Worker *workers;
} Scan;

static bool name_classes(Scan *scan, Input *input, Error *error) {
    if (!vec_reserve(&input->classes, input->container.items.count, "listings", error))
        return false;
    FOR_EACH (item, &input->container.items) {
        const char *name = hh_intern(scan->setting->workspace->names, item->class_name.data,
                                     item->class_name.size);
        if (!name) return fail_no_memory(error);
        input->classes.items[input->classes.count++] = (AbiClass){name, .release = item->release};
    }
    return true;
}

static bool list_input(Scan *scan, Input *input, unsigned worker, Error *error) {
    const JarCache *cache = &scan->setting->cache;
    if ((cache->directory || cache->memory) && !container_is_folder(&input->container)) {
        if (!jar_cache_key(cache, &input->container, &input->key, error)) return false;
        bool hit =
            jar_cache_load(cache, &input->key, scan->setting->workspace, worker, &input->classes);
        input->cached = hit ? CACHE_HIT : CACHE_MISS;
        if (hit) return true;
    }
    return container_list(&input->container, input->entry->path, error) &&
           name_classes(scan, input, error);
}

static uint64_t claim_key(const char *name, unsigned release) {
    return release ? hash_mix((uintptr_t)name, release) >> 1 : (uintptr_t)name;
}

/* Within one jar it is the last of a name that compilers take. */
static bool claim_names(Scan *scan, Input *input, Error *error) {
    const uint64_t claimant = (uintptr_t)input->entry;
    input->shadowed = COLUMN_NEW("listings", input->classes.count, bool, error);
    if (!input->shadowed) return false;
    for (size_t at = input->classes.count; at--;) {
        const AbiClass *type = &input->classes.items[at];
        uint64_t base = type->release ? intmap_get(&scan->claims, claim_key(type->name, 0)) : 0;
        uint64_t *holder = intmap_at(&scan->claims, claim_key(type->name, type->release), error);
        if (!holder) return false;
        input->shadowed[at] = *holder || (base && base != claimant);
        if (!*holder) *holder = claimant;
    }
    return true;
}

/* The cache needs even the shadowed classes, which on another classpath may not be. */
static bool needs_reading(const Input *input, size_t at) {
    return input->cached == CACHE_MISS || (input->cached == NOT_CACHED && !input->shadowed[at]);
}

static bool plan_batches(Wave *wave, Input *input, Error *error) {
    for (size_t at = 0; at < input->classes.count;) {
        size_t from = at, count = 0, bytes = 0;
        for (; at < input->classes.count && count < BATCH_CLASSES && bytes < BATCH_BYTES; at++) {
            if (!needs_reading(input, at)) continue;
            count++;
            bytes += input->container.items.items[at].stored_size;
        }
        if (count && !vec_push(&wave->batches, "listings", error, (Batch){input, from, at}))
            return false;
    }
    return true;
}

static bool read_items(Worker *worker, Input *input, const ClassItem *const *items, size_t count,
                       Error *error) {
    Container *container = &input->container;
    hh_arena *scratch = worker->draft.scratch;
    Bytes bytes[BATCH_CLASSES];
    if (count && !container_fetch(container, items, count, scratch, bytes, error)) return false;
    hh_mark fetched = hh_arena_mark(scratch);
    for (size_t at = 0; at < count; at++) {
        AbiClass *type = &input->classes.items[items[at] - container->items.items];
        if (!container_unpack(container, items[at], worker->inflater, scratch, &bytes[at], error) ||
            !abi_summarize(&worker->draft, bytes[at], type, error))
            return false;
        hh_arena_rollback(scratch, fetched);
    }
    return true;
}

/* Classes that look anonymous wait for the others, which may tell that they are. */
static bool read_batch(Worker *worker, Batch batch, Error *error) {
    Input *input = batch.input;
    abi_forget_anonymous(&worker->draft);
    for (int late = false; late <= true; late++) {
        const ClassItem *items[BATCH_CLASSES] = {0};
        size_t count = 0;
        for (size_t at = batch.from; at < batch.to; at++) {
            if (!needs_reading(input, at)) continue;
            const ClassItem *item = &input->container.items.items[at];
            if (late != (!item->release && abi_may_be_anonymous(item->class_name))) continue;
            if (late && abi_known_anonymous(&worker->draft, item->class_name))
                input->classes.items[at].flags = CLASS_IRRELEVANT;
            else
                items[count++] = item;
        }
        if (!read_items(worker, input, items, count, error)) return false;
    }
    return true;
}

static bool prepare_worker(Scan *scan, unsigned number, Error *error) {
    Worker *worker = &scan->workers[number];
    if (worker->inflater) return true;
    worker->draft.names = scan->setting->workspace->names;
    worker->draft.arena = scan->setting->workspace->arenas[number];
    worker->draft.scratch = hh_arena_create(hh_tag_named("class files"));
    if (worker->draft.scratch) worker->inflater = libdeflate_alloc_decompressor();
    return worker->inflater || fail_no_memory(error);
}

static bool read_as(Scan *scan, unsigned number, Batch batch, Error *error) {
    if (!prepare_worker(scan, number, error)) return false;
    Worker *worker = &scan->workers[number];
    bool read = read_batch(worker, batch, error);
    hh_arena_reset(worker->draft.scratch);
    return read || fail_within(error, "%s", batch.input->entry->path);
}

static void warn_of_oddities(const Scan *scan, const Input *input) {
    static const struct {
        unsigned flag;
        const char *text;
    } oddities[] = {
        {CLASS_TOO_NEW, "class version newer than Java 25, so hashed whole"},
        {CLASS_MALFORMED, "not a well-formed class file, so hashed whole"},
        {CLASS_ODD_METADATA, "Kotlin metadata of an unknown version or form, so hashed whole"},
        {CLASS_MISPLACED, "the path is not the class's name, so no compiler finds it; left out"},
    };
    for (size_t kind = 0; kind < COUNT_OF(oddities); kind++) {
        const char *example = NULL;
        size_t count = 0;
        for (size_t at = 0; at < input->classes.count; at++)
            if (input->classes.items[at].flags & oddities[kind].flag && !input->shadowed[at])
                if (!count++) example = input->classes.items[at].name;
        if (!count) continue;
        char others[64] = "";
        if (count > 1) snprintf(others, sizeof others, " and %s more", human_count(count - 1).text);
        Error warning;
        error_set(&warning, "%s: %s.class%s: %s", input->entry->path, example, others,
                  oddities[kind].text);
        scan->setting->warn(scan->setting->context, warning.message);
    }
}

/* A cache that can't be written costs only time. */
static void update_cache(ScanSetting *setting, const Input *input) {
    setting->figures.hits += input->cached == CACHE_HIT;
    setting->figures.misses += input->cached == CACHE_MISS;
    if (input->cached == CACHE_HIT) setting->figures.bytes_saved += input->container.source.size;
    Error warning;
    if (input->cached != CACHE_MISS ||
        jar_cache_store(&setting->cache, &input->key, &input->classes, &warning))
        return;
    error_prefix(&warning, "%s is not cached", input->entry->path);
    setting->warn(setting->context, warning.message);
}

/* What only the main thread may do for an entry that has been read. */
static bool conclude(Scan *scan, const Input *input, Error *error) {
    if (!container_check_unchanged(&input->container, error))
        return fail_within(error, "%s", input->entry->path);
    warn_of_oddities(scan, input);
    update_cache(scan->setting, input);
    return true;
}

static bool collect(Scan *scan, const Input *input, Error *error) {
    AbiLevel level = input->entry->level;
    bool coarse =
        level == LEVEL_CLASS || (level == LEVEL_AUTO && !container_is_folder(&input->container));
    ScanFigures *figures = &scan->setting->figures;
    figures->entries++;
    figures->class_files += input->classes.count;
    for (size_t at = 0; at < input->classes.count; at++) {
        AbiClass type = input->classes.items[at];
        type.flags |= coarse ? CLASS_COARSE : 0;
        figures->shadowed += input->shadowed[at];
        if (input->shadowed[at] || type.flags & CLASS_IRRELEVANT) continue;
        if (!vec_push(&scan->snapshot->classes, "classes", error, type)) return false;
    }
    return true;
}

static bool open_wave(Wave *wave, const ClasspathEntry *entries, size_t count, Error *error) {
    for (uint64_t bytes = 0; wave->count < MIN(count, WAVE_ENTRIES) && bytes < WAVE_BYTES;) {
        Input *input = &wave->items[wave->count];
        *input = (Input){&entries[wave->count++]};
        if (!container_open(&input->container, input->entry->path, error))
            return fail_within(error, "%s", input->entry->path);
        bytes += input->container.source.size;
    }
    return true;
}

static void close_wave(Wave *wave) {
    while (wave->count) {
        Input *input = &wave->items[--wave->count];
        container_close(&input->container);
        vec_free(&input->classes);
        column_free(input->shadowed);
    }
    vec_free(&wave->batches);
}

static bool claim_wave(Scan *scan, Wave *wave, Error *error) {
    for (Input *input = wave->items; input < wave->items + wave->count; input++)
        if (!claim_names(scan, input, error) || !plan_batches(wave, input, error)) return false;
    return true;
}

static bool collect_wave(Scan *scan, Wave *wave, Error *error) {
    for (size_t at = 0; at < wave->count; at++)
        if (!collect(scan, &wave->items[at], error)) return false;
    close_wave(wave);
    return true;
}

enum { COLLECT_TASK, CLAIM_TASK, FIRST_LIST_TASK };

/* The batches come last, since they are the smallest tasks and even out the end. */
static bool run_task(void *context, size_t task, unsigned worker, Error *error) {
    Scan *scan = context;
    if (task == COLLECT_TASK) return collect_wave(scan, scan->collecting, error);
    if (task == CLAIM_TASK) return claim_wave(scan, scan->claiming, error);
    task -= FIRST_LIST_TASK;
    if (task >= scan->listing->count)
        return read_as(scan, worker, scan->reading->batches.items[task - scan->listing->count],
                       error);
    Input *input = &scan->listing->items[task];
    return list_input(scan, input, worker, error) || fail_within(error, "%s", input->entry->path);
}

static bool advance_waves(Scan *scan, Error *error) {
    progress_phase("read classes");
    size_t tasks = FIRST_LIST_TASK + scan->listing->count + scan->reading->batches.count;
    if (!parallel_for(tasks, run_task, scan, error)) return false;
    progress_phase("update cache");
    for (size_t at = 0; at < scan->reading->count; at++)
        if (!conclude(scan, &scan->reading->items[at], error)) return false;
    Wave *empty = scan->collecting;
    scan->collecting = scan->reading;
    scan->reading = scan->claiming;
    scan->claiming = scan->listing;
    scan->listing = empty;
    return true;
}

static bool waves_remain(const Scan *scan) {
    return scan->claiming->count || scan->reading->count || scan->collecting->count;
}

bool abi_scan(ScanSetting *setting, const ClasspathEntry *entries, size_t count, Snapshot *snapshot,
              Error *error) {
    Worker workers[MAX_WORKERS] = {0};
    Wave waves[4] = {0};
    Scan scan = {setting, snapshot, {0}, &waves[0], &waves[1], &waves[2], &waves[3], workers};
    bool scanned = jar_cache_prepare(&setting->cache, error);
    for (size_t opened = 0; scanned && (opened < count || waves_remain(&scan));) {
        scanned =
            opened == count || open_wave(scan.listing, entries + opened, count - opened, error);
        opened += scan.listing->count;
        scanned = scanned && advance_waves(&scan, error);
    }
    for (size_t at = 0; at < COUNT_OF(waves); at++) close_wave(&waves[at]);
    for (Worker *worker = workers; worker < workers + MAX_WORKERS; worker++) {
        draft_free(&worker->draft);
        hh_arena_destroy(worker->draft.scratch);
        libdeflate_free_decompressor(worker->inflater);
    }
    intmap_free(&scan.claims);
    return scanned && abi_link(setting->workspace, snapshot, error);
}
