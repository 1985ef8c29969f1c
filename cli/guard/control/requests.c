#include "guard/control/requests.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/report.h"
#include "guard/control/metrics.h"
#include "guard/control/protocol.h"

/* The time of day can be set while we wait. */
enum { LONGEST_WAIT_MS = 1000 };

struct answer {
    FILE *message, *output;
};

/* ---- Putting rules in force ---- */

static bool set_in_paths(const struct guard *guard, const struct rule *rule, bool in_force) {
    bool done = true;
    for (size_t i = 0; i < guard->path_count; i++)
        if (rule->entry && guard->paths[i]->set_rule)
            done &= guard->paths[i]->set_rule(rule, in_force);
    return done;
}

static void publish(struct guard *guard, bloomline_blocklist **place, bloomline_blocklist *fresh) {
    pthread_mutex_lock(&guard->lock);
    bloomline_blocklist *old = *place;
    *place = fresh;
    guard->generation++;
    pthread_mutex_unlock(&guard->lock);
    bloomline_blocklist_free(old);
}

/* A ban must not wait while all the rules are compiled, so it first holds by itself. */
static bloomline_status hasten_ban(struct guard *guard, struct rule ban) {
    bloomline_blocklist *alone;
    const bloomline_status status =
        rules_compile(&alone, &(struct rules){{.data = &ban, .size = sizeof ban}});
    if (status) return status;
    publish(guard, &guard->new_ban, alone);
    guard_review_flows(guard);
    return BLOOMLINE_OK;
}

/* Puts `fresh` in the place of `old`, which has been taken out. Either may have a NULL entry.
 * Returns NULL, or what is wrong after putting `old` back. */
static const char *replace(struct guard *guard, struct rule old, struct rule fresh) {
    const bool is_renewal = old.entry && fresh.entry && old.allows == fresh.allows;
    const bool added = !fresh.entry || rules_add(&guard->rules, fresh);
    if (is_renewal) return NULL;
    /* XDP comes first, since it need not wait for the compiling. */
    const bool is_set = added && set_in_paths(guard, &fresh, true);
    bloomline_status status = is_set ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
    if (!status && fresh.entry && !fresh.allows) status = hasten_ban(guard, fresh);
    bloomline_blocklist *overrides;
    if (!status) status = rules_compile(&overrides, &guard->rules);
    if (!status) publish(guard, &guard->overrides, overrides);
    if (guard->new_ban) publish(guard, &guard->new_ban, NULL);
    if (status) {
        if (is_set) set_in_paths(guard, &fresh, false);
        if (fresh.entry) rules_take(&guard->rules, fresh.entry);
        if (old.entry) rules_add(&guard->rules, old);
        return bloomline_status_text(status);
    }
    set_in_paths(guard, &old, false);
    if (old.allows) guard_review_flows(guard);
    return NULL;
}

bool restore_rules(struct guard *guard) {
    if (!state_open(&guard->state, &guard->rules)) return false;
    guard->next_end = rules_expire(&guard->rules, 0, &(struct rules){0});
    const bloomline_status status = rules_compile(&guard->overrides, &guard->rules);
    return !status || !fail_status(guard->state.path, status);
}

int end_old_rules(struct guard *guard) {
    const uint64_t now = unix_milliseconds();
    if (now < guard->next_end) return (int)blm_min(guard->next_end - now, LONGEST_WAIT_MS);
    struct rules ended = {0};
    guard->next_end = rules_expire(&guard->rules, now, &ended);
    bloomline_blocklist *overrides;
    if (rules_compile(&overrides, &guard->rules) == BLOOMLINE_OK)
        publish(guard, &guard->overrides, overrides);
    else
        guard->next_end = now + LONGEST_WAIT_MS;
    bool blocks_more = false;
    for (size_t i = 0; i < rules_count(&ended); i++) {
        set_in_paths(guard, rules_at(&ended, i), false);
        blocks_more |= rules_at(&ended, i)->allows;
    }
    if (blocks_more) guard_review_flows(guard);
    rules_destroy(&ended);
    return 0;
}

/* ---- Requests ---- */

/* A ban that could never match must not look as if it held. */
static const char *blind_spot(const struct guard_settings *settings, const struct rule *rule) {
    const uint64_t addresses = BLOOMLINE_FIELDS_ADDRESSES;
    const uint64_t fields = rule->prefix.size ? addresses | BLOOMLINE_FIELD_ANSWER : ~addresses;
    if (settings->fields && !(settings->fields & fields))
        return "this guard's --match leaves it out";
    if (rule->prefix.size || settings->queues.size) return NULL;
    return "this guard has only --xdp, and names need --queue";
}

static void mention_allow(const struct guard *guard, const struct rule *ban, FILE *message) {
    const void *text = ban->entry;
    const size_t size = strlen(ban->entry);
    uint64_t listed;
    bloomline_entry_id entry;
    if (bloomline_blocklist_check_texts(guard->overrides, &text, &size, 1, &listed, &entry) ||
        listed || !entry)
        return;
    char allowed[LONGEST_REQUEST];
    bloomline_blocklist_entry_text(guard->overrides, entry, allowed, sizeof allowed);
    fprintf(message, " %s is allowed, which wins over a ban", allowed);
}

static int refuse(FILE *message, const char *entry, const char *problem) {
    fprintf(message, " %s: %s", entry, problem);
    return EXIT_TROUBLE;
}

static int save(struct guard *guard, const struct rule *rule, bool is_undone, FILE *message) {
    if (state_note(&guard->state, &guard->rules, rule, is_undone)) return EXIT_DONE;
    fprintf(message, " the change is in force, but the state file lacks it: %s", strerror(errno));
    return EXIT_TROUBLE;
}

static int add_rule(struct guard *guard, const struct request *request, FILE *message) {
    struct rule rule = {.allows = request->verb == VERB_ALLOW,
                        .until = request->time ? unix_milliseconds() + request->time : FOREVER};
    const char *problem = rule_parse(&rule, request->entry);
    if (!problem && !rule.allows) problem = blind_spot(guard->settings, &rule);
    const struct rule old = problem ? (struct rule){0} : rules_take(&guard->rules, rule.entry);
    _Static_assert(MOST_RULES == 65536, "the message has the number");
    if (!problem && rules_count(&guard->rules) >= MOST_RULES)
        problem = "there are 65536 bans and allows already; compile them into the list";
    if (!problem) problem = replace(guard, old, rule);
    if (problem) {
        free(rule.entry);
        return refuse(message, request->entry, problem);
    }
    free(old.entry);
    guard->next_end = blm_min(guard->next_end, rule.until);
    const int status = save(guard, &rule, false, message);
    if (status == EXIT_DONE && !rule.allows) mention_allow(guard, &rule, message);
    return status;
}

static int undo_rule(struct guard *guard, const char *entry, FILE *message) {
    struct rule wanted = {.allows = true};
    const char *problem = rule_parse(&wanted, entry);
    if (problem) return refuse(message, entry, problem);
    const struct rule old = rules_take(&guard->rules, wanted.entry);
    free(wanted.entry);
    if (!old.entry) {
        refuse(message, entry, "it has no ban or allow to undo");
        return EXIT_NO_MATCH;
    }
    if ((problem = replace(guard, old, (struct rule){0}))) return refuse(message, entry, problem);
    const int status = save(guard, &old, true, message);
    free(old.entry);
    return status;
}

static void list_rules(const struct rules *rules, FILE *to) {
    const uint64_t now = unix_milliseconds();
    for (size_t i = 0; i < rules_count(rules); i++) {
        const struct rule *rule = rules_at(rules, i);
        fprintf(to, "%s\t%s\t", rule_verb(rule), rule->entry);
        if (rule->until == FOREVER)
            fputs("-\n", to);
        else
            fprintf(to, "%" PRIu64 "\n", (blm_max(rule->until, now) - now + 999) / 1000);
    }
}

static int obey(struct guard *guard, char *line, struct answer answer) {
    struct request request;
    if (!request_parse(&request, line))
        return refuse(answer.message, "control", "the guard does not know this request");
    if (request.verb == VERB_UNDO) return undo_rule(guard, request.entry, answer.message);
    if (request.entry) return add_rule(guard, &request, answer.message);
    if (request.verb == VERB_LIST)
        list_rules(&guard->rules, answer.output);
    else
        write_metrics(guard, answer.output);
    return EXIT_DONE;
}

void answer_request(struct guard *guard, char *line, FILE *to) {
    char *texts[2] = {NULL};
    size_t sizes[2];
    const struct answer answer = {open_memstream(&texts[0], &sizes[0]),
                                  open_memstream(&texts[1], &sizes[1])};
    if (answer.message && answer.output) {
        const int status = obey(guard, line, answer);
        if (!(fflush(answer.message) | fflush(answer.output) | ferror(answer.output)))
            fprintf(to, "%d %zu%s\n%s", status, sizes[1], texts[0], texts[1]);
    }
    if (answer.message) fclose(answer.message);
    if (answer.output) fclose(answer.output);
    free(texts[0]);
    free(texts[1]);
}
