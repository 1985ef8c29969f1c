/* Every kernel, on every shape of view, against the reference. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "every_kernel.h"
#include "filter/filter.h"
#include "filters.h"
#include "reference.h"
#include "shapes.h"

struct trial {
    struct batch batch;
    uint64_t *present; /* after the first half of the batch is added */
    uint64_t *seen;    /* by a test-and-add of the whole batch after that */
    uint64_t *answers;
    size_t *indexes;
    uint32_t *selection, *selected;
    struct reference after;
};

static bool same_answers(const struct trial *trial, const uint64_t *expected) {
    return memcmp(trial->answers, expected, 8 * BLOOMLINE_BITMAP_WORDS(trial->batch.view.count)) ==
           0;
}

static void check_selected(const bloomline_filter *filter, const struct trial *trial,
                           const char *kernel) {
    const bloomline_keys view = trial->batch.view;
    const size_t count = random_below(2) ? view.count : random_below(view.count + 1);
    const uint64_t way = random_below(3); /* no selection, one apart from the hits, or in place */
    for (uint32_t i = 0; i < count; i++)
        trial->selected[i] = trial->selection[i] = way ? (uint32_t)random_below(view.count) : i;
    const uint32_t *given[] = {NULL, trial->selection, trial->selected};
    const size_t hits =
        bloomline_contains_selected(filter, view, given[way], count, trial->selected);
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        if (bit_at(trial->present, trial->selection[i]))
            CHECK_THAT(trial->selected[listed++] == trial->selection[i], "%s: selected %zu of %zu",
                       kernel, i, count);
    CHECK_EQUAL(listed, hits);
}

static void check_lookups(const bloomline_filter *filter, const struct trial *trial,
                          const char *kernel) {
    const struct batch *batch = &trial->batch;
    memset(trial->answers, 0xA5, 8 * BLOOMLINE_BITMAP_WORDS(batch->view.count));
    const size_t hits = bloomline_contains_batch(filter, batch->view, trial->answers);
    CHECK_THAT(same_answers(trial, trial->present), "%s: %zu lookups", kernel, batch->view.count);
    CHECK_EQUAL(bloomline_contains_batch(filter, batch->view, NULL), hits);
    CHECK_EQUAL(bloomline_contains_indexes(filter, batch->view, trial->indexes), hits);
    size_t listed = 0;
    for (size_t i = 0; i < batch->view.count; i++) {
        const bool present = bit_at(trial->present, i);
        if (present) CHECK_EQUAL(trial->indexes[listed++], i);
        if (i < 8 || batch->view.count - i < 8)
            CHECK_EQUAL(bloomline_contains(filter, batch->keys[i], batch->sizes[i]), present);
    }
    CHECK_EQUAL(listed, hits);
    check_selected(filter, trial, kernel);
}

static void check_kernel(bloomline_filter *filter, const struct trial *trial, const char *kernel,
                         uint8_t *saved) {
    const struct batch *batch = &trial->batch;
    const size_t count = batch->view.count;
    const size_t singles = count / 2 < 3 ? count / 2 : 3;
    size_t stored;
    for (size_t i = 0; i < singles; i++)
        CHECK_OK(bloomline_add(filter, batch->keys[i], batch->sizes[i]));
    CHECK_OK(bloomline_add_batch(
        filter, bloomline_keys_slice(batch->view, singles, count / 2 - singles), &stored));
    CHECK_EQUAL(stored, count / 2 - singles);
    check_lookups(filter, trial, kernel);

    memset(trial->answers, 0xA5, 8 * BLOOMLINE_BITMAP_WORDS(count));
    CHECK_OK(bloomline_test_and_add_batch(filter, batch->view, trial->answers, NULL));
    CHECK_THAT(same_answers(trial, trial->seen), "%s: %zu test-and-adds", kernel, count);
    CHECK_OK(bloomline_save_buffer(filter, saved, bloomline_saved_size(filter)));
    CHECK_THAT(memcmp(reference_open(saved, 0).bits, trial->after.bits, 64 * trial->after.blocks) ==
                   0,
               "%s: the bytes after %zu keys", kernel, count);
}

static struct trial new_trial(const bloomline_filter *filter, enum shape shape, size_t count) {
    const bloomline_info info = info_of(filter);
    const size_t bitmap_size = 8 * BLOOMLINE_BITMAP_WORDS(count);
    return (struct trial){.batch = random_batch_for(info.kind, shape, count, info.seed),
                          .present = test_alloc(bitmap_size),
                          .seen = test_alloc(bitmap_size),
                          .answers = test_alloc_guarded(bitmap_size),
                          .indexes = test_alloc_guarded(count * sizeof(size_t)),
                          .selection = test_alloc_guarded(count * sizeof(uint32_t)),
                          .selected = test_alloc_guarded(count * sizeof(uint32_t))};
}

static void note_answer(uint64_t *bitmap, const struct trial *trial, size_t i) {
    const bool present =
        reference_contains(&trial->after, trial->batch.keys[i], trial->batch.sizes[i]);
    bitmap[i / 64] |= (uint64_t)present << i % 64;
}

static void compare_kernels(bloomline_kind kind, uint64_t capacity, double fpr, enum shape shape,
                            size_t count) {
    bloomline_filter *filter = make_filter(kind, capacity, fpr);
    struct trial trial = new_trial(filter, shape, count);
    const size_t size = bloomline_saved_size(filter);
    uint8_t *saved = malloc(2 * size);
    CHECK(saved);
    CHECK_OK(bloomline_save_buffer(filter, saved + size, size));
    trial.after = reference_open(saved + size, 0);
    CHECK(trial.after.bits);
    for (size_t i = 0; i < count / 2; i++)
        reference_add(&trial.after, trial.batch.keys[i], trial.batch.sizes[i]);
    for (size_t i = 0; i < count; i++) note_answer(trial.present, &trial, i);
    for (size_t i = 0; i < count; i++) {
        note_answer(trial.seen, &trial, i);
        reference_add(&trial.after, trial.batch.keys[i], trial.batch.sizes[i]);
    }
    const char *kernel;
    for (size_t i = 0; (kernel = use_kernel(filter, i)); i++) {
        CHECK_OK(bloomline_clear(filter));
        check_kernel(filter, &trial, kernel, saved);
    }
    free(saved);
    bloomline_free(filter);
}

TEST(the_kernels_under_test_are_named) {
    bloomline_filter *filter = make_filter(BLOOMLINE_BLOCKED, 1, 0.01);
    size_t count = 0;
    for (const char *kernel; (kernel = use_kernel(filter, count)); count++)
        printf("  %s\n", kernel);
    CHECK(count >= 5);
    bloomline_free(filter);
}

/* A few blocks make keys share them; 200,000 keys make a table that is prefetched. */
TEST(batches_of_every_size_to_past_twice_the_pipeline) {
    for (size_t count = 0; count <= 530; count++)
        compare_kernels(BLOOMLINE_BLOCKED, count % 2 ? 200000 : 1 + count / 2, 0.01,
                        (enum shape)random_below(SHAPE_COUNT), count);
}

TEST(every_shape_with_one_to_four_blocks_a_key) {
    static const double rates[] = {1e-2, 1e-4, 1e-6, 1e-9};
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            compare_kernels(BLOOMLINE_BLOCKED, 100000, rates[i], shape, 2000 + random_below(1000));
            compare_kernels(BLOOMLINE_BLOCKED, 200, rates[i], shape, 1000 + random_below(1000));
        }
    }
}

/* 600,000 keys make a table that is prefetched. */
TEST(register_filters_in_every_shape_and_size_of_batch) {
    for (size_t count = 0; count <= 300; count++)
        compare_kernels(BLOOMLINE_REGISTER, count % 7 == 0 ? 600000 : 1 + count / 2, 0.01,
                        (enum shape)random_below(SHAPE_COUNT), count);
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        compare_kernels(BLOOMLINE_REGISTER, 600000, 0.01, shape, 4000 + random_below(1000));
        compare_kernels(BLOOMLINE_REGISTER, 400, 0.01, shape, 1000 + random_below(1000));
        compare_kernels(BLOOMLINE_REGISTER, 4, 0.01, shape, 8);
    }
}

TEST(classic_and_counting_filters) {
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (bloomline_kind kind = BLOOMLINE_CLASSIC; kind <= BLOOMLINE_COUNTING; kind++) {
            compare_kernels(kind, 200000, 0.01, shape, random_below(3000));
            compare_kernels(kind, 100, shape % 2 ? 0.01 : 1e-6, shape, random_below(1500));
        }
    }
}

TEST(cuckoo_lookups_at_every_fingerprint_width) {
    for (unsigned width = 8; width <= 32; width++) {
        const size_t count = random_below(width % 2 ? 100 : 2500);
        bloomline_filter *filter = make_filter(BLOOMLINE_CUCKOO, width % 4 ? count : 200000,
                                               8.0 / (double)(UINT64_C(1) << width));
        struct trial trial = new_trial(filter, (enum shape)(width % SHAPE_COUNT), count);
        for (size_t i = 0; i < count / 2; i++)
            if (!bloomline_contains(filter, trial.batch.keys[i], trial.batch.sizes[i]))
                CHECK_OK(bloomline_add(filter, trial.batch.keys[i], trial.batch.sizes[i]));
        trial.after = reference_open(saved_bytes(filter), 0);
        CHECK_EQUAL(trial.after.fingerprint_bits, width);
        for (size_t i = 0; i < count; i++) note_answer(trial.present, &trial, i);
        const char *kernel;
        for (size_t i = 0; (kernel = use_kernel(filter, i)); i++)
            check_lookups(filter, &trial, kernel);
        bloomline_free(filter);
    }
}

TEST(hashes_are_xxh3) {
    for (size_t round = 0; round < 40 * SHAPE_COUNT; round++) {
        const uint64_t seed = round % 2 ? random64() : 0;
        const struct batch batch =
            random_batch((enum shape)(round % SHAPE_COUNT), random_below(150), seed);
        uint64_t *hashes = test_alloc_guarded(batch.view.count * sizeof *hashes);
        CHECK_OK(bloomline_hash_batch(batch.view, seed, hashes));
        for (size_t i = 0; i < batch.view.count; i++) {
            CHECK_EQUAL(hashes[i], reference_hash(batch.keys[i], batch.sizes[i], seed));
            CHECK_EQUAL(hashes[i], bloomline_hash(batch.keys[i], batch.sizes[i], seed));
        }
    }
}

TEST(packed_keys_at_every_alignment) {
    enum { COUNT = 300 };
    uint8_t *bytes = test_alloc(64 + 37 * COUNT);
    random_bytes(bytes, 64 + 37 * COUNT);
    static const size_t sizes[] = {4, 8, 13, 16, 37};
    bloomline_filter *filter = make_filter(BLOOMLINE_BLOCKED, 2 * COUNT, 0.01);
    for (size_t offset = 0; offset < 64; offset++) {
        const size_t size = sizes[offset / 8 % COUNT_OF(sizes)];
        CHECK_OK(bloomline_clear(filter));
        for (size_t i = 0; i < COUNT; i++)
            CHECK_OK(bloomline_add(filter, bytes + offset + i * size, size));
        for (size_t i = 0; use_kernel(filter, i); i++)
            CHECK_EQUAL(bloomline_contains_batch(
                            filter, bloomline_keys_fixed(bytes + offset, size, size, COUNT), NULL),
                        COUNT);
    }
    bloomline_free(filter);
}

/* The last key ends at a guard page. */
static void check_every_size(bloomline_kind kind, size_t longest) {
    enum { MOST = 150 };
    static const size_t counts[] = {7, 8, 9, 16, 31, 32, 64, MOST};
    bloomline_filter *filter = make_filter(kind, MOST, 0.01);
    const uint64_t seed = info_of(filter).seed;
    for (size_t size = 1; size <= longest; size++) {
        const size_t count = size <= 17 || size % 16 < 2 ? MOST : counts[size % COUNT_OF(counts)];
        uint8_t *bytes = test_alloc_guarded(count * size);
        random_bytes(bytes, count * size);
        const void *starts[MOST];
        size_t sizes[MOST];
        uint64_t hashes[MOST];
        for (size_t i = 0; i < count; i++) {
            starts[i] = bytes + i * size;
            sizes[i] = size;
        }
        const bloomline_keys views[] = {bloomline_keys_fixed(bytes, size, size, count),
                                        bloomline_keys_pointers(starts, size, count),
                                        bloomline_keys_sized(starts, sizes, count)};
        const char *kernel;
        for (size_t k = 0; (kernel = use_kernel(filter, k)); k++) {
            for (size_t v = 0; v < COUNT_OF(views); v++) {
                filter->kernel->hash(views + v, 0, count, seed, hashes);
                for (size_t i = 0; i < count; i++)
                    CHECK_THAT(hashes[i] == reference_hash_for(kind, starts[i], size, seed),
                               "%s: key %zu of %zu bytes in view %zu", kernel, i, size, v);
            }
        }
    }
    bloomline_free(filter);
}

TEST(every_size_of_key_in_every_layout) {
    check_every_size(BLOOMLINE_BLOCKED, 130);
    check_every_size(BLOOMLINE_REGISTER, 42);
}

/* Bursts have a loop for each way in which short keys can lie, and long batches switch between
 * probing halves and whole blocks as the share of hits changes. */
static void check_short_keys(bloomline_kind kind) {
    enum { COUNT = 1500, RUN_OF_HITS = 200 };
    for (size_t size = 4; size <= 16; size += size == 4 ? 4 : 1) {
        bloomline_filter *filter = make_filter(kind, COUNT / 2, 0.01);
        uint8_t *bytes = test_alloc_guarded(COUNT * size);
        random_bytes(bytes, COUNT * size);
        const void **starts = test_alloc_guarded(COUNT * sizeof *starts);
        for (size_t i = 0; i < COUNT; i++) {
            starts[i] = bytes + i * size;
            if (i / RUN_OF_HITS % 2) CHECK_OK(bloomline_add(filter, starts[i], size));
        }
        const struct reference reference = reference_open(saved_bytes(filter), 0);
        bool expected[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            expected[i] = reference_contains(&reference, starts[i], size);
        const char *kernel;
        for (size_t k = 0; (kernel = use_kernel(filter, k)); k++) {
            for (size_t round = 0; round < 2 * 66; round++) {
                const size_t count = round < 2 ? COUNT : round / 2;
                const size_t first = round % 3 ? random_below(COUNT - count + 1) : COUNT - count;
                const bloomline_keys view =
                    round % 2 ? bloomline_keys_pointers(starts + first, size, count)
                              : bloomline_keys_fixed(starts[first], size, size, count);
                uint64_t found[BLOOMLINE_BITMAP_WORDS(COUNT)];
                size_t hits = bloomline_contains_batch(filter, view, found);
                for (size_t i = 0; i < count; i++) {
                    CHECK_THAT(bit_at(found, i) == expected[first + i],
                               "%s: key %zu of %zu, of %zu bytes", kernel, i, count, size);
                    hits -= expected[first + i];
                }
                CHECK_EQUAL(hits, 0);
            }
        }
        bloomline_free(filter);
    }
}

TEST(short_keys_in_bursts_and_in_runs_of_hits_and_misses) {
    check_short_keys(BLOOMLINE_BLOCKED);
    check_short_keys(BLOOMLINE_REGISTER);
}

TEST(the_calls_for_an_integer_agree_with_batches) {
    enum { COUNT = 2000 };
    const uint64_t *keys = random_keys(COUNT);
    for (int way = 0; way < 3; way++) {
        bloomline_filter *filter = make_filter(way == 2 ? BLOOMLINE_REGISTER : BLOOMLINE_BLOCKED,
                                               COUNT / 2, way == 1 ? 1e-6 : 0.1);
        bloomline_filter *batched = copy_of(filter);
        uint64_t expected[BLOOMLINE_BITMAP_WORDS(COUNT)];
        CHECK_OK(bloomline_add_batch(batched, bloomline_keys_u64(keys, COUNT / 2), NULL));
        bloomline_contains_batch(batched, bloomline_keys_u64(keys, COUNT), expected);
        for (size_t k = 0; use_kernel(filter, k); k++) {
            CHECK_OK(bloomline_clear(filter));
            for (size_t i = 0; i < COUNT / 2; i++) CHECK_OK(bloomline_add_u64(filter, keys[i]));
            bloomline_prefetch_batch(filter, bloomline_keys_u64(keys, COUNT));
            CHECK(same_bytes(filter, batched));
            for (size_t i = 0; i < COUNT; i++)
                CHECK_EQUAL(bloomline_contains_u64(filter, keys[i]), bit_at(expected, i));
        }
        bloomline_free(batched);
        bloomline_free(filter);
    }
}
