#include "runtime/support.h"

#include <heaphound/job.h>
#include <heaphound/undo.h>

enum { CELLS = 16, DEEPEST = 8 };

typedef struct {
    int cells[CELLS];
    int height; /* of a stack that only callbacks can pop */
} World;

static World world;
static hh_undo_log *undo_log;

/* Also shows that a callback may go through code that records. */
static void pop(void *pushed_at) {
    assert_int_equal((uintptr_t)pushed_at % 16, 0);
    assert_int_equal(HH_UNDO_SAVE(undo_log, world.height), HH_OK);
    assert_int_equal(--world.height, *(int *)pushed_at);
    hh_undo_scope scope;
    assert_int_equal(hh_undo_begin(undo_log, &scope), HH_INVALID);
}

static void change_world(uint64_t *seed) {
    if (random_below(seed, 4) == 0) {
        assert_int_equal(hh_undo_on_rollback(undo_log, pop, &world.height, sizeof(int)), HH_OK);
        world.height++;
        return;
    }
    size_t at = random_below(seed, sizeof world.cells);
    size_t size = 1 + random_below(seed, sizeof world.cells - at);
    assert_int_equal(hh_undo_save(undo_log, (char *)world.cells + at, size), HH_OK);
    memset((char *)world.cells + at, (int)random_below(seed, 256), size);
}

/* The model copies the whole world at each scope. */
TEST(follows_the_model) {
    struct {
        hh_undo_scope scope;
        World world;
        size_t entries;
    } open[DEEPEST];
    size_t depth = 0, entries = 0;
    uint64_t seed = 1;
    hh_job *job = hh_job_begin(NULL, "undo");
    undo_log = hh_undo_create(HH_TAG_OTHER);
    for (int step = 0; step < 50000; step++) {
        uint64_t choice = random_below(&seed, 100);
        if (choice < 60) {
            change_world(&seed);
            entries += depth > 0;
        } else if (choice < 85 && depth < DEEPEST) {
            assert_int_equal(hh_undo_begin(undo_log, &open[depth].scope), HH_OK);
            open[depth].world = world;
            open[depth++].entries = entries;
        } else if (depth > 0) {
            depth = random_below(&seed, 5) ? depth - 1 : random_below(&seed, depth);
            bool commit = choice % 2;
            World expected = commit ? world : open[depth].world;
            assert_int_equal(
                (commit ? hh_undo_commit : hh_undo_rollback)(undo_log, open[depth].scope), HH_OK);
            assert_int_equal(hh_undo_rollback(undo_log, open[depth].scope), HH_INVALID);
            assert_memory_equal(&world, &expected, sizeof world);
            if (!commit || depth == 0) entries = open[depth].entries;
        }
        assert_int_equal(hh_undo_depth(undo_log), depth);
        assert_int_equal(hh_undo_size(undo_log), entries);
        assert_int_equal(hh_job_bytes(job) == 0, depth == 0);
    }
    hh_undo_destroy(undo_log);
    assert_int_equal(hh_job_bytes(job), 0);
    hh_job_end(job, HH_RESULT_OK);
}

TEST(logs_are_independent_and_closed_scopes_stay_closed) {
    hh_undo_log *one = hh_undo_create(HH_TAG_OTHER), *other = hh_undo_create(HH_TAG_OTHER);
    int mine = 1, yours = 1;
    hh_undo_scope closed, first, second;
    hh_undo_begin(one, &closed);
    hh_undo_commit(one, closed);
    hh_undo_begin(one, &first);
    hh_undo_begin(other, &second);
    HH_UNDO_SAVE(one, mine);
    HH_UNDO_SAVE(other, yours);
    mine = yours = 2;
    assert_int_equal(hh_undo_rollback(one, closed), HH_INVALID);
    assert_int_equal(mine, 2);
    hh_undo_rollback(one, first);
    hh_undo_destroy(other);
    assert_int_equal(mine, 1);
    assert_int_equal(yours, 2);
    hh_undo_destroy(one);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(follows_the_model),
        CASE(logs_are_independent_and_closed_scopes_stay_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
