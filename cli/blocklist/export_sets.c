/* Exporting addresses: their text, and the sets of nft and ipset. Loading either output again
 * replaces the members of its sets, and leaves the rules that use them alone. */
#include "blocklist/export.h"
#include "common/report.h"
#include "support/numerals.h"

static const struct family {
    uint32_t flag;
    const char *name, *ipset_name;
} families[] = {[BLOOMLINE_ENTRY_IPV4] = {BLOOMLINE_RANGES_IPV4, "ipv4", "inet"},
                [BLOOMLINE_ENTRY_IPV6] = {BLOOMLINE_RANGES_IPV6, "ipv6", "inet6"}};

enum { FAMILY_COUNT = sizeof families / sizeof *families };

void export_print_range(const bloomline_address_range *range) {
    const size_t width = range->kind == BLOOMLINE_ENTRY_IPV4 ? 4 : 16;
    char text[2 * BLM_LONGEST_ADDRESS + 1];
    char *end = blm_write_address(text, range->first, width);
    if (range->prefix_length < 0) {
        *end++ = '-';
        end = blm_write_address(end, range->last, width);
    } else if ((size_t)range->prefix_length < 8 * width) {
        *end++ = '/';
        end = blm_write_decimal(end, (unsigned)range->prefix_length);
    }
    fwrite(text, 1, (size_t)(end - text), stdout);
}

struct halving {
    struct export_job *job;
    bloomline_range_visitor *visit;
};

static bloomline_status halve_whole_space(void *context, const bloomline_address_range *range) {
    const struct halving *halving = context;
    if (range->prefix_length) return halving->visit(halving->job, range);
    bloomline_address_range low = *range, high = *range;
    low.prefix_length = high.prefix_length = 1;
    low.last[0] = 0x7F;
    high.first[0] = 0x80;
    const bloomline_status status = halving->visit(halving->job, &low);
    return status == BLOOMLINE_OK ? halving->visit(halving->job, &high) : status;
}

bloomline_status export_each_prefix(struct export_job *job, bloomline_range_visitor *visit) {
    struct halving halving = {job, visit};
    return export_note(job, bloomline_blocklist_each_blocked_range(
                                job->blocklist, BOTH_FAMILIES | BLOOMLINE_RANGES_AS_PREFIXES,
                                halve_whole_space, &halving));
}

struct nft_set {
    const char *table;
    bool has_elements; /* nft refuses an empty pair of braces */
};

static bloomline_status print_nft_element(void *context, const bloomline_address_range *range) {
    struct nft_set *set = context;
    if (!set->has_elements)
        printf("add element inet %s blocked_%s {\n", set->table, families[range->kind].name);
    set->has_elements = true;
    putchar('\t');
    export_print_range(range);
    fputs(",\n", stdout);
    return BLOOMLINE_OK;
}

/* nft has no way to quote a table's name, so it cannot be one of these. */
static bool is_nft_keyword(const char *name) {
    static const char keywords[] =
        " accept add ah all and arp bridge cgroup chain comment comp constant continue counter "
        "cpu create ct day dccp define delete describe destroy device devices dnat drop dst dup "
        "dynamic ecn element elements eq esp ether exists expires export exthdr fib flags flow "
        "flowtable flush frag fwd ge get goto gt handle hbh hook hour ibriport ibrname icmp "
        "icmpv6 igmp iif iifgroup iifname iiftype import include index inet insert interval ip "
        "ip6 ipsec jhash jump le limit list log lshift lt map mark masquerade meta meter mh "
        "missing monitor ne netdev nftrace not notrack numgen obriport obrname offload oif "
        "oifgroup oifname oiftype or osf pkttype policy position priority queue quota random "
        "redefine redirect reject rename replace reset return rshift rt rt0 rt2 rtclassid rule "
        "ruleset sctp secmark set size skgid skuid snat socket srh symhash synproxy table tcp "
        "th time timeout tproxy type typeof udp udplite undefine update vlan vmap xor xt ";
    char word[LONGEST_SET_NAME + sizeof "  "];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(keywords, word);
}

bloomline_status export_nft(struct export_job *job) {
    char table[LONGEST_SET_NAME + sizeof "_"];
    snprintf(table, sizeof table, "%s%s", job->name, is_nft_keyword(job->name) ? "_" : "");
    if (is_nft_keyword(job->name))
        warn("'%s' is a keyword of nft, so the table is named '%s'", job->name, table);
    printf("add table inet %s\n", table);
    for (const struct family *family = families; family < families + FAMILY_COUNT; family++) {
        printf("add set inet %s blocked_%s { type %s_addr; flags interval; }\n", table,
               family->name, family->name);
        printf("flush set inet %s blocked_%s\n", table, family->name);
        struct nft_set set = {table, false};
        export_note(job, bloomline_blocklist_each_blocked_range(job->blocklist, family->flag,
                                                                print_nft_element, &set));
        if (set.has_elements) puts("}");
    }
    return job->status;
}

static bloomline_status print_ipset_member(void *context, const bloomline_address_range *range) {
    printf("add %s_%s ", ((const struct export_job *)context)->name, families[range->kind].name);
    export_print_range(range);
    putchar('\n');
    return BLOOMLINE_OK;
}

/* maxelem reserves nothing, and "create -exist" fails if it changes, so it is simply large. */
bloomline_status export_ipset(struct export_job *job) {
    for (const struct family *family = families; family < families + FAMILY_COUNT; family++)
        printf("create %s_%s hash:net family %s maxelem 2147483647 -exist\nflush %s_%s\n",
               job->name, family->name, family->ipset_name, job->name, family->name);
    return export_each_prefix(job, print_ipset_member);
}
