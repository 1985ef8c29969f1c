/* Turns a builder into a compiled file. */
#include "net/blocklist/build/image.h"
#include "support/sized_struct.h"

/* The rate of a filter that only screens. A false hit costs one search of the table. */
static const double SCREEN_FPR = 0.01;

static void survey_texts(struct blm_image *image, const struct blm_records *texts) {
    struct blm_header *header = &image->header;
    for (size_t i = 0; i < texts->count; i++) {
        struct blm_key key;
        const struct blm_text text = blm_record_key(texts->builder, texts->records[i], &key);
        image->has_punycode |= memmem(text.at, blm_find(text, '/'), "xn--", 4) != NULL;
        if (blm_starts_with(text, BLM_SUBDOMAINS_MARK)) {
            header->wildcard_names++;
            header->subdomain_depths |= UINT64_C(1) << key.host_depth;
        } else if (text.at[0] == '.') {
            header->wildcard_names++;
            header->depths.wildcards |= UINT64_C(1) << key.host_depth;
        } else if (blm_has(text, '/')) {
            header->urls++;
            header->depths.url_hosts |= UINT64_C(1) << key.host_depth;
            if (key.directory_depth)
                header->depths.directories |= UINT64_C(1) << key.directory_depth;
        } else {
            header->names++;
        }
    }
}

/* The most keys that one lookup probes; see queue_form. */
static int most_probes(const struct blm_header *header) {
    const struct blm_depths *depths = &header->depths;
    const int path_forms = 2 + __builtin_popcountll(depths->directories);
    return 1 + __builtin_popcountll(depths->wildcards) +
           __builtin_popcountll(header->subdomain_depths) +
           __builtin_popcountll(depths->url_hosts) * path_forms;
}

static bloomline_status write_table(struct blm_image *image, bloomline_blocklist_builder *builder,
                                    enum blm_table_kind kind) {
    struct blm_records records;
    bloomline_status status = blm_records_sort(&records, builder, kind);
    if (status == BLOOMLINE_OK && !blm_records_merge(&records, image))
        status = BLOOMLINE_ERROR_MEMORY;
    struct blm_screen_plan plan = {.fpr = SCREEN_FPR};
    if (kind == BLM_TEXT_TABLE) {
        survey_texts(image, &records);
        plan.without_table = image->header.fpr > 0;
        plan.may_be_static = image->wants_static_filter;
        if (plan.without_table) plan.fpr = image->header.fpr / most_probes(&image->header);
    }
    if (status == BLOOMLINE_OK) status = blm_write_table(image, records, plan);
    blm_records_free(&records);
    return status;
}

/* Where one list does all the blocking, and its exceptions always win, they may as well be shared.
 */
static bool needs_own_exceptions(const bloomline_blocklist_builder *builder) {
    size_t lists = 0, keepers = 0;
    for (size_t i = 0; i < builder->list_count; i++) {
        const struct blm_list *list = blm_list_of(builder, (uint16_t)i);
        lists += list->blocks || list->keeps_exceptions;
        keepers += list->keeps_exceptions;
    }
    return keepers && (lists > 1 || (builder->rules_seen & (BLM_RULE_IMPORTANT | BLM_RULE_YIELDS)));
}

/* Sizes are stored unless the origins tell them. */
static bool write_lists(struct blm_image *image, const bloomline_blocklist_builder *builder) {
    if (!image->holders.size && !(image->header.fpr > 0 && builder->list_count > 1)) return true;
    if (!blm_image_copy_section(image, image->holders.data, image->holders.size)) return false;
    uint64_t *sizes = blm_image_add_section(image, builder->list_count * sizeof *sizes);
    for (size_t i = 0; sizes && i < builder->list_count; i++)
        sizes[i] = blm_list_of(builder, (uint16_t)i)->entry_count;
    return sizes;
}

static bloomline_status write_sections(struct blm_image *image,
                                       bloomline_blocklist_builder *builder) {
    const struct blm_vector *names = &builder->arrays[BLM_LIST_NAME_ARRAY];
    if (!blm_image_copy_section(image, names->data, names->size)) return BLOOMLINE_ERROR_MEMORY;

    bloomline_status status = BLOOMLINE_OK;
    for (unsigned kind = 0; kind < BLM_TABLES && status == BLOOMLINE_OK; kind++)
        status = write_table(image, builder, kind);
    for (unsigned family = 0; family < BLM_FAMILIES && status == BLOOMLINE_OK; family++)
        status = blm_write_ranges(image, builder, family);
    return status != BLOOMLINE_OK || write_lists(image, builder) ? status : BLOOMLINE_ERROR_MEMORY;
}

static void seal(struct blm_image *image) {
    struct blm_header *header = &image->header;
    uint8_t *bytes = image->bytes.data;
    memcpy(header->magic, BLM_BLOCKLIST_MAGIC, sizeof header->magic);
    header->version = header->subdomain_depths || image->has_static_filter ? 2 : 1;
    if (image->section_count > BLM_HOLDERS || image->has_punycode) header->version = 3;
    header->body_checksum =
        bloomline_hash(bytes + sizeof *header, image->bytes.size - sizeof *header, 0);
    header->header_checksum =
        bloomline_hash(header, offsetof(struct blm_header, header_checksum), 0);
    memcpy(bytes, header, sizeof *header);
}

bloomline_status bloomline_blocklist_build(bloomline_blocklist **out,
                                           bloomline_blocklist_builder *builder,
                                           const bloomline_blocklist_build_options *options) {
    if (out) *out = NULL;
    bloomline_blocklist_build_options ours;
    if (!out || !builder || !blm_struct_read(&ours, sizeof ours, options) ||
        !(ours.fpr >= 0 && ours.fpr < 1) ||
        (ours.flags & ~(uint64_t)(ours.fpr > 0 ? BLOOMLINE_BUILD_STATIC_FILTER : 0)))
        return BLOOMLINE_ERROR_ARGUMENT;
    struct blm_image image = {.header.fpr = ours.fpr,
                              .has_own_exceptions = needs_own_exceptions(builder),
                              .wants_static_filter = ours.flags & BLOOMLINE_BUILD_STATIC_FILTER};
    if (!blm_vector_extend(&image.bytes, sizeof image.header)) return BLOOMLINE_ERROR_MEMORY;
    bloomline_status status = write_sections(&image, builder);
    if (status == BLOOMLINE_OK) {
        seal(&image);
        status = bloomline_blocklist_load_buffer(out, image.bytes.data, image.bytes.size, NULL);
    }
    free(image.holders.data);
    free(image.bytes.data);
    return status;
}
