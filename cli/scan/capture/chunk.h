/* A stretch of a capture, with its packets indexed in place. */
#ifndef SCAN_CHUNK_H
#define SCAN_CHUNK_H

#include <stdbool.h>

#include "scan/hit_line.h"

/* Read at a time. It stays in the core's own cache between reading and matching. */
enum { CHUNK_SIZE = 512 << 10 };

enum { LARGEST_RECORD = 16 << 20, SMALLEST_RECORD = 12 };
enum { PCAP_FILE_HEADER_SIZE = 24 };

#define MICROSECONDS UINT64_C(1000000)
#define NANOSECONDS UINT64_C(1000000000)

enum record_kind {
    PCAP_FILE_HEADER,
    PCAPNG_SECTION_HEADER,
    PCAPNG_SECRETS, /* keys that decrypt TLS, WireGuard, SSH and the like */
    PCAPNG_OTHER_BLOCK,
    PCAP_PACKET, /* this and the later kinds hold packets */
    PCAPNG_TIMED_PACKET,
    PCAPNG_SIMPLE_PACKET
};

struct interface {
    uint32_t link;
    uint32_t snap_length;
    uint64_t ticks_a_second;
    uint64_t offset_seconds;
};

/* One record without a packet, or adjacent packet records of one kind and interface. */
struct run {
    enum record_kind kind;
    bool big_endian;
    struct interface interface;
    struct blm_slice record; /* without a packet */
    const void **packets;
    uint32_t *sizes;
    size_t count;
    bool has_cut_packets; /* whose full size is not their captured size */
};

struct chunk {
    size_t size;     /* to read at a time */
    uint8_t *buffer; /* of LARGEST_RECORD bytes, since a longer record is read on its own */
    const void **packets;
    uint32_t *sizes;
    struct run *runs;
    size_t packet_count;
    size_t run_count;
};

static inline size_t chunk_most_records(size_t size) {
    return size / SMALLEST_RECORD + 2;
}

/* Destroy it even if this fails. */
bool chunk_init(struct chunk *chunk, size_t size);
void chunk_destroy(struct chunk *chunk);

static inline void chunk_clear(struct chunk *chunk) {
    chunk->packet_count = chunk->run_count = 0;
}

struct run *chunk_start_run(struct chunk *chunk, enum record_kind kind, bool big_endian);

/* Adds to the last run. */
static inline void chunk_add_packet(struct chunk *chunk, const uint8_t *packet, uint32_t size,
                                    uint32_t full_size) {
    struct run *run = &chunk->runs[chunk->run_count - 1];
    chunk->packets[chunk->packet_count] = packet;
    chunk->sizes[chunk->packet_count++] = size;
    run->count++;
    run->has_cut_packets |= size != full_size;
}

static inline bool run_holds_packets(const struct run *run) {
    return run->kind >= PCAP_PACKET;
}

/* The bytes of a packet's record that come before the packet. */
static inline size_t record_header_size(enum record_kind kind) {
    return kind == PCAP_PACKET ? 16 : kind == PCAPNG_TIMED_PACKET ? 28 : 12;
}

/* The whole record of a run's packet. */
struct blm_slice packet_record(const struct run *run, size_t index);

/* Zeros for a record without a time. */
struct packet_time packet_time(const struct run *run, size_t index);

/* The same as one number, which wraps in the year 2554, for one packet or for all. */
uint64_t packet_nanoseconds(const struct run *run, size_t index);
void run_nanoseconds(const struct run *run, uint64_t *times);

BLM_INLINE const uint8_t *byte_at(struct blm_slice bytes, size_t offset) {
    return (const uint8_t *)bytes.data + offset;
}

BLM_INLINE uint32_t read32(const uint8_t *from, bool big_endian) {
    return big_endian ? __builtin_bswap32(blm_load32(from)) : blm_load32(from);
}

BLM_INLINE uint32_t read16(const uint8_t *from, bool big_endian) {
    return (uint32_t)(from[!big_endian] << 8 | from[big_endian]);
}

/* Its length on the wire, which every kind of record has just before the packet. */
static inline uint32_t packet_full_size(const struct run *run, size_t index) {
    return read32((const uint8_t *)run->packets[index] - 4, run->big_endian);
}

#endif
