/* Describes a planted graph for snapshot.test.mjs, and writes it to the file that is named. */
#include <heaphound/job.h>
#include <heaphound/snapshot.h>
#include <string.h>

enum { CHAIN = 50000 };

static char cache, table, items[3], stray, forgotten, links[CHAIN], texts[2];

static void describe_cache(hh_snapshot *snapshot) {
    hh_snapshot_field(snapshot, &cache, "table", &table); /* before either is described */
    hh_snapshot_field(snapshot, &cache, "nothing", NULL);
    hh_snapshot_weak_field(snapshot, &cache, "recent", &links[CHAIN - 1]);
    for (uint32_t i = 0; i < 3; i++) {
        hh_snapshot_object(snapshot, &items[i], "Item", 1000);
        hh_snapshot_element(snapshot, &table, 10 * i, &items[i]);
    }
    hh_snapshot_field(snapshot, &cache, "forgotten", &forgotten);
    hh_snapshot_object(snapshot, &table, "Table", 200);
    hh_snapshot_object(snapshot, &cache, "Cache", 30);
    hh_snapshot_object(snapshot, &cache, "Again", 999);
    hh_snapshot_root(snapshot, "cache", &cache);
}

static void describe_texts(hh_snapshot *snapshot) {
    static const char odd[] = "\"\\\n\0 \xc3\xa9\xf0\x9f\x90\x95 \xc0\xaf\xed\xa0\x80\xe2\x82";
    char long_text[2000];
    memset(long_text, 'x', sizeof long_text);
    long_text[1023] = '\xc3';
    long_text[1024] = '\xa9';
    hh_snapshot_string(snapshot, &texts[0], odd, sizeof odd - 1, 20);
    hh_snapshot_string(snapshot, &texts[1], long_text, sizeof long_text, 2000);
    hh_snapshot_root(snapshot, "odd", &texts[0]);
    hh_snapshot_root(snapshot, "long", &texts[1]);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    hh_job *job = hh_job_begin(NULL, "writer");
    hh_snapshot *snapshot = hh_snapshot_create();
    describe_cache(snapshot);
    describe_texts(snapshot);
    hh_snapshot_object(snapshot, &stray, "Stray", 7);
    hh_snapshot_root(snapshot, "log", links);
    for (size_t i = 0; i < CHAIN; i++) {
        hh_snapshot_object(snapshot, &links[i], "Link", 24);
        hh_snapshot_field(snapshot, &links[i], "next", i + 1 < CHAIN ? &links[i + 1] : NULL);
    }
    hh_status status = hh_snapshot_write(snapshot, argv[1]);
    if (status != HH_OK) perror(hh_status_text(status));
    hh_snapshot_destroy(snapshot);
    uint64_t disturbance = hh_job_peak(job);
    hh_job_end(job, HH_RESULT_OK);
    return status != HH_OK || disturbance > 0;
}
