/* Each kind against an exact set, under random operations and through saving and loading. */
#include <string.h>

#include "filters.h"
#include "shapes.h"

enum { UNIVERSE = 6000, CAPACITY = 1000, MAX_BATCH = 300, MAX_COPIES = 3 };

struct model {
    bloomline_kind kind;
    bloomline_filter *batched;
    bloomline_filter *one_by_one; /* gets the same keys singly, and must stay equal */
    unsigned copies[UNIVERSE];
    uint64_t added_at[UNIVERSE];
    uint64_t adds;
    size_t stored;
};

static bool can_remove(const struct model *model) {
    return model->kind == BLOOMLINE_COUNTING || model->kind == BLOOMLINE_CUCKOO;
}

static bool must_hold(const struct model *model, uint64_t key) {
    if (model->kind == BLOOMLINE_ROTATING && model->adds - model->added_at[key] > CAPACITY)
        return false;
    return model->copies[key] > 0;
}

static void add_some(struct model *model, size_t wanted, bool testing) {
    uint64_t keys[MAX_BATCH] = {0}, seen[BLOOMLINE_BITMAP_WORDS(MAX_BATCH)],
             expected[COUNT_OF(seen)] = {0};
    size_t count = 0;
    for (size_t i = 0; i < wanted; i++) {
        const uint64_t key =
            count && !random_below(8) ? keys[random_below(count)] : random_below(UNIVERSE);
        if (can_remove(model) && (model->stored == CAPACITY || model->copies[key] == MAX_COPIES))
            continue;
        const bool before = bloomline_contains(model->one_by_one, &key, sizeof key);
        bool answer;
        CHECK_OK(bloomline_test_and_add(model->one_by_one, &key, sizeof key, &answer));
        CHECK(answer == before && (answer || !must_hold(model, key)));
        expected[count / 64] |= (uint64_t)answer << count % 64;
        keys[count++] = key;
        model->copies[key]++;
        model->stored++;
        model->added_at[key] = ++model->adds;
    }
    const bloomline_keys view = bloomline_keys_u64(keys, count);
    CHECK_OK(testing ? bloomline_test_and_add_batch(model->batched, view, seen, NULL)
                     : bloomline_add_batch(model->batched, view, NULL));
    CHECK(!testing || memcmp(seen, expected, 8 * BLOOMLINE_BITMAP_WORDS(count)) == 0);
}

static void remove_some(struct model *model, size_t wanted) {
    uint64_t keys[MAX_BATCH] = {0}, removed[BLOOMLINE_BITMAP_WORDS(MAX_BATCH)];
    size_t count = 0;
    for (size_t i = 0; i < 10 * wanted && count < wanted; i++) {
        const uint64_t key = random_below(UNIVERSE);
        if (!model->copies[key]) continue;
        bool was_there;
        CHECK_OK(bloomline_remove(model->one_by_one, &key, sizeof key, &was_there));
        CHECK(was_there);
        keys[count++] = key;
        model->copies[key]--;
        model->stored--;
    }
    CHECK_OK(bloomline_remove_batch(model->batched, bloomline_keys_u64(keys, count), removed));
    for (size_t i = 0; i < count; i++) CHECK(bit_at(removed, i));
}

static void check_model(const struct model *model) {
    static uint64_t keys[UNIVERSE], found[BLOOMLINE_BITMAP_WORDS(UNIVERSE)];
    for (size_t i = 0; i < UNIVERSE; i++) keys[i] = i;
    bloomline_contains_batch(model->batched, bloomline_keys_u64(keys, UNIVERSE), found);
    for (size_t i = 0; i < UNIVERSE; i++)
        CHECK_THAT(bit_at(found, i) || !must_hold(model, i), "%s lost key %zu",
                   bloomline_kind_name(model->kind), i);
    CHECK(same_bytes(model->batched, model->one_by_one));
}

TEST(no_key_is_lost_and_a_batch_acts_as_its_keys_would_one_by_one) {
    static const double rates[] = {0.2, 1e-2, 1e-6};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        FOR_EACH_KIND(kind) {
            struct model *model = test_alloc(sizeof *model);
            model->kind = kind;
            model->batched =
                make_filter(kind, kind == BLOOMLINE_SCALABLE ? 100 : CAPACITY, rates[i]);
            model->one_by_one = copy_of(model->batched);
            for (size_t step = 0; step < 150; step++) {
                const size_t count = random_below(random_below(2) ? MAX_BATCH + 1 : 10);
                const uint64_t action = random_below(10);
                if (action == 0)
                    model->batched = reloaded(model->batched);
                else if (action < 4 && can_remove(model))
                    remove_some(model, count);
                else
                    add_some(model, count, action % 2);
                check_model(model);
            }
            bloomline_free(model->batched);
            bloomline_free(model->one_by_one);
        }
    }
}

TEST(every_kind_takes_every_shape) {
    FOR_EACH_KIND(kind) {
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
            bloomline_filter *filter = make_filter(kind, 1500, 0.01);
            const struct batch batch = random_batch_for(kind, shape, 1500, info_of(filter).seed);
            size_t stored;
            const bloomline_status status = bloomline_add_batch(filter, batch.view, &stored);
            if (kind != BLOOMLINE_CUCKOO) CHECK(status == BLOOMLINE_OK && stored == 1500);
            CHECK(stored >= 4);
            for (size_t i = 0; i < stored; i++)
                CHECK(bloomline_contains(filter, batch.keys[i], batch.sizes[i]));
            CHECK(bloomline_contains_batch(filter, batch.view, NULL) >= stored);
            bloomline_free(filter);
        }
    }
}

TEST(an_operation_that_a_kind_lacks_is_an_error) {
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter(kind, 100, 0.01);
        const bool removes = kind == BLOOMLINE_COUNTING || kind == BLOOMLINE_CUCKOO;
        CHECK_OK(bloomline_add(filter, "a", 1));
        CHECK_STATUS(bloomline_remove(filter, "a", 1, NULL),
                     removes ? BLOOMLINE_OK : BLOOMLINE_ERROR_UNSUPPORTED);
        CHECK_EQUAL(bloomline_contains(filter, "a", 1), !removes);
        CHECK_STATUS(bloomline_advance(filter, 1), BLOOMLINE_ERROR_UNSUPPORTED);
        bloomline_filter *shared;
        const bloomline_options options = {sizeof options, .flags = BLOOMLINE_CONCURRENT};
        CHECK_STATUS(bloomline_copy(&shared, filter, &options),
                     kind <= BLOOMLINE_CLASSIC || kind == BLOOMLINE_ROTATING ||
                             kind == BLOOMLINE_REGISTER
                         ? BLOOMLINE_OK
                         : BLOOMLINE_ERROR_UNSUPPORTED);
        bloomline_free(shared);
        bloomline_free(filter);
    }
}

TEST(removing_absent_keys_changes_nothing_and_removing_all_empties) {
    for (bloomline_kind kind = BLOOMLINE_COUNTING; kind <= BLOOMLINE_CUCKOO; kind++) {
        bloomline_filter *filter = make_filter(kind, 2000, 0.01);
        bloomline_filter *empty = copy_of(filter);
        const bloomline_keys keys = bloomline_keys_u64(random_keys(500), 500);
        CHECK_OK(bloomline_add_batch(filter, keys, NULL));
        bloomline_filter *before = copy_of(filter);
        for (uint64_t key = 0; key < 5000; key++) {
            bool removed = false;
            if (!bloomline_contains(filter, &key, 8))
                CHECK_OK(bloomline_remove(filter, &key, 8, &removed));
            CHECK(!removed);
        }
        CHECK(same_bytes(filter, before));
        CHECK_OK(bloomline_remove_batch(filter, keys, NULL));
        CHECK(same_bytes(filter, empty));
        bloomline_free(filter);
        bloomline_free(empty);
        bloomline_free(before);
    }
}
