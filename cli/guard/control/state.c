#include "guard/control/state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "guard/control/protocol.h"
#include "support/file.h"
#include "text/lines.h"

static const char FIRST_LINE[] = "bloomline guard state 1";

enum { SPARE_LINES = 1024 };

/* Returns false with errno set, and then keeps the file that it had. */
static bool open_locked(struct state *state) {
    const int descriptor = open(state->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (descriptor < 0) return false;
    FILE *file = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? fdopen(descriptor, "a+") : NULL;
    if (!file) {
        blm_file_close(descriptor);
        return false;
    }
    state_close(state);
    state->file = file;
    return true;
}

void state_close(struct state *state) {
    if (state->file) fclose(state->file);
    state->file = NULL;
}

/* ---- Writing ---- */

static void print_rule(FILE *to, const struct rule *rule) {
    fprintf(to, "%s %s", rule_verb(rule), rule->entry);
    if (rule->until != FOREVER) fprintf(to, " %" PRIu64, rule->until);
    fputc('\n', to);
}

static bool rewrite(struct state *state, const struct rules *rules) {
    char *text;
    size_t size;
    FILE *lines = open_memstream(&text, &size);
    if (!lines) return false;
    fprintf(lines, "%s\n", FIRST_LINE);
    for (size_t i = 0; i < rules_count(rules); i++) print_rule(lines, rules_at(rules, i));
    const bool written = !(ferror(lines) | fclose(lines)) &&
                         !blm_file_replace(state->path, &(struct blm_slice){text, size}, 1) &&
                         open_locked(state);
    free(text);
    state->lines = rules_count(rules);
    return written;
}

static bool append(struct state *state, const struct rule *rule, bool is_undone) {
    if (is_undone)
        fprintf(state->file, "undo %s\n", rule->entry);
    else
        print_rule(state->file, rule);
    state->lines++;
    return fflush(state->file) == 0;
}

bool state_note(struct state *state, const struct rules *rules, const struct rule *rule,
                bool is_undone) {
    if (!state->path) return true;
    const bool starts_anew =
        state->is_behind || state->lines > 2 * rules_count(rules) + SPARE_LINES;
    state->is_behind = !(starts_anew ? rewrite(state, rules) : append(state, rule, is_undone));
    return !state->is_behind;
}

/* ---- Reading ---- */

/* Returns NULL, or what is wrong. */
static const char *replay(struct rules *rules, char *line) {
    struct request request;
    if (!request_parse(&request, line) || !request.entry) return "this is no ban, allow or undo";
    struct rule rule = {.allows = request.verb != VERB_BAN,
                        .until = request.time ? request.time : FOREVER};
    const char *problem = rule_parse(&rule, request.entry);
    if (problem) return problem;
    free(rules_take(rules, rule.entry).entry);
    if (request.verb != VERB_UNDO && rule.until > unix_milliseconds()) {
        if (rules_add(rules, rule)) return NULL;
        problem = strerror(ENOMEM);
    }
    free(rule.entry);
    return problem;
}

static bool read_lines(const struct state *state, struct rules *rules) {
    char buffer[LONGEST_REQUEST];
    for (size_t number = 1; fgets(buffer, sizeof buffer, state->file); number++) {
        const bool is_whole = strchr(buffer, '\n');
        char *line = buffer + blm_boms_at(blm_text_of(buffer));
        line[strcspn(line, "\r\n")] = 0;
        if (number == 1 && strcmp(line, FIRST_LINE) != 0)
            return !fail("%s: this is not a guard's state file", state->path);
        if (number == 1 || (is_whole && !*line)) continue;
        if (!is_whole && feof(state->file)) {
            /* A crash can cut it, and the start of an entry may be another entry. */
            warn("%s:%zu: the last line has no end, and is left out", state->path, number);
            break;
        }
        const char *problem = is_whole ? replay(rules, line) : "this is no line of text";
        if (problem) return !fail("%s:%zu: %s", state->path, number, problem);
    }
    if (rules_count(rules) > MOST_RULES)
        return !fail("%s: there can be at most %d bans and allows", state->path, MOST_RULES);
    return !ferror(state->file) || !fail_status(state->path, BLOOMLINE_ERROR_IO);
}

bool state_open(struct state *state, struct rules *rules) {
    if (!state->path) return true;
    struct stat facts;
    if (stat(state->path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return !fail("%s: the state needs a regular file", state->path);
    if (!open_locked(state))
        return !fail("%s: %s", state->path,
                     errno == EWOULDBLOCK ? "another guard is using it" : strerror(errno));
    return read_lines(state, rules) &&
           (rewrite(state, rules) || !fail_status(state->path, BLOOMLINE_ERROR_IO));
}
