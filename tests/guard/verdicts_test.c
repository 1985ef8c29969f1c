/* Holds the BPF program's verdicts to the library's. The kernel runs it with nothing attached. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "bloomline/packet.h"
#include "build.h"
#include "guard/xdp/rules.h"
#include "lists.h"
#include "net/blocklist/address.h"
#include "support/vector.h"

enum { BOTH_SIDES = XDP_SOURCE | XDP_DESTINATION, DROPS_LISTED = 1 << XDP_LISTED };

/* NULL after a skip. */
static struct bpf_object *load_with(const bloomline_blocklist *list, const uint16_t *slots,
                                    uint32_t drops, uint32_t sides) {
    struct bpf_object *program =
        xdp_program_load(list, slots, (struct xdp_policy){drops, sides, 5}, NULL);
    if (!program && (errno == EPERM || errno == ENOSYS))
        check_skip("cannot load BPF programs (needs CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN)");
    else
        CHECK_THAT(program, "loading failed: %s", strerror(errno));
    return program;
}

static struct bpf_object *load(const bloomline_blocklist *list, uint32_t drops, uint32_t sides) {
    return load_with(list, NULL, drops, sides);
}

static bool drops_as(const struct bpf_object *program, enum xdp_framing framing,
                     struct bytes frame) {
    struct bpf_test_run_opts run;
    memset(&run, 0, sizeof run);
    run.sz = sizeof run;
    run.data_in = frame.data;
    run.data_size_in = (uint32_t)frame.size;
    CHECK_EQUAL(bpf_prog_test_run_opts(xdp_program_entry(program, framing), &run), 0);
    CHECK(run.retval == XDP_DROP || run.retval == XDP_PASS);
    return run.retval == XDP_DROP;
}

static bool drops(const struct bpf_object *program, struct bytes frame) {
    return drops_as(program, XDP_ETHERNET, frame);
}

enum { SLOTS = 4 };
static const uint16_t SLOT_OF_LIST[] = {3, 1, 2};

struct expectation {
    const bloomline_blocklist *list, *overrides;
    struct xdp_hits hits[SLOTS];
};

static void expect_hit(void *context, const bloomline_packet_hit *hit) {
    struct expectation *expected = context;
    const size_t slot =
        hit->blocklist == expected->list
            ? SLOT_OF_LIST[bloomline_blocklist_entry_list_index(hit->blocklist, hit->entry)]
            : XDP_BAN_SLOT;
    expected->hits[slot].by_side[hit->field->kind == BLOOMLINE_FIELD_DESTINATION]++;
}

static bool library_matches(struct expectation *expected, struct bytes frame, uint32_t sides) {
    const void *packet = frame.data;
    const uint32_t size = (uint32_t)frame.size;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = &packet;
    burst.sizes = &size;
    burst.count = 1;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = sides;
    options.overrides = expected->overrides;
    options.on_hit = expect_hit;
    options.context = expected;
    uint64_t matched;
    CHECK_OK(bloomline_match_burst(expected->list, &burst, &matched, &options));
    return matched;
}

/* ---- Random lists ---- */

struct world {
    struct blm_vector bounds[BLM_FAMILIES]; /* of blm_u128: where entries begin and end */
};

static blm_u128 random_bits(uint64_t count) {
    return count ? ((blm_u128)random64() << 64 | random64()) >> (128 - count) : 0;
}

/* Mostly near an earlier entry, so that entries nest, touch and crowd. */
static blm_u128 random_address(const struct world *world, enum blm_family family) {
    const uint64_t width = 8 * blm_address_size(family), choice = random_below(16);
    const size_t count = world->bounds[family].size / sizeof(blm_u128);
    if (choice == 0) return (random_bits(2) - 2) & blm_last_address(family);
    if (choice == 1 && family == BLM_IPV6)
        return ((blm_u128)0xFFFF << 32) + (world->bounds[BLM_IPV4].size && random_below(4)
                                               ? random_address(world, BLM_IPV4)
                                               : random_bits(34) - ((blm_u128)1 << 33));
    if (choice < 5 || !count) return random_bits(width);
    const blm_u128 bound = ((const blm_u128 *)world->bounds[family].data)[random_below(count)];
    const blm_u128 near =
        choice < 11 ? bound + random_below(3) - 1 : bound ^ random_bits(random_below(width));
    return near & blm_last_address(family);
}

static const char *text_of(blm_u128 address, enum blm_family family, char *text) {
    blm_format_address((struct blm_address){address, family}, text);
    return text;
}

static void add_entry(struct world *world, enum blm_family family, uint64_t widest, FILE *lines) {
    blm_u128 ends[2] = {random_address(world, family)};
    const uint64_t form = random_below(3);
    const uint64_t bits = form ? random_below(widest * blm_address_size(family) / 4 + 1) : 0;
    const blm_u128 mask = bits ? ~(blm_u128)0 >> (128 - bits) : 0;
    if (form == 1) ends[0] &= ~mask;
    ends[1] = form == 1 ? ends[0] | mask : ends[0] + random_bits(bits);
    if (ends[1] < ends[0] || ends[1] > blm_last_address(family)) ends[1] = blm_last_address(family);
    char first[BLM_ADDRESS_TEXT_SIZE], last[BLM_ADDRESS_TEXT_SIZE];
    fprintf(lines, "%s%s%s\n", text_of(ends[0], family, first), form ? "-" : "",
            form ? text_of(ends[1], family, last) : "");
    CHECK(blm_vector_append(&world->bounds[family], ends, sizeof ends));
}

/* `widest` is how many of every 32 bits a range may span. */
static bloomline_blocklist *random_list(struct world *world, size_t entries, uint64_t widest) {
    enum { LISTS = 3 }; /* of which the last allows */
    char *texts[LISTS];
    size_t sizes[LISTS];
    FILE *lines[LISTS];
    for (size_t i = 0; i < LISTS; i++) CHECK((lines[i] = open_memstream(&texts[i], &sizes[i])));
    for (size_t i = 0; i < entries; i++)
        add_entry(world, (enum blm_family)random_below(2), widest, lines[random_below(12) / 5]);
    for (size_t i = 0; i < LISTS; i++) CHECK_EQUAL(fclose(lines[i]), 0);
    bloomline_blocklist *list = lists_of(texts[0], texts[1], texts[2]);
    for (size_t i = 0; i < LISTS; i++) free(texts[i]);
    return list;
}

/* Sets random bans and allows near the entries, and undoes some. Returns those that stay. */
static bloomline_blocklist *random_rules(struct world *world, const struct bpf_object *program) {
    enum { RULES = 60 };
    struct xdp_rules *in_kernel = xdp_rules_open(program);
    CHECK(in_kernel);
    struct rules rules = {0};
    for (size_t i = 0; i < RULES; i++) {
        const enum blm_family family = i % 2 ? BLM_IPV6 : BLM_IPV4;
        const size_t width = 8 * blm_address_size(family);
        const size_t bits = random_below(3) ? random_below(width * 7 / 8) : 0;
        const blm_u128 first = random_address(world, family) >> bits << bits;
        char address[BLM_ADDRESS_TEXT_SIZE], text[128];
        snprintf(text, sizeof text, "%s/%zu", text_of(first, family, address), width - bits);
        struct rule rule = {.allows = random_below(3) == 0};
        if (rule_parse(&rule, text)) continue; /* it is all of IPv4, as mapped addresses */
        struct rule old = rules_take(&rules, rule.entry);
        if (old.entry) CHECK(xdp_rules_set(in_kernel, &old, false));
        free(old.entry);
        CHECK(rules_add(&rules, rule) && xdp_rules_set(in_kernel, &rule, true));
        CHECK(blm_vector_append(&world->bounds[family], &first, sizeof first));
        if (random_below(4)) continue;
        old = rules_take(&rules, rules_at(&rules, random_below(rules_count(&rules)))->entry);
        CHECK(xdp_rules_set(in_kernel, &old, false));
        free(old.entry);
    }
    bloomline_blocklist *overrides;
    CHECK_OK(rules_compile(&overrides, &rules));
    CHECK(overrides);
    rules_destroy(&rules);
    xdp_rules_close(in_kernel);
    return overrides;
}

/* ---- Random packets ---- */

static struct bytes tagged(uint16_t type, size_t tags, struct bytes payload) {
    static const uint16_t kinds[] = {0x8100, 0x88A8, 0x9100};
    for (; tags; tags--) {
        payload = JOIN(hex("0064"), number(type, 2, true), payload);
        type = kinds[random_below(COUNT_OF(kinds))];
    }
    return ethernet(type, payload);
}

static struct bytes random_frame(const struct world *world) {
    const enum blm_family family = (enum blm_family)random_below(2);
    char ends[2][BLM_ADDRESS_TEXT_SIZE];
    const size_t chosen = random_below(2);
    text_of(random_address(world, family), family, ends[chosen]);
    text_of(random_bits(8 * blm_address_size(family)), family, ends[!chosen]);
    const bool is_ipv4 = family == BLM_IPV4;
    const struct bytes ip = (is_ipv4 ? ipv4 : ipv6)(ends[0], ends[1], UDP, udp(1, 9, filler(8)));
    const size_t tags = random_below(2) ? 0 : random_below(7);
    switch (random_below(8)) {
    case 0:
        return tagged(0x8864, tags,
                      JOIN(hex("1100 0001"), sized(2, JOIN(hex(is_ipv4 ? "0021" : "0057"), ip))));
    case 1:
        return tagged(0x8847, tags, JOIN(hex("00010040 00020140"), ip));
    default:
        return tagged(is_ipv4 ? TYPE_IPV4 : TYPE_IPV6, tags, ip);
    }
}

static void compare(const struct bpf_object *program, struct expectation expected,
                    const struct world *world, uint32_t sides, uint64_t *all_hits) {
    enum { PACKETS = 4000 };
    uint64_t hits = 0, outcomes[XDP_OUTCOMES];
    for (size_t i = 0; i < PACKETS; i++) {
        struct bytes frame = random_frame(world);
        if (random_below(16) == 0) frame.size = 14 + random_below(frame.size - 14);
        const bool listed = library_matches(&expected, frame, sides);
        CHECK_THAT(drops(program, frame) == listed, "packet %zu is %s", i,
                   listed ? "listed, but passed" : "clean, but was dropped");
        hits += listed;
        build_forget();
    }
    CHECK(xdp_program_count(program, outcomes));
    CHECK_EQUAL(outcomes[XDP_LISTED], hits);
    CHECK_EQUAL(outcomes[XDP_CLEAN] + outcomes[XDP_NOT_IP] + outcomes[XDP_UNDECODED],
                PACKETS - hits);
    for (uint32_t slot = 0; expected.overrides && slot < SLOTS; slot++) {
        struct xdp_hits counted;
        CHECK(xdp_program_count_hits(program, slot, &counted));
        CHECK_EQUAL(counted.by_side[0], expected.hits[slot].by_side[0]);
        CHECK_EQUAL(counted.by_side[1], expected.hits[slot].by_side[1]);
    }
    *all_hits += hits;
}

static void compare_at_random(bool with_rules) {
    static const struct {
        size_t entries;
        uint64_t widest;
        uint32_t sides;
    } rounds[] = {
        {0, 0, BOTH_SIDES},      {1, 32, BOTH_SIDES},   {8, 32, BOTH_SIDES},
        {40, 31, BOTH_SIDES},    {40, 28, XDP_SOURCE},  {300, 26, XDP_DESTINATION},
        {300, 1, BOTH_SIDES},    {300, 26, BOTH_SIDES}, {3000, 22, BOTH_SIDES},
        {20000, 14, BOTH_SIDES},
    };
    uint64_t hits = 0;
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(rounds); i++) {
        struct world world = {0};
        bloomline_blocklist *list = random_list(&world, rounds[i].entries, rounds[i].widest);
        struct bpf_object *program =
            load_with(list, with_rules ? SLOT_OF_LIST : NULL, DROPS_LISTED, rounds[i].sides);
        loaded = program;
        bloomline_blocklist *overrides =
            loaded && with_rules ? random_rules(&world, program) : NULL;
        if (loaded)
            compare(program, (struct expectation){list, .overrides = overrides}, &world,
                    rounds[i].sides, &hits);
        bloomline_blocklist_free(overrides);
        bpf_object__close(program);
        bloomline_blocklist_free(list);
        for (size_t j = 0; j < BLM_FAMILIES; j++) free(world.bounds[j].data);
    }
    CHECK(!loaded || (hits > 2000 && hits < 36000));
}

TEST(random_lists_and_packets_get_the_verdicts_of_the_library) {
    compare_at_random(false);
}

TEST(so_do_bans_and_allows_and_each_hit_counts_for_its_list) {
    compare_at_random(true);
}

/* ---- Chosen cases ---- */

static struct bytes from_ipv6(const char *source) {
    return ethernet(TYPE_IPV6, ipv6(source, "fd00::1", UDP, udp(1, 9, NOTHING)));
}

TEST(an_allow_entry_of_either_family_clears_a_mapped_address) {
    static const char *const lists[][2] = {
        {"::/8\n", "192.0.2.1\n"},
        {"192.0.2.1\n198.51.100.7\n", "::fffe:0:0-::ffff:192.0.2.9\n"},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        bloomline_blocklist *list = list_of(lists[i][0], lists[i][1]);
        struct bpf_object *program = load(list, DROPS_LISTED, BOTH_SIDES);
        bloomline_blocklist_free(list);
        if (!program) return;
        CHECK(!drops(program, from_ipv6("::ffff:192.0.2.1")));
        CHECK(drops(program, from_ipv6("::ffff:198.51.100.7")));
        bpf_object__close(program);
    }
    build_forget();
}

TEST(only_undecoded_packets_follow_their_policy) {
    bloomline_blocklist *list = list_of("203.0.113.9\n", "");
    struct bpf_object *program = load(list, DROPS_LISTED | 1 << XDP_UNDECODED, BOTH_SIDES);
    bloomline_blocklist_free(list);
    if (!program) return;
    const struct bytes clean = ipv4(CLIENT, SERVER, UDP, udp(1, 9, NOTHING));
    CHECK(!drops(program, tagged(TYPE_IPV4, 8, clean)));
    CHECK(!drops(program, ethernet(TYPE_ARP, filler(28))));
    CHECK(drops(program, tagged(TYPE_IPV4, 9, clean)));
    CHECK(drops(program, ethernet(TYPE_IPV4, slice(clean, 0, 19))));
    CHECK(drops(program, ethernet(TYPE_IPV4, patched(clean, 0, hex("44")))));
    CHECK(drops(program, ethernet(TYPE_IPV4, patched(clean, 0, hex("55")))));
    CHECK(!drops_as(program, XDP_BARE_IP, clean));
    CHECK(drops_as(program, XDP_BARE_IP, ipv4(CLIENT, "203.0.113.9", UDP, udp(1, 9, NOTHING))));
    uint64_t outcomes[XDP_OUTCOMES];
    CHECK(xdp_program_count(program, outcomes));
    CHECK_EQUAL(outcomes[XDP_CLEAN], 2);
    CHECK_EQUAL(outcomes[XDP_NOT_IP], 1);
    CHECK_EQUAL(outcomes[XDP_UNDECODED], 4);
    CHECK_EQUAL(outcomes[XDP_LISTED], 1);
    bpf_object__close(program);
    build_forget();
}

TEST(an_ipsec_interface_is_read_with_or_without_an_ethernet_header) {
    bloomline_blocklist *list = list_of("203.0.113.9\n2001:db8:800:4500::9\n8.0.69.0\n", "");
    struct bpf_object *program = load(list, DROPS_LISTED | 1 << XDP_UNDECODED, BOTH_SIDES);
    bloomline_blocklist_free(list);
    if (!program) return;
    /* The later addresses put Ethernet's type and IPv4's version where a frame has them. */
    static const char *const sources[][2] = {
        {CLIENT, "203.0.113.9"}, {"8.0.69.1", "8.0.69.0"}, {CLIENT6, "2001:db8:800:4500::9"}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        for (size_t listed = 0; listed < 2; listed++) {
            const char *source = sources[i][listed];
            const bool is_ipv6 = strchr(source, ':');
            const struct bytes ip = (is_ipv6 ? ipv6 : ipv4)(source, is_ipv6 ? SERVER6 : SERVER, UDP,
                                                            udp(1, 9, filler(40)));
            const struct bytes frame = ethernet(is_ipv6 ? TYPE_IPV6 : TYPE_IPV4, ip);
            CHECK_EQUAL(drops_as(program, XDP_DECRYPTED, ip), listed);
            CHECK_EQUAL(drops_as(program, XDP_DECRYPTED, frame), listed);
            CHECK_EQUAL(drops_as(program, XDP_DECRYPTED, patched(frame, 0, hex("4500"))), listed);
        }
    }
    bpf_object__close(program);
    build_forget();
}
