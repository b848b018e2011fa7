/* The cache: a daemon keeps parsed libraries from one build to the next, and ages them by builds.
 */
#include <heaphound/cache.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIBRARY_SIZE = 100000 };

static hh_status load(void *argument, const void *path, size_t length, void **value,
                      size_t *bytes) {
    (void)argument;
    printf(" [loading %.*s]", (int)length, (const char *)path);
    *value = calloc(1, LIBRARY_SIZE);
    *bytes = LIBRARY_SIZE;
    return *value ? HH_OK : HH_NO_MEMORY;
}

static void unload(void *builds, void *library) {
    (void)builds;
    free(library);
}

static uint64_t builds_so_far(void *builds) {
    return *(const uint64_t *)builds;
}

static void use(hh_cache *cache, const char *path) {
    hh_cache_entry *entry;
    if (hh_cache_get(cache, path, strlen(path), load, NULL, &entry) != HH_OK) return;
    /* Here hh_cache_value(entry) is safe to use, however short memory gets. */
    hh_cache_release(entry);
}

int main(void) {
    uint64_t builds = 0;
    hh_cache *cache = hh_cache_create(&(hh_cache_options){
        .free_value = unload,
        .context = &builds,
        .clock = builds_so_far,
        .strong_age = 2,
        .soft_age = 4,
    });
    if (!cache) return 1;

    for (builds = 1; builds <= 8; builds++) {
        printf("build %" PRIu64 ":", builds);
        use(cache, "core.jar");
        if (builds == 1 || builds == 4) use(cache, "tests.jar");
        hh_cache_figures now = hh_cache_get_figures(cache);
        printf(" %" PRIu64 " strong, %" PRIu64 " soft\n", now.strong_entries, now.soft_entries);
    }
    hh_cache_figures all = hh_cache_get_figures(cache);
    printf("hits %" PRIu64 ", misses %" PRIu64 ", evictions %" PRIu64 "\n", all.hits, all.misses,
           all.evictions);
    hh_cache_destroy(cache);
    return 0;
}
