/* Writes a table of single keys, and its filter. */
#include "net/blocklist/build/image.h"

enum { FILTER_BATCH = 1024 };

struct batch {
    uint32_t addresses[FILTER_BATCH];
    const void *keys[FILTER_BATCH];
    size_t sizes[FILTER_BATCH];
};

static bloomline_keys gather(struct batch *batch, struct blm_records source, size_t first) {
    const uint64_t *records = source.records + first;
    const size_t count = blm_min(source.count - first, FILTER_BATCH);
    if (source.kind == BLM_IPV4_TABLE) {
        for (size_t i = 0; i < count; i++)
            batch->addresses[i] = blm_ipv4_of_tag((uint32_t)(records[i] >> 32));
        return bloomline_keys_u32(batch->addresses, count);
    }
    for (size_t i = 0; i < count; i++) {
        struct blm_key key;
        batch->keys[i] = blm_record_key(source.builder, records[i], &key).at;
        batch->sizes[i] = key.size;
    }
    return bloomline_keys_sized(batch->keys, batch->sizes, count);
}

static bloomline_status make_blocked(bloomline_filter **out, struct blm_records source,
                                     double fpr) {
    struct batch batch;
    bloomline_status status = bloomline_create(out, source.count, fpr, NULL);
    for (size_t first = 0; first < source.count && status == BLOOMLINE_OK; first += FILTER_BATCH)
        status = bloomline_add_batch(*out, gather(&batch, source, first), NULL);
    return status;
}

static bloomline_status make_static(bloomline_filter **out, struct blm_records source, double fpr) {
    struct batch batch;
    bloomline_static_builder *builder;
    bloomline_status status = bloomline_static_begin(&builder, fpr, NULL);
    for (size_t first = 0; first < source.count && status == BLOOMLINE_OK; first += FILTER_BATCH)
        status = bloomline_static_add(builder, gather(&batch, source, first), NULL);
    if (status == BLOOMLINE_OK) return bloomline_static_finish(out, builder, 1);
    bloomline_static_abandon(builder);
    return status;
}

/* It is larger for a few keys, and has no plan for a rate below 2^-32. */
static bool static_is_smaller(size_t count, double fpr) {
    uint64_t bytes[2];
    for (size_t is_static = 0; is_static < 2; is_static++) {
        bloomline_options options = BLOOMLINE_OPTIONS_INIT;
        options.kind = is_static ? BLOOMLINE_STATIC : BLOOMLINE_BLOCKED;
        bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
        bytes[is_static] = bloomline_plan(&sizing, count, fpr, &options) == BLOOMLINE_OK
                               ? sizing.bytes
                               : UINT64_MAX;
    }
    return bytes[1] < bytes[0];
}

static bloomline_status write_filter(struct blm_image *image, struct blm_records source,
                                     struct blm_screen_plan plan) {
    bloomline_filter *filter = NULL;
    bloomline_status status = BLOOMLINE_OK;
    if (source.count && plan.may_be_static && static_is_smaller(source.count, plan.fpr)) {
        image->has_static_filter = true;
        status = make_static(&filter, source, plan.fpr);
    } else if (source.count) {
        status = make_blocked(&filter, source, plan.fpr);
    }
    if (status == BLOOMLINE_OK) {
        const size_t size = bloomline_saved_size(filter);
        void *section = blm_image_add_section(image, size);
        if (!section)
            status = BLOOMLINE_ERROR_MEMORY;
        else if (filter)
            status = bloomline_save_buffer(filter, section, size);
    }
    bloomline_free(filter);
    return status;
}

static bool write_tags_and_origins(struct blm_image *image, struct blm_records source) {
    uint32_t *tags = blm_image_add_section(image, source.count * sizeof *tags);
    if (!tags) return false;
    for (size_t i = 0; i < source.count; i++) tags[i] = (uint32_t)(source.records[i] >> 32);
    uint16_t *origins = blm_image_add_section(image, source.count * sizeof *origins);
    if (!origins) return false;
    size_t allows = 0;
    for (size_t i = 0; i < source.count; i++) {
        origins[i] = blm_key_of(&source, source.records[i]).origin;
        allows += origins[i] >= BLM_ORIGIN_ALLOWS;
    }
    image->header.allow_entries += allows;
    return true;
}

static bool write_keys(struct blm_image *image, struct blm_records source) {
    const size_t count = source.kind == BLM_IPV4_TABLE ? 0 : source.count;
    uint32_t *ends = blm_image_add_section(image, count * sizeof *ends);
    if (!ends) return false;
    struct blm_key key;
    uint32_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += (uint32_t)blm_record_key(source.builder, source.records[i], &key).size;
        ends[i] = size;
    }
    char *bytes = blm_image_add_section(image, size);
    if (!bytes) return false;
    for (size_t i = 0; i < count; i++) {
        const struct blm_text text = blm_record_key(source.builder, source.records[i], &key);
        bytes = mempcpy(bytes, text.at, text.size);
    }
    return true;
}

/* ---- What a filter-only blocklist keeps in its table ---- */

static struct blm_text host_at(struct blm_records source, size_t index, struct blm_key *key) {
    struct blm_text text = blm_record_key(source.builder, source.records[index], key);
    if (!blm_take_prefix(&text, BLM_SUBDOMAINS_MARK)) blm_take_prefix(&text, ".");
    return blm_head(text, blm_find(text, '/'));
}

static struct blm_text parent_of(struct blm_text name) {
    return blm_from(name, blm_find(name, '.') + 1);
}

enum seed { EXCEPTED, ABOVE_EXCEPTED };

static bool is_noted(const bloomline_filter *hosts, struct blm_text host, enum seed seed) {
    const uint64_t hash = bloomline_hash(host.at, host.size, seed);
    return bloomline_contains(hosts, &hash, sizeof hash);
}

/* A false hit in this filter only keeps an entry needlessly. */
static bloomline_status note_exceptions(bloomline_filter **out, struct blm_records source,
                                        const struct blm_holder *holders, size_t count) {
    enum { USUAL_LABELS = 8 };
    size_t exceptions = 0;
    for (size_t i = 0; i < count; i++) exceptions += holders[i].role & BLM_ROLE_OWN;
    bloomline_status status = bloomline_create(out, exceptions * USUAL_LABELS, 1e-4, NULL);
    for (size_t i = 0; i < count; i++) {
        if (!(holders[i].role & BLM_ROLE_OWN)) continue;
        struct blm_key key;
        enum seed seed = EXCEPTED;
        for (struct blm_text host = host_at(source, holders[i].index, &key);
             host.size && status == BLOOMLINE_OK; host = parent_of(host), seed = ABOVE_EXCEPTED) {
            const uint64_t hash = bloomline_hash(host.at, host.size, seed);
            status = bloomline_add(*out, &hash, sizeof hash);
        }
    }
    return status;
}

/* A hit by the filter has no list, so it cannot be weighed against a list's own exception. */
static bool must_stay(struct blm_records source, size_t index, const bloomline_filter *excepted) {
    struct blm_key key;
    struct blm_text host = host_at(source, index, &key);
    if (key.origin >= BLM_ORIGIN_ALLOWS) return true;
    if (!excepted) return false;
    if (key.host_depth == 0 || is_noted(excepted, host, ABOVE_EXCEPTED)) return true;
    while (host.size && !is_noted(excepted, host, EXCEPTED)) host = parent_of(host);
    return host.size > 0;
}

static bloomline_status leave_to_filter(struct blm_image *image, struct blm_records *source) {
    struct blm_holder *holders = image->holders.data;
    const size_t end = image->holders.size / sizeof *holders;
    size_t next = 0;
    while (next < end && holders[next].place != BLM_TEXT_TABLE) next++;
    bloomline_filter *excepted = NULL;
    const bloomline_status status =
        image->has_own_exceptions
            ? note_exceptions(&excepted, *source, next < end ? holders + next : NULL, end - next)
            : BLOOMLINE_OK;
    size_t kept_holders = next;
    uint32_t kept = 0;
    for (size_t i = 0; i < source->count; i++) {
        const bool stays = must_stay(*source, i, excepted);
        for (; next < end && holders[next].index == i; next++) {
            holders[next].index = kept;
            if (stays) holders[kept_holders++] = holders[next];
        }
        if (stays) source->records[kept++] = source->records[i];
    }
    source->count = kept;
    image->holders.size = kept_holders * sizeof *holders;
    bloomline_free(excepted);
    return status;
}

bloomline_status blm_write_table(struct blm_image *image, struct blm_records source,
                                 struct blm_screen_plan plan) {
    bloomline_status status = write_filter(image, source, plan);
    if (status == BLOOMLINE_OK && plan.without_table) status = leave_to_filter(image, &source);
    if (status != BLOOMLINE_OK) return status;
    const bool written = write_tags_and_origins(image, source) && write_keys(image, source);
    return written ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}
