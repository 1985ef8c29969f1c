/* Minimum-size IPv4 packets and a list of addresses that 1% of them match. */
#ifndef BENCH_PACKETS_BARE_H
#define BENCH_PACKETS_BARE_H

#include <stdlib.h>

#include "bloomline/packet.h"
#include "support.h"
#include "support/bytes.h"
#include "workloads/packets/addresses.h"

enum { PACKET_SIZE = 60, ADDRESSES_AT = 26 };

/* Compiles the text, frees it, and returns the path. */
static inline const char *save_list(char *text, size_t size) {
    const char *path = bench_path("addresses.list");
    bloomline_blocklist *list = compile_list(text, size);
    BENCH_REQUIRE(!bloomline_blocklist_save(list, path));
    bloomline_blocklist_free(list);
    return path;
}

static inline const char *write_list(uint32_t listed) {
    char *text = bench_alloc((size_t)listed * sizeof "255.255.255.255");
    size_t size = 0;
    for (uint32_t i = 0; i < listed; i++) {
        size += (size_t)print_address(text + size, address_of(i));
        text[size++] = '\n';
    }
    return save_list(text, size);
}

static inline bool should_match(uint64_t index) {
    return index == 0 || bench_random(3 * index) % 100 == 0;
}

/* TCP or UDP at random, between random addresses and ports. Packet 0 is from address_of(0). */
static inline void write_packet(uint8_t *packet, uint64_t index, uint32_t listed) {
    static const uint8_t blank[PACKET_SIZE] = {[12] = 0x08, [14] = 0x45, [22] = 64};
    const uint64_t ends = bench_random(3 * index + 1),
                   rest = index ? bench_random(3 * index + 2) : 0;
    uint32_t indexes[2];
    for (size_t end = 0; end < 2; end++)
        indexes[end] = listed + (uint32_t)(ends >> 32 * end) % (UINT32_MAX - listed);
    if (should_match(index)) indexes[rest & 1] = (uint32_t)(rest >> 32) % listed;

    memcpy(packet, blank, PACKET_SIZE);
    for (size_t end = 0; end < 2; end++)
        blm_store32(packet + ADDRESSES_AT + 4 * end, __builtin_bswap32(address_of(indexes[end])));
    const bool is_tcp = rest & 2;
    packet[17] = is_tcp ? 40 : 46;
    packet[23] = is_tcp ? 6 : 17;
    blm_store32(packet + 34, (uint32_t)(rest >> 2) | 0x00800080); /* ports from 32768 */
    packet[is_tcp ? 46 : 39] = is_tcp ? 0x50 : 26;
}

#endif
