#include "reference.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_CELLS = 64 };

uint64_t reference_hash(const void *key, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(key, size, seed);
}

static uint64_t read_bits(const uint8_t *bytes, uint64_t first, unsigned count) {
    uint64_t value = 0;
    for (uint64_t i = 0; i < count; i++)
        value |= (uint64_t)(bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    return value;
}

static uint64_t light_round(uint64_t x, uint64_t factor) {
    x ^= (x & 0xFFFFFFFF) * factor;
    return x << 32 | x >> 32;
}

static uint64_t light_mix(uint64_t x) {
    return light_round(light_round(x, 0xD256D192), 0xCD9E8D56);
}

uint64_t reference_hash_for(bloomline_kind kind, const void *key, size_t size, uint64_t seed) {
    if (kind != BLOOMLINE_REGISTER || size > 40) return reference_hash(key, size, seed);
    uint64_t state = seed * 0xD6E8FEB86659FD93 + (size + 1) * 0x9E3779B97F4A7C15;
    for (size_t at = 0; at + 8 < size; at += 8)
        state = light_mix(state ^ read_bits(key, 8 * at, 64));
    const size_t last_size = size < 8 ? size : 8;
    uint64_t last = read_bits(key, 8 * (size - last_size), 8 * (unsigned)last_size);
    if (size > 4) last = light_round(last, 0xB5297A4E);
    state = light_mix(state ^ last);
    return state ^ ((state & 0xFFFFFFFF) * 0x9E3779B9 >> 32 << 32);
}

static uint64_t field(const uint8_t *file, size_t offset, unsigned size) {
    return read_bits(file, 8 * offset, 8 * size);
}

size_t reference_table_count(const uint8_t *file) {
    return field(file, 12, 4);
}

struct reference reference_open(uint8_t *file, size_t table) {
    uint8_t *bits = file + 128 + 64 * reference_table_count(file);
    for (size_t i = 0; i < table; i++) bits += 64 * field(file, 128 + 64 * i, 8);
    const uint64_t kind = field(file, 24, 8);
    const size_t entry = 128 + 64 * table;
    return (struct reference){.kind =
                                  kind <= 3 || kind >= 6 ? (bloomline_kind)kind : BLOOMLINE_BLOCKED,
                              .seed = field(file, 32, 8),
                              .blocks = field(file, entry, 8),
                              .probes = (uint32_t)field(file, entry + 8, 4),
                              .fingerprint_bits = (uint32_t)field(file, entry + 12, 4),
                              .lines = field(file, entry + 16, 8),
                              .shards = field(file, entry + 24, 8),
                              .bits = bits};
}

static uint64_t head_checksum(const uint8_t *file) {
    return reference_hash(file + 24, 104 + 64 * reference_table_count(file), 0);
}

bool reference_checksums_hold(uint8_t *file) {
    for (size_t i = 0; i < reference_table_count(file); i++) {
        const struct reference table = reference_open(file, i);
        if (field(file, 128 + 64 * i + 32, 8) != reference_hash(table.bits, 64 * table.blocks, 0))
            return false;
    }
    return field(file, 16, 8) == head_checksum(file);
}

void reference_seal_head(uint8_t *file) {
    const uint64_t checksum = head_checksum(file);
    for (size_t i = 0; i < 8; i++) file[16 + i] = (uint8_t)(checksum >> 8 * i);
}

static size_t blocked_cells(const struct reference *filter, uint64_t hash, uint64_t *cells) {
    size_t count = 0;
    for (uint32_t probe = 0; probe < filter->probes; probe++) {
        const uint64_t block = (hash >> 32) * filter->blocks >> 32;
        const uint64_t positions = hash + (hash & 0xFFFFFFFF) * 0xFB21C652;
        for (uint64_t lane = 0; lane < 8; lane++) {
            const uint64_t bit = (positions >> 8 * lane) % 64;
            cells[count++] =
                512 * block + 64 * lane + (filter->kind == BLOOMLINE_COUNTING ? bit / 4 * 4 : bit);
        }
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
    }
    return count;
}

static size_t classic_cells(const struct reference *filter, uint64_t hash, uint64_t *cells) {
    __extension__ typedef unsigned __int128 wide;
    const uint64_t step = (hash << 32 | hash >> 32) | 1;
    for (uint64_t probe = 0; probe < filter->probes; probe++) {
        const uint64_t sum = hash + probe * step;
        const uint64_t mixed = probe ? (sum ^ sum >> 29) * 0x9E3779B97F4A7C15 : sum;
        cells[probe] = (uint64_t)((wide)mixed * 512 * filter->blocks >> 64);
    }
    return filter->probes;
}

static size_t register_cells(const struct reference *filter, uint64_t hash, uint64_t *cells) {
    const uint64_t word = (hash >> 32) * 8 * filter->blocks >> 32;
    const uint64_t positions = (hash & 0xFFFFFFFF) * 0x9E3779B9;
    for (size_t i = 0; i < 5; i++) cells[i] = 64 * word + (positions >> 8 * i) % 64;
    return 5;
}

/* The first bit of each of the key's bits or counters. */
static size_t find_cells(const struct reference *filter, const void *key, size_t size,
                         uint64_t *cells) {
    const uint64_t hash = reference_hash_for(filter->kind, key, size, filter->seed);
    if (filter->kind == BLOOMLINE_REGISTER) return register_cells(filter, hash, cells);
    return (filter->kind == BLOOMLINE_CLASSIC ? classic_cells : blocked_cells)(filter, hash, cells);
}

static unsigned cell_width(const struct reference *filter) {
    return filter->kind == BLOOMLINE_COUNTING ? 4 : 1;
}

static bool cuckoo_contains(const struct reference *filter, uint64_t hash) {
    const unsigned width = filter->fingerprint_bits;
    const uint64_t buckets = (512 * filter->blocks - 64) / (4 * width);
    const uint64_t fingerprint = ((hash & 0xFFFFFFFF) * ((UINT64_C(1) << width) - 1) >> 32) + 1;
    const uint64_t product = fingerprint * 0x9E3779B1;
    const uint32_t mixed = (uint32_t)(product ^ product >> 15) * 0x9E3779B1U;
    const uint64_t first = (hash >> 32) * buckets >> 32;
    const uint64_t second = ((mixed * buckets >> 32) + buckets - first) % buckets;
    for (uint64_t slot = 0; slot < 4; slot++)
        if (read_bits(filter->bits, (4 * first + slot) * width, width) == fingerprint ||
            read_bits(filter->bits, (4 * second + slot) * width, width) == fingerprint)
            return true;
    return false;
}

static uint64_t draw(uint64_t *dice, uint64_t bound) {
    const uint64_t product = *dice * bound;
    *dice = product & 0xFFFFFFFF;
    return product >> 32;
}

static uint64_t static_slot(const struct reference *filter, uint64_t line, uint64_t slot) {
    const unsigned front = filter->fingerprint_bits < 8 ? filter->fingerprint_bits : 8;
    const unsigned back = filter->fingerprint_bits - front;
    return read_bits(filter->bits, 512 * line + slot * front, front) |
           read_bits(filter->bits, 512 * filter->lines + (64 * line + slot) * back, back) << 8;
}

static bool static_contains(const struct reference *filter, uint64_t hash) {
    const unsigned width = filter->fingerprint_bits, front = width < 8 ? width : 8;
    const uint64_t slots = 512 / front, code = hash * 0x9E3779B97F4A7C15;
    const size_t entry =
        filter->lines * (64 + 8 * (width - front)) + 8 * ((code >> 32) * filter->shards >> 32);
    const uint64_t starts = field(filter->bits, entry, 2),
                   length = field(filter->bits, entry + 2, 1);
    const uint64_t seed = field(filter->bits, entry + 3, 1),
                   first = field(filter->bits, entry + 4, 4);
    const uint64_t mixed = (code ^ code >> 32) * (0xD6E8FEB86659FD93 ^ seed << 24);
    uint64_t a = mixed >> 32, b = (mixed ^ mixed >> 32) & 0xFFFFFFFF, sum = 0;
    const uint64_t segment = draw(&a, starts);
    for (uint64_t pair = 0; filter->lines && pair < 2; pair++) {
        const uint64_t line = first + (segment + pair) * length + draw(&a, length);
        sum ^= static_slot(filter, line, draw(&b, slots / 2));
        sum ^= static_slot(filter, line, slots / 2 + draw(&b, slots - slots / 2));
    }
    return filter->lines && sum == code % (UINT64_C(1) << width);
}

bool reference_contains(const struct reference *filter, const void *key, size_t size) {
    if (filter->kind == BLOOMLINE_STATIC)
        return static_contains(filter, reference_hash(key, size, filter->seed));
    if (filter->kind == BLOOMLINE_CUCKOO)
        return cuckoo_contains(filter, reference_hash(key, size, filter->seed));
    uint64_t cells[MOST_CELLS];
    for (size_t i = find_cells(filter, key, size, cells); i-- > 0;)
        if (read_bits(filter->bits, cells[i], cell_width(filter)) == 0) return false;
    return true;
}

void reference_add(const struct reference *filter, const void *key, size_t size) {
    uint64_t cells[MOST_CELLS];
    const unsigned width = cell_width(filter);
    for (size_t i = find_cells(filter, key, size, cells); i-- > 0;)
        if (read_bits(filter->bits, cells[i], width) < (1U << width) - 1)
            filter->bits[cells[i] / 8] += (uint8_t)(1U << cells[i] % 8);
}
