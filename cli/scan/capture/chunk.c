#include "scan/capture/chunk.h"

#include <stdlib.h>

/* Only the pages that a capture needs are ever touched. */
bool chunk_init(struct chunk *chunk, size_t size) {
    const size_t records = chunk_most_records(size);
    *chunk = (struct chunk){
        .size = size,
        .buffer = aligned_alloc(4096, LARGEST_RECORD),
        .packets = malloc(records * sizeof *chunk->packets),
        .sizes = malloc(records * sizeof *chunk->sizes),
        .runs = malloc(records * sizeof *chunk->runs),
    };
    return chunk->buffer && chunk->packets && chunk->sizes && chunk->runs;
}

void chunk_destroy(struct chunk *chunk) {
    free(chunk->buffer);
    free(chunk->packets);
    free(chunk->sizes);
    free(chunk->runs);
}

struct run *chunk_start_run(struct chunk *chunk, enum record_kind kind, bool big_endian) {
    struct run *run = &chunk->runs[chunk->run_count++];
    *run = (struct run){
        .kind = kind,
        .big_endian = big_endian,
        .packets = chunk->packets + chunk->packet_count,
        .sizes = chunk->sizes + chunk->packet_count,
    };
    return run;
}

struct blm_slice packet_record(const struct run *run, size_t index) {
    const size_t header = record_header_size(run->kind);
    const uint8_t *record = (const uint8_t *)run->packets[index] - header;
    return (struct blm_slice){record, run->kind == PCAP_PACKET
                                          ? header + run->sizes[index]
                                          : read32(record + 4, run->big_endian)};
}

/* Inlined for the usual rates, where the compiler needs no division. */
BLM_INLINE struct packet_time split_ticks(uint64_t ticks, uint64_t rate) {
    const uint64_t rest = ticks % rate;
    return (struct packet_time){
        ticks / rate, NANOSECONDS % rate == 0 ? rest * (NANOSECONDS / rate)
                                              : (uint64_t)((__uint128_t)rest * NANOSECONDS / rate)};
}

/* In both formats the time comes before the packet's two lengths, in two halves. */
BLM_INLINE uint64_t packet_ticks(const struct run *run, size_t index) {
    const uint8_t *stamp = (const uint8_t *)run->packets[index] - 16;
    const uint64_t high_unit =
        run->kind == PCAP_PACKET ? run->interface.ticks_a_second : UINT64_C(1) << 32;
    return read32(stamp, run->big_endian) * high_unit + read32(stamp + 4, run->big_endian);
}

struct packet_time packet_time(const struct run *run, size_t index) {
    if (run->kind == PCAPNG_SIMPLE_PACKET) return (struct packet_time){0, 0};
    const uint64_t rate = run->interface.ticks_a_second, ticks = packet_ticks(run, index);
    struct packet_time time = rate == MICROSECONDS  ? split_ticks(ticks, MICROSECONDS)
                              : rate == NANOSECONDS ? split_ticks(ticks, NANOSECONDS)
                                                    : split_ticks(ticks, rate);
    time.seconds += run->interface.offset_seconds;
    return time;
}

uint64_t packet_nanoseconds(const struct run *run, size_t index) {
    const struct packet_time time = packet_time(run, index);
    return time.seconds * NANOSECONDS + time.nanoseconds;
}

void run_nanoseconds(const struct run *run, uint64_t *restrict times) {
    const uint64_t rate = run->interface.ticks_a_second, tick = NANOSECONDS / rate;
    if (run->kind == PCAPNG_SIMPLE_PACKET || tick * rate != NANOSECONDS) {
        for (size_t i = 0; i < run->count; i++) times[i] = packet_nanoseconds(run, i);
        return;
    }
    const uint64_t offset = run->interface.offset_seconds * NANOSECONDS;
    for (size_t i = 0; i < run->count; i++) times[i] = packet_ticks(run, i) * tick + offset;
}
