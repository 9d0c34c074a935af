// Sketches come from users' tables, so their readers must refuse or survive any damage.
#include "functions/sketches/frequent.h"
#include "functions/sketches/hll.h"
#include "functions/sketches/kll.h"
#include "functions/sketches/theta.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

typedef void Maker(Arena *arena, const Vector *values, Text *out);
// Reads a sketch, and if that succeeds merges it and asks it everything.
typedef bool User(Arena *arena, Str bytes);

static void make_hll(Arena *arena, const Vector *values, Text *out) {
    const ItemHash *hashes = sketch_hash_items(arena, values);
    Hll sketch = hll_new(arena, 8);
    for (size_t i = 0; i < values->count; i++)
        hll_add(arena, &sketch, hashes[i]);
    hll_write(&sketch, out);
}

static bool use_hll(Arena *arena, Str bytes) {
    Hll sketch, other;
    if (!hll_read(arena, bytes, &sketch) || !hll_read(arena, bytes, &other))
        return false;
    hll_merge(arena, &sketch, &other);
    hll_write(&sketch, &(Text){arena});
    assert_true(hll_estimate(&sketch) >= 0);
    return true;
}

static void make_theta(Arena *arena, const Vector *values, Text *out) {
    const ItemHash *hashes = sketch_hash_items(arena, values);
    Theta sketch = {0};
    for (size_t i = 0; i < values->count; i++)
        theta_add(arena, &sketch, hashes[i], 16);
    theta_settle(&sketch, 16);
    theta_write(&sketch, out);
}

static bool use_theta(Arena *arena, Str bytes) {
    Theta sketch, copy;
    if (!theta_read(arena, bytes, &sketch))
        return false;
    Text written = {arena};
    theta_write(&sketch, &written);
    assert_true(theta_read(arena, text_str(&written), &copy));
    theta_subtract(&copy, &sketch);
    assert_true(theta_estimate(&copy) == 0);
    return true;
}

static void make_kll(Arena *arena, const Vector *values, Text *out) {
    Kll sketch = kll_new(arena, KLL_LEAST_K);
    for (size_t i = 0; i < values->count; i++)
        kll_add(arena, &sketch, (int64_t)vector_integer(values, i));
    kll_write(&sketch, &type_bigint, out);
}

static bool use_kll(Arena *arena, Str bytes) {
    Kll sketch, merged = kll_new(arena, KLL_LEAST_K);
    if (!kll_read(arena, bytes, &type_bigint, &sketch))
        return false;
    assert_true(kll_merge(arena, &merged, &sketch) && kll_merge(arena, &merged, &sketch));
    kll_describe(&merged, &type_bigint, &(Text){arena});
    if (merged.total > 0) {
        KllRanks ranks = kll_ranks(arena, &merged);
        assert_int_equal(ranks.items[ranks.count - 1].rank, 2 * sketch.total);
    }
    return true;
}

static void make_frequent(Arena *arena, const Vector *values, Text *out) {
    const Counter *counters = frequent_counters(arena, values);
    Frequent sketch = frequent_new(arena, 12);
    for (size_t i = 0; i < values->count; i++)
        frequent_add(arena, &sketch, counters[i]);
    frequent_write(&sketch, &type_bigint, out);
}

static bool use_frequent(Arena *arena, Str bytes) {
    Frequent sketch, merged = frequent_new(arena, 6);
    if (!frequent_read(arena, bytes, &type_bigint, 0, &sketch))
        return false;
    frequent_merge(arena, &merged, &sketch);
    assert_in_range(frequent_items(arena, &merged).count, 0, 6);
    return true;
}

// The copy is exactly as long as the bytes, so that a sanitizer sees a read past them.
static bool use_copy(MemoryPool *pool, User *use, Str bytes, size_t at, uint8_t flipped) {
    Arena *arena = arena_create(pool);
    char *copy = malloc(MAX(bytes.length, 1));
    copy_bytes(copy, bytes.data, bytes.length);
    if (flipped)
        copy[at] = (char)(copy[at] ^ flipped);
    bool is_read = use(arena, (Str){copy, bytes.length});
    free(copy);
    arena_release(arena);
    return is_read;
}

static void damage(Maker *make, User *use) {
    static const size_t sizes[] = {0, 1, 5, 20, 300};
    MemoryPool *pool = pool_new(BIT(30));
    Arena *arena = arena_create(pool);
    Vector *values = vector_new(arena, &type_bigint, 0);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        while (values->count < sizes[i])
            vector_append_integer(arena, values, (int128_t)(values->count * values->count % 211));
        Text text = {arena};
        make(arena, values, &text);
        Str bytes = text_str(&text);
        assert_true(use_copy(pool, use, bytes, 0, 0));
        assert_false(use_copy(pool, use, bytes, 2, 1)); // of another family
        assert_false(use_copy(pool, use, (Str){bytes.data, 7}, 0, 0));
        for (size_t at = 0; at < bytes.length; at++) {
            use_copy(pool, use, (Str){bytes.data, at}, 0, 0);
            for (int bit = 0; bit < 8; bit++)
                use_copy(pool, use, bytes, at, (uint8_t)BIT(bit));
        }
    }
    arena_release(arena);
    pool_free(pool);
}

static void damaged_hll(UNUSED void **state) { damage(make_hll, use_hll); }
static void damaged_theta(UNUSED void **state) { damage(make_theta, use_theta); }
static void damaged_kll(UNUSED void **state) { damage(make_kll, use_kll); }
static void damaged_frequent_items(UNUSED void **state) { damage(make_frequent, use_frequent); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_hll),
        cmocka_unit_test(damaged_theta),
        cmocka_unit_test(damaged_kll),
        cmocka_unit_test(damaged_frequent_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
