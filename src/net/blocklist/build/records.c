/* Puts a table's records in order, applies the Adblock rules that undo others, and drops repeats.
 */
#include "net/blocklist/build/image.h"
#include "net/blocklist/canonical.h"
#include "net/blocklist/sort.h"
#include "support/memory.h"

static struct blm_text text_of(const struct blm_records *table, uint64_t record) {
    struct blm_key key;
    return blm_record_key(table->builder, record, &key);
}

static int compare_texts(struct blm_text a, struct blm_text b) {
    if (a.size != b.size) return a.size < b.size ? -1 : 1;
    return memcmp(a.at, b.at, a.size);
}

/* By key, and then in the order of arrival. */
static int compare_records(const void *left, const void *right, void *table) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    const int order = compare_texts(text_of(table, a), text_of(table, b));
    return order ? order : (a > b) - (a < b);
}

static void sort_equal_tags(struct blm_records *table) {
    uint64_t *records = table->records;
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        while (end < table->count && records[end] >> 32 == records[first] >> 32) end++;
        if (end - first > 1)
            qsort_r(records + first, end - first, sizeof *records, compare_records, table);
    }
}

BLM_INLINE bool have_one_key(const struct blm_records *table, uint64_t a, uint64_t b) {
    return a >> 32 == b >> 32 && (table->kind == BLM_IPV4_TABLE ||
                                  compare_texts(text_of(table, a), text_of(table, b)) == 0);
}

/* ---- $badfilter and $important ---- */

enum {
    PLAIN_EXCEPTION = BLM_RULE_ADBLOCK | BLM_RULE_EXCEPTION,
    IMPORTANT_BLOCK = BLM_RULE_ADBLOCK | BLM_RULE_IMPORTANT
};

/* $all says which requests a rule is for, and nothing of its rank. */
static bool is_rule(const struct blm_records *table, uint64_t record, unsigned rule) {
    return (blm_key_of(table, record).rule & ~BLM_RULE_ALL) == rule;
}

/* A bit for the kind of rule that this one cancels, and for its own; or 0. */
static uint64_t cancelled_by(struct blm_key key) {
    const unsigned rule = key.rule;
    if (!(rule & BLM_RULE_CANCELS)) return 0;
    return UINT64_C(1) << rule | UINT64_C(1) << (rule - BLM_RULE_CANCELS);
}

static bool is_shared(const struct blm_records *table, uint64_t record) {
    return !blm_list_of(table->builder, blm_key_of(table, record).origin)->keeps_exceptions;
}

BLM_INLINE size_t end_of_key(const struct blm_records *table, size_t first) {
    size_t end = first + 1;
    while (end < table->count && have_one_key(table, table->records[first], table->records[end]))
        end++;
    return end;
}

static unsigned list_of(const struct blm_records *table, size_t at) {
    return blm_key_of(table, table->records[at]).origin % BLM_MAX_LISTS;
}

/* The records of one key are in their order of arrival, so those of one list are together. */
static void drop_cancelled(struct blm_records *table) {
    uint64_t *records = table->records;
    size_t kept = 0;
    for (size_t at = 0; at < table->count;) {
        const size_t end = end_of_key(table, at);
        uint64_t for_all = 0;
        for (size_t i = at; i < end; i++)
            if (is_shared(table, records[i]))
                for_all |= cancelled_by(blm_key_of(table, records[i]));
        while (at < end) {
            uint64_t cancelled = for_all;
            size_t next = at;
            for (; next < end && list_of(table, next) == list_of(table, at); next++)
                cancelled |= cancelled_by(blm_key_of(table, records[next]));
            for (; at < next; at++) {
                const unsigned rule = blm_key_of(table, records[at]).rule;
                if (!(rule & BLM_RULE_ADBLOCK && cancelled >> rule & 1))
                    records[kept++] = records[at];
            }
        }
    }
    table->count = kept;
}

/* Whether the sorted records have one with this tag and, but for IPv4, this key. */
static bool holds(const struct blm_records *table, uint32_t tag, struct blm_text key) {
    for (size_t i = blm_find_top_half(table->records, table->count, tag);
         i < table->count && table->records[i] >> 32 == tag; i++)
        if (table->kind == BLM_IPV4_TABLE ||
            compare_texts(text_of(table, table->records[i]), key) == 0)
            return true;
    return false;
}

/* Whether an important block has the exception's own key, or is a wildcard at or above its host. */
static bool is_overruled(const struct blm_records *important, uint64_t exception) {
    const struct blm_text key =
        important->kind == BLM_IPV4_TABLE ? blm_text_of("") : text_of(important, exception);
    if (holds(important, (uint32_t)(exception >> 32), key)) return true;
    if (important->kind != BLM_TEXT_TABLE) return false;
    char room[sizeof BLM_SUBDOMAINS_MARK + BLM_MAX_ENTRY_HOST] = ".";
    const struct blm_text host = blm_head(key, blm_min(blm_find(key, '/'), sizeof room - 1));
    memcpy(room + 1, host.at, host.size);
    for (struct blm_text suffix = {room, 1 + host.size}; suffix.size;
         suffix = blm_from(suffix, 1 + blm_find(blm_from(suffix, 1), '.')))
        if (holds(important, blm_hash_tag(bloomline_hash(suffix.at, suffix.size, 0)), suffix))
            return true;
    return false;
}

static bool drop_overruled(struct blm_records *table) {
    struct blm_vector found = {0};
    for (size_t i = 0; i < table->count; i++) {
        if (is_rule(table, table->records[i], IMPORTANT_BLOCK) &&
            !blm_vector_append(&found, &table->records[i], sizeof(uint64_t))) {
            free(found.data);
            return false;
        }
    }
    const struct blm_records important = {table->builder, table->kind, found.data,
                                          found.size / sizeof(uint64_t), 0};
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (!is_rule(table, table->records[i], PLAIN_EXCEPTION) ||
            !is_shared(table, table->records[i]) || !is_overruled(&important, table->records[i]))
            table->records[kept++] = table->records[i];
    table->count = kept;
    free(found.data);
    return true;
}

/* ---- The whole ---- */

bool blm_records_merge(struct blm_records *table, struct blm_image *image) {
    uint64_t *records = table->records;
    uint32_t kept = 0;
    for (size_t first = 0, end; first < table->count; first = end) {
        end = end_of_key(table, first);
        if (end - first > 1 || image->has_own_exceptions) {
            const size_t from = image->holders.size;
            for (size_t i = first; i < end; i++) {
                const struct blm_key key = blm_key_of(table, records[i]);
                const struct blm_holder holder = {kept, key.origin, (uint8_t)table->kind, 0};
                if (!blm_add_holder(image, table->builder, holder, key.rule)) return false;
            }
            const uint16_t origin = blm_settle_holders(image, from);
            while (blm_key_of(table, records[first]).origin != origin) first++;
        }
        records[kept++] = records[first];
    }
    table->count = kept;
    return true;
}

bloomline_status blm_records_sort(struct blm_records *out, bloomline_blocklist_builder *builder,
                                  enum blm_table_kind kind) {
    const struct blm_vector *unsorted = &builder->arrays[BLM_RECORD_ARRAYS + kind];
    *out = (struct blm_records){.builder = builder, .kind = kind};
    if (unsorted->size == 0) return BLOOMLINE_OK;
    out->records = blm_pages_allocate(unsorted->size, true);
    if (!out->records) return BLOOMLINE_ERROR_MEMORY;
    out->allocated_size = unsorted->size;
    out->count = unsorted->size / sizeof(uint64_t);
    blm_sort_by_top_half(unsorted->data, out->records, out->count);
    if (kind != BLM_IPV4_TABLE) sort_equal_tags(out);
    if (builder->rules_seen & BLM_RULE_CANCELS) drop_cancelled(out);
    if ((builder->rules_seen & BLM_RULE_IMPORTANT) && !drop_overruled(out))
        return BLOOMLINE_ERROR_MEMORY;
    return BLOOMLINE_OK;
}

void blm_records_free(struct blm_records *records) {
    blm_pages_free(records->records, records->allocated_size);
}
