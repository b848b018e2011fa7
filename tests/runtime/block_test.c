#include "runtime/support.h"

#include <errno.h>
#include <heaphound/block.h>
#include <heaphound/job.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static bool is_all(const char *bytes, size_t size, char value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void resize_at_random(const hh_block_options *options) {
    hh_job *job = hh_job_begin(NULL, "blocks");
    for (uint64_t round = 1; round <= 6; round++) {
        uint64_t seed = round;
        size_t size = 0;
        char *block = hh_block_alloc(hh_tag_named("array"), 0, options);
        for (int step = 0; step < 12; step++) {
            size_t wanted = random_below(&seed, random_below(&seed, 2) ? 9000 : 5 * MIB);
            size_t kept = wanted < size ? wanted : size;
            block = hh_block_resize(block, wanted);
            REQUIRE(block && (uintptr_t)block % 16 == 0);
            assert_true(is_all(block, kept, 'x') && is_all(block + kept, wanted - kept, 0));
            memset(block, 'x', size = wanted);
            assert_int_equal(hh_block_size(block), size);
            assert_int_equal(hh_job_bytes(job), size);
        }
        assert_int_equal(hh_block_tag(block), hh_tag_named("array"));
        hh_block_free(block);
    }
    assert_int_equal(hh_job_bytes(job), 0);
    hh_job_end(job, HH_RESULT_OK);
}

TEST(resizing_keeps_the_old_and_zeroes_the_new) {
    resize_at_random(NULL);
}

TEST(the_same_holds_in_files_and_none_is_left) {
    char directory[] = "/tmp/heaphound-test-XXXXXX";
    REQUIRE(mkdtemp(directory));
    int first_free = dup(0);
    close(first_free);
    resize_at_random(&(hh_block_options){.directory = directory});
    assert_int_equal(rmdir(directory), 0);
    assert_int_equal(dup(0), first_free);
    close(first_free);

    assert_null(hh_block_alloc(HH_TAG_OTHER, MIB, &(hh_block_options){.directory = directory}));
    assert_int_equal(errno, ENOENT);
}

TEST(a_full_disk_is_a_failed_call) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3 * MIB, before.rlim_max});
    hh_block_options options = {.directory = "/tmp"};
    char *block = hh_block_alloc(HH_TAG_OTHER, 2 * MIB, &options);
    void *grown = block ? hh_block_resize(block, 4 * MIB) : NULL;
    int failure = errno;
    void *large = hh_block_alloc(HH_TAG_OTHER, 4 * MIB, &options);
    setrlimit(RLIMIT_FSIZE, &before);

    REQUIRE(block && !grown && !large);
    assert_int_equal(failure, EFBIG);
    assert_true(is_all(block, 2 * MIB, 0));
    hh_block_free(block);
}

static size_t resident_pages(const char *bytes, size_t size) {
    static unsigned char pages[64 * MIB / 4096];
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = 0;
    REQUIRE(mincore((void *)((uintptr_t)bytes & -page), size, pages) == 0);
    for (size_t i = 0; i < size / page; i++) count += pages[i] & 1;
    return count;
}

TEST(a_reservation_costs_nothing_until_it_is_sized) {
    hh_job *job = hh_job_begin(NULL, "reserve");
    char *block = hh_block_alloc(HH_TAG_OTHER, 64 * MIB, &(hh_block_options){.reserve_only = true});
    REQUIRE(block);
    assert_in_range(resident_pages(block, 64 * MIB), 0, 2);
    memset(block, 'x', 1000);
    assert_int_equal(hh_job_peak(job), 0);
    block = hh_block_resize(block, 1000);
    assert_true(is_all(block, 1000, 'x'));
    assert_int_equal(hh_job_peak(job), 1000);
    hh_block_free(block);
    hh_job_end(job, HH_RESULT_OK);
}

TEST(large_blocks_start_near_a_huge_page_even_after_moving) {
    char *blocks[4];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = hh_block_alloc(HH_TAG_OTHER, 3 * MIB, NULL);
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        assert_in_range((uintptr_t)blocks[i] % (2 * MIB), 1, 8192);
        blocks[i] = hh_block_resize(blocks[i], 41 * MIB);
        assert_in_range((uintptr_t)blocks[i] % (2 * MIB), 1, 8192);
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++) hh_block_free(blocks[i]);
}

TEST(impossible_sizes_fail) {
    char *block = hh_block_alloc(HH_TAG_OTHER, 10, NULL);
    for (size_t size = SIZE_MAX; size > SIZE_MAX / 16; size /= 2) {
        assert_null(hh_block_alloc(HH_TAG_OTHER, size, NULL));
        assert_int_equal(errno, ENOMEM);
        assert_null(hh_block_resize(block, size));
    }
    assert_int_equal(hh_block_size(block), 10);
    hh_block_free(block);
    hh_block_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(resizing_keeps_the_old_and_zeroes_the_new),
        CASE(the_same_holds_in_files_and_none_is_left),
        CASE(a_full_disk_is_a_failed_call),
        CASE(a_reservation_costs_nothing_until_it_is_sized),
        CASE(large_blocks_start_near_a_huge_page_even_after_moving),
        CASE(impossible_sizes_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
