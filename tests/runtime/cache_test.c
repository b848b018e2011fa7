#include "runtime/support.h"

#include <heaphound/cache.h>
#include <stdatomic.h>

enum { KEYS = 24, LIMIT = 10000 };

typedef struct {
    size_t key;
} Value;

static uint64_t now, available;
static atomic_int live, computed;

static size_t size_of(size_t key) {
    return key % 7 * 50;
}

static hh_status make_value(void *argument, const void *key, size_t key_size, void **value,
                            size_t *bytes) {
    (void)argument, (void)key_size;
    Value *made = malloc(sizeof *made);
    REQUIRE(made);
    made->key = *(const size_t *)key;
    *value = made;
    *bytes = size_of(made->key);
    live++;
    computed++;
    return HH_OK;
}

static void free_value(void *context, void *value) {
    (void)context;
    live--;
    free(value);
}

static uint64_t fake_clock(void *context) {
    (void)context;
    return now;
}

static hh_memory fake_memory(void *context) {
    (void)context;
    return (hh_memory){.available = available, .limit = LIMIT};
}

static hh_cache *create(hh_cache_options options) {
    now = 0, available = LIMIT, live = computed = 0;
    options.free_value = free_value;
    options.clock = fake_clock;
    options.memory = fake_memory;
    if (!options.memory_interval_ns) options.memory_interval_ns = UINT64_MAX;
    return hh_cache_create(&options);
}

static hh_cache_entry *get(hh_cache *cache, size_t key) {
    hh_cache_entry *entry;
    REQUIRE(hh_cache_get(cache, &key, sizeof key, make_value, NULL, &entry) == HH_OK);
    REQUIRE(((Value *)hh_cache_value(entry))->key == key);
    return entry;
}

/* The model has no lists: it finds the least recently used entry by looking at all of them. */
typedef enum { ABSENT, IN_USE, STRONG, SOFT } Tier;

typedef struct {
    hh_cache_options options;
    struct {
        Tier tier;
        uint64_t order, used_at;
        hh_cache_entry *held;
    } keys[KEYS];
    uint64_t releases;
    bool is_short;
    hh_cache_figures counts;
} Model;

static uint64_t total(const Model *model, Tier tier, bool bytes) {
    uint64_t sum = 0;
    for (size_t key = 0; key < KEYS; key++)
        if (model->keys[key].tier == tier) sum += bytes ? size_of(key) : 1;
    return sum;
}

/* Moves the oldest entry of a tier, and returns its size. */
static uint64_t drop_oldest(Model *model, Tier from, Tier to) {
    size_t oldest = KEYS;
    for (size_t key = 0; key < KEYS; key++)
        if (model->keys[key].tier == from &&
            (oldest == KEYS || model->keys[key].order < model->keys[oldest].order))
            oldest = key;
    REQUIRE(oldest < KEYS);
    model->keys[oldest].tier = to;
    model->counts.evictions += to == ABSENT;
    return size_of(oldest);
}

static void model_settle(Model *model) {
    for (size_t key = 0; key < KEYS; key++) {
        Tier *tier = &model->keys[key].tier;
        uint64_t age = now - model->keys[key].used_at;
        if (*tier == STRONG && (model->is_short || age >= model->options.strong_age)) *tier = SOFT;
        if (*tier >= STRONG && age >= model->options.soft_age) {
            *tier = ABSENT;
            model->counts.evictions++;
        }
    }
    while (total(model, STRONG, true) > model->options.strong_bytes ||
           total(model, STRONG, false) > model->options.strong_entries)
        drop_oldest(model, STRONG, SOFT);
    while (total(model, SOFT, true) > model->options.soft_bytes) drop_oldest(model, SOFT, ABSENT);
}

static uint64_t model_evict(Model *model, Tier tier, uint64_t freed, uint64_t wanted) {
    while (freed < wanted && total(model, tier, false)) freed += drop_oldest(model, tier, ABSENT);
    return freed;
}

static void get_or_release(Model *model, hh_cache *cache, size_t key) {
    if (model->keys[key].tier == IN_USE) {
        assert_int_equal(((Value *)hh_cache_value(model->keys[key].held))->key, key);
        hh_cache_release(model->keys[key].held);
        model->keys[key].tier = STRONG;
        model->keys[key].order = ++model->releases;
        model->keys[key].used_at = now;
        model_settle(model);
        return;
    }
    model_settle(model);
    model->counts.misses += model->keys[key].tier == ABSENT;
    model->counts.hits += model->keys[key].tier != ABSENT;
    model->counts.soft_hits += model->keys[key].tier == SOFT;
    model->keys[key].tier = IN_USE;
    model->keys[key].held = get(cache, key);
}

static void random_step(Model *model, hh_cache *cache, uint64_t *seed) {
    size_t key = random_below(seed, KEYS);
    uint64_t choice = random_below(seed, 100);
    if (choice < 80) {
        get_or_release(model, cache, key);
        if (choice < 60 && model->keys[key].tier == IN_USE) get_or_release(model, cache, key);
    } else if (choice < 92) {
        now += random_below(seed, 10);
    } else if (choice < 96) {
        available = random_below(seed, 2) ? LIMIT : 500 + random_below(seed, 2000);
        hh_cache_maintain(cache);
        model->is_short = available < LIMIT / 5;
        model_settle(model);
        model_evict(model, SOFT, available, LIMIT / 10);
    } else if (choice < 97) {
        uint64_t wanted = random_below(seed, 1500);
        uint64_t freed = model_evict(model, STRONG, model_evict(model, SOFT, 0, wanted), wanted);
        assert_int_equal(hh_cache_shed(cache, wanted), freed);
    } else if (model->keys[key].tier != IN_USE) {
        assert_int_equal(hh_cache_remove(cache, &key, sizeof key), model->keys[key].tier != ABSENT);
        model->keys[key].tier = ABSENT;
    }
}

static void compare(const Model *model, hh_cache *cache) {
    hh_cache_figures expected = model->counts, actual = hh_cache_get_figures(cache);
    expected.strong_entries = total(model, STRONG, false);
    expected.strong_bytes = total(model, STRONG, true);
    expected.soft_entries = total(model, SOFT, false);
    expected.soft_bytes = total(model, SOFT, true);
    expected.in_use_entries = total(model, IN_USE, false);
    expected.in_use_bytes = total(model, IN_USE, true);
    assert_memory_equal(&actual, &expected, sizeof actual);
    assert_int_equal(live, KEYS - total(model, ABSENT, false));
    assert_int_equal(computed, expected.misses);
}

TEST(follows_the_model) {
    for (uint64_t round = 1; round <= 30; round++) {
        uint64_t seed = round;
        Model model = {0};
        model.options.strong_bytes = 1 + random_below(&seed, 1500);
        model.options.strong_entries = 1 + random_below(&seed, 12);
        model.options.soft_bytes = 1 + random_below(&seed, 3000);
        model.options.strong_age = 1 + random_below(&seed, 30);
        model.options.soft_age = 1 + random_below(&seed, 90);
        hh_cache *cache = create(model.options);
        for (int step = 0; step < 1500; step++) {
            random_step(&model, cache, &seed);
            compare(&model, cache);
        }
        hh_cache_destroy(cache);
        assert_int_equal(live, total(&model, IN_USE, false));
        for (size_t key = 0; key < KEYS; key++)
            if (model.keys[key].tier == IN_USE) hh_cache_release(model.keys[key].held);
        assert_int_equal(live, 0);
    }
}

TEST(a_removed_value_lives_until_released) {
    hh_cache *cache = create((hh_cache_options){0});
    size_t key = 3;
    assert_null(hh_cache_find(cache, &key, sizeof key));
    hh_cache_entry *old = get(cache, key);
    assert_true(hh_cache_remove(cache, &key, sizeof key));
    hh_cache_entry *fresh = get(cache, key);
    assert_ptr_not_equal(hh_cache_value(old), hh_cache_value(fresh));
    assert_int_equal(hh_cache_shed(cache, UINT64_MAX), 0);
    assert_int_equal(live, 2);
    hh_cache_release(old);
    assert_int_equal(live, 1);
    assert_ptr_equal(hh_cache_find(cache, &key, sizeof key), fresh);
    hh_cache_release(fresh);
    hh_cache_release(fresh);
    hh_cache_destroy(cache);
    assert_int_equal(live, 0);
}

TEST(notices_short_memory_unasked) {
    hh_cache *cache = create((hh_cache_options){.memory_interval_ns = HH_MILLISECOND});
    hh_cache_release(get(cache, 1));
    available = LIMIT / 5 - 1;
    sleep_ms(2);
    hh_cache_release(get(cache, 2));
    assert_int_equal(hh_cache_get_figures(cache).soft_entries, 2);
    hh_cache_destroy(cache);
}

static hh_status ask_for_itself(void *cache, const void *key, size_t key_size, void **value,
                                size_t *bytes) {
    (void)value, (void)bytes;
    hh_cache_entry *entry;
    hh_cache_release(get(cache, 1));
    assert_null(hh_cache_find(cache, key, key_size));
    return hh_cache_get(cache, key, key_size, make_value, NULL, &entry);
}

TEST(a_computation_may_use_the_cache_but_not_its_own_key) {
    hh_cache *cache = create((hh_cache_options){0});
    hh_cache_entry *entry;
    assert_int_equal(hh_cache_get(cache, NULL, 0, ask_for_itself, cache, &entry), HH_INVALID);
    assert_null(entry);
    assert_int_equal(hh_cache_get_figures(cache).strong_entries, 1);
    assert_int_equal(hh_cache_get_figures(cache).in_use_entries, 0);
    hh_cache_destroy(cache);
}

enum { THREADS = 8 };
static hh_cache *shared;
static atomic_int arrived, attempts, failures;

/* Holds on until every thread is about to ask. The first attempt fails. */
static hh_status make_slowly(void *argument, const void *key, size_t key_size, void **value,
                             size_t *bytes) {
    while (arrived < THREADS) sleep_ms(1);
    sleep_ms(10);
    return attempts++ == 0 ? HH_FAILED : make_value(argument, key, key_size, value, bytes);
}

static void *miss_together(void *argument) {
    (void)argument;
    size_t key = 5;
    hh_cache_entry *entry;
    arrived++;
    failures += hh_cache_get(shared, &key, sizeof key, make_slowly, NULL, &entry) == HH_FAILED;
    hh_cache_release(entry);
    return NULL;
}

TEST(concurrent_misses_compute_once) {
    shared = create((hh_cache_options){0});
    run_threads(THREADS, miss_together);
    assert_int_equal(failures, 1);
    assert_int_equal(computed, 1);
    assert_int_equal(hh_cache_get_figures(shared).hits, THREADS - 2);
    hh_cache_destroy(shared);
}

static void *churn(void *argument) {
    uint64_t seed = (size_t)argument;
    for (int i = 0; i < 3000; i++) {
        size_t key = random_below(&seed, KEYS);
        hh_cache_entry *entry = get(shared, key);
        if (i % 5 == 0) hh_cache_remove(shared, &key, sizeof key);
        if (i % 50 == 0) hh_cache_shed(shared, UINT64_MAX);
        if (i % 70 == 0) hh_cache_maintain(shared);
        REQUIRE(((Value *)hh_cache_value(entry))->key == key);
        hh_cache_release(entry);
    }
    return NULL;
}

TEST(values_in_use_survive_other_threads) {
    shared = create((hh_cache_options){.strong_entries = 2, .soft_bytes = 400});
    run_threads(THREADS, churn);
    hh_cache_figures figures = hh_cache_get_figures(shared);
    assert_int_equal(figures.hits + figures.misses, THREADS * 3000);
    assert_int_equal(figures.misses, computed);
    hh_cache_destroy(shared);
    assert_int_equal(live, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(follows_the_model),
        CASE(a_removed_value_lives_until_released),
        CASE(notices_short_memory_unasked),
        CASE(a_computation_may_use_the_cache_but_not_its_own_key),
        CASE(concurrent_misses_compute_once),
        CASE(values_in_use_survive_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
