/* Compiled files: one validator for a mapping, a copy and a buffer. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "net/blocklist/compiled.h"
#include "support/memory.h"
#include "support/sized_struct.h"

/* Needs only the start of the file, so that a bad one is refused before any large allocation. */
static bloomline_status read_header(struct blm_header *header, size_t *file_size, const void *data,
                                    size_t size) {
    if (size == 0 || memcmp(data, BLM_BLOCKLIST_MAGIC, blm_min(size, sizeof header->magic)) != 0)
        return BLOOMLINE_ERROR_FORMAT;
    if (size < sizeof *header) return BLOOMLINE_ERROR_TRUNCATED;
    memcpy(header, data, sizeof *header);
    if (header->version > BLM_BLOCKLIST_VERSION) return BLOOMLINE_ERROR_VERSION;
    if (header->version == 0 || !(header->fpr >= 0 && header->fpr < 1) ||
        header->header_checksum !=
            bloomline_hash(header, offsetof(struct blm_header, header_checksum), 0))
        return BLOOMLINE_ERROR_CORRUPT;
    if (header->version == 1) header->subdomain_depths = 0;
    if (header->version < 3)
        memset(header->last_section_sizes, 0, sizeof header->last_section_sizes);
    *file_size = sizeof *header;
    for (size_t i = 0; i < BLM_SECTIONS; i++) {
        if (*blm_section_size(header, i) > BLM_MAX_SECTION_SIZE) return BLOOMLINE_ERROR_CORRUPT;
        *file_size += blm_padded(*blm_section_size(header, i));
    }
    return BLOOMLINE_OK;
}

static bloomline_status compare_sizes(size_t actual, size_t expected) {
    if (actual == expected) return BLOOMLINE_OK;
    return actual < expected ? BLOOMLINE_ERROR_TRUNCATED : BLOOMLINE_ERROR_CORRUPT;
}

static bloomline_status read_whole_header(struct blm_header *header, const void *data,
                                          size_t size) {
    size_t expected;
    const bloomline_status status = read_header(header, &expected, data, size);
    return status == BLOOMLINE_OK ? compare_sizes(size, expected) : status;
}

static bloomline_status open_list_names(bloomline_blocklist *list, struct blm_slice section) {
    const char *names = section.data;
    if (section.size == 0) return BLOOMLINE_OK;
    for (size_t i = 0; i < section.size; i++) list->list_count += names[i] == '\0';
    if (list->list_count == 0 || list->list_count > BLM_MAX_LISTS || names[section.size - 1])
        return BLOOMLINE_ERROR_CORRUPT;
    list->list_names = malloc(list->list_count * sizeof *list->list_names);
    if (!list->list_names) return BLOOMLINE_ERROR_MEMORY;
    for (size_t i = 0; i < list->list_count; i++, names += strlen(names) + 1)
        list->list_names[i] = names;
    return BLOOMLINE_OK;
}

static bloomline_status check_origins(const bloomline_blocklist *list, struct blm_slice section) {
    const uint16_t *origins = section.data;
    uint16_t lists = 0;
    for (size_t i = 0; i < section.size / sizeof *origins; i++) {
        const uint16_t needed = (uint16_t)(origins[i] % BLM_MAX_LISTS + 1);
        lists = needed > lists ? needed : lists;
    }
    return lists <= list->list_count ? BLOOMLINE_OK : BLOOMLINE_ERROR_CORRUPT;
}

static bloomline_status open_holders(bloomline_blocklist *list, struct blm_slice holders,
                                     struct blm_slice sizes) {
    list->holders = holders.data;
    list->holder_count = holders.size / sizeof *list->holders;
    list->list_sizes = sizes.size ? sizes.data : NULL;
    bool is_sound = holders.size % sizeof *list->holders == 0 &&
                    (!sizes.size || sizes.size == list->list_count * sizeof *list->list_sizes);
    for (size_t i = 0; i < list->holder_count; i++) {
        const struct blm_holder holder = list->holders[i];
        is_sound &= holder.index < blm_count_at(list, holder.place) &&
                    (size_t)holder.origin % BLM_MAX_LISTS < list->list_count &&
                    (!i || blm_holder_order(list->holders[i - 1]) <= blm_holder_order(holder));
        list->has_own_exceptions |= holder.role & BLM_ROLE_OWN;
    }
    return is_sound ? BLOOMLINE_OK : BLOOMLINE_ERROR_CORRUPT;
}

static bloomline_status open_sections(bloomline_blocklist *list, uint32_t flags) {
    bloomline_status status = read_whole_header(&list->header, list->file.data, list->file.size);
    if (status != BLOOMLINE_OK) return status;
    const uint8_t *at = list->file.data + sizeof list->header;
    if (list->header.body_checksum != bloomline_hash(at, list->file.size - sizeof list->header, 0))
        return BLOOMLINE_ERROR_CORRUPT;
    struct blm_slice sections[BLM_SECTIONS];
    for (size_t i = 0; i < BLM_SECTIONS; at += blm_padded(sections[i++].size))
        sections[i] = (struct blm_slice){at, *blm_section_size(&list->header, i)};

    status = open_list_names(list, sections[BLM_LIST_NAMES]);
    for (unsigned kind = 0; kind < BLM_TABLES && status == BLOOMLINE_OK; kind++) {
        const struct blm_slice *own =
            &sections[BLM_FIRST_TABLE_SECTION + kind * BLM_TABLE_SECTIONS];
        status = check_origins(list, own[BLM_KEY_ORIGINS]);
        if (status == BLOOMLINE_OK) status = blm_table_open(&list->tables[kind], kind, own, flags);
    }
    for (unsigned family = 0; family < BLM_FAMILIES && status == BLOOMLINE_OK; family++) {
        const struct blm_slice *own =
            &sections[BLM_FIRST_RANGE_SECTION + family * BLM_RANGE_SECTIONS];
        status = check_origins(list, own[BLM_RANGE_ORIGINS]);
        if (status == BLOOMLINE_OK)
            status = blm_ranges_open(&list->ranges[family], family, own, flags);
    }
    if (status == BLOOMLINE_OK) status = blm_screen_open(list, flags);
    if (status != BLOOMLINE_OK) return status;
    return open_holders(list, sections[BLM_HOLDERS], sections[BLM_LIST_SIZES]);
}

/* Each of these puts the bytes of `source` in list->file. */
typedef bloomline_status file_getter(bloomline_blocklist *list, struct blm_slice source,
                                     uint32_t flags);

static bloomline_status map_file(bloomline_blocklist *list, struct blm_slice path, uint32_t flags) {
    (void)flags;
    list->file_is_mapped = true;
    return blm_file_map(&list->file, path.data);
}

static uint8_t *allocate_file(bloomline_blocklist *list, size_t size, uint32_t flags) {
    uint8_t *data = blm_pages_allocate(size, !(flags & BLOOMLINE_NO_HUGE_PAGES));
    list->file = (struct blm_mapping){data, size};
    return data;
}

static bloomline_status copy_buffer(bloomline_blocklist *list, struct blm_slice buffer,
                                    uint32_t flags) {
    const bloomline_status status = read_whole_header(&list->header, buffer.data, buffer.size);
    if (status != BLOOMLINE_OK) return status;
    uint8_t *copy = allocate_file(list, buffer.size, flags);
    if (!copy) return BLOOMLINE_ERROR_MEMORY;
    memcpy(copy, buffer.data, buffer.size);
    return BLOOMLINE_OK;
}

static bloomline_status read_descriptor(bloomline_blocklist *list, int descriptor, uint32_t flags) {
    uint8_t start[sizeof list->header] = {0};
    const bloomline_status start_status = blm_file_read(descriptor, start, sizeof start);
    if (start_status == BLOOMLINE_ERROR_IO) return start_status;
    size_t size;
    bloomline_status status =
        read_header(&list->header, &size, start,
                    start_status == BLOOMLINE_OK ? sizeof start : sizeof list->header.magic);
    struct stat file;
    if (status == BLOOMLINE_OK && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode))
        status = compare_sizes((size_t)file.st_size, size);
    if (status != BLOOMLINE_OK) return status;

    uint8_t *copy = allocate_file(list, size, flags);
    if (!copy) return BLOOMLINE_ERROR_MEMORY;
    memcpy(copy, start, sizeof start);
    return blm_file_read(descriptor, copy + sizeof start, size - sizeof start);
}

static bloomline_status read_file(bloomline_blocklist *list, struct blm_slice path,
                                  uint32_t flags) {
    const int descriptor = open(path.data, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return BLOOMLINE_ERROR_IO;
    const bloomline_status status = read_descriptor(list, descriptor, flags);
    blm_file_close(descriptor);
    return status;
}

static bloomline_status open_blocklist(bloomline_blocklist **out, file_getter *get_file,
                                       struct blm_slice source,
                                       const bloomline_blocklist_options *their_options) {
    if (out) *out = NULL;
    bloomline_blocklist_options options;
    if (!out || !source.data || !blm_struct_read(&options, sizeof options, their_options) ||
        (unsigned)options.screening > BLOOMLINE_SCREEN_NEVER ||
        (options.flags & ~BLOOMLINE_NO_HUGE_PAGES))
        return BLOOMLINE_ERROR_ARGUMENT;
    bloomline_blocklist *list = calloc(1, sizeof *list);
    if (!list) return BLOOMLINE_ERROR_MEMORY;
    list->screening = options.screening;
    bloomline_status status = get_file(list, source, options.flags);
    if (status == BLOOMLINE_OK) status = open_sections(list, options.flags);
    if (status == BLOOMLINE_OK) {
        *out = list;
    } else {
        const int cause = errno;
        bloomline_blocklist_free(list);
        errno = cause;
    }
    return status;
}

bloomline_status bloomline_blocklist_map(bloomline_blocklist **out, const char *path,
                                         const bloomline_blocklist_options *options) {
    return open_blocklist(out, map_file, (struct blm_slice){path, 0}, options);
}

bloomline_status bloomline_blocklist_load(bloomline_blocklist **out, const char *path,
                                          const bloomline_blocklist_options *options) {
    return open_blocklist(out, read_file, (struct blm_slice){path, 0}, options);
}

bloomline_status bloomline_blocklist_load_buffer(bloomline_blocklist **out, const void *buffer,
                                                 size_t size,
                                                 const bloomline_blocklist_options *options) {
    return open_blocklist(out, copy_buffer, (struct blm_slice){buffer, size}, options);
}

bloomline_status bloomline_blocklist_save(const bloomline_blocklist *blocklist, const char *path) {
    if (!blocklist || !path) return BLOOMLINE_ERROR_ARGUMENT;
    const struct blm_slice whole = {blocklist->file.data, blocklist->file.size};
    return blm_file_replace(path, &whole, 1);
}

void bloomline_blocklist_free(bloomline_blocklist *blocklist) {
    if (!blocklist) return;
    for (size_t i = 0; i < BLM_TABLES; i++) blm_table_close(&blocklist->tables[i]);
    for (size_t i = 0; i < BLM_FAMILIES; i++) blm_ranges_close(&blocklist->ranges[i]);
    blm_screen_close(&blocklist->screen);
    if (blocklist->file_is_mapped)
        blm_file_unmap(blocklist->file);
    else
        blm_pages_free((void *)blocklist->file.data, blocklist->file.size);
    free(blocklist->list_names);
    free(blocklist);
}
