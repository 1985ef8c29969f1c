#include "blocklist/feeds.h"

#include <inttypes.h>
#include <limits.h>

#include "common/files.h"
#include "common/report.h"
#include "text/lines.h"

/* A copy that lasts as long as the feeds; NULL after reporting a failure. */
static char *keep(struct feeds *feeds, struct blm_text text) {
    char *copy = strndup(text.at, text.size);
    if (copy && blm_vector_append(&feeds->strings, &copy, sizeof copy)) return copy;
    free(copy);
    fail_status("compile", BLOOMLINE_ERROR_MEMORY);
    return NULL;
}

/* The next --columns overwrites the names that the last one gave. */
static bool keep_columns(struct feeds *feeds, struct blm_choice *columns) {
    for (size_t i = 0; i < columns->count; i++)
        if (!(columns->names[i] = keep(feeds, blm_text_of(columns->names[i])))) return false;
    return true;
}

bool feeds_add(struct feeds *feeds, struct feed options, const char *path) {
    options.path = path;
    if (!options.name) options.name = is_standard(path) ? "(standard input)" : path;
    if (!keep_columns(feeds, &options.columns)) return false;
    if (blm_vector_append(&feeds->items, &options, sizeof options)) return true;
    fail_status("compile", BLOOMLINE_ERROR_MEMORY);
    return false;
}

void feeds_free(struct feeds *feeds) {
    char **strings = feeds->strings.data;
    for (size_t i = 0; i < feeds->strings.size / sizeof *strings; i++) free(strings[i]);
    free(strings);
    free(feeds->items.data);
}

/* ---- A file of feeds: on each line a path, and then its options ---- */

struct line {
    const char *file;
    uint64_t number;
    char *rest;
    bool has_open_quote;
};

static bool fail_line(const struct line *line, const char *word, const char *problem,
                      const char *more) {
    fail("%s:%" PRIu64 ": '%s' %s%s", line->file, line->number, showable(word), problem, more);
    return false;
}

/* As in a shell, quotes keep spaces in a word, and # starts a comment. NULL at the end. */
static char *next_word(struct line *line) {
    char *word = line->rest + strspn(line->rest, " \t"), *from = word, *to = word, quote = 0;
    if (*word == '\0' || *word == '#') return NULL;
    for (; *from && (quote || !blm_is_space(*from)); from++) {
        if (quote ? *from == quote : blm_is_one_of(*from, "\"'"))
            quote = (char)(quote ? 0 : *from);
        else
            *to++ = *from;
    }
    line->rest = from + (*from != '\0');
    line->has_open_quote |= quote != 0;
    *to = '\0';
    return word;
}

static bool parse_option(struct line *line, char *word, const struct cli_option *option) {
    char *value = strchr(word, '=');
    if (value) *value++ = '\0';
    while (option->name && (strncmp(word, "--", 2) != 0 || strcmp(word + 2, option->name) != 0))
        option++;
    if (!option->name) return fail_line(line, word, "is not an option of a list", "");
    if (option->value_name && !value) value = next_word(line);
    if (!option->value_name != !value)
        return fail_line(line, word, value ? "takes no value" : "needs a value", "");
    const char *expected = option->parse(value, option->out);
    return !expected || fail_line(line, value, "is not ", expected);
}

/* A relative path starts from the folder of the file of feeds. */
static const char *locate(struct feeds *feeds, const char *file, const char *path) {
    const char *slash = strrchr(file, '/');
    if (path[0] == '/' || !slash) return path;
    char whole[2 * PATH_MAX];
    snprintf(whole, sizeof whole, "%.*s/%s", (int)(slash - file), file, path);
    return keep(feeds, blm_text_of(whole));
}

static bool add_line(struct feeds *feeds, const struct feed *defaults, struct line *line) {
    const char *path = next_word(line);
    if (!path) return true;
    if (path[0] == '-') return fail_line(line, path, "stands where a list's path should", "");
    if (strstr(path, "://"))
        return fail_line(line, path, "is not a file; fetch it first, as with curl", "");
    struct feed feed = *defaults;
    feed.name = path;
    feed.columns.count = feed.columns.together = 0;
    const struct cli_option options[] = {{0, "allow", NULL, "", parse_flag, &feed.allows},
                                         {0, "name", "NAME", "", parse_text, &feed.name},
                                         FEED_OPTIONS(&feed),
                                         {0}};
    for (char *word; (word = next_word(line));)
        if (!parse_option(line, word, options)) return false;
    if (line->has_open_quote) return fail_line(line, path, "has a quote that is not closed", "");
    if (!feed.columns.count) {
        memcpy(feed.columns.names, defaults->columns.names, sizeof feed.columns.names);
        feed.columns.count = defaults->columns.count;
        feed.columns.together = defaults->columns.together;
    }
    for (size_t i = 0; i < feed_count(feeds); i++)
        if (strcmp(feed_at(feeds, i)->name, feed.name) == 0)
            return fail_line(line, feed.name, "is the name of another list", "; give one a --name");
    path = locate(feeds, line->file, path);
    return path && feeds_add(feeds, feed, path);
}

bool feeds_add_file(struct feeds *feeds, struct feed *defaults, const char *path) {
    struct blm_lines lines = {
        .source = open_input(path), .sort = BLM_LIST, .chunk_size = 1 << 16, .longest = 1 << 20};
    struct blm_vector chunk = {0};
    struct line line = {.file = path};
    const size_t before = feed_count(feeds);
    bool is_good = lines.source && keep_columns(feeds, &defaults->columns);
    for (; is_good && !lines.ended; chunk.size = 0) {
        is_good = blm_lines_read(&lines, &chunk);
        if (!is_good) fail("%s: %s", path, blm_source_problem(lines.source)->reason);
        for (struct blm_text text = {chunk.data, chunk.size}; is_good && text.size;) {
            line.number++;
            line.rest = keep(feeds, blm_take_line(&text));
            is_good = line.rest && add_line(feeds, defaults, &line);
        }
    }
    free(chunk.data);
    blm_lines_close(&lines);
    if (is_good && feed_count(feeds) == before) fail("%s: this file of feeds names no list", path);
    return is_good && feed_count(feeds) > before;
}
