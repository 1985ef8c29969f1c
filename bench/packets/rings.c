#include "packets/rings.h"

#include <glob.h>

#include "../../tests/packet/build_quic.h"
#include "packets/bare.h"
#include "workloads/packets/mix.h"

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
        add_to_ring(ring, packet, size);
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

/* An unfinished one has a gap before its name. */
static struct bytes initial_packet(uint64_t index, bool finished) {
    const struct bytes frame =
        crypto_frame(finished ? 0 : 1000, hello_message("www.example.com", 300));
    const struct bytes connection = number(bench_random(index), 8, true);
    return mix_quic_datagram(index, quic_initial(QUIC_1, connection, 0, frame));
}

static struct bytes make_packet(const struct workload *workload, uint64_t index, bool *matches) {
    if (workload->traffic == MIXED) return mix_packet(index, workload->listed, matches);
    if (workload->traffic == UNFINISHED_TLS) return mix_unfinished_hello(index);
    if (workload->traffic != BARE) return initial_packet(index, workload->traffic == QUIC_INITIALS);
    const struct bytes packet = filler(PACKET_SIZE);
    write_packet((uint8_t *)packet.data, index, workload->listed);
    *matches = should_match(index);
    return packet;
}

struct ring make_ring(const struct workload *workload, uint64_t first) {
    struct ring ring = empty_ring(workload->packets, workload->slot_size);
    if (workload->traffic >= CAPTURES) {
        add_captures(&ring, workload);
        return ring;
    }
    for (; ring.count < workload->packets; build_forget()) {
        bool matches = false;
        const struct bytes packet = make_packet(workload, first + ring.count, &matches);
        add_to_ring(&ring, packet.data, packet.size);
        ring.matches += matches;
    }
    return ring;
}

const char *write_list_for(const struct workload *workload) {
    if (workload->traffic == BARE) return write_list(workload->listed);
    size_t size;
    char *entries = mix_list(workload->listed, &size);
    return save_list(entries, size);
}
