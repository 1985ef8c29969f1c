/* Where a key lies in a static filter. Stored data depends on every constant here.
 *
 * It is a 4-wise binary fuse filter (Graf and Lemire, 2022): the XOR of a key's four slots is its
 * fingerprint. A lookup costs what its cache misses cost, so the slots come in two pairs, and each
 * pair shares a line. Lines hold only the first 8 bits of each slot. Any more are kept apart, in
 * the back, where few absent keys ever get to.
 *
 * Define `lanes`, `mul32` and `times` first, as a kernel does; kernel/one_lane.h has them for one
 * key. */
#ifndef BLM_FUSE_LAYOUT_H
#define BLM_FUSE_LAYOUT_H

#include "kernel/table.h"

enum {
    BLM_FUSE_PAIRS = 2,
    BLM_FUSE_SLOTS = 2 * BLM_FUSE_PAIRS,
    BLM_FUSE_MIN_BITS = 4,
    BLM_FUSE_FRONT_BITS = 8,
    BLM_FUSE_MAX_BITS = 32,
    BLM_FUSE_SEEDS = 256
};

#define BLM_FUSE_ODD UINT64_C(0xD6E8FEB86659FD93)

struct blm_fuse {
    uint64_t lines;
    uint64_t shards;
    uint64_t front_bits, back_bits; /* of a slot */
    uint64_t slots_per_line;
    uint64_t back_offset;      /* in bytes; the lines come first */
    uint64_t directory_offset; /* the directory comes last, and so pads the reads of the back */
    uint64_t blocks;
};

BLM_INLINE struct blm_fuse blm_fuse_shape(uint32_t width, uint64_t lines, uint64_t shards) {
    static const uint8_t slots_per_line[] = {512 / 4, 512 / 5, 512 / 6, 512 / 7, 512 / 8};
    struct blm_fuse fuse = {.lines = lines, .shards = shards};
    fuse.front_bits = blm_min(width, BLM_FUSE_FRONT_BITS);
    fuse.back_bits = width - fuse.front_bits;
    fuse.slots_per_line = slots_per_line[fuse.front_bits - BLM_FUSE_MIN_BITS];
    fuse.back_offset = lines * BLM_BLOCK_SIZE;
    fuse.directory_offset = fuse.back_offset + lines * fuse.slots_per_line * fuse.back_bits / 8;
    fuse.blocks = (fuse.directory_offset + 8 * shards + BLM_BLOCK_SIZE - 1) / BLM_BLOCK_SIZE;
    return fuse;
}

/* A static table keeps its lines and shards where a stage keeps its capacity and count. */
BLM_INLINE struct blm_fuse blm_fuse_of(const struct blm_table *table) {
    return blm_fuse_shape(table->fingerprint_bits, table->capacity, table->count);
}

BLM_INLINE struct blm_table blm_fuse_table(const struct blm_fuse *fuse) {
    return (struct blm_table){.blocks = fuse->blocks,
                              .probes = BLM_FUSE_SLOTS,
                              .fingerprint_bits = (uint32_t)(fuse->front_bits + fuse->back_bits),
                              .capacity = fuse->lines,
                              .count = fuse->shards};
}

BLM_INLINE lanes blm_fuse_splat(uint64_t value) {
    return (lanes){0} + value;
}

/* A key's code has its shard in the high bits, and its fingerprint in the low. The product keeps
 * shards even for keys that were themselves picked by their hash. */
BLM_INLINE lanes blm_fuse_code(lanes hash) {
    return times(hash, BLM_GOLDEN);
}

BLM_INLINE lanes blm_fuse_shard(const struct blm_fuse *fuse, lanes code) {
    return mul32(code >> 32, blm_fuse_splat(fuse->shards)) >> 32;
}

/* A shard's entry in the directory. It has `starts` + 1 segments of `segment_lines` lines each. */
BLM_INLINE uint64_t blm_fuse_entry(uint64_t first_line, uint64_t starts, uint64_t segment_lines,
                                   uint64_t seed) {
    return first_line << 32 | seed << 24 | segment_lines << 16 | starts;
}

/* Draws a number under `bound` from the low half of *dice, and leaves the rest there. */
BLM_INLINE lanes blm_fuse_draw(lanes *dice, lanes bound) {
    *dice = mul32(*dice, bound);
    return *dice >> 32;
}

struct blm_fuse_place {
    lanes segment;               /* of the first pair; the second is in the next */
    lanes lines[BLM_FUSE_PAIRS]; /* from the start of the table */
    lanes low[BLM_FUSE_PAIRS];   /* the pair's slot in the first half of its line */
    lanes high[BLM_FUSE_PAIRS];  /* and its slot in the second half */
};

BLM_INLINE struct blm_fuse_place blm_fuse_place(const struct blm_fuse *fuse, lanes code,
                                                lanes entry) {
    const lanes mixed = (code ^ code >> 32) * (BLM_FUSE_ODD ^ (entry & 0xFF000000));
    const lanes segment_lines = entry >> 16 & 255;
    const uint64_t half = fuse->slots_per_line / 2;
    lanes for_lines = mixed >> 32;
    lanes for_slots = mixed ^ for_lines;
    struct blm_fuse_place place;
    place.segment = blm_fuse_draw(&for_lines, entry & 0xFFFF);
    lanes start = (entry >> 32) + mul32(place.segment, segment_lines);
#pragma GCC unroll 2
    for (size_t pair = 0; pair < BLM_FUSE_PAIRS; pair++, start += segment_lines) {
        place.lines[pair] = start + blm_fuse_draw(&for_lines, segment_lines);
        place.low[pair] = blm_fuse_draw(&for_slots, blm_fuse_splat(half));
        place.high[pair] =
            half + blm_fuse_draw(&for_slots, blm_fuse_splat(fuse->slots_per_line - half));
    }
    return place;
}

/* For lookups: whatever the directory holds, the place is inside a table that has lines. */
BLM_INLINE struct blm_fuse_place blm_fuse_safe_place(const struct blm_fuse *fuse, lanes code,
                                                     lanes entry) {
    struct blm_fuse_place place = blm_fuse_place(fuse, code, entry);
    const lanes inside = 0 - ((place.lines[1] - fuse->lines) >> 63);
    place.lines[0] &= inside;
    place.lines[1] &= inside;
    return place;
}

/* A slot is read as the 8 bytes at `offset`, shifted right. */
struct blm_fuse_read {
    lanes offset, shift;
};

/* A low slot starts its 8 bytes and a high one ends them, so that no read leaves its line. */
BLM_INLINE struct blm_fuse_read blm_fuse_front(const struct blm_fuse *fuse,
                                               const struct blm_fuse_place *place, size_t slot) {
    const lanes bit =
        mul32((slot % 2 ? place->high : place->low)[slot / 2], blm_fuse_splat(fuse->front_bits));
    const lanes byte = (slot % 2 ? bit + (fuse->front_bits - 57) : bit) >> 3;
    return (struct blm_fuse_read){(place->lines[slot / 2] << 6) + byte, bit - (byte << 3)};
}

/* Where the rest of a slot starts, in bits from the start of the table. */
BLM_INLINE lanes blm_fuse_back_bit(const struct blm_fuse *fuse, const struct blm_fuse_place *place,
                                   size_t slot) {
    const lanes number = place->lines[slot / 2] * fuse->slots_per_line +
                         (slot % 2 ? place->high : place->low)[slot / 2];
    return 8 * fuse->back_offset + number * fuse->back_bits;
}

#endif
