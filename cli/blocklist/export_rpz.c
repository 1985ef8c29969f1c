/* Exporting as a response policy zone. In a zone, any name hides the wildcards above it from the
 * names below it. So entries under a wildcard are left to it, and an exception under one brings
 * records for each name on the way down. */
#include <inttypes.h>

#include "blocklist/export.h"
#include "common/report.h"
#include "net/blocklist/address.h"

/* The zone's own name follows each of ours, within the 253 bytes of DNS. */
enum { LONGEST_LABEL = 63, LONGEST_ZONE_NAME = 40, LONGEST_NAME = 253 - 3 - LONGEST_ZONE_NAME };

static const char *const actions[] = {" CNAME rpz-passthru.",
                                      " CNAME ."}; /* by whether it blocks */

/* A last label such as rpz-nsip would make the record another kind of rule. */
static bool fits_in_zone(struct blm_text name) {
    if (name.size > LONGEST_NAME) return false;
    for (; blm_has(name, '.'); name = export_parent(name))
        if (blm_find(name, '.') > LONGEST_LABEL) return false;
    return name.size <= LONGEST_LABEL && !blm_starts_with(name, "rpz-");
}

/* Under a blocked wildcard, each name on the way down needs records of its own. */
static void hold_path(struct export_job *job, struct blm_text name) {
    for (struct standing standing; name.size && job->status == BLOOMLINE_OK;
         name = export_parent(name)) {
        standing = export_standing(job, name);
        if (standing.inherited != BLOCKED) return;
        export_hold_line(job, "", name, actions[standing.self == BLOCKED]);
        export_hold_line(job, "*.", name, actions[standing.below == BLOCKED]);
    }
}

static void hold_block(struct export_job *job, struct blm_text name, struct standing standing) {
    if (standing.self == BLOCKED) export_hold_line(job, "", name, actions[true]);
    if (standing.below == BLOCKED) export_hold_line(job, "*.", name, actions[true]);
}

static bloomline_status hold_records(void *context, const bloomline_entry *entry) {
    struct export_job *job = context;
    if (entry->kind <= BLOOMLINE_ENTRY_IPV6 || entry->kind == BLOOMLINE_ENTRY_URL)
        return BLOOMLINE_OK;
    const struct blm_text name = export_host(entry);
    const struct standing standing = export_standing(job, name);
    const bool is_under_block = standing.inherited == BLOCKED;
    if ((standing.self == BLOCKED) == is_under_block &&
        (standing.below == BLOCKED) == is_under_block)
        return job->status;
    if (!fits_in_zone(name))
        job->left_out++;
    else if (is_under_block)
        hold_path(job, name);
    else
        hold_block(job, name, standing);
    return job->status;
}

static bloomline_status count_allowed_url(void *context, const bloomline_entry *entry) {
    *(uint64_t *)context += entry->allows && entry->kind == BLOOMLINE_ENTRY_URL;
    return BLOOMLINE_OK;
}

/* The groups go last to first, and "zz" stands where "::" would. */
static void print_reversed_ipv6(const uint8_t *address) {
    unsigned groups[8];
    size_t gap_end = 0, gap_size = 1;
    for (size_t i = 0, zeros = 0; i < 8; i++) {
        groups[i] = (unsigned)address[2 * i] << 8 | address[2 * i + 1];
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_size) {
            gap_size = zeros;
            gap_end = i + 1;
        }
    }
    for (size_t end = 8; end; end -= end == gap_end ? gap_size : 1) {
        if (end == gap_end)
            fputs(".zz", stdout);
        else
            printf(".%x", groups[end - 1]);
    }
}

static void print_ipv6_record(blm_u128 first, int length) {
    uint8_t bytes[16];
    blm_ipv6_store(bytes, first);
    printf("%d", length);
    print_reversed_ipv6(bytes);
    printf(".rpz-ip%s\n", actions[true]);
}

/* BIND keeps IPv4 at ::ffff:0:0/96, so a prefix around that, such as the ::/8 of a list of bogons,
 * would block every IPv4 answer. It is written as the prefixes that lie beside it. */
static void print_ipv6_records(struct export_job *job, blm_u128 first, int length) {
    enum { MAPPED_LENGTH = 96 };
    const blm_u128 mapped = (blm_u128)0xFFFF << 32;
    if ((first ^ mapped) >> (128 - (length < MAPPED_LENGTH ? length : MAPPED_LENGTH))) {
        print_ipv6_record(first, length);
        return;
    }
    job->left_out++;
    for (int longer = 1; longer <= MAPPED_LENGTH; longer++)
        if (longer > length)
            print_ipv6_record((mapped >> (128 - longer) ^ 1) << (128 - longer), longer);
}

static bloomline_status print_address_record(void *job, const bloomline_address_range *range) {
    const uint8_t *at = range->first;
    if (range->kind == BLOOMLINE_ENTRY_IPV6)
        print_ipv6_records(job, blm_ipv6_load(at), range->prefix_length);
    else
        printf("%d.%u.%u.%u.%u.rpz-ip%s\n", range->prefix_length, at[3], at[2], at[1], at[0],
               actions[true]);
    return BLOOMLINE_OK;
}

bloomline_status export_rpz(struct export_job *job) {
    printf("$TTL 300\n@ IN SOA localhost. hostmaster.localhost. %" PRIu64 " 3600 600 604800 300\n"
           "@ IN NS localhost.\n",
           job->serial);
    export_each_prefix(job, print_address_record);
    if (job->info.fpr == 0)
        export_note(job, bloomline_blocklist_each_entry(job->blocklist, hold_records, job));
    export_print_lines(job);
    uint64_t allowed_urls = 0;
    if (job->info.urls && job->info.allow_entries)
        export_note(
            job, bloomline_blocklist_each_entry(job->blocklist, count_allowed_url, &allowed_urls));
    if (allowed_urls)
        warn("left out %" PRIu64 " allowed URL%s: a zone blocks a listed host whole", allowed_urls,
             allowed_urls == 1 ? "" : "s");
    if (job->left_out)
        warn("left out %" PRIu64 " that a zone cannot hold: names over %d bytes, with a label over "
             "%d or ending in an rpz- label, and IPv4-mapped prefixes",
             job->left_out, LONGEST_NAME, LONGEST_LABEL);
    return job->status;
}
