#include "scan/pending_lines.h"

/* Its pointers into itself say only what is there, until it is written: the vector can move. */
struct note {
    size_t size; /* with the bytes that follow */
    struct hit_line line;
    bloomline_packet_hit hit;
    bloomline_field field;
};

static char *append(char *to, const void *bytes, size_t size) {
    return size ? mempcpy(to, bytes, size) : to;
}

bool pending_lines_add(struct pending_lines *lines, const struct hit_line *line) {
    const bloomline_field *field = line->hit ? line->hit->field : NULL;
    const size_t bytes = field ? field->size + field->path_size + field->question_size : 0;
    const size_t size = sizeof(struct note) + bytes + -bytes % _Alignof(struct note);
    struct note *note = blm_vector_extend(&lines->notes, size);
    if (!note) return false;
    note->size = size;
    note->line = *line;
    if (line->hit) note->hit = *line->hit;
    if (!field) return true;
    note->field = *field;
    char *to = append((char *)(note + 1), field->data, field->size);
    append(append(to, field->path, field->path_size), field->question, field->question_size);
    return true;
}

static struct note *note_at(const struct pending_lines *lines, size_t offset) {
    return (struct note *)((char *)lines->notes.data + offset);
}

static const struct hit_line *finish_line(const struct pending_lines *lines, struct note *note) {
    struct hit_line *line = &note->line;
    line->origin = lines->origin;
    line->origin_number = lines->origin_packets_before + line->number;
    line->number += lines->packets_before;
    if (line->hit) line->hit = &note->hit;
    if (line->hit && note->hit.field) {
        note->hit.field = &note->field;
        note->field.data = note + 1;
        note->field.path = (const char *)(note + 1) + note->field.size;
        note->field.question = note->field.path + note->field.path_size;
    }
    return line;
}

/* Finding an entry's list misses the cache, and asking for many at once lets the misses overlap.
 * Returns the end of those notes. */
static size_t fetch_lists(const struct pending_lines *lines, size_t at) {
    enum { AT_ONCE = 32 };
    for (size_t i = 0; i < AT_ONCE && at < lines->notes.size; i++) {
        const struct note *note = note_at(lines, at);
        if (note->line.hit)
            __builtin_prefetch(bloomline_blocklist_entry_list(note->line.list, note->hit.entry));
        __builtin_prefetch(note->line.packet);
        at += note->size;
    }
    return at;
}

void pending_lines_write(struct pending_lines *lines, hit_format *format, FILE *to) {
    for (size_t at = 0; to && at < lines->notes.size;)
        for (const size_t end = fetch_lists(lines, at); at < end; at += note_at(lines, at)->size)
            format(to, finish_line(lines, note_at(lines, at)));
    lines->notes.size = 0;
}

void pending_lines_destroy(struct pending_lines *lines) {
    free(lines->notes.data);
}
