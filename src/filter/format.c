#include "filter/format.h"

#include <stddef.h>

#include "support/xxh3.h"

enum { FIRST_FORMAT = 1, TYPED_FORMAT = 2, LABELLED_FORMAT = 3, LATEST_FORMAT = 3 };

static const uint8_t filter_magic[BLM_MAGIC_SIZE] = {0x89, 'B', 'L', 'F', '\r', '\n', 0x1A, '\n'};

/* The target is little-endian and these have no padding, so they are the stored bytes. */
struct header {
    uint8_t magic[BLM_MAGIC_SIZE];
    uint32_t version;
    uint32_t table_count;
    uint64_t checksum; /* of the rest of the head */
    uint64_t kind;
    uint64_t seed;
    uint64_t capacity;
    double fpr;
    uint64_t window;
    uint64_t period;
    uint64_t key_type;
    struct blm_labels labels;
};

struct table_entry {
    uint64_t blocks;
    uint32_t probes;
    uint32_t fingerprint_bits;
    uint64_t capacity;
    uint64_t count;
    uint64_t checksum; /* of the table's bits */
    uint64_t reserved[3];
};

_Static_assert(sizeof(struct header) == BLM_HEADER_SIZE, "the header has padding");
_Static_assert(sizeof(struct table_entry) == BLM_TABLE_ENTRY_SIZE, "a table entry has padding");

static uint64_t head_checksum(const uint8_t *head, uint32_t table_count) {
    const size_t start = offsetof(struct header, kind);
    return XXH3_64bits(head + start, blm_head_size(table_count) - start);
}

static uint64_t table_checksum(const struct blm_table *table) {
    return XXH3_64bits(table->bits, blm_table_size(table));
}

/* The oldest version that can hold the filter, so that every release that can read it does. */
static uint32_t format_for(const struct blm_kind *kind, uint64_t key_type,
                           const struct blm_labels *labels) {
    if (labels->clock || labels->columns[0] || key_type == BLOOMLINE_KEY_UUID)
        return LABELLED_FORMAT;
    return (uint32_t)blm_max(kind->first_format, key_type ? TYPED_FORMAT : FIRST_FORMAT);
}

void blm_encode_head_with(const bloomline_filter *filter, const uint64_t *checksums,
                          uint8_t *head) {
    struct header header = {.version = format_for(filter->kind, filter->key_type, &filter->labels),
                            .table_count = filter->table_count,
                            .kind = filter->kind->id,
                            .seed = filter->seed,
                            .capacity = filter->capacity,
                            .fpr = filter->fpr,
                            .window = filter->window,
                            .period = filter->period,
                            .key_type = filter->key_type,
                            .labels = filter->labels};
    memcpy(header.magic, filter_magic, sizeof filter_magic);
    memcpy(head, &header, sizeof header);
    for (uint32_t i = 0; i < filter->table_count; i++) {
        const struct blm_table *table = filter->tables + i;
        const struct table_entry entry = {.blocks = table->blocks,
                                          .probes = table->probes,
                                          .fingerprint_bits = table->fingerprint_bits,
                                          .capacity = table->capacity,
                                          .count = table->count,
                                          .checksum = checksums[i]};
        memcpy(head + blm_head_size(i), &entry, sizeof entry);
    }
    blm_store64(head + offsetof(struct header, checksum), head_checksum(head, filter->table_count));
}

void blm_encode_head(const bloomline_filter *filter, uint8_t *head) {
    uint64_t checksums[BLM_MAX_TABLES] = {0};
    for (uint32_t i = 0; i < filter->table_count; i++)
        checksums[i] = table_checksum(filter->tables + i);
    blm_encode_head_with(filter, checksums, head);
}

bool blm_is_filter_magic(const uint8_t *magic) {
    return memcmp(magic, filter_magic, sizeof filter_magic) == 0;
}

static struct header read_header(const uint8_t *head) {
    struct header header;
    memcpy(&header, head, sizeof header);
    return header;
}

static struct table_entry read_entry(const uint8_t *head, uint32_t index) {
    struct table_entry entry;
    memcpy(&entry, head + blm_head_size(index), sizeof entry);
    return entry;
}

bloomline_status blm_measure_head(const uint8_t *header, size_t *head_size) {
    const struct header fields = read_header(header);
    if (fields.version < FIRST_FORMAT || fields.version > LATEST_FORMAT)
        return BLOOMLINE_ERROR_VERSION;
    if (fields.table_count > BLM_MAX_TABLES) return BLOOMLINE_ERROR_CORRUPT;
    *head_size = blm_head_size(fields.table_count);
    return BLOOMLINE_OK;
}

static bool all_zero(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)bytes)[i]) return false;
    return true;
}

bloomline_status blm_decode_head(const uint8_t *head, struct blm_blueprint *blueprint) {
    const struct header header = read_header(head);
    if (header.checksum != head_checksum(head, header.table_count)) return BLOOMLINE_ERROR_CORRUPT;
    *blueprint =
        (struct blm_blueprint){.kind = blm_find_kind(header.kind),
                               .key_type = (bloomline_key_type)blm_min(header.key_type, INT32_MAX),
                               .seed = header.seed,
                               .capacity = header.capacity,
                               .fpr = header.fpr,
                               .window = header.window,
                               .period = header.period,
                               .labels = header.labels,
                               .table_count = header.table_count};
    /* Under a good checksum, what we do not know comes from a later release. */
    bool known =
        blueprint->kind && bloomline_key_type_name(blueprint->key_type) &&
        header.version == format_for(blueprint->kind, header.key_type, &header.labels) &&
        header.labels.clock <= BLOOMLINE_CLOCK_SYSTEM &&
        (header.version >= LABELLED_FORMAT || all_zero(&header.labels, sizeof header.labels));
    for (uint32_t i = 0; i < header.table_count; i++) {
        const struct table_entry entry = read_entry(head, i);
        known &= all_zero(entry.reserved, sizeof entry.reserved);
        blueprint->tables[i] = (struct blm_table){.blocks = entry.blocks,
                                                  .probes = entry.probes,
                                                  .fingerprint_bits = entry.fingerprint_bits,
                                                  .capacity = entry.capacity,
                                                  .count = entry.count};
    }
    if (!known) return BLOOMLINE_ERROR_VERSION;
    return blm_blueprint_is_valid(blueprint) ? BLOOMLINE_OK : BLOOMLINE_ERROR_CORRUPT;
}

bloomline_status blm_verify_bits(const uint8_t *head, const bloomline_filter *filter) {
    for (uint32_t i = 0; i < filter->table_count; i++)
        if (read_entry(head, i).checksum != table_checksum(filter->tables + i))
            return BLOOMLINE_ERROR_CORRUPT;
    return BLOOMLINE_OK;
}
