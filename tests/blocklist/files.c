/* The stored format, damaged files, bad arguments and failing allocations. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "failing_alloc.h"
#include "fixture.h"

static const char *golden_text(void) {
    size_t size;
    return (const char *)test_read_file(golden_path("blocklist-v1.txt"), &size);
}

static void check_golden_answers(const bloomline_blocklist *list, bool exact) {
    static const char *const addresses[][2] = {{"192.0.2.1", "192.0.2.1"},
                                               {"192.0.2.2", "-"},
                                               {"198.51.100.9", "198.51.100.0/24"},
                                               {"198.51.100.7", "@@198.51.100.7"},
                                               {"203.0.113.77", "203.0.113.5-203.0.113.77"},
                                               {"2001:db8::1", "2001:db8::1"},
                                               {"2001:db8:1::9", "2001:db8:1::/48"},
                                               {"a.ok.wild.example", "@@*.ok.wild.example"},
                                               {"url.example", "-"}};
    static const char *const texts[][2] = {{"exact.example", "exact.example"},
                                           {"b\xC3\xBC"
                                            "cher.example",
                                            "xn--bcher-kva.example"},
                                           {"a.wild.example", "*.wild.example"},
                                           {"url.example/dir/x", "url.example/dir/"},
                                           {"url.example/a b?q=1", "url.example/a%20b?q=1"},
                                           {"192.0.2.9/x", "192.0.2.9/x"}};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        CHECK_VERDICT(list, addresses[i][0], addresses[i][1]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK_VERDICT(list, texts[i][0], exact ? texts[i][1] : "");
    CHECK_EQUAL(entry_count(list), 13);
}

/* Opens the file in each of the three ways, and returns the status of the last. */
static bloomline_status open_every_way(const char *path, bool sound, bool exact) {
    size_t size;
    const uint8_t *bytes = test_read_file(path, &size);
    uint8_t *unaligned = (uint8_t *)test_alloc(size + 1) + 1;
    memcpy(unaligned, bytes, size);
    bloomline_blocklist *lists[3];
    const bloomline_status statuses[] = {
        bloomline_blocklist_load(&lists[0], path, NULL),
        bloomline_blocklist_map(&lists[1], path, NULL),
        bloomline_blocklist_load_buffer(&lists[2], unaligned, size, NULL)};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        CHECK_EQUAL(statuses[i] == BLOOMLINE_OK, sound);
        CHECK_EQUAL(lists[i] != NULL, sound);
        if (sound) check_golden_answers(lists[i], exact);
        bloomline_blocklist_free(lists[i]);
    }
    return statuses[2];
}

static void check_is_golden(const bloomline_blocklist *list, const char *path) {
    CHECK_OK(bloomline_blocklist_save(list, test_path("again")));
    size_t size, golden_size;
    const uint8_t *again = test_read_file(test_path("again"), &size);
    const uint8_t *golden = test_read_file(path, &golden_size);
    CHECK(size == golden_size && memcmp(again, golden, size) == 0);
}

/* They hold an alias, which is no longer written. */
TEST(golden_files_are_read_and_answer_as_new_ones_do) {
    for (int exact = 0; exact < 2; exact++) {
        const char *path = golden_path(exact ? "blocklist-v1.blb" : "blocklist-v1-filter-only.blb");
        open_every_way(path, true, exact);
        bloomline_blocklist_builder *builder = new_builder();
        CHECK_OK(add_list(builder, "blocklist-v1.txt", golden_text(), 0, NULL));
        check_golden_answers(finish(builder, exact ? 0 : 1e-6), exact);
    }
}

TEST(golden_files_of_version_2_are_read_and_written_again) {
    size_t size;
    const char *text = (const char *)test_read_file(golden_path("blocklist-v2.txt"), &size);
    enum { NAME_COUNT = 2000 }; /* enough for a static filter to be the smaller */
    char *names = test_alloc(NAME_COUNT * sizeof "n2000.example\n"), *end = names;
    for (int i = 1; i <= NAME_COUNT; i++) end += sprintf(end, "n%d.example\n", i);
    for (int exact = 0; exact < 2; exact++) {
        const char *name = exact ? "blocklist-v2.blb" : "blocklist-v2-static.blb";
        const bloomline_blocklist_build_options options = {
            sizeof options, exact ? 0 : 1e-6, exact ? 0 : BLOOMLINE_BUILD_STATIC_FILTER};
        bloomline_blocklist *built, *golden;
        bloomline_blocklist_builder *builder = new_builder();
        CHECK_OK(add_list(builder, "blocklist-v2.txt", text, 0, NULL));
        if (!exact) CHECK_OK(add_list(builder, "(standard input)", names, 0, NULL));
        CHECK_OK(bloomline_blocklist_build(&built, builder, &options));
        if (exact) check_is_golden(built, golden_path(name));
        CHECK_OK(bloomline_blocklist_map(&golden, golden_path(name), NULL));
        CHECK_VERDICT(golden, "a.b.below.example", exact ? "*.*.below.example" : "");
        CHECK_VERDICT(golden, "ok.below.example", exact ? "*.*.below.example" : "");
        CHECK_VERDICT(golden, "a.ok.below.example", "@@*.*.ok.below.example");
        CHECK_VERDICT(golden, "below.example", "-");
        CHECK_VERDICT(built, "n7.example", exact ? "n7.example" : "");
        CHECK_VERDICT(golden, "n7.example", exact ? "n7.example" : "");
        bloomline_blocklist_free(golden);
        bloomline_blocklist_free(built);
        bloomline_blocklist_builder_free(builder);
    }
}

TEST(the_golden_file_of_version_3_is_read_and_written_again) {
    static const char *const names[] = {"blocklist-v3-ads.txt", "blocklist-v3-malware.txt"};
    bloomline_blocklist_builder *builder = new_builder();
    for (size_t i = 0, size; i < COUNT_OF(names); i++)
        CHECK_OK(add_list(builder, names[i],
                          (const char *)test_read_file(golden_path(names[i]), &size), 0, NULL));
    check_is_golden(finish(builder, 0), golden_path("blocklist-v3.blb"));
    bloomline_blocklist *list;
    CHECK_OK(bloomline_blocklist_map(&list, golden_path("blocklist-v3.blb"), NULL));
    CHECK_VERDICT(list, "x.ok.ads.example", "@@*.ok.ads.example");
    CHECK_VERDICT(list, "c2.ok.ads.example", "c2.ok.ads.example");
    CHECK_VERDICT(list, "vip.ok.ads.example", "*.vip.ok.ads.example");
    CHECK_VERDICT(list, "x.corp.example", "@@*.corp.example");
    CHECK_VERDICT(list, "bad.corp.example", "*.bad.corp.example");
    CHECK_VERDICT(list, "192.0.2.1", "@@192.0.2.0/28");
    CHECK_VERDICT(list, "192.0.2.7", "192.0.2.7");
    CHECK_VERDICT(list, "b\u00FCcher.example", "xn--bcher-kva.example");
    size_t lists[2], count;
    CHECK_OK(bloomline_blocklist_lists_of(list, "192.0.2.99", 10, lists, 1, &count));
    CHECK(count == 2 && lists[0] == 0);
    bloomline_blocklist_free(list);
}

/* The first release stored a host that IDNA refused as it was. */
TEST(a_url_with_an_unconverted_host_is_still_found) {
    bloomline_blocklist *list;
    CHECK_OK(bloomline_blocklist_map(&list, golden_path("blocklist-v1-unconverted.blb"), NULL));
    CHECK_VERDICT(list, "http://ab--c.b\u00FCcher.example/x", "ab--c.b%C3%BCcher.example/x");
    bloomline_blocklist_free(list);
}

/* Some file systems flush a file that is truncated and written again, which is slow. */
static void write_new_file(const char *path, const void *data, size_t size) {
    remove(path);
    test_write_file(path, data, size);
}

TEST(any_cut_flip_or_extra_byte_is_an_error) {
    size_t size;
    uint8_t *bytes = test_read_file(golden_path("blocklist-v1.blb"), &size);
    const char *path = test_path("damaged");
    for (size_t i = 0; i < size; i++) {
        write_new_file(path, bytes, i);
        CHECK_STATUS(open_every_way(path, false, true),
                     i ? BLOOMLINE_ERROR_TRUNCATED : BLOOMLINE_ERROR_FORMAT);
        const uint8_t bit = (uint8_t)(1 << random_below(8));
        bytes[i] ^= bit;
        write_new_file(path, bytes, size);
        open_every_way(path, false, true);
        bytes[i] ^= bit;
    }
    test_write_file(path, bytes, size + 1);
    CHECK_STATUS(open_every_way(path, false, true), BLOOMLINE_ERROR_CORRUPT);
    bytes[8] = 4;
    test_write_file(path, bytes, size);
    CHECK_STATUS(open_every_way(path, false, true), BLOOMLINE_ERROR_VERSION);
    CHECK_STATUS(open_every_way(golden_path("blocklist-v1.txt"), false, true),
                 BLOOMLINE_ERROR_FORMAT);
}

TEST(a_copy_survives_overwriting_and_a_mapping_survives_saving) {
    const char *path = test_path("list");
    bloomline_blocklist *copy, *mapped;
    CHECK_OK(bloomline_blocklist_save(compile(golden_text()), path));
    CHECK_OK(bloomline_blocklist_load(&copy, path, NULL));
    test_write_file(path, "", 0);
    check_golden_answers(copy, true);
    CHECK_OK(bloomline_blocklist_save(copy, path));
    CHECK_OK(bloomline_blocklist_map(&mapped, path, NULL));
    CHECK_OK(bloomline_blocklist_save(compile("other.example"), path));
    check_golden_answers(mapped, true);
    bloomline_blocklist_free(copy);
    bloomline_blocklist_free(mapped);
}

TEST(bad_arguments_fail_and_never_read_as_not_listed) {
    const uint32_t addresses[3] = {0};
    uint64_t bitmap = 0;
    CHECK_STATUS(bloomline_blocklist_check_ipv4(NULL, addresses, 3, &bitmap, NULL),
                 BLOOMLINE_ERROR_ARGUMENT);
    CHECK_EQUAL(bitmap, 7);
    const bloomline_blocklist *list = compile("a.example");
    CHECK_STATUS(bloomline_blocklist_check_texts(list, NULL, NULL, 2, &bitmap, NULL),
                 BLOOMLINE_ERROR_ARGUMENT);
    CHECK_EQUAL(bitmap, 3);
    CHECK_OK(bloomline_blocklist_check_ipv6(list, NULL, 0, NULL, NULL));
    for (size_t i = 0; i < 1000; i++)
        CHECK_TEXT(bloomline_blocklist_entry_list(list, random64() | 1), "");

    bloomline_blocklist *made;
    CHECK_STATUS(bloomline_blocklist_load(&made, test_path("missing"), NULL), BLOOMLINE_ERROR_IO);
    CHECK_EQUAL(errno, ENOENT);
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_STATUS(add_list(builder, "list", "a.example", 1 << 20, NULL), BLOOMLINE_ERROR_ARGUMENT);
    const bloomline_blocklist_build_options options = {sizeof options, NAN, 0};
    CHECK_STATUS(bloomline_blocklist_build(&made, builder, &options), BLOOMLINE_ERROR_ARGUMENT);
    CHECK_VERDICT(finish(builder, 0), "a.example", "-");
}

/* Each step is tried again after its failure, which must therefore have changed nothing. */
#define RETRY(call)                                                                                \
    for (bloomline_status status; (status = (call)) != BLOOMLINE_OK; failures++)                   \
    CHECK_STATUS(status, BLOOMLINE_ERROR_MEMORY)

TEST(every_allocation_may_fail) {
    const char *text = golden_text(), *path = golden_path("blocklist-v1.blb");
    const char *saved = test_path("saved");
    static const char *const repeats[] = {
        "192[.]0[.]2[.]1",   "192.0.2.1\thost.example",          "ALL: \\\n192.0.2.1",
        "deny 192.0.2.1;",   "||192.0.2.1^$important",           "{\"ip\": \"192.0.2.1\"}\n{}",
        "add set 192.0.2.1", "32.1.2.0.192.rpz-ip.zone. CNAME ."};
    for (int exact = 0; exact < 2; exact++) {
        const bloomline_blocklist_build_options options = {sizeof options, exact ? 0 : 1e-6, 0};
        bool failed = true;
        for (size_t successes = 0; failed; successes++) {
            size_t failures = 0;
            bloomline_blocklist_builder *builder;
            bloomline_blocklist *built, *loaded, *mapped;
            failing_alloc_arm(successes);
            RETRY(bloomline_blocklist_builder_create(&builder));
            RETRY(add_list(builder, "csv", "id,ip\n1,192.0.2.1\n", 0, "ip"));
            RETRY(add_list(builder, "json", "{\"ip\": [\"::ffff:192.0.2.1\"], \"n\": 1}", 0, "ip"));
            RETRY(add_list(builder, "plain", text, 0, NULL));
            for (size_t i = 0; i < COUNT_OF(repeats); i++)
                RETRY(add_list(builder, "repeat", repeats[i], 0, "ip"));
            RETRY(bloomline_blocklist_build(&built, builder, &options));
            RETRY(bloomline_blocklist_save(built, saved));
            RETRY(bloomline_blocklist_load(&loaded, path, NULL));
            RETRY(bloomline_blocklist_map(&mapped, path, NULL));
            failed = failing_alloc_disarm();
            CHECK(failures <= failed);
            CHECK_EQUAL(bloomline_blocklist_builder_count(builder), 15 + COUNT_OF(repeats));
            if (exact) check_golden_answers(built, exact);
            CHECK_VERDICT(built, "a.wild.example", "*.wild.example");
            check_golden_answers(loaded, true);
            check_golden_answers(mapped, true);
            bloomline_blocklist_builder_free(builder);
            bloomline_blocklist_free(built);
            bloomline_blocklist_free(loaded);
            bloomline_blocklist_free(mapped);
        }
    }
}
