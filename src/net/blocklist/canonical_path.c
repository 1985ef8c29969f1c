/* The canonical form of a URL's path and query. */
#include "net/blocklist/canonical.h"
#include "net/blocklist/percent.h"

struct path {
    char *text;
    size_t size;
    /* Segments past the room are only counted, so that a later ".." still cancels the right one. */
    size_t segments_cut;
};

/* Browsers read a backslash as a slash. */
static bool is_slash(int c) {
    return c == '/' || c == '\\';
}

static bool has_room(const struct path *path) {
    return path->size + 4 <= BLM_PATH_ROOM;
}

/* Most bytes of most URLs need no decoding and no encoding. */
static void copy_plain_bytes(struct path *path, struct blm_decoder *decoder, bool in_query) {
    if (decoder->given_count < decoder->held_count) return;
    const char *from = decoder->rest.at;
    char *to = path->text + path->size;
    const size_t most = blm_min(decoder->rest.size, BLM_PATH_ROOM - 1 - path->size);
    size_t i = 0;
    for (; i < most; i++) {
        const unsigned char c = (unsigned char)from[i];
        if (blm_needs_escape(c) || (!in_query && (is_slash(c) || c == '?'))) break;
        to[i] = (char)c;
    }
    path->size += i;
    decoder->rest = blm_from(decoder->rest, i);
}

static void go_up(struct path *path) {
    if (path->segments_cut) {
        path->segments_cut--;
    } else if (path->size > 1) {
        path->size--;
        while (path->text[path->size - 1] != '/') path->size--;
    }
}

/* Reads the segment that starts with `c`, and returns the byte after it. The path so far ends in a
 * slash, and leaves room for a "..". */
static int append_segment(struct path *path, struct blm_decoder *decoder, int c) {
    const size_t start = path->size;
    for (; c != BLM_END_OF_TEXT && c != '?' && !is_slash(c); c = blm_decode(decoder)) {
        if (!has_room(path)) continue;
        path->size += blm_encode(path->text + path->size, c, blm_needs_escape(c));
        copy_plain_bytes(path, decoder, false);
    }
    const struct blm_text segment = {path->text + start, path->size - start};
    if (blm_equals(segment, ".") || blm_equals(segment, "..")) {
        path->size = start;
        if (segment.size == 2) go_up(path);
    } else if (path->segments_cut || path->size + 16 > BLM_PATH_ROOM) {
        path->size = start;
        path->segments_cut++;
    } else if (is_slash(c)) {
        path->text[path->size++] = '/';
    }
    return c;
}

static bool append_query(struct path *path, struct blm_decoder *decoder) {
    for (int c = '?'; c != BLM_END_OF_TEXT; c = blm_decode(decoder)) {
        if (!has_room(path)) return false;
        path->size += blm_encode(path->text + path->size, c, blm_needs_escape(c));
        copy_plain_bytes(path, decoder, true);
    }
    return true;
}

void blm_append_path(struct blm_canonical *out, struct blm_decoder *decoder, int first) {
    struct path path = {out->text + out->host_end, 1, 0};
    path.text[0] = '/';
    int c = first;
    while (c != BLM_END_OF_TEXT && c != '?')
        c = is_slash(c) ? blm_decode(decoder) : append_segment(&path, decoder, c);
    out->path_end = out->host_end + path.size;
    out->path_is_cut = path.segments_cut || (c == '?' && !append_query(&path, decoder));
    out->size = out->path_is_cut ? out->path_end : out->host_end + path.size;
}
