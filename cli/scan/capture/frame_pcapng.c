/* pcapng: sections, each with its own byte order and interfaces, made of blocks. A block is its
 * type, its length, a body, and its length again. */
#include "scan/capture/framing.h"

enum { OLD_PACKET_BLOCK = 2, SIMPLE_PACKET_BLOCK = 3, SECRETS_BLOCK = 10 };
enum { UNCOPYABLE_CUSTOM_BLOCK = 0x40000BAD };

enum { MAJOR_VERSION = 1, TRAILER = 4 };
enum { SMALLEST_SECTION_BLOCK = 28, INTERFACE_OPTIONS_AT = 16 };
enum { END_OF_OPTIONS = 0, TIME_OFFSET_OPTION = 14 };

static const char damaged[] = "a pcapng block is damaged";

/* The interface of the chunk's last run, if that holds packets. */
typedef uint32_t current_interface;

static const char *frame_section(struct framing *framing, struct chunk *chunk,
                                 struct blm_slice block) {
    if (block.size < SMALLEST_SECTION_BLOCK) return damaged;
    if (read16(byte_at(block, 12), framing->big_endian) != MAJOR_VERSION)
        return "an unknown version of pcapng";
    framing->interfaces.size = 0;
    chunk_start_run(chunk, PCAPNG_SECTION_HEADER, framing->big_endian)->record = block;
    return NULL;
}

/* The top bit chooses between powers of 10 and of 2. Returns 0 if the rate is too large. */
static uint64_t ticks_a_second(uint8_t resolution) {
    const uint64_t base = resolution & 0x80 ? 2 : 10;
    uint64_t rate = 1;
    for (unsigned power = resolution & 0x7FU; power; power--)
        if (__builtin_mul_overflow(rate, base, &rate)) return 0;
    return rate;
}

static const char *frame_interface(struct framing *framing, struct blm_slice block) {
    const bool big = framing->big_endian;
    if (block.size < INTERFACE_OPTIONS_AT + TRAILER) return damaged;
    struct interface interface = {
        .link = read16(byte_at(block, 8), big),
        .snap_length = read32(byte_at(block, 12), big),
        .ticks_a_second = MICROSECONDS,
    };
    for (size_t at = INTERFACE_OPTIONS_AT; at < block.size - TRAILER;) {
        const uint32_t code = read16(byte_at(block, at), big);
        const size_t size = read16(byte_at(block, at + 2), big);
        const uint8_t *value = byte_at(block, at + 4);
        if (code == END_OF_OPTIONS) break;
        at += 4 + (size + 3) / 4 * 4;
        if (at > block.size - TRAILER) return damaged;
        if (code == PCAPNG_TIME_RESOLUTION_OPTION && size == 1)
            interface.ticks_a_second = ticks_a_second(*value);
        if (code == TIME_OFFSET_OPTION && size == 8)
            interface.offset_seconds =
                big ? __builtin_bswap64(blm_load64(value)) : blm_load64(value);
    }
    return interface.ticks_a_second ? framing_add_interface(framing, interface) : damaged;
}

BLM_INLINE const char *frame_packet(const struct framing *framing, struct chunk *chunk,
                                    struct blm_slice block, uint32_t type,
                                    current_interface *current) {
    const bool big = framing->big_endian;
    const bool simple = type == SIMPLE_PACKET_BLOCK;
    const enum record_kind kind = simple ? PCAPNG_SIMPLE_PACKET : PCAPNG_TIMED_PACKET;
    const size_t header = record_header_size(kind);
    if (block.size < header + TRAILER) return damaged;
    const uint32_t id = simple                     ? 0
                        : type == OLD_PACKET_BLOCK ? read16(byte_at(block, 8), big)
                                                   : read32(byte_at(block, 8), big);
    const struct interface *interface = framing_interface(framing, id);
    if (!interface) return "a packet is of an interface that is not described";

    /* A simple block gives only the length on the wire. */
    size_t size = read32(byte_at(block, simple ? 8 : 20), big);
    if (simple && interface->snap_length) size = blm_min(size, interface->snap_length);
    if (size > block.size - header - TRAILER) return damaged;

    if (!chunk->run_count || chunk->runs[chunk->run_count - 1].kind != kind || id != *current)
        chunk_start_run(chunk, kind, big)->interface = *interface;
    *current = id;
    chunk_add_packet(chunk, byte_at(block, header), (uint32_t)size,
                     read32(byte_at(block, header - 4), big));
    return NULL;
}

BLM_INLINE const char *frame_block(struct framing *framing, struct chunk *chunk,
                                   struct blm_slice block, current_interface *current) {
    const uint32_t type = read32(block.data, framing->big_endian);
    if (type == PCAPNG_ENHANCED_PACKET_BLOCK || type == SIMPLE_PACKET_BLOCK ||
        type == OLD_PACKET_BLOCK)
        return frame_packet(framing, chunk, block, type, current);
    if (type == PCAPNG_MAGIC) return frame_section(framing, chunk, block);
    const char *problem = type == PCAPNG_INTERFACE_BLOCK ? frame_interface(framing, block) : NULL;
    if (problem) return problem;
    if (type == UNCOPYABLE_CUSTOM_BLOCK) block.size = 0;
    const enum record_kind kind = type == SECRETS_BLOCK ? PCAPNG_SECRETS : PCAPNG_OTHER_BLOCK;
    chunk_start_run(chunk, kind, framing->big_endian)->record = block;
    return NULL;
}

BLM_INLINE bool read_byte_order(struct framing *framing) {
    const uint8_t *block = framing->rest.data;
    if (blm_load32(block) != PCAPNG_MAGIC) return true;
    framing->big_endian = blm_load32(block + 8) != PCAPNG_BYTE_ORDER_MAGIC;
    return read32(block + 8, framing->big_endian) == PCAPNG_BYTE_ORDER_MAGIC;
}

void frame_pcapng(struct framing *framing, struct chunk *chunk) {
    current_interface current = 0;
    while (framing_has(framing, SMALLEST_RECORD)) {
        const uint8_t *data = framing->rest.data;
        const size_t size = read_byte_order(framing) ? read32(data + 4, framing->big_endian) : 0;
        const bool plausible = size >= SMALLEST_RECORD && size % 4 == 0;
        if (plausible && !framing_has(framing, size)) return;
        framing->problem =
            plausible && blm_load32(data + 4) == blm_load32(data + size - TRAILER)
                ? frame_block(framing, chunk, (struct blm_slice){data, size}, &current)
                : damaged;
        if (framing->problem) return;
        framing_take(framing, size);
    }
}
