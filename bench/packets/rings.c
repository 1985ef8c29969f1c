#include "packets/rings.h"

#include <glob.h>
#include <sys/mman.h>

#include "packets/bare.h"
#include "packets/mix.h"

enum { HUGE_PAGE = 2 << 20 };

const char *traffic_name(enum traffic traffic) {
    static const char *const names[] = {"mixed",
                                        "bare IPv4",
                                        "QUIC Initials",
                                        "unfinished TLS",
                                        "unfinished QUIC",
                                        "real captures",
                                        "DNS, HTTP and TLS captures",
                                        "DNS captures",
                                        "HTTP captures",
                                        "TLS captures"};
    return names[traffic];
}

static void add_packet(struct ring *ring, const struct workload *workload, struct bytes packet) {
    BENCH_REQUIRE(packet.size <= workload->slot_size);
    ring->sizes[ring->count] = (uint32_t)packet.size;
    ring->packets[ring->count] =
        memcpy(ring->slots + ring->count * workload->slot_size, packet.data, packet.size);
    ring->count++;
    ring->bytes += packet.size;
}

/* Takes the packets of a little-endian pcap file of Ethernet, and passes over any other file. */
static void add_capture(struct ring *ring, const struct workload *workload, const char *path) {
    FILE *file = fopen(path, "rb");
    BENCH_REQUIRE(file);
    uint32_t header[6], record[4];
    uint8_t packet[BUFFER_SIZE];
    const bool usable = fread(header, sizeof header, 1, file) && header[0] >> 16 == 0xA1B2 &&
                        header[5] == BLOOMLINE_LINK_ETHERNET;
    while (usable && ring->count < workload->packets && fread(record, sizeof record, 1, file)) {
        const size_t size = blm_min(record[2], sizeof packet);
        BENCH_REQUIRE(fread(packet, 1, size, file) == size &&
                      !fseek(file, (long)(record[2] - size), SEEK_CUR));
        add_packet(ring, workload, (struct bytes){packet, size});
    }
    fclose(file);
}

/* The ring stays empty if there are none. */
static void add_captures(struct ring *ring, const struct workload *workload) {
    static const char *const patterns[] = {
        [CAPTURES] = BENCH_TEST_DATA "/{captures,traffic}/*.pcap",
        [NAME_CAPTURES] = BENCH_TEST_DATA "/captures/{dns,http,tls}-*.pcap",
        [DNS_CAPTURES] = BENCH_TEST_DATA "/captures/dns-*.pcap",
        [HTTP_CAPTURES] = BENCH_TEST_DATA "/captures/http-*.pcap",
        [TLS_CAPTURES] = BENCH_TEST_DATA "/captures/tls-*.pcap"};
    glob_t found;
    if (glob(patterns[workload->traffic], GLOB_BRACE, NULL, &found)) return;
    do {
        for (size_t i = 0; i < found.gl_pathc; i++) add_capture(ring, workload, found.gl_pathv[i]);
    } while (ring->count && ring->count < workload->packets);
    globfree(&found);
}

static struct bytes make_packet(const struct workload *workload, uint64_t index, bool *matches) {
    if (workload->traffic == MIXED) return mix_packet(index, workload->listed, matches);
    if (workload->traffic == UNFINISHED_TLS) return mix_unfinished_hello(index);
    if (workload->traffic != BARE)
        return mix_quic_initial(index, workload->traffic == QUIC_INITIALS);
    const struct bytes packet = filler(PACKET_SIZE);
    write_packet((uint8_t *)packet.data, index, workload->listed);
    *matches = should_match(index);
    return packet;
}

/* On huge pages, as a driver's buffers are. */
struct ring make_ring(const struct workload *workload, uint64_t first) {
    const size_t count = workload->packets;
    const size_t size = (count * workload->slot_size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    struct ring ring = {aligned_alloc(HUGE_PAGE, size),
                        bench_alloc(count * sizeof(void *)),
                        bench_alloc(count * sizeof(uint32_t)),
                        0,
                        0,
                        0};
    BENCH_REQUIRE(ring.slots);
    madvise(ring.slots, size, MADV_HUGEPAGE);
    if (workload->traffic >= CAPTURES) {
        add_captures(&ring, workload);
        return ring;
    }
    for (; ring.count < count; build_forget()) {
        bool matches = false;
        add_packet(&ring, workload, make_packet(workload, first + ring.count, &matches));
        ring.matches += matches;
    }
    return ring;
}

void free_ring(struct ring *ring) {
    free(ring->slots);
    free(ring->packets);
    free(ring->sizes);
}

const char *write_list_for(const struct workload *workload) {
    if (workload->traffic == BARE) return write_list(workload->listed);
    size_t size;
    char *entries = mix_list(workload->listed, &size);
    return save_list(entries, size);
}
