#include "common/line_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"

/* How long finished lines from a pipe wait for more to fill their batch. */
enum { LINGER_MS = 10 };

static bool fail_reading(const struct line_reader *reader, const char *cause) {
    fail("%s: %s", reader->file, cause);
    return false;
}

static bool make_room(struct text_buffer *buffer, size_t more) {
    const size_t needed = buffer->size + more + 1 + CHUNK_PADDING;
    if (needed <= buffer->capacity) return true;
    char *data = realloc(buffer->data, needed + needed / 2);
    if (!data) return false;
    buffer->data = data;
    buffer->capacity = needed + needed / 2;
    return true;
}

static bool open_next_file(struct line_reader *reader) {
    const char *path = reader->files.count ? reader->files.items[reader->files_opened] : "-";
    const bool is_stdin = strcmp(path, "-") == 0;
    reader->files_opened++;
    reader->file = is_stdin ? "standard input" : path;
    reader->descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &file) != 0)
        return fail_reading(reader, strerror(errno));
    if (S_ISFIFO(file.st_mode)) fcntl(reader->descriptor, F_SETPIPE_SZ, 1 << 20);
    reader->file_size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    reader->bytes_read = 0;
    reader->at_start = true;
    return true;
}

static void close_file(struct line_reader *reader) {
    if (reader->descriptor >= 0) close(reader->descriptor);
    reader->descriptor = -1;
}

void close_reader(struct line_reader *reader) {
    close_file(reader);
    free(reader->rest.data);
}

/* `deadline` is 0 for none. Returns false if it passes, or the run is stopped. */
static bool wait_for_input(const struct line_reader *reader, uint64_t deadline) {
    if (reader->file_size) return true;
    struct pollfd waits[2] = {{reader->descriptor, POLLIN, 0}, {reader->stop_event, POLLIN, 0}};
    const uint64_t now = milliseconds_now();
    if (deadline && now >= deadline) return false;
    return poll(waits, 2, deadline ? (int)(deadline - now) : -1) != 0 && !waits[1].revents;
}

static bool starts_with(const struct text_buffer *text, const char *prefix) {
    return text->size >= strlen(prefix) && memcmp(text->data, prefix, strlen(prefix)) == 0;
}

static const char utf16_cause[] = "this is UTF-16 text; save it as UTF-8";
static const char cr_cause[] = "the lines end with CR alone; convert them with tr '\\r' '\\n'";

static bool is_utf16(const struct text_buffer *text) {
    return starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF");
}

/* For the start of a file in which no LF was found. */
static bool has_cr_line_ends(const struct line_reader *reader, const struct text_buffer *text) {
    return reader->at_start && text->size > 1 && memchr(text->data, '\r', text->size - 1);
}

static bool refuse_long_line(const struct line_reader *reader, const struct text_buffer *text) {
    if (has_cr_line_ends(reader, text)) return fail_reading(reader, cr_cause);
    fail("%s: the line at byte %llu is longer than the limit of %d MiB", reader->file,
         (unsigned long long)(reader->bytes_read - text->size), MAX_LINE_SIZE >> 20);
    return false;
}

/* Reads until the text has a chunk's worth of whole lines, a pipe goes quiet or the file ends.
 * *whole is the size of those lines. */
static bool fill_text(struct line_reader *reader, struct text_buffer *text, size_t *whole) {
    uint64_t deadline = 0;
    size_t wanted = reader->chunk_size;
    for (*whole = 0; wanted;) {
        if (!wait_for_input(reader, deadline)) return *whole > 0;
        if (!make_room(text, wanted)) return fail_reading(reader, strerror(ENOMEM));
        char *fresh = text->data + text->size;
        const ssize_t got = read(reader->descriptor, fresh, wanted);
        if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (got < 0) return fail_reading(reader, strerror(errno));
        if (got == 0) {
            if (!*whole && has_cr_line_ends(reader, text)) return fail_reading(reader, cr_cause);
            close_file(reader);
            text->data[text->size++] = '\n';
            *whole = text->size;
            return true;
        }
        text->size += (size_t)got;
        reader->bytes_read += (size_t)got;
        if (reader->at_start && is_utf16(text)) return fail_reading(reader, utf16_cause);
        if (!*whole) {
            const char *end = memchr(fresh, '\n', (size_t)got);
            const char *last = end ? end : text->data + text->size;
            const size_t line = (size_t)(last - text->data);
            if (line > MAX_LINE_SIZE && line - (last[-1] == '\r') > MAX_LINE_SIZE)
                return refuse_long_line(reader, text);
            if (!end) continue;
            deadline = milliseconds_now() + LINGER_MS;
        }
        const char *end = memrchr(fresh, '\n', (size_t)got);
        if (end) *whole = (size_t)(end + 1 - text->data);
        wanted -= (size_t)got;
    }
    return true;
}

static bool copy_text(struct text_buffer *to, const char *from, size_t size) {
    to->size = 0;
    if (!make_room(to, size)) return false;
    if (size) memcpy(to->data, from, size);
    to->size = size;
    return true;
}

static bool cut_chunk(struct line_reader *reader, struct text_buffer *text) {
    size_t whole;
    if (!copy_text(text, reader->rest.data, reader->rest.size))
        return fail_reading(reader, strerror(ENOMEM));
    if (!fill_text(reader, text, &whole)) return false;
    if (!copy_text(&reader->rest, text->data + whole, text->size - whole))
        return fail_reading(reader, strerror(ENOMEM));
    text->size = whole;
    memset(text->data + whole, 0, CHUNK_PADDING);
    /* A BOM becomes blank lines, which are skipped. */
    if (reader->at_start && starts_with(text, "\xEF\xBB\xBF")) memset(text->data, '\n', 3);
    reader->at_start = false;
    return true;
}

enum read_result read_chunk(struct line_reader *reader, struct line_chunk *chunk) {
    if (reader->descriptor < 0) {
        if (reader->files_opened && reader->files_opened >= reader->files.count) return READ_END;
        if (!open_next_file(reader)) return READ_FAILED;
    }
    if (!cut_chunk(reader, &chunk->text)) return READ_FAILED;
    chunk->file = reader->file;
    chunk->from_stream = reader->file_size == 0;
    chunk->share_done =
        chunk->from_stream ? -1 : (double)reader->bytes_read / (double)reader->file_size;
    return READ_CHUNK;
}
