/* A list's exceptions bind that list alone. */
#include "fixture.h"
#include "net/blocklist/lookup/lookup.h"

static const bloomline_blocklist *compile_two(const char *first, uint64_t flags,
                                              const char *second) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "first", first, flags, NULL));
    CHECK_OK(add_list(builder, "second", second, 0, NULL));
    return finish(builder, 0);
}

TEST(one_feed_cannot_unblock_another) {
    static const char *const undoers[] = {
        "||ads.example^\n@@||example^\n@@||192.0.2.1^\n",
        "||ads.example^\n||bad.example^$badfilter\n||192.0.2.1^$badfilter\n",
        "||ads.example^$third-party\n@@||example^\n",
        "address=/ads.example/\nserver=/bad.example/#\n",
        "deny 198.51.100.1;\nallow 192.0.2.0/24;\n",
        "allow 192.0.2.0/24;\ndeny all;\n",
        "allow 0.0.0.0/0;\nallow 203.0.113.1;\n",
        "add whitelist 192.0.2.1\n",
        "DOMAIN-SUFFIX,bad.example,DIRECT\n"};
    for (size_t i = 0; i < COUNT_OF(undoers); i++) {
        const bloomline_blocklist *list =
            compile_two(undoers[i], 0, "||bad.example^\n||192.0.2.1^");
        CHECK_VERDICT(list, "x.bad.example", "*.bad.example");
        CHECK_VERDICT(list, "192.0.2.1", "192.0.2.1");
    }
}

TEST(exceptions_bind_all_if_shared_or_alone) {
    CHECK_VERDICT(
        compile_two("a.example\n@@||b.example^", BLOOMLINE_LIST_SHARE_EXCEPTIONS, "b.example"),
        "b.example", "@@*.b.example");
    CHECK_VERDICT(compile_two("@@||b.example^\n@@||c.example^$script", 0, "b.example"), "b.example",
                  "@@*.b.example");
}

TEST(what_shared_exceptions_cleared_is_counted) {
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "bad",
                      "a.example\n*.b.example\nx.c.example\nc.example/x\n192.0.2.1\n"
                      "192.0.2.0/28\n198.51.0.0/16\n::5\nd.example\n@@|d.example^",
                      0, NULL));
    CHECK_OK(add_list(builder, "names", "a.example\nok.b.example\n*.c.example\nidle.example",
                      BLOOMLINE_LIST_ALLOW, NULL));
    CHECK_OK(add_list(builder, "addresses", "192.0.2.0/24\n198.51.100.0/24\n198.51.1.1\n::5",
                      BLOOMLINE_LIST_ALLOW, NULL));
    bloomline_blocklist *list;
    CHECK_OK(bloomline_blocklist_build(&list, builder, NULL));
    uint64_t cleared[3], holes[3];
    CHECK_OK(bloomline_blocklist_count_cleared(builder, list, cleared, holes));
    CHECK(cleared[0] == 0 && cleared[1] == 3 && cleared[2] == 3);
    CHECK(holes[0] == 0 && holes[1] == 1 && holes[2] == 2);
    bloomline_blocklist_free(list);
    bloomline_blocklist_builder_free(builder);
}

/* ---- Random lists together, against each list compiled alone ---- */

enum { LISTS = 4, ITEMS = 200, ROOM = 48 };

static char *print_name(char *to) {
    for (uint64_t labels = 1 + random_below(3); labels--;)
        to = stpcpy(to, random_below(2) ? "a." : "b.");
    return stpcpy(to, "example");
}

static char *print_item(char *to) {
    static const char *const paths[] = {"", "", "/", "/x/", "/x/y"};
    if (random_below(8) == 0) return to + sprintf(to, "2001:db8::%d", (int)random_below(10));
    to = random_below(3) ? print_name(to) : to + sprintf(to, "192.0.2.%d", (int)random_below(32));
    return stpcpy(to, paths[random_below(COUNT_OF(paths))]);
}

static const char *random_list(void) {
    static const char *const forms[][2] = {
        {"", ""},           {"*.", ""},           {"*.*.", ""},          {"||", "^"},
        {"@@||", "^"},      {"@@|", "^"},         {"||", "^$important"}, {"@@||", "^$important"},
        {"server=/", "/#"}, {"server=/*.", "/#"}, {"||", "^$badfilter"}, {"@@||", "/x/^"},
        {"http://", "/x/"}};
    char *text = test_alloc(32 * ROOM), *to = stpcpy(text, "own.example\n");
    for (uint64_t lines = random_below(30); lines--; *to++ = '\n') {
        const char *const *form = forms[random_below(COUNT_OF(forms))];
        const int address = (int)random_below(32), length = 27 + (int)random_below(6);
        const uint64_t sort = random_below(8);
        if (sort < 2)
            to += sprintf(to, "%s 192.0.2.%d/%d;", sort ? "deny" : "allow", address, length);
        else if (sort == 2)
            to += sprintf(to, "%s 2001:db8::%d/%d;", address % 2 ? "deny" : "allow", address % 10,
                          96 + length);
        else if (sort == 3)
            to += sprintf(to, "%s192.0.2.%d", address % 3 ? "" : "http://", address);
        else
            to = stpcpy(print_name(stpcpy(to, form[0])), form[1]);
    }
    return text;
}

struct trial {
    char items[ITEMS][ROOM];
    unsigned blockers[ITEMS]; /* a bit for each list */
};

static bool is_listed(const bloomline_blocklist *list, const char *item,
                      bloomline_entry_id *entry) {
    uint64_t listed;
    CHECK_OK(bloomline_blocklist_check_texts(list, &(const void *){item}, &(size_t){strlen(item)},
                                             1, &listed, entry));
    return listed;
}

static bloomline_status check_range(void *list, const bloomline_address_range *range) {
    for (uint32_t last = range->first[3]; last <= range->last[3]; last++) {
        uint64_t listed;
        bloomline_entry_id entry;
        CHECK_OK(bloomline_blocklist_check_ipv4(list, &(uint32_t){0xC0000200 | last}, 1, &listed,
                                                &entry));
        CHECK(listed && bloomline_blocklist_entry_list_index(list, entry) == range->list);
    }
    return BLOOMLINE_OK;
}

static bloomline_status count_addresses(void *count, const bloomline_address_range *range) {
    *(size_t *)count += (size_t)(range->last[3] - range->first[3] + 1);
    return BLOOMLINE_OK;
}

static void check_ranges(const bloomline_blocklist *list) {
    size_t count = 0;
    CHECK_OK(bloomline_blocklist_each_blocked_range(
        list, BLOOMLINE_RANGES_IPV4 | BLOOMLINE_RANGES_BY_LIST, check_range, (void *)list));
    CHECK_OK(bloomline_blocklist_each_blocked_range(list, BLOOMLINE_RANGES_IPV4, count_addresses,
                                                    &count));
    for (uint32_t address = 0xC0000200; address < 0xC0000220; address++) {
        uint64_t listed;
        CHECK_OK(bloomline_blocklist_check_ipv4(list, &address, 1, &listed, NULL));
        count -= listed;
    }
    CHECK_EQUAL(count, 0);
}

static void check_trial(const bloomline_blocklist *list, const struct trial *trial, bool exact) {
    for (size_t i = 0; i < ITEMS; i++) {
        const char *item = trial->items[i];
        bloomline_entry_id entry;
        CHECK_THAT(is_listed(list, item, &entry) == (trial->blockers[i] != 0), "%s", item);
        struct blm_hit hit = {0};
        const size_t host_size = strcspn(item, "/");
        const struct blm_target target = {item, host_size, strchr(item, '/'),
                                          strlen(item) - host_size};
        blm_lookup_targets(list, &target, 1, &hit);
        CHECK_EQUAL(hit.verdict == BLM_BLOCKED, trial->blockers[i] != 0);
        if (!exact) continue;
        size_t lists[LISTS], count;
        unsigned blockers = 0;
        CHECK_OK(bloomline_blocklist_lists_of(list, item, strlen(item), lists, LISTS, &count));
        while (count--) blockers |= 1U << lists[count];
        CHECK_THAT(blockers == trial->blockers[i], "%s", item);
    }
    check_ranges(list);
}

TEST(lists_together_block_what_each_blocks_alone) {
    for (size_t round = 0; round < 150; round++) {
        struct trial *trial = test_alloc(sizeof *trial);
        for (size_t i = 0; i < ITEMS; i++) print_item(trial->items[i]);
        char friends[2 * ROOM] = "";
        print_item(stpcpy(print_item(friends), "\n"));
        bloomline_blocklist_builder *together = new_builder(), *again = new_builder();
        for (size_t i = 0; i < LISTS; i++) {
            const char *text = random_list();
            CHECK_OK(add_list(together, "list", text, 0, NULL));
            const bloomline_blocklist *alone = compile(text);
            for (size_t j = 0; j < ITEMS; j++)
                trial->blockers[j] |= (unsigned)is_listed(alone, trial->items[j], NULL) << i;
        }
        CHECK_OK(add_list(together, "friends", friends, BLOOMLINE_LIST_ALLOW, NULL));
        const bloomline_blocklist *allowed = compile(friends);
        for (size_t j = 0; j < ITEMS; j++)
            if (is_listed(allowed, trial->items[j], NULL)) trial->blockers[j] = 0;

        bloomline_blocklist *exact;
        CHECK_OK(bloomline_blocklist_build(&exact, together, NULL));
        check_trial(exact, trial, true);
        check_trial(finish(together, 1e-9), trial, false);
        for (size_t i = 0; i <= LISTS; i++)
            CHECK_OK(bloomline_blocklist_add_compiled(again, "list", exact, i, NULL));
        check_trial(finish(again, 0), trial, true);
        bloomline_blocklist_free(exact);
    }
}

TEST(filter_only_stays_small_beside_own_exceptions) {
    char *names = test_alloc(5000 * ROOM), *end = stpcpy(names, "@@||ok.n7.example^\n");
    for (int i = 0; i < 5000; i++) end += sprintf(end, "||n%d.example^\n", i);
    bloomline_blocklist_builder *builder = new_builder();
    CHECK_OK(add_list(builder, "ads", names, 0, NULL));
    CHECK_OK(add_list(builder, "malware", "x.ok.n7.example", 0, NULL));
    const bloomline_blocklist *list = finish(builder, 1e-6);
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    CHECK_OK(bloomline_blocklist_describe(list, &info));
    CHECK(info.bytes < 5000 * 6);
    CHECK_VERDICT(list, "y.ok.n7.example", "@@*.ok.n7.example");
    CHECK_VERDICT(list, "x.ok.n7.example", "x.ok.n7.example");
    uint64_t sizes[2];
    CHECK_OK(bloomline_blocklist_list_sizes(list, sizes));
    CHECK(sizes[0] == 5001 && sizes[1] == 1);
}
