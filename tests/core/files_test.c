/* The file format, through files, mappings and buffers. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filters.h"
#include "reference.h"

static bloomline_filter *small_filter(bloomline_kind kind) {
    return make_filled(kind, 60, kind == BLOOMLINE_SCALABLE ? 100 : 60, 0.01);
}

/* Opens the bytes in all four ways, which must agree. */
static bloomline_status open_each_way(const char *path, const uint8_t *bytes, size_t size) {
    bloomline_filter *opened[4];
    unlink(path); /* truncating a file can wait for the disk */
    test_write_file(path, bytes, size);
    const bloomline_status status = bloomline_load_buffer(&opened[0], bytes, size, NULL);
    CHECK_STATUS(bloomline_load(&opened[1], path, NULL), status);
    CHECK_STATUS(bloomline_map(&opened[2], path, NULL), status);
    CHECK_STATUS(bloomline_view(&opened[3], bytes, size, NULL), status);
    for (size_t i = 4; i-- > 0;) {
        CHECK(status == BLOOMLINE_OK ? same_bytes(opened[i], opened[0]) : !opened[i]);
        bloomline_free(opened[i]);
    }
    return status;
}

TEST(any_cut_flipped_or_added_byte_is_an_error) {
    const char *path = test_path("damaged");
    for (bloomline_kind kind = BLOOMLINE_BLOCKED; bloomline_kind_name(kind); kind++) {
        bloomline_filter *filter = small_filter(kind);
        const size_t size = bloomline_saved_size(filter);
        uint8_t *bytes = (uint8_t *)test_alloc(size + 2) + 1;
        CHECK_STATUS(bloomline_save_buffer(filter, bytes, size - 1), BLOOMLINE_ERROR_MEMORY);
        CHECK_OK(bloomline_save_buffer(filter, bytes, size));
        CHECK_OK(open_each_way(path, bytes, size));
        CHECK_STATUS(open_each_way(path, bytes, size + 1), BLOOMLINE_ERROR_CORRUPT);
        for (size_t i = 0; i < size; i++) {
            CHECK_STATUS(open_each_way(path, bytes, i),
                         i < 8 ? BLOOMLINE_ERROR_FORMAT : BLOOMLINE_ERROR_TRUNCATED);
            const uint8_t flip = (uint8_t)(1U << random_below(8));
            bytes[i] ^= flip;
            CHECK_THAT(open_each_way(path, bytes, size) != BLOOMLINE_OK, "byte %zu", i);
            bytes[i] ^= flip;
        }
        bloomline_free(filter);
    }
}

TEST(a_head_is_not_trusted_for_its_checksum) {
    static const struct {
        size_t offset;
        uint8_t value;
        bloomline_status status;
    } changes[] = {
        {8, 2, BLOOMLINE_ERROR_VERSION},       {24, 6, BLOOMLINE_ERROR_VERSION},
        {8, 3, BLOOMLINE_ERROR_VERSION},       {24, 8, BLOOMLINE_ERROR_VERSION},
        {72, 1, BLOOMLINE_ERROR_VERSION},      {76, 1, BLOOMLINE_ERROR_VERSION},
        {100, 1, BLOOMLINE_ERROR_VERSION},     {128 + 63, 1, BLOOMLINE_ERROR_VERSION},
        {55, 0x7F, BLOOMLINE_ERROR_CORRUPT},   {56, 1, BLOOMLINE_ERROR_CORRUPT},
        {128, 0, BLOOMLINE_ERROR_CORRUPT},     {128 + 3, 0xFF, BLOOMLINE_ERROR_TRUNCATED},
        {128 + 7, 4, BLOOMLINE_ERROR_CORRUPT}, {128 + 8, 0, BLOOMLINE_ERROR_CORRUPT},
        {128 + 8, 5, BLOOMLINE_ERROR_CORRUPT}, {12, 0, BLOOMLINE_ERROR_CORRUPT}};
    bloomline_filter *filter = small_filter(BLOOMLINE_BLOCKED);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        uint8_t *bytes = saved_bytes(filter);
        bytes[changes[i].offset] = changes[i].value;
        reference_seal_head(bytes);
        CHECK_STATUS(open_each_way(test_path("forged"), bytes, bloomline_saved_size(filter)),
                     changes[i].status);
    }
    bloomline_free(filter);
}

TEST(a_mapped_filter_is_read_only_and_outlives_a_save_over_it) {
    const char *path = test_path("mapped");
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = small_filter(kind), *mapped;
        CHECK_OK(bloomline_save(filter, path));
        CHECK_OK(bloomline_map(&mapped, path, NULL));
        CHECK_STATUS(bloomline_add(mapped, "a", 1), BLOOMLINE_ERROR_READ_ONLY);
        CHECK_STATUS(bloomline_remove(mapped, "a", 1, NULL), BLOOMLINE_ERROR_READ_ONLY);
        CHECK_STATUS(bloomline_clear(mapped), BLOOMLINE_ERROR_READ_ONLY);
        CHECK_STATUS(bloomline_union(mapped, filter), BLOOMLINE_ERROR_READ_ONLY);
        CHECK_OK(bloomline_clear(filter));
        CHECK_OK(bloomline_save(filter, path));
        CHECK_EQUAL(hits_in_range(mapped, 0, 60), 60);
        bloomline_free(filter);
        bloomline_free(mapped);
    }
}

TEST(a_save_follows_a_link_and_keeps_the_permissions) {
    bloomline_filter *filter = small_filter(BLOOMLINE_BLOCKED);
    const char *target = test_path("target"), *link = test_path("link");
    test_write_file(target, "old", 3);
    CHECK(chmod(target, 0640) == 0 && symlink(target, link) == 0);
    CHECK_OK(bloomline_save(filter, link));
    struct stat file;
    CHECK(lstat(link, &file) == 0 && S_ISLNK(file.st_mode));
    CHECK(stat(target, &file) == 0 && (file.st_mode & 0777) == 0640);
    CHECK_EQUAL(file.st_size, bloomline_saved_size(filter));
    CHECK(bloomline_save(filter, test_path("no/folder")) == BLOOMLINE_ERROR_IO && errno == ENOENT);
    bloomline_free(filter);
    CHECK(bloomline_load(&filter, test_path("none"), NULL) == BLOOMLINE_ERROR_IO &&
          errno == ENOENT);
    CHECK(bloomline_map(&filter, test_path("."), NULL) == BLOOMLINE_ERROR_IO && errno == EISDIR);
}

/* Made by `seq 1 200 | bloomline build --kind KIND -n 200 -p 1e-4 --seed 42`, with -n 64 for the
 * scalable one and -n 150 for the rotating one. */
static const char *golden_filter(bloomline_kind kind) {
    char name[64];
    snprintf(name, sizeof name, "filter-v1-%s.blf", bloomline_kind_name(kind));
    return golden_path(name);
}

static bool reference_finds(uint8_t *file, const char *key) {
    bool found = false;
    for (size_t i = 0; i < reference_table_count(file); i++) {
        const struct reference table = reference_open(file, i);
        found |= reference_contains(&table, key, strlen(key));
    }
    return found;
}

TEST(golden_files_read_as_specified_and_are_written_the_same) {
    for (bloomline_kind kind = BLOOMLINE_BLOCKED; kind <= BLOOMLINE_ROTATING; kind++) {
        size_t size;
        uint8_t *golden = test_read_file(golden_filter(kind), &size);
        CHECK(reference_checksums_hold(golden));
        bloomline_filter *filter;
        CHECK_OK(bloomline_load(&filter, golden_filter(kind), NULL));
        const bloomline_info info = info_of(filter);
        CHECK(info.kind == kind && info.seed == 42 && info.fpr == 1e-4);
        bloomline_filter *rebuilt =
            make_filter_with(info.capacity, 1e-4, (bloomline_options){.kind = kind, .seed = 42});
        for (int i = 1; i <= 400; i++) {
            char key[16];
            const size_t key_size = (size_t)snprintf(key, sizeof key, "%d", i);
            CHECK_EQUAL(bloomline_contains(filter, key, key_size), i <= 200);
            CHECK_EQUAL(reference_finds(golden, key), i <= 200);
            if (i <= 200) CHECK_OK(bloomline_add(rebuilt, key, key_size));
        }
        CHECK(bloomline_saved_size(rebuilt) == size &&
              memcmp(saved_bytes(rebuilt), golden, size) == 0);
        bloomline_free(filter);
        bloomline_free(rebuilt);
    }
}

/* Made from the lines of `seq 1 3000` with seed 42: by bloomline_build_static at a rate of 2^-w. */
TEST(golden_static_files_read_as_specified_and_are_written_the_same) {
    static const int widths[] = {7, 20};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        char name[64];
        size_t size;
        snprintf(name, sizeof name, "filter-v2-static-%d.blf", widths[i]);
        uint8_t *golden = test_read_file(golden_path(name), &size);
        bloomline_filter *filter, *rebuilt;
        CHECK_OK(bloomline_view(&filter, golden, size, NULL));
        const bloomline_options options = {sizeof options, .seed = 42};
        bloomline_static_builder *builder;
        CHECK_OK(bloomline_static_begin(&builder, 1.0 / (1 << widths[i]), &options));
        for (int number = 1; number <= 6000; number++) {
            char key[16];
            const size_t key_size = (size_t)snprintf(key, sizeof key, "%d", number);
            const bool found = bloomline_contains(filter, key, key_size);
            CHECK(found == reference_finds(golden, key) && (found || number > 3000));
            if (number <= 3000)
                CHECK_OK(
                    bloomline_static_add(builder, bloomline_keys_fixed(key, key_size, 0, 1), NULL));
        }
        CHECK_OK(bloomline_static_finish(&rebuilt, builder, 1));
        CHECK(reference_checksums_hold(golden) && same_bytes(rebuilt, filter));
        bloomline_free(filter);
        bloomline_free(rebuilt);
    }
}

/* Blocked filters for 10 keys at 1e-6 with seed 42, each holding the one key given here. */
TEST(golden_typed_files_hold_the_bytes_that_the_format_names) {
    static const struct {
        const char *file, *key, *bytes;
        size_t size;
    } goldens[] = {{"filter-v2-text.blf", "Key", "Key", 3},
                   {"filter-v2-nocase.blf", "K\xC3\x89y", "k\xC3\x89y", 4},
                   {"filter-v2-hex.blf", "00fFa1", "\x00\xFF\xA1", 3},
                   {"filter-v2-int.blf", "-2", "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF", 8}};
    for (size_t i = 0; i < COUNT_OF(goldens); i++) {
        size_t size;
        uint8_t *golden = test_read_file(golden_path(goldens[i].file), &size);
        const struct reference table = reference_open(golden, 0);
        CHECK(reference_contains(&table, goldens[i].bytes, goldens[i].size));
        const bloomline_options options = {.seed = 42, .key_type = (bloomline_key_type)(i + 1)};
        bloomline_filter *filter, *rebuilt = make_filter_with(10, 1e-6, options);
        CHECK_OK(bloomline_view(&filter, golden, size, NULL));
        CHECK_OK(bloomline_add(rebuilt, goldens[i].key, strlen(goldens[i].key)));
        CHECK(memcmp(saved_bytes(rebuilt), golden, size) == 0 && same_bytes(filter, rebuilt));
        bloomline_free(filter);
        bloomline_free(rebuilt);
    }
}

/* A rotating filter for 10 keys at 1e-6 with seed 42, that got the key "a" at time 5000. */
TEST(the_golden_labelled_file_keeps_its_clock_and_columns) {
    const bloomline_options options = {.kind = BLOOMLINE_ROTATING, .seed = 42, .window = 1000};
    bloomline_filter *filter, *rebuilt = make_filter_with(10, 1e-6, options);
    CHECK_OK(bloomline_set_clock(rebuilt, BLOOMLINE_CLOCK_OWN));
    CHECK_OK(bloomline_set_columns(rebuilt, "any,text"));
    CHECK_OK(bloomline_advance(rebuilt, 5000));
    CHECK_OK(bloomline_add(rebuilt, "a", 1));
    CHECK_OK(bloomline_load(&filter, golden_path("filter-v3-labels.blf"), NULL));
    CHECK(same_bytes(filter, rebuilt) && saved_bytes(filter)[8] == 3);
    bloomline_free(rebuilt);
    rebuilt = copy_of(filter);
    const bloomline_info info = info_of(rebuilt);
    CHECK(info.clock == BLOOMLINE_CLOCK_OWN && strcmp(info.columns, "any,text") == 0);
    CHECK_STATUS(bloomline_set_clock(filter, BLOOMLINE_CLOCK_SYSTEM), BLOOMLINE_ERROR_MISMATCH);
    bloomline_free(filter);
    bloomline_free(rebuilt);
}

TEST(columns_are_short_plain_text_and_must_agree_in_a_union) {
    bloomline_filter *ours = small_filter(BLOOMLINE_BLOCKED), *theirs = copy_of(ours);
    char longest[BLOOMLINE_MAX_COLUMNS_TEXT + 2] = {0};
    memset(longest, 'x', sizeof longest - 1);
    CHECK_STATUS(bloomline_set_columns(theirs, longest), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_set_columns(theirs, "a\033"), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_set_clock(theirs, BLOOMLINE_CLOCK_OWN), BLOOMLINE_ERROR_MISMATCH);
    CHECK(same_bytes(ours, theirs));
    CHECK_OK(bloomline_set_columns(theirs, longest + 1));
    CHECK_OK(bloomline_union(ours, theirs));
    ours = reloaded(ours);
    const bloomline_info info = info_of(ours);
    CHECK(strcmp(info.columns, longest + 1) == 0);
    CHECK_OK(bloomline_set_columns(theirs, "x"));
    CHECK_STATUS(bloomline_union(ours, theirs), BLOOMLINE_ERROR_MISMATCH);
    bloomline_free(ours);
    bloomline_free(theirs);
}
