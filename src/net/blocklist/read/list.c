/* Adds a whole list to a builder, or none of it, and judges the outcome. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "net/blocklist/read/reading.h"
#include "support/sized_struct.h"

static void judge(struct blm_reading *reading) {
    const uint64_t flags = reading->options.flags;
    const struct blm_text nothing = blm_text_of("");
    reading->line = 0;
    if (reading->entry_count == 0) {
        if (flags & BLOOMLINE_LIST_MAY_BE_EMPTY ? blm_has_unread_text(reading) : reading->has_text)
            blm_refuse(reading, BLOOMLINE_ERROR_INPUT, "no entries found");
        blm_warn(reading, BLM_WARN_EMPTY, nothing);
    } else if (reading->skip_count > reading->entry_count) {
        blm_warn(reading, BLM_WARN_MOSTLY_SKIPPED, nothing);
    }
    if (reading->entry_count < reading->options.fewest_entries) {
        char reason[128];
        snprintf(reason, sizeof reason,
                 "only %" PRIu64 " entries, where at least %" PRIu64
                 " are expected; is the list cut short?",
                 reading->entry_count, reading->options.fewest_entries);
        blm_refuse(reading, BLOOMLINE_ERROR_TRUNCATED, reason);
    }
    if (reading->row_like_count > blm_max(1, reading->entry_count / 2))
        blm_warn(reading, BLM_WARN_ROWS_AS_URLS, nothing);
    if (reading->skip_count && (flags & BLOOMLINE_LIST_STRICT))
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT, "entries were skipped, and reading is strict");
}

static bool read_options(struct blm_reading *reading, const bloomline_list_options *theirs) {
    bloomline_list_options *ours = &reading->options;
    const uint64_t known = 2 * BLOOMLINE_LIST_NO_QUOTES - 1;
    if (!blm_struct_read(ours, sizeof *ours, theirs) || (ours->flags & ~known) ||
        ours->column_count > BLM_MOST_COLUMNS || blm_is_one_of(ours->delimiter, "\"\r\n"))
        return false;
    struct blm_choice *choice = &reading->choice;
    *choice = (struct blm_choice){.count = ours->column_count,
                                  .together = ours->flags & BLOOMLINE_LIST_ALL_COLUMNS,
                                  .delimiter = ours->delimiter,
                                  .has_header = ours->flags & BLOOMLINE_LIST_HEADER};
    if (ours->flags & BLOOMLINE_LIST_QUOTES) choice->quoting = BLM_QUOTES_ALWAYS;
    if (ours->flags & BLOOMLINE_LIST_NO_QUOTES) choice->quoting = BLM_QUOTES_NEVER;
    for (size_t i = 0; i < choice->count; i++) {
        if (!ours->columns || !ours->columns[i] || !ours->columns[i][0]) return false;
        choice->names[i] = ours->columns[i];
    }
    return true;
}

static bool keeps_exceptions(const struct blm_reading *reading) {
    if (!reading->facts.allows || blm_is_allow_list(reading)) return false;
    if (reading->options.flags & BLOOMLINE_LIST_SHARE_EXCEPTIONS) return reading->never_shares;
    return reading->facts.blocks || reading->means_to_block;
}

static void record_list(struct blm_reading *reading) {
    struct blm_vector *arrays = reading->builder->arrays;
    struct blm_list *facts = &reading->facts;
    facts->entry_count = reading->entry_count;
    facts->keeps_exceptions = keeps_exceptions(reading);
    blm_allocated(reading, blm_vector_append(&arrays[BLM_LIST_ARRAY], facts, sizeof *facts) &&
                               blm_vector_append(&arrays[BLM_LIST_NAME_ARRAY], reading->name,
                                                 strlen(reading->name) + 1));
}

bloomline_status blm_add_list(bloomline_blocklist_builder *builder, const char *name,
                              const bloomline_list_options *options,
                              void (*read)(struct blm_reading *reading, void *source),
                              void *source) {
    struct blm_reading reading = {.builder = builder, .name = name};
    if (!builder || !name || !source || !read_options(&reading, options))
        return BLOOMLINE_ERROR_ARGUMENT;
    const bloomline_blocklist_builder before = *builder;
    reading.list_origin = (uint16_t)builder->list_count;
    if (reading.options.flags & BLOOMLINE_LIST_ALLOW) reading.list_origin |= BLM_ORIGIN_ALLOWS;
    reading.first_text_record =
        builder->arrays[BLM_RECORD_ARRAYS + BLM_TEXT_TABLE].size / sizeof(uint64_t);

    if (builder->list_count == BLM_MAX_LISTS)
        blm_refuse(&reading, BLOOMLINE_ERROR_LIMIT, "a blocklist holds at most 32768 lists");
    else
        read(&reading, source);
    blm_settle_ranked(&reading);
    blm_drop_hidden_names(&reading);
    judge(&reading);
    if (reading.status == BLOOMLINE_OK) record_list(&reading);
    free(reading.refanged.data);
    free(reading.unescaped.data);
    free(reading.ranked.data);
    free(reading.sets.data);

    if (reading.status == BLOOMLINE_OK) {
        builder->list_count++;
        memcpy(builder->forms, reading.forms, sizeof builder->forms);
        builder->entry_count += reading.entry_count;
    } else {
        for (size_t i = 0; i < BLM_ARRAYS; i++) builder->arrays[i].size = before.arrays[i].size;
        builder->rules_seen = before.rules_seen;
    }
    if (reading.status == BLOOMLINE_ERROR_IO) errno = reading.cause;
    return reading.status;
}

static bloomline_status add_and_close(bloomline_blocklist_builder *builder, const char *name,
                                      struct blm_source *source,
                                      const bloomline_list_options *options) {
    if (!source) return BLOOMLINE_ERROR_MEMORY;
    const bloomline_status status = blm_add_list(builder, name, options, blm_read_list, source);
    const int cause = errno;
    blm_close_source(source);
    errno = cause;
    return status;
}

bloomline_status bloomline_blocklist_add_stream(bloomline_blocklist_builder *builder,
                                                const char *name, FILE *stream,
                                                const bloomline_list_options *options) {
    if (!stream) return BLOOMLINE_ERROR_ARGUMENT;
    return add_and_close(builder, name, blm_source_of_stream(stream), options);
}

bloomline_status bloomline_blocklist_add_file(bloomline_blocklist_builder *builder,
                                              const char *path,
                                              const bloomline_list_options *options) {
    if (!path) return BLOOMLINE_ERROR_ARGUMENT;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return BLOOMLINE_ERROR_IO;
    return add_and_close(builder, path, blm_source_of_descriptor(descriptor), options);
}

bloomline_status bloomline_blocklist_add_text(bloomline_blocklist_builder *builder,
                                              const char *name, const void *text, size_t size,
                                              const bloomline_list_options *options) {
    if (!text && size) return BLOOMLINE_ERROR_ARGUMENT;
    return add_and_close(builder, name, blm_source_of_memory(text ? text : "", size), options);
}
