#include "text/lines.h"

#include <inttypes.h>
#include <time.h>

enum {
    LINGER_MS = 10, /* how long finished lines from a pipe wait for more to fill their chunk */
    LEAST_READ = 4,
    START_SIZE = 4096,        /* of the text that may show it to be binary */
    FIRST_LINE_SIZE = 1 << 16 /* the most that is read to learn how lines end */
};

static const char as_they_are[] = "to read its bytes as they are, give --binary";

static struct blm_text text_from(const struct blm_vector *chunk, size_t start) {
    return (struct blm_text){(const char *)chunk->data + start, chunk->size - start};
}

static bool lack_memory(struct blm_lines *lines) {
    return blm_set_problem(blm_source_problem(lines->source), BLOOMLINE_ERROR_MEMORY, NULL, "%s",
                           bloomline_status_text(BLOOMLINE_ERROR_MEMORY));
}

/* ---- Text as it was saved ---- */

/* In either byte order: CRLF, or LF after two Latin letters. */
static bool ends_utf16_line(const char *at) {
    return at[0] == '\n' && !at[-1] && (at[-2] == '\r' || (at[-2] && !at[-3] && at[-4]));
}

/* Archives, workbooks and UTF-16 have NULs all over their start, and damaged text has few. Further
 * on, a line end of UTF-16 shows that some was appended, as Windows PowerShell's >> does. */
static bool check_nuls(struct blm_lines *lines, struct blm_text text, size_t fresh) {
    const size_t most_runs = lines->sort == BLM_LOG ? 4 : 1;
    struct blm_problem *problem = blm_source_problem(lines->source);
    if (!blm_has(blm_from(text, fresh), '\0')) return true;
    for (size_t i = fresh; i < text.size && lines->offset + i < START_SIZE; i++)
        lines->nul_runs += !text.at[i] && (i == 0 || text.at[i - 1]);
    if (lines->nul_runs > most_runs)
        return blm_set_problem(
            problem, BLOOMLINE_ERROR_INPUT, as_they_are,
            "this is binary (an archive, a workbook, or UTF-16 without a BOM?), not text");
    for (size_t i = blm_max(fresh, 4); i < text.size; i++)
        if (ends_utf16_line(text.at + i))
            return blm_set_problem(problem, BLOOMLINE_ERROR_INPUT, as_they_are,
                                   "near byte %" PRIu64
                                   ", this turns into UTF-16; save it as UTF-8",
                                   lines->offset + i);
    return true;
}

/* A line may hold a CR, so it takes a start with no LF, or among keys several CRs before that. One
 * or two in the only line of keys could be either. */
static bool find_line_ends(struct blm_lines *lines, struct blm_text start) {
    enum { ENOUGH = 3 };
    size_t count = 0, i = 0;
    for (bool in_quotes = false; i < start.size && (in_quotes || start.at[i] != '\n'); i++) {
        in_quotes ^= lines->is_table && start.at[i] == '"';
        count += !in_quotes && start.at[i] == '\r' && i + 1 < start.size &&
                 !blm_is_one_of(start.at[i + 1], "\r\n");
    }
    /* Python's csv module writes CR CR LF to a file that Windows has opened as text. */
    if (lines->is_table && i >= 2 && blm_starts_with(blm_from(start, i - 2), "\r\r\n"))
        count = ENOUGH;
    lines->has_cr_line_ends = lines->sort == BLM_LOG ? count && !blm_has(start, '\n')
                                                     : count >= (i == start.size ? 1 : ENOUGH);
    if (lines->has_cr_line_ends || !count || lines->sort == BLM_LOG ||
        !blm_has_only(blm_from(start, i), "\r\n"))
        return true;
    return blm_set_problem(blm_source_problem(lines->source), BLOOMLINE_ERROR_INPUT, as_they_are,
                           "a CR in the only line may end a line or be part of a key");
}

static void find_json(struct blm_lines *lines, struct blm_text start) {
    const bool has_line_end = blm_has_any(start, "\r\n");
    start = blm_trim(blm_from(start, blm_boms_at(start)));
    if (!blm_json_starts(start)) return;
    if (lines->longest_json) lines->longest = lines->longest_json;
    const struct blm_text line = blm_trim(blm_head(start, blm_find_any(start, "\r\n")));
    lines->is_json_split = lines->splits_json &&
                           (line.at[0] == '[' || (has_line_end && line.at[line.size - 1] != '}'));
}

static bool examine_start(struct blm_lines *lines, struct blm_text start) {
    lines->started = true;
    lines->has_cr_line_ends = lines->sort == BLM_LIST;
    find_json(lines, start);
    return lines->sort == BLM_LIST || lines->sort == BLM_BINARY || find_line_ends(lines, start);
}

/* A CR at the very end waits for the byte after it. */
static void end_lines_at_crs(char *at, const char *end) {
    for (; end - at > 1 && (at = memchr(at, '\r', (size_t)(end - at - 1))); at++)
        if (at[1] != '\n') *at = '\n';
}

static void convert(struct blm_lines *lines, struct blm_vector *chunk, size_t from) {
    char *data = chunk->data;
    if (lines->is_json_split)
        chunk->size = from + blm_json_split(&lines->splitter, data + from, chunk->size - from);
    else if (lines->has_cr_line_ends)
        end_lines_at_crs(data + from, data + chunk->size);
}

/* ---- Chunks ---- */

static int64_t now_in_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool check_length(struct blm_lines *lines, struct blm_text line) {
    if (line.size <= lines->longest ||
        line.size - (line.at[line.size - 1] == '\r') <= lines->longest)
        return true;
    const bool is_row = blm_has(line, '\n');
    return blm_set_problem(blm_source_problem(lines->source), BLOOMLINE_ERROR_LIMIT, NULL,
                           "the %s at byte %" PRIu64 " is longer than the limit of %zu MiB%s",
                           is_row || lines->is_json_split ? "record" : "line", lines->offset,
                           lines->longest >> 20, is_row ? "; is a quote not closed?" : "");
}

/* Leaves room for a last LF and the padding. */
static ssize_t read_more(struct blm_lines *lines, struct blm_vector *chunk, size_t size, int wait) {
    const size_t room = size + 1 + BLM_TEXT_PADDING;
    char *fresh = blm_vector_extend(chunk, room);
    if (!fresh) lack_memory(lines);
    if (!fresh) return BLM_READ_FAILED;
    const ssize_t got = blm_read_source(lines->source, fresh, size, wait);
    chunk->size -= room - (got > 0 ? (size_t)got : 0);
    return got;
}

/* Reads until there is a chunk's worth of whole lines after `start`, a pipe goes quiet, or the text
 * ends or fails. Returns where the whole lines end. */
static size_t fill(struct blm_lines *lines, struct blm_vector *chunk, size_t start) {
    size_t whole = start;
    const size_t enough = chunk->size + lines->chunk_size;
    for (int64_t deadline = 0; whole == start || chunk->size + LEAST_READ <= enough;) {
        const int64_t wait = deadline ? deadline - now_in_milliseconds() : -1;
        size_t fresh = chunk->size;
        const ssize_t got =
            read_more(lines, chunk, whole == start ? lines->chunk_size : enough - fresh,
                      deadline && wait < 0 ? 0 : (int)wait);
        if (got < 0) break;
        if (lines->sort != BLM_BINARY && !check_nuls(lines, text_from(chunk, start), fresh - start))
            break;
        if (!lines->started) {
            if (got && chunk->size < FIRST_LINE_SIZE && !blm_has(text_from(chunk, fresh), '\n'))
                continue;
            if (!examine_start(lines, text_from(chunk, fresh = start))) break;
        }
        fresh -=
            fresh > start && text_from(chunk, fresh - 1).at[0] == '\r' && !lines->is_json_split;
        convert(lines, chunk, fresh);
        const struct blm_text text = text_from(chunk, fresh);
        if (whole == start && !check_length(lines, blm_head(text_from(chunk, start),
                                                            fresh - start + blm_find(text, '\n'))))
            break;
        const size_t last = blm_find_last(text, '\n');
        if (last < text.size) whole = fresh + last + 1;
        if (whole > start && !deadline) deadline = now_in_milliseconds() + LINGER_MS;
        if (got) continue;
        if (lines->splitter.depth || lines->splitter.in_array) {
            blm_set_problem(blm_source_problem(lines->source), BLOOMLINE_ERROR_INPUT, NULL,
                            "the JSON is cut short, or a bracket or a quote is not closed");
            break;
        }
        if (whole < chunk->size) ((char *)chunk->data)[chunk->size++] = '\n';
        lines->ended = true;
        return chunk->size;
    }
    return whole;
}

/* Moves what follows `size` to the front of the rest. */
static bool cut(struct blm_lines *lines, struct blm_vector *chunk, size_t size) {
    const struct blm_text tail = text_from(chunk, size);
    const size_t before = lines->rest.size;
    if (!blm_vector_extend(&lines->rest, tail.size)) return lack_memory(lines);
    memmove((char *)lines->rest.data + tail.size, lines->rest.data, before);
    memcpy(lines->rest.data, tail.at, tail.size);
    chunk->size = size;
    memset((char *)chunk->data + size, 0, BLM_TEXT_PADDING);
    return true;
}

bool blm_lines_read(struct blm_lines *lines, struct blm_vector *chunk) {
    const struct blm_problem *problem = blm_source_problem(lines->source);
    const size_t start = chunk->size;
    if (lines->sort != BLM_BINARY) blm_source_decode_text(lines->source);
    if (!blm_vector_extend(chunk, lines->rest.size + BLM_TEXT_PADDING)) return lack_memory(lines);
    chunk->size = start;
    blm_vector_append(chunk, lines->rest.data, lines->rest.size);
    lines->rest.size = 0;
    const size_t whole = problem->status == BLOOMLINE_OK ? fill(lines, chunk, start) : start;
    lines->offset += whole - start;
    return cut(lines, chunk, whole) && (whole > start || problem->status == BLOOMLINE_OK);
}

bool blm_lines_put_back(struct blm_lines *lines, struct blm_vector *chunk, size_t size) {
    lines->offset -= chunk->size - size;
    return size == chunk->size || cut(lines, chunk, size);
}

void blm_lines_close(struct blm_lines *lines) {
    blm_close_source(lines->source);
    free(lines->rest.data);
    *lines = (struct blm_lines){0};
}
