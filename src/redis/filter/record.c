#include "redis/filter/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAGIC "bloomline-redis "
#define TABLE_FORMAT "%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%" PRIu64
#define TABLE_VALUES(table) (table).number, (table).capacity, (table).blocks, (table).probes

enum { UNTYPED_VERSION = 1, TYPED_VERSION = 2, TABLES_VERSION = 3 };

/* Clients that race to make a table agree on its keys, unless they would size it differently. */
bool blm_record_append(struct blm_record *record, struct blm_shared_table table) {
    if (record->table_count == BLM_MAX_SHARED_TABLES) return false;
    char text[4 * sizeof "18446744073709551615"];
    const size_t size = (size_t)snprintf(text, sizeof text, TABLE_FORMAT, TABLE_VALUES(table));
    table.id = record->kind == BLOOMLINE_BLOCKED ? record->generation
                                                 : bloomline_hash(text, size, record->generation);
    table.shard_blocks = record->shard_blocks;
    record->tables[record->table_count++] = table;
    return true;
}

/* ---- Writing ---- */

/* The oldest that can hold the record, so that every release that can read it does. */
static int version_of(const struct blm_record *record) {
    if (record->kind != BLOOMLINE_BLOCKED || *record->columns) return TABLES_VERSION;
    return record->key_type == BLOOMLINE_KEY_UNTYPED ? UNTYPED_VERSION : TYPED_VERSION;
}

#define APPEND(line, ...)                                                                          \
    snprintf((line) + strlen(line), BLM_RECORD_SIZE - strlen(line), __VA_ARGS__)

void blm_record_format(const struct blm_record *record, char out[BLM_RECORD_SIZE]) {
    const int version = version_of(record);
    snprintf(out, BLM_RECORD_SIZE,
             MAGIC "%d generation=%016" PRIx64 " pushed=%" PRIu64 " capacity=%" PRIu64
                   " fpr=%016" PRIx64 " seed=%" PRIu64,
             version, record->generation, record->pushed, record->capacity, record->fpr_bits,
             record->seed);
    if (version < TABLES_VERSION)
        APPEND(out, " blocks=%" PRIu64 " probes=%" PRIu64, record->tables->blocks,
               record->tables->probes);
    APPEND(out, " shard_blocks=%" PRIu64, record->shard_blocks);
    if (version >= TYPED_VERSION)
        APPEND(out, " keys=%s", bloomline_key_type_name(record->key_type));
    if (version >= TABLES_VERSION) {
        APPEND(out, " columns=%s kind=%s window=%" PRIu64 " tables", record->columns,
               bloomline_kind_name(record->kind), record->window);
        for (size_t i = 0; i < record->table_count; i++)
            APPEND(out, "%c" TABLE_FORMAT, i ? ',' : '=', TABLE_VALUES(record->tables[i]));
    }
    const uint64_t check = bloomline_hash(out, strlen(out), 0);
    APPEND(out, " check=%016" PRIx64, check);
}

/* ---- Reading ----
 * These steps pass over names and take what they find; writing the record again checks it all. */

static void skip_past(char **at, char mark) {
    *at = strchrnul(*at, mark);
    *at += **at != 0;
}

static uint64_t next_number(char **at, char mark, int base) {
    skip_past(at, mark);
    return strtoull(*at, at, base);
}

static void next_word(char **at, char *out, size_t room) {
    skip_past(at, '=');
    const size_t size = strcspn(*at, " ");
    snprintf(out, room, "%.*s", (int)size, *at);
    *at += size;
}

static bloomline_key_type next_key_type(char **at) {
    char word[16];
    next_word(at, word, sizeof word);
    for (bloomline_key_type type = 0; bloomline_key_type_name(type); type++)
        if (strcmp(word, bloomline_key_type_name(type)) == 0) return type;
    return BLOOMLINE_KEY_UNTYPED;
}

static bloomline_kind next_kind(char **at) {
    char word[16];
    next_word(at, word, sizeof word);
    for (bloomline_kind kind = 0; bloomline_kind_name(kind); kind++)
        if (strcmp(word, bloomline_kind_name(kind)) == 0) return kind;
    return BLOOMLINE_BLOCKED;
}

static void read_tables(struct blm_record *out, char *at) {
    struct blm_shared_table table = {0};
    do {
        table.number = next_number(&at, out->table_count ? ',' : '=', 10);
        table.capacity = next_number(&at, ':', 10);
        table.blocks = next_number(&at, ':', 10);
        table.probes = next_number(&at, ':', 10);
    } while (blm_record_append(out, table) && *at == ',');
}

static bool table_is_usable(const struct blm_record *record, size_t index) {
    const struct blm_shared_table *table = &record->tables[index];
    const uint64_t first = record->window ? record->tables->number : 0;
    const bool counts = table->capacity >= 1 && table->capacity <= BLM_MAX_SHARED_COUNT;
    return first <= BLM_MAX_SHARED_COUNT && table->number == first + index &&
           (record->kind == BLOOMLINE_BLOCKED ? table->capacity == record->capacity : counts) &&
           table->blocks >= 1 && table->blocks <= BLM_MAX_BLOCKS && table->probes >= 1 &&
           table->probes <= BLM_MAX_BLOCKS_PER_KEY && blm_shard_count(table) <= BLM_MAX_SHARDS;
}

static size_t most_tables(bloomline_kind kind) {
    if (kind == BLOOMLINE_SCALABLE) return BLM_MAX_SHARED_TABLES;
    return kind == BLOOMLINE_ROTATING ? 2 : kind == BLOOMLINE_BLOCKED;
}

bool blm_record_is_usable(const struct blm_record *record) {
    const double fpr = blm_record_fpr(record);
    bool usable = record->pushed <= 1 && fpr > 0 && fpr < 1 && record->shard_blocks >= 1 &&
                  record->shard_blocks <= BLM_MAX_SHARD_BLOCKS &&
                  record->table_count <= most_tables(record->kind) &&
                  (record->window != 0) == (record->kind == BLOOMLINE_ROTATING) &&
                  record->window <= BLM_MAX_SHARED_COUNT;
    for (const char *at = record->columns; *at; at++) usable &= *at > ' ' && *at <= '~';
    for (size_t i = 0; usable && i < record->table_count; i++) usable = table_is_usable(record, i);
    return usable;
}

bloomline_status blm_record_parse(struct blm_record *out, const char *text, size_t size) {
    char line[BLM_RECORD_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)blm_min(size, sizeof line), text);
    if (strncmp(line, MAGIC, strlen(MAGIC)) != 0) return BLOOMLINE_ERROR_FORMAT;
    char *at;
    const long long version = strtoll(line + strlen(MAGIC), &at, 10);
    if (version > TABLES_VERSION) return BLOOMLINE_ERROR_VERSION;

    *out = (struct blm_record){.generation = next_number(&at, '=', 16)};
    out->pushed = next_number(&at, '=', 10);
    out->capacity = next_number(&at, '=', 10);
    out->fpr_bits = next_number(&at, '=', 16);
    out->seed = next_number(&at, '=', 10);
    struct blm_shared_table only = {.capacity = out->capacity};
    if (version < TABLES_VERSION) {
        only.blocks = next_number(&at, '=', 10);
        only.probes = next_number(&at, '=', 10);
    }
    out->shard_blocks = next_number(&at, '=', 10);
    if (version >= TYPED_VERSION) out->key_type = next_key_type(&at);
    if (version < TABLES_VERSION) {
        blm_record_append(out, only);
    } else {
        next_word(&at, out->columns, sizeof out->columns);
        out->kind = next_kind(&at);
        out->window = next_number(&at, '=', 10);
        read_tables(out, at);
    }

    blm_record_format(out, line);
    const bool intact = strlen(line) == size && memcmp(line, text, size) == 0;
    return intact && blm_record_is_usable(out) ? BLOOMLINE_OK : BLOOMLINE_ERROR_CORRUPT;
}

/* ---- Keys ---- */

void blm_shard_marker(const struct blm_shared_table *table, size_t shard,
                      char out[BLM_MARKER_LENGTH + 1]) {
    snprintf(out, BLM_MARKER_LENGTH + 1, "%016" PRIx64 ":%08" PRIx32, table->id, (uint32_t)shard);
}

static bool stays_unescaped(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           strchr("-_.:/", c);
}

bool blm_redis_name_escape(const char *name, char out[BLM_NAME_SIZE]) {
    if (!*name || strlen(name) > BLM_MAX_NAME) return false;
    for (; *name; name++) {
        if (stays_unescaped(*name))
            *out++ = *name;
        else
            out += snprintf(out, sizeof "%00", "%%%02X", (uint8_t)*name);
    }
    *out = 0;
    return true;
}

void blm_catalog_key(const char *name, char out[BLM_KEY_SIZE]) {
    snprintf(out, BLM_KEY_SIZE, "bloomline:{%s}", name);
}

void blm_shard_key(const char *name, uint64_t id, size_t shard, char out[BLM_KEY_SIZE]) {
    snprintf(out, BLM_KEY_SIZE, "bloomline:{%s:%zu}:%016" PRIx64, name, shard, id);
}

void blm_claims_key(const char *name, uint64_t id, char out[BLM_KEY_SIZE]) {
    snprintf(out, BLM_KEY_SIZE, "bloomline:{%s}:%016" PRIx64 ":claims", name, id);
}

/* An escaped name holds no character that is special in a pattern. */
void blm_key_pattern(const char *name, char out[BLM_KEY_SIZE]) {
    snprintf(out, BLM_KEY_SIZE, "bloomline:{%s[:}]*", name);
}

/* As with a record, writing the key again checks its spelling. */
bool blm_key_parse(const char *name, const char *key, uint64_t *id) {
    const char *tag_end = strstr(key, "}:");
    const char *index = tag_end ? memrchr(key, ':', (size_t)(tag_end - key)) : NULL;
    if (!index) return false;
    *id = strtoull(tag_end + 2, NULL, 16);
    char ours[BLM_KEY_SIZE];
    blm_claims_key(name, *id, ours);
    if (strcmp(key, ours) == 0) return true;
    blm_shard_key(name, *id, strtoull(index + 1, NULL, 10), ours);
    if (strncmp(key, ours, strlen(ours)) != 0) return false;
    const char *rest = key + strlen(ours);
    return !*rest || strcmp(rest, ":scratch1") == 0 || strcmp(rest, ":scratch2") == 0;
}

bool blm_retired_parse(const char *field, const char *value, uint64_t *id, size_t *shards) {
    static const char prefix[] = "retired:";
    if (strncmp(field, prefix, strlen(prefix)) != 0) return false;
    *id = strtoull(field + strlen(prefix), NULL, 16);
    *shards = blm_min(strtoull(value, NULL, 10), BLM_MAX_SHARDS);
    return true;
}
