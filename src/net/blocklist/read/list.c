/* Adds a whole list to a builder, or none of it: cuts it into lines, and judges the outcome. */
#include <errno.h>
#include <inttypes.h>

#include "net/blocklist/read/reading.h"
#include "support/encoding.h"
#include "support/sized_struct.h"

enum { READ_SIZE = 1 << 16 };

struct lines {
    struct blm_reading *reading;
    struct blm_forms *forms;
    struct blm_columns *columns; /* or NULL */
    bool takes_shortcut;         /* a line that is only an address is that entry */
    bool after_cr;               /* the last line ended in CR, which an LF may complete */
};

static struct blm_text without_bom(struct blm_text text) {
    return blm_from(text, blm_bom_size(text.at, text.size));
}

/* Why the file that starts so is no list, or NULL. */
static const char *foreign_format(struct blm_text start) {
    if (blm_starts_with(start, "\x1F\x8B") || blm_starts_with(start, "PK\x03\x04") ||
        blm_starts_with(start, "\x28\xB5\x2F\xFD") || blm_starts_with(start, "\xFD\x37zXZ") ||
        (blm_starts_with(start, "BZh") && blm_starts_with(blm_from(start, 4), "1AY&SY")))
        return "this is compressed or a workbook; unpack it, or save it as CSV";
    if (blm_starts_with(start, BLM_BLOCKLIST_MAGIC) && blm_has(start, '\0'))
        return "this is a compiled blocklist, not a list";
    if (start.size && blm_find_utf16(start.at, start.size, true) == 0) return BLM_UTF16_ADVICE;
    if (blm_has(blm_head(start, 64), '\0'))
        return "this is UTF-16 or binary; save it as UTF-8 text";
    start = blm_trim(without_bom(start));
    if (blm_starts_with(start, "<!doctype html") || blm_starts_with(start, "<html"))
        return "this is a web page, not a list";
    return NULL;
}

/* "first_seen,ip,port", as against a title or a server's "try again later". */
static bool is_header(struct blm_text line) {
    if (blm_has_any(line, ".:/") ||
        !blm_has_word_in(line, "ip ipv ipaddress dstip srcip address addr url domain host hostname "
                               "indicator ioc cidr network prefix"))
        return false;
    return blm_count_of(line, ' ') <= blm_count_of(line, ',') + blm_count_of(line, ';') +
                                          blm_count_of(line, '\t') + 2 * blm_count_of(line, '|');
}

static void read_line(struct lines *lines, struct blm_text line) {
    struct blm_reading *reading = lines->reading;
    reading->line++;
    uint32_t address;
    if (lines->takes_shortcut && blm_parse_dotted(line, &address)) {
        reading->sense = (struct blm_sense){.form = "addresses"};
        blm_take_ipv4(reading, address, line);
        return;
    }
    if (line.size > BLM_MAX_LINE) {
        blm_refuse(reading, BLOOMLINE_ERROR_LIMIT, "the line is longer than 1 MiB");
        return;
    }
    line = without_bom(line);
    const struct blm_text trimmed = blm_trim(line);
    const bool is_first_to_skip = !reading->skip_count && !reading->entry_count;
    reading->has_text |= trimmed.size > 0;
    if (lines->columns)
        blm_columns_read_line(lines->columns, line);
    else
        blm_forms_read_line(lines->forms, line);
    if (is_first_to_skip && reading->skip_count) reading->skipped_header = is_header(trimmed);
    lines->takes_shortcut = !lines->columns && !blm_forms_are_open(lines->forms);
}

/* Reads the lines that end within the text, and returns what is left. */
static struct blm_text read_whole_lines(struct lines *lines, struct blm_text text) {
    size_t start = 0, lf = blm_find(text, '\n'), cr = blm_find(text, '\r');
    while (lines->reading->status == BLOOMLINE_OK) {
        if (lf < start) lf = start + blm_find(blm_from(text, start), '\n');
        if (cr < start) cr = start + blm_find(blm_from(text, start), '\r');
        const size_t end = blm_min(lf, cr);
        if (end == text.size) break;
        if (!(lines->after_cr && lf == start))
            read_line(lines, (struct blm_text){text.at + start, end - start});
        lines->after_cr = end == cr;
        start = end + 1;
    }
    return blm_from(text, start);
}

/* Returns whether the stream may have more. */
static bool read_more(struct blm_reading *reading, FILE *stream, struct blm_vector *buffer) {
    char *room = blm_vector_extend(buffer, READ_SIZE);
    if (!blm_allocated(reading, room)) return false;
    const size_t got = fread(room, 1, READ_SIZE, stream);
    buffer->size -= READ_SIZE - got;
    if (ferror(stream)) reading->status = BLOOMLINE_ERROR_IO;
    return got == READ_SIZE && reading->status == BLOOMLINE_OK;
}

/* Between reads, the buffer holds the start of a line. */
static void read_lines(struct lines *lines, FILE *stream, struct blm_vector *buffer,
                       bool has_more) {
    struct blm_reading *reading = lines->reading;
    for (; reading->status == BLOOMLINE_OK; has_more = read_more(reading, stream, buffer)) {
        const struct blm_text text = blm_text_in(buffer);
        const size_t utf16 = blm_find_utf16(text.at, text.size, false);
        const struct blm_text rest = read_whole_lines(lines, blm_head(text, utf16));
        if (utf16 < text.size) {
            reading->line++;
            blm_refuse(reading, BLOOMLINE_ERROR_INPUT, BLM_UTF16_ADVICE);
        }
        if (!has_more || rest.size > BLM_MAX_LINE) {
            if (rest.size && reading->status == BLOOMLINE_OK) read_line(lines, rest);
            return;
        }
        memmove(buffer->data, rest.at, rest.size);
        buffer->size = rest.size;
    }
}

static void read_as_lines(struct blm_reading *reading, FILE *stream, struct blm_vector *buffer,
                          bool has_more) {
    struct lines lines = {.reading = reading, .forms = blm_forms_start(reading)};
    if (!blm_allocated(reading, lines.forms)) return;
    if (reading->options.column_count) {
        lines.columns = blm_columns_start(reading, lines.forms);
        blm_allocated(reading, lines.columns);
    }
    read_lines(&lines, stream, buffer, has_more);
    blm_forms_finish(lines.forms);
    if (lines.columns) blm_columns_finish(lines.columns);
}

static void read_as_document(struct blm_reading *reading, FILE *stream, struct blm_vector *buffer,
                             bool has_more) {
    while (has_more && buffer->size <= BLM_MAX_JSON_DOCUMENT)
        has_more = read_more(reading, stream, buffer);
    if (buffer->size > BLM_MAX_JSON_DOCUMENT)
        blm_refuse(reading, BLOOMLINE_ERROR_LIMIT,
                   "a JSON document is at most 256 MiB; convert it to JSON lines");
    reading->has_text = true;
    blm_read_json_document(reading, without_bom(blm_text_in(buffer)));
}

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

static void read_stream(struct blm_reading *reading, void *stream) {
    struct blm_vector buffer = {0};
    const bool has_more = read_more(reading, stream, &buffer);
    const char *foreign = foreign_format(blm_text_in(&buffer));
    if (foreign)
        blm_refuse(reading, BLOOMLINE_ERROR_INPUT, foreign);
    else if (blm_starts_json_document(without_bom(blm_text_in(&buffer))))
        read_as_document(reading, stream, &buffer, has_more);
    else
        read_as_lines(reading, stream, &buffer, has_more);
    free(buffer.data);
}

static bool read_options(bloomline_list_options *ours, const bloomline_list_options *theirs) {
    const uint64_t known = BLOOMLINE_LIST_ALLOW | BLOOMLINE_LIST_STRICT |
                           BLOOMLINE_LIST_MAY_BE_EMPTY | BLOOMLINE_LIST_SUBDOMAINS |
                           BLOOMLINE_LIST_SHARE_EXCEPTIONS;
    if (!blm_struct_read(ours, sizeof *ours, theirs) || (ours->flags & ~known)) return false;
    for (size_t i = 0; i < ours->column_count; i++)
        if (!ours->columns || !ours->columns[i] || !ours->columns[i][0]) return false;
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
    if (!builder || !name || !source || !read_options(&reading.options, options))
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
    judge(&reading);
    if (reading.status == BLOOMLINE_OK) record_list(&reading);
    free(reading.refanged.data);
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
    return reading.status;
}

bloomline_status bloomline_blocklist_add_stream(bloomline_blocklist_builder *builder,
                                                const char *name, FILE *stream,
                                                const bloomline_list_options *options) {
    return blm_add_list(builder, name, options, read_stream, stream);
}

static bloomline_status add_and_close(bloomline_blocklist_builder *builder, const char *name,
                                      FILE *stream, const bloomline_list_options *options) {
    if (!stream) return errno == ENOMEM ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_ERROR_IO;
    const bloomline_status status = bloomline_blocklist_add_stream(builder, name, stream, options);
    const int cause = errno;
    fclose(stream);
    errno = cause;
    return status;
}

bloomline_status bloomline_blocklist_add_file(bloomline_blocklist_builder *builder,
                                              const char *path,
                                              const bloomline_list_options *options) {
    if (!path) return BLOOMLINE_ERROR_ARGUMENT;
    return add_and_close(builder, path, fopen(path, "rbe"), options);
}

bloomline_status bloomline_blocklist_add_text(bloomline_blocklist_builder *builder,
                                              const char *name, const void *text, size_t size,
                                              const bloomline_list_options *options) {
    if (!text && size) return BLOOMLINE_ERROR_ARGUMENT;
    /* Not every libc opens an empty buffer. */
    FILE *stream = size ? fmemopen((void *)text, size, "rb") : fmemopen((void *)"\n", 1, "rb");
    return add_and_close(builder, name, stream, options);
}
