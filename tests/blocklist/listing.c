/* Listing a blocklist's entries and its blocked ranges. */
#include "fixture.h"

struct listing {
    char text[1024];
    size_t size, count, stop_at;
};

static bloomline_status record_entry(void *context, const bloomline_entry *entry) {
    struct listing *listing = context;
    CHECK_EQUAL(entry->text_size, strlen(entry->text));
    listing->size += (size_t)snprintf(
        listing->text + listing->size, sizeof listing->text - listing->size, "(%d %zu %s%s)",
        (int)entry->kind, entry->list, entry->allows ? "@@" : "", entry->text);
    return ++listing->count == listing->stop_at ? BLOOMLINE_ERROR_LIMIT : BLOOMLINE_OK;
}

static const bloomline_blocklist *compile_every_kind(double fpr) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "first",
                      "192.0.2.1\n192.0.2.0/25\n2001:db8::1\n2001:db8::5-2001:db8::9\na.example\n"
                      "A.example\n*.xn--bcher-kva.example\nhttp://xn--bcher-kva.example/x\n"
                      "http://a%20b.example/\n",
                      0, NULL));
    CHECK_OK(add_list(builder, "second", "a.example\n192.0.2.7\n", BLOOMLINE_LIST_ALLOW, NULL));
    return finish(builder, fpr);
}

TEST(each_distinct_entry_is_shown_once_and_no_alias) {
    static const char *const expected[] = {"(0 0 192.0.2.1)",
                                           "(0 0 192.0.2.0/25)",
                                           "(0 1 @@192.0.2.7)",
                                           "(1 0 2001:db8::1)",
                                           "(1 0 2001:db8::5-2001:db8::9)",
                                           "(2 1 @@a.example)",
                                           "(3 0 *.xn--bcher-kva.example)",
                                           "(4 0 xn--bcher-kva.example/x)",
                                           "(4 0 a%20b.example/)"};
    const bloomline_blocklist *list = compile_every_kind(0);
    struct listing listing = {0};
    CHECK_OK(bloomline_blocklist_each_entry(list, record_entry, &listing));
    CHECK_EQUAL(listing.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        CHECK_THAT(strstr(listing.text, expected[i]), "no %s in %s", expected[i], listing.text);
    CHECK_TEXT(bloomline_blocklist_list_name(list, 1), "second");
    CHECK(!bloomline_blocklist_list_name(list, 2));
}

TEST(a_filter_only_blocklist_shows_its_addresses_and_allow_entries) {
    struct listing listing = {0};
    CHECK_OK(bloomline_blocklist_each_entry(compile_every_kind(1e-6), record_entry, &listing));
    CHECK_EQUAL(listing.count, 6);
    CHECK(strstr(listing.text, "@@a.example"));
}

static bloomline_status count_range(void *context, const bloomline_address_range *range) {
    struct listing *listing = context;
    listing->size += (size_t)range->prefix_length;
    return ++listing->count == listing->stop_at ? BLOOMLINE_ERROR_LIMIT : BLOOMLINE_OK;
}

TEST(the_whole_address_space_is_one_prefix_and_a_hole_cuts_it) {
    const uint32_t flags =
        BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6 | BLOOMLINE_RANGES_AS_PREFIXES;
    struct listing whole = {0}, cut = {0};
    CHECK_OK(bloomline_blocklist_each_blocked_range(
        compile("::/1\n8000::/1\n0.0.0.0/1\n128.0.0.0/1\n255.255.255.255"), flags, count_range,
        &whole));
    CHECK(whole.count == 2 && whole.size == 0);
    CHECK_OK(bloomline_blocklist_each_blocked_range(
        compile("0.0.0.0/1\n128.0.0.0/1\n@@||255.255.255.255^"), flags, count_range, &cut));
    CHECK(cut.count == 32 && cut.size == 32 * 33 / 2);
}

TEST(a_visitor_ends_a_listing_with_its_status) {
    const bloomline_blocklist *list = compile_every_kind(0);
    struct listing entries = {.stop_at = 2}, ranges = {.stop_at = 1};
    CHECK_STATUS(bloomline_blocklist_each_entry(list, record_entry, &entries),
                 BLOOMLINE_ERROR_LIMIT);
    CHECK_STATUS(bloomline_blocklist_each_blocked_range(
                     list, BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_IPV6, count_range, &ranges),
                 BLOOMLINE_ERROR_LIMIT);
    CHECK(entries.count == 2 && ranges.count == 1);
    CHECK_STATUS(bloomline_blocklist_each_entry(NULL, record_entry, NULL),
                 BLOOMLINE_ERROR_ARGUMENT);
    CHECK_STATUS(bloomline_blocklist_each_blocked_range(list, 0, count_range, NULL),
                 BLOOMLINE_ERROR_ARGUMENT);
}
