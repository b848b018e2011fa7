/* The intern pool: many classes name the same few packages. */
#include <heaphound/intern.h>
#include <inttypes.h>
#include <stdio.h>

int main(void) {
    hh_intern_pool *pool = hh_intern_pool_create(&(hh_intern_options){.tag = hh_tag_named("name")});
    if (!pool) return 1;

    const char *wanted = hh_intern_text(pool, "org.example.compiler.pass7");
    int matches = 0;
    for (int i = 0; i < 100000; i++) {
        char package[64];
        snprintf(package, sizeof package, "org.example.compiler.pass%d", i % 200);
        matches += hh_intern_text(pool, package) == wanted; /* no strcmp is needed */
    }

    hh_intern_figures figures = hh_intern_get_figures(pool);
    printf("%d matches\n", matches);
    printf("%" PRIu64 " distinct names in %" PRIu64 " bytes, which saves %" PRId64 "\n",
           figures.distinct, figures.pool_bytes, figures.saved_bytes);
    hh_intern_pool_destroy(pool);
    return wanted ? 0 : 1;
}
