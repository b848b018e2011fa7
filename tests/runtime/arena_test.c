#include "runtime/support.h"

#include <heaphound/arena.h>

/* NULL unless the test is linked with AddressSanitizer. */
__attribute__((weak)) int __asan_address_is_poisoned(const volatile void *address);

enum { STEPS = 1500 };

typedef struct {
    unsigned char *bytes;
    size_t size;
} Allocation;

typedef struct {
    hh_mark mark;
    size_t allocations, arena_size;
} Checkpoint;

/* Each allocation is filled with its own number, so any overlap shows. */
static void check_contents(const Allocation *allocations, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const unsigned char *bytes = allocations[i].bytes;
        size_t size = allocations[i].size;
        REQUIRE(size == 0 || (bytes[0] == i % 256 && memcmp(bytes, bytes + 1, size - 1) == 0));
    }
}

static Allocation allocate_at_random(hh_arena *arena, uint64_t *seed, size_t number) {
    size_t size = random_below(seed, random_below(seed, 30) ? 200 : 70000);
    size_t alignment = (size_t)1 << random_below(seed, random_below(seed, 20) ? 6 : 18);
    unsigned char *bytes = hh_arena_alloc_aligned(arena, size, alignment);
    REQUIRE(bytes && (uintptr_t)bytes % alignment == 0);
    return (Allocation){memset(bytes, (int)(number % 256), size), size};
}

TEST(allocations_never_overlap_through_rollbacks) {
    static Allocation allocations[STEPS];
    static Checkpoint checkpoints[STEPS];
    for (uint64_t round = 1; round <= 20; round++) {
        uint64_t seed = round;
        size_t count = 0, depth = 0;
        hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
        for (int step = 0; step < STEPS; step++) {
            uint64_t choice = random_below(&seed, 100);
            if (choice < 92) {
                allocations[count] = allocate_at_random(arena, &seed, count);
                count++;
            } else if (choice < 98) {
                checkpoints[depth++] =
                    (Checkpoint){hh_arena_mark(arena), count, hh_arena_size(arena)};
            } else if (depth > 0) {
                check_contents(allocations, count);
                depth -= random_below(&seed, depth < 3 ? depth : 3);
                hh_arena_rollback(arena, checkpoints[depth - 1].mark);
                count = checkpoints[depth - 1].allocations;
                assert_int_equal(hh_arena_size(arena), checkpoints[depth - 1].arena_size);
            }
        }
        check_contents(allocations, count);
        hh_arena_reset(arena);
        assert_int_equal(hh_arena_size(arena), 0);
        hh_arena_destroy(arena);
    }
}

TEST(impossible_requests_fail_and_change_nothing) {
    hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
    assert_non_null(hh_arena_alloc(arena, 0));
    const char *text = hh_arena_copy_text(arena, "kept and more", 4);
    size_t size = hh_arena_size(arena);
    for (size_t below = 0; below < 100; below++)
        assert_null(hh_arena_alloc(arena, SIZE_MAX - below));
    assert_null(hh_arena_alloc_aligned(arena, 8, 0));
    assert_null(hh_arena_alloc_aligned(arena, 8, 12));
    assert_null(hh_arena_alloc_aligned(arena, 8, SIZE_MAX / 2 + 1));
    assert_null(HH_NEW_ARRAY(arena, uint64_t, SIZE_MAX / 8 + 2));
    assert_null(hh_arena_copy_text(arena, "", SIZE_MAX));
    assert_int_equal(hh_arena_size(arena), size);
    assert_string_equal(text, "kept");
    assert_string_equal(hh_arena_copy_text(arena, NULL, 0), "");
    hh_arena_destroy(arena);
    hh_arena_destroy(NULL);
}

TEST(little_is_wasted) {
    static const size_t sizes[] = {1000, 5000, 30000, 33000, 140000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
        size_t asked = 0;
        for (; asked < 8 << 20; asked += sizes[i]) assert_non_null(hh_arena_alloc(arena, sizes[i]));
        assert_in_range(hh_arena_size(arena), asked, asked + asked / 7);
        hh_arena_destroy(arena);
    }
}

TEST(chunks_are_reused_up_to_the_cap) {
    hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
    for (int i = 0; i < 2000; i++) hh_arena_alloc(arena, 1000);
    size_t size = hh_arena_size(arena);
    hh_arena_reset(arena);
    assert_int_equal(hh_spare_chunks_size(), size);
    for (int i = 0; i < 2000; i++) hh_arena_alloc(arena, 1000);
    assert_int_equal(hh_spare_chunks_size(), 0);

    hh_spare_chunks_set_cap(600000);
    hh_arena_destroy(arena);
    assert_in_range(hh_spare_chunks_size(), 500000, 600000);
    hh_spare_chunks_set_cap(0);
    assert_int_equal(hh_spare_chunks_size(), 0);
}

TEST(dead_bytes_are_poisoned) {
    if (!__asan_address_is_poisoned) {
        skip();
        return;
    }
    hh_arena *arena = hh_arena_create(HH_TAG_OTHER);
    char *kept = hh_arena_alloc_aligned(arena, 13, 1);
    hh_mark mark = hh_arena_mark(arena);
    char *near = hh_arena_alloc(arena, 16), *far = hh_arena_alloc(arena, 5000);
    assert_false(__asan_address_is_poisoned(near + 15));
    assert_true(__asan_address_is_poisoned(near + 16));
    assert_true(__asan_address_is_poisoned(kept + 13));
    hh_arena_rollback(arena, mark);
    assert_true(__asan_address_is_poisoned(near));
    assert_true(__asan_address_is_poisoned(far));
    assert_false(__asan_address_is_poisoned(kept));
    assert_false(__asan_address_is_poisoned(kept + 12));
    hh_arena_destroy(arena);
    assert_true(__asan_address_is_poisoned(kept));
}

static hh_tag named[4][100];

static void *name_tags(void *argument) {
    for (size_t i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "tag%zu", i);
        named[(size_t)argument][i] = hh_tag_named(name);
        REQUIRE(strcmp(hh_tag_name(named[(size_t)argument][i]), name) == 0);
    }
    return NULL;
}

TEST(a_name_always_gives_the_same_tag) {
    run_threads(COUNT_OF(named), name_tags);
    for (size_t i = 1; i < COUNT_OF(named); i++)
        assert_memory_equal(named[i], named[0], sizeof named[0]);
    assert_int_equal(hh_tag_named("other"), HH_TAG_OTHER);
    assert_int_equal(hh_tag_named(NULL), HH_TAG_OTHER);
    assert_null(hh_tag_name(101));

    hh_tag cut = hh_tag_named("0123456789012345678901234567890123456789012345\xc3\xa9 and on");
    assert_string_equal(hh_tag_name(cut), "0123456789012345678901234567890123456789012345");
    for (hh_tag tag = cut + 1; tag < HH_MAX_TAGS + 5; tag++) {
        char name[16];
        snprintf(name, sizeof name, "more%u", tag);
        assert_int_equal(hh_tag_named(name), tag < HH_MAX_TAGS ? tag : HH_TAG_OTHER);
    }
    assert_int_equal(hh_tag_named("tag7"), named[0][7]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(allocations_never_overlap_through_rollbacks),
        CASE(impossible_requests_fail_and_change_nothing),
        CASE(little_is_wasted),
        CASE(chunks_are_reused_up_to_the_cap),
        CASE(dead_bytes_are_poisoned),
        CASE(a_name_always_gives_the_same_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
