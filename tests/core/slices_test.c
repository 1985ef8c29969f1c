/* A filter that is built in slices is the file that one process writes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bloomline/slices.h"
#include "failing_alloc.h"
#include "filters.h"

static const bloomline_kind kinds[] = {BLOOMLINE_BLOCKED, BLOOMLINE_REGISTER, BLOOMLINE_STATIC};

/* What an engine would keep. */
struct build {
    bloomline_info info;
    uint32_t slices;
    uint64_t *entries;
    size_t *starts;
    const char **paths;
};

static bloomline_options options_of(const bloomline_info *info) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = info->kind;
    options.seed = info->seed;
    options.key_type = info->key_type;
    return options;
}

static bloomline_info planned(bloomline_kind kind, uint64_t capacity, double fpr) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    info.kind = kind;
    info.capacity = capacity;
    info.fpr = fpr;
    info.seed = random64();
    info.key_type = BLOOMLINE_KEY_INT;
    const bloomline_options options = options_of(&info);
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    CHECK_OK(bloomline_plan(&sizing, capacity, fpr, &options));
    info.bytes = sizing.bytes;
    info.probes = sizing.probes;
    return info;
}

static void settle_static(struct build *build) {
    size_t kept = 0;
    for (uint32_t i = 0; i < build->slices; i++) {
        uint64_t *entries = build->entries + build->starts[i];
        size_t count = build->starts[i + 1] - build->starts[i];
        CHECK_OK(bloomline_slices_distinct(build->slices, entries, &count));
        memmove(build->entries + kept, entries, count * sizeof *entries);
        build->starts[i] = kept;
        kept += count;
    }
    build->info.capacity = build->starts[build->slices] = kept;
    while (build->slices > bloomline_slices_limit(&build->info)) {
        build->slices /= 2;
        for (size_t i = 0; i <= build->slices; i++) build->starts[i] = build->starts[2 * i];
    }
}

static bloomline_status write_slice(const struct build *build, uint32_t index) {
    return bloomline_slices_write(
        &build->info, build->slices, index, build->entries + build->starts[index],
        build->starts[index + 1] - build->starts[index], build->paths[index]);
}

static struct build write_slices(bloomline_info info, uint32_t slices, bloomline_keys keys) {
    const size_t each = info.kind == BLOOMLINE_STATIC ? 1 : info.probes;
    struct build build = {info, slices, test_alloc_guarded(keys.count * each * sizeof(uint64_t)),
                          test_alloc_guarded((slices + 1) * sizeof(size_t)),
                          (const char **)test_alloc(slices * sizeof(char *))};
    CHECK_OK(bloomline_slices_route(&info, slices, keys, build.entries, build.starts));
    if (info.kind == BLOOMLINE_STATIC) settle_static(&build);
    for (uint32_t i = 0; i < build.slices; i++) {
        char name[32];
        snprintf(name, sizeof name, "slice-%u", i);
        build.paths[i] = test_path(name);
        CHECK_OK(write_slice(&build, i));
    }
    return build;
}

static bloomline_status join(const struct build *build) {
    return bloomline_slices_join(&build->info, build->slices, build->paths, test_path("joined"));
}

static void check_joined(const bloomline_info *info, bloomline_keys keys) {
    const bloomline_options options = options_of(info);
    bloomline_filter *whole;
    if (info->kind == BLOOMLINE_STATIC) {
        CHECK_OK(bloomline_build_static(&whole, keys, info->fpr, &options, 1));
    } else {
        whole = make_filter_with(info->capacity, info->fpr, options);
        CHECK_OK(bloomline_add_batch(whole, keys, NULL));
    }
    CHECK_OK(bloomline_set_columns(whole, info->columns));
    size_t size;
    const uint8_t *joined = test_read_file(test_path("joined"), &size);
    CHECK_EQUAL(size, bloomline_saved_size(whole));
    CHECK(memcmp(joined, saved_bytes(whole), size) == 0);
    bloomline_free(whole);
}

static void check_build(bloomline_info info, uint32_t slices, bloomline_keys keys) {
    const struct build build = write_slices(info, slices, keys);
    CHECK_OK(join(&build));
    check_joined(&info, keys);
}

static bloomline_keys keys_with_repeats(size_t count) {
    uint64_t *keys = random_keys(count);
    for (size_t i = 0; i < count / 8; i++) keys[random_below(count)] = keys[random_below(count)];
    return bloomline_keys_u64(keys, count);
}

TEST(every_kind_and_rate_gives_the_usual_file) {
    static const double rates[] = {0.1, 0.01, 0.001, 1e-5, 1e-9};
    static const size_t counts[] = {0, 1, 300, 20000};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t rate = 0; rate < COUNT_OF(rates); rate++) {
            if (kinds[kind] == BLOOMLINE_REGISTER && rates[rate] < 0.001) continue;
            const size_t count = counts[(kind + rate) % COUNT_OF(counts)];
            bloomline_info info = planned(kinds[kind], count, rates[rate]);
            if (rate % 2) memcpy(info.columns, "ns", 3);
            check_build(info, 1U << random_below(4), keys_with_repeats(count));
        }
    }
    check_build(planned(BLOOMLINE_BLOCKED, 20000, 1e-9), 8, keys_with_repeats(20000));
}

TEST(static_slices_hold_several_shards_or_are_put_together) {
    const bloomline_keys keys = keys_with_repeats(600000); /* four shards */
    check_build(planned(BLOOMLINE_STATIC, 0, 0.04), 2, keys);
    check_build(planned(BLOOMLINE_STATIC, 0, 0.0005), 16, keys);
}

TEST(a_static_shard_may_have_no_keys) {
    enum { COUNT = 600000 };
    const bloomline_info info = planned(BLOOMLINE_STATIC, 0, 0.001);
    uint64_t *keys = random_keys(COUNT);
    size_t kept = 0;
    for (size_t i = 0; i < COUNT; i++) {
        keys[kept] = keys[i];
        kept += !(bloomline_hash(keys + i, 8, info.seed) * UINT64_C(0x9E3779B97F4A7C15) >> 63);
    }
    check_build(info, 2, bloomline_keys_u64(keys, kept));
}

TEST(a_frequent_key_does_not_swell_its_slice) {
    uint64_t *keys = random_keys(20000);
    for (size_t i = 0; i < 20000; i += 2) keys[i] = 7;
    const struct build build =
        write_slices(planned(BLOOMLINE_BLOCKED, 20000, 0.01), 2, bloomline_keys_u64(keys, 20000));
    CHECK(build.starts[2] < 10100);
}

TEST(a_wrong_slice_is_refused_and_the_old_file_stays) {
    const bloomline_keys keys = keys_with_repeats(300000);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct build good = write_slices(planned(kinds[kind], 300000, 0.01), 2, keys);
        CHECK_OK(join(&good));
        CHECK_STATUS(bloomline_slices_write(&good.info, 2, 1, good.entries, 1, good.paths[1]),
                     BLOOMLINE_ERROR_MISMATCH);

        struct build bad = good;
        bad.info.seed++;
        CHECK_STATUS(join(&bad), BLOOMLINE_ERROR_MISMATCH);
        bad = good;
        bad.paths = (const char *[]){good.paths[1], good.paths[0]};
        CHECK_STATUS(join(&bad), BLOOMLINE_ERROR_MISMATCH);
        bad.paths = (const char *[]){good.paths[0], test_path("none")};
        CHECK_STATUS(join(&bad), BLOOMLINE_ERROR_IO);

        size_t size;
        uint8_t *bytes = test_read_file(good.paths[1], &size);
        test_write_file(good.paths[1], bytes, random_below(size));
        CHECK_STATUS(join(&good), BLOOMLINE_ERROR_CORRUPT);
        for (size_t i = 0; i < 40; i += 3) {
            const size_t place = i < 32 ? i : random_below(size);
            bytes[place] ^= 1;
            test_write_file(good.paths[1], bytes, size);
            CHECK(join(&good) != BLOOMLINE_OK);
            bytes[place] ^= 1;
        }
        if (kinds[kind] == BLOOMLINE_STATIC) {
            good.starts[2]--;
            CHECK_OK(write_slice(&good, 1));
            CHECK_STATUS(join(&good), BLOOMLINE_ERROR_MISMATCH);
        }
        check_joined(&good.info, keys);
    }
}

TEST(bad_arguments_are_refused) {
    bloomline_info info = planned(BLOOMLINE_BLOCKED, 10, 0.01);
    const bloomline_keys text = bloomline_keys_fixed("x", 1, 1, 1);
    uint64_t entry = 0;
    size_t starts[4];
    CHECK_STATUS(bloomline_slices_route(&info, 2, text, &entry, starts), BLOOMLINE_ERROR_KEY_TYPE);
    CHECK_STATUS(bloomline_slices_route(&info, 3, text, &entry, starts), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_slices_route(NULL, 2, text, &entry, starts), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_slices_distinct(0, &entry, starts), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_slices_write(&info, 2, 2, NULL, 0, "x"), BLOOMLINE_ERROR_ARGUMENT);
    info.bytes = 0;
    CHECK_EQUAL(bloomline_slices_limit(&info), 0);
    info.kind = BLOOMLINE_CUCKOO;
    CHECK_STATUS(bloomline_slices_route(&info, 2, text, &entry, starts),
                 BLOOMLINE_ERROR_UNSUPPORTED);
    info.kind = BLOOMLINE_STATIC;
    CHECK_STATUS(bloomline_slices_write(&info, 2, 0, NULL, 0, "x"), BLOOMLINE_ERROR_ARGUMENT);
}

TEST(a_lack_of_memory_is_reported) {
    const bloomline_keys keys = keys_with_repeats(3000);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const struct build build = write_slices(planned(kinds[kind], 3000, 0.01), 1, keys);
        const char *path = test_path("joined");
        for (size_t successes = 0;; successes++) {
            failing_alloc_arm(successes);
            bloomline_status status = write_slice(&build, 0);
            if (status == BLOOMLINE_OK)
                status = bloomline_slices_join(&build.info, 1, build.paths, path);
            const bool failed = failing_alloc_disarm();
            CHECK_STATUS(status, failed ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_OK);
            if (!failed) break;
        }
        check_joined(&build.info, keys);
    }
}
