#include "common/chunks.h"

#include <poll.h>

#include "common/files.h"
#include "common/report.h"

enum { LONGEST_LINE = 16 << 20 };

static bool open_next_file(struct chunk_reader *reader) {
    const struct line_job *job = reader->job;
    const struct blm_choice *choice = &job->columns.choice;
    const enum blm_text_sort sort = job->whole_chunks ? BLM_LOG : BLM_KEYS;
    reader->table = (struct blm_table){0};
    reader->lines =
        (struct blm_lines){.source = open_input(reader->files.items[reader->files_opened++]),
                           .sort = job->columns.binary ? BLM_BINARY : sort,
                           .chunk_size = job->chunk_size,
                           .longest = LONGEST_LINE,
                           .splits_json = choice->count && !choice->delimiter};
    if (reader->lines.source) blm_source_stop_on(reader->lines.source, reader->stop_event);
    return reader->lines.source;
}

static bool fail_for_column(const char *file, const struct blm_choice *choice) {
    if (choice->together && choice->count > 1)
        fail("%s: no header or row has all the columns, from '%s' to '%s'", file, choice->names[0],
             choice->names[choice->count - 1]);
    else
        fail("%s: no header or row has the column '%s'", file,
             choice->count ? choice->names[0] : "1");
    return false;
}

static bool is_one_line(const struct line_chunk *chunk) {
    return !blm_has(blm_trim((struct blm_text){chunk->text.data, chunk->text.size}), '\n');
}

static bool find_document(struct blm_lines *lines, struct line_chunk *chunk) {
    /* A source that has ended, or was stopped, gives nothing more. */
    for (size_t before = 0; chunk->text.size > before && !lines->ended && is_one_line(chunk);) {
        before = chunk->text.size;
        if (!blm_lines_read(lines, &chunk->text)) return false;
    }
    chunk->is_document = is_one_line(chunk) && !lines->splitter.had_array;
    return true;
}

static bool fill_chunk(struct chunk_reader *reader, struct line_chunk *chunk) {
    const struct columns *columns = &reader->job->columns;
    struct blm_lines *lines = &reader->lines;
    chunk->text.size = 0;
    bool is_read = has_columns(columns) ? blm_table_read(&reader->table, &columns->choice, lines,
                                                         &chunk->text, &chunk->heading)
                                        : blm_lines_read(lines, &chunk->text);
    chunk->is_document = false;
    if (is_read && columns->takes_documents && chunk->starts_file &&
        reader->table.form == BLM_FORM_JSON)
        is_read = find_document(lines, chunk);
    chunk->table = reader->table;
    chunk->is_json_split = lines->is_json_split;
    chunk->from_stream = blm_source_file_size(lines->source) == 0;
    chunk->share_done = blm_source_share_done(lines->source);
    if (is_read)
        return chunk->table.form != BLM_FORM_NO_COLUMN ||
               fail_for_column(chunk->file, &columns->choice);
    const struct blm_problem *problem = blm_source_problem(lines->source);
    fail("%s: %s%s%s", chunk->file, problem->reason, problem->advice ? "; " : "",
         problem->advice ? problem->advice : "");
    return false;
}

enum read_result read_chunk(struct chunk_reader *reader, struct line_chunk *chunk) {
    const struct line_job *job = reader->job;
    if (job->stop_event && poll(&(struct pollfd){job->stop_event, POLLIN, 0}, 1, 0) > 0)
        return READ_END;
    chunk->starts_file = !reader->lines.source;
    while (!reader->lines.source) {
        if (reader->files_opened == reader->files.count || (reader->failed && !job->keep_going))
            return reader->failed ? READ_FAILED : READ_END;
        reader->failed |= !open_next_file(reader);
    }
    chunk->file = input_name(reader->files.items[reader->files_opened - 1]);
    const bool is_filled = fill_chunk(reader, chunk);
    chunk->ends_file = !is_filled || reader->lines.ended;
    if (chunk->ends_file) blm_lines_close(&reader->lines);
    if (is_filled) return READ_CHUNK;
    reader->failed = true;
    chunk->text.size = 0;
    return job->keep_going && chunk->text.data ? READ_CHUNK : READ_FAILED;
}
