/* The indicators of STIX 2, in a bundle, in a TAXII envelope or one by one. */
#include <limits.h>
#include <time.h>

#include "net/blocklist/read/documents/documents.h"

static const char NEEDS_SEVERAL[] = "a STIX pattern that needs several things at once";

/* Cuts a pattern at its operators. */
struct cutter {
    struct blm_text rest;
    struct blm_text joint; /* the operator before the rest; empty at the end */
    long depth;            /* of the brackets around it */
};

static struct blm_text next_comparison(struct cutter *cutter) {
    const struct blm_text whole = cutter->rest;
    bool is_quoted = false;
    for (size_t i = 0; i < whole.size; i++) {
        const char c = whole.at[i];
        is_quoted ^= c == '\'';
        i += is_quoted && c == '\\';
        if (is_quoted || !blm_is_one_of(c, " \t\r\n'[]()")) continue;
        cutter->depth += blm_is_one_of(c, "[(") - blm_is_one_of(c, "])");
        const struct blm_text next = blm_from(whole, i + 1);
        cutter->joint = blm_head(next, blm_find_any(next, " \t\r\n'[]()"));
        cutter->rest = blm_from(next, cutter->joint.size);
        if (blm_is_word_in(cutter->joint, "OR AND FOLLOWEDBY REPEATS"))
            return blm_head(whole, i + 1);
    }
    cutter->joint = cutter->rest = blm_from(whole, whole.size);
    return whole;
}

enum subject { INDICATOR, ITS_ADDRESS, ITS_DETAIL, SOMETHING_ELSE };

/* Takes "[path =" off a comparison. */
static enum subject take_subject(struct blm_text *comparison) {
    while (blm_is_one_of(blm_first_of(*comparison), "[( \t\r\n"))
        *comparison = blm_from(*comparison, 1);
    const struct blm_text path = blm_head(*comparison, blm_find_any(*comparison, " =!<>"));
    const struct blm_text rest = blm_from(*comparison, path.size);
    *comparison = blm_from(rest, blm_find(rest, '\''));
    if (blm_is_word_in(path, "network-traffic:dst_ref.type network-traffic:src_ref.type "
                             "network-traffic:dst_port network-traffic:src_port") ||
        blm_starts_with(path, "network-traffic:protocols") ||
        blm_starts_with(path, "domain-name:x_misp_") || blm_starts_with(path, "url:x_misp_"))
        return ITS_DETAIL;
    if (!blm_is_word_in(blm_trim(blm_head(rest, blm_find_any(rest, "'("))), "= IN ISSUBSET"))
        return SOMETHING_ELSE;
    if (blm_equals(path, "domain-name:resolves_to_refs[*].value")) return ITS_ADDRESS;
    return blm_is_word_in(path, "domain-name:value hostname:value ipv4-addr:value ipv6-addr:value "
                                "url:value network-traffic:dst_ref.value "
                                "network-traffic:src_ref.value")
               ? INDICATOR
               : SOMETHING_ELSE;
}

/* 'value', or several with commas between. */
static void read_values(struct blm_reading *reading, struct blm_text text) {
    for (; blm_take_prefix(&text, "'"); text = blm_trim(text)) {
        char value[BLOOMLINE_ENTRY_TEXT_SIZE];
        size_t size = 0;
        for (; text.size && text.at[0] != '\''; text = blm_from(text, 1)) {
            if (text.size > 1) blm_take_prefix(&text, "\\");
            if (size < sizeof value) value[size++] = text.at[0];
        }
        blm_read_value(reading, reading->sense.form, (struct blm_text){value, size});
        text = blm_trim(blm_from(text, 1));
        if (!blm_take_prefix(&text, ",")) return;
    }
}

static blm_objection take_alternative(struct blm_reading *reading, struct blm_text pattern) {
    size_t counts[SOMETHING_ELSE + 1] = {0};
    bool has_and = false;
    for (struct cutter cutter = {.rest = pattern}; cutter.rest.size;) {
        struct blm_text comparison = next_comparison(&cutter);
        counts[take_subject(&comparison)]++;
        has_and |= cutter.joint.size && !blm_equals(cutter.joint, "OR");
    }
    if (!counts[INDICATOR]) return blm_passed_over[BLM_OTHER_INDICATOR];
    if (has_and && (counts[INDICATOR] > 1 || counts[SOMETHING_ELSE])) return NEEDS_SEVERAL;
    for (struct cutter cutter = {.rest = pattern}; cutter.rest.size;) {
        struct blm_text comparison = next_comparison(&cutter);
        if (take_subject(&comparison) <= ITS_ADDRESS) read_values(reading, comparison);
    }
    return NULL;
}

/* Each side of an outermost OR stands alone. Only AND binds closer than it does. */
static blm_objection take_pattern(struct blm_reading *reading, struct blm_text pattern) {
    long outermost = LONG_MAX;
    for (struct cutter cutter = {.rest = pattern}; next_comparison(&cutter), cutter.joint.size;) {
        if (!blm_is_word_in(cutter.joint, "OR AND")) return take_alternative(reading, pattern);
        if (cutter.depth < outermost) outermost = cutter.depth;
    }
    blm_objection objection = blm_passed_over[BLM_OTHER_INDICATOR];
    for (struct cutter cutter = {.rest = pattern}; cutter.rest.size;) {
        const char *start = cutter.rest.at;
        do next_comparison(&cutter);
        while (cutter.joint.size && (cutter.depth > outermost || blm_equals(cutter.joint, "AND")));
        const blm_objection its =
            take_alternative(reading, (struct blm_text){start, (size_t)(cutter.joint.at - start)});
        if (its == NEEDS_SEVERAL || (!its && objection != NEEDS_SEVERAL)) objection = its;
    }
    return objection;
}

/* STIX writes its times in UTC, in a form that sorts as text does. */
static bool is_past(struct blm_text stamp) {
    char now[sizeof "2000-01-01T00:00:00"];
    struct tm parts;
    return stamp.size >= sizeof now - 1 && gmtime_r(&(time_t){time(NULL)}, &parts) &&
           strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%S", &parts) &&
           memcmp(stamp.at, now, sizeof now - 1) < 0;
}

static uint64_t hash_of_id(struct blm_text object) {
    const struct blm_text id = blm_json_member(object, "id");
    return id.size ? bloomline_hash(id.at, id.size, 0) : 0;
}

static int compare_hashes(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A bundle may hold an indicator beside the later version that revokes it. */
static struct blm_vector revoked_ids(struct blm_reading *reading, struct blm_text objects) {
    struct blm_vector ids = {0};
    for (struct blm_json_item item = {0}; blm_json_next(objects, &item);) {
        const uint64_t id =
            blm_json_is_true(blm_json_member(item.value, "revoked")) ? hash_of_id(item.value) : 0;
        if (id) blm_allocated(reading, blm_vector_append(&ids, &id, sizeof id));
    }
    if (ids.size) qsort(ids.data, ids.size / sizeof(uint64_t), sizeof(uint64_t), compare_hashes);
    return ids;
}

static bool is_revoked(struct blm_text object, struct blm_vector ids) {
    return blm_json_is_true(blm_json_member(object, "revoked")) ||
           (ids.size && bsearch(&(uint64_t){hash_of_id(object)}, ids.data,
                                ids.size / sizeof(uint64_t), sizeof(uint64_t), compare_hashes));
}

/* Returns whether it is an indicator. */
static bool read_object(struct blm_reading *reading, struct blm_text object,
                        struct blm_vector revoked) {
    if (!blm_json_equals(blm_json_member(object, "type"), "indicator")) return false;
    const struct blm_text language = blm_json_member(object, "pattern_type");
    const struct blm_text pattern = blm_json_string(reading, blm_json_member(object, "pattern"));
    if (is_revoked(object, revoked) ||
        is_past(blm_unwrap(blm_json_member(object, "valid_until"))) ||
        blm_mentions(blm_json_member(object, "indicator_types"), "\"benign\"") ||
        blm_mentions(blm_json_member(object, "labels"), "\"benign\""))
        blm_skip(reading, blm_passed_over[BLM_NOT_TO_BLOCK], pattern);
    else if (language.size && !blm_json_equals(language, "stix"))
        blm_skip(reading, blm_passed_over[BLM_OTHER_INDICATOR], pattern);
    else
        blm_skip_if(reading, take_pattern(reading, pattern), pattern);
    return true;
}

static bool is_stix_object(struct blm_text object) {
    return blm_json_member(object, "type").size &&
           (blm_json_member(object, "spec_version").size ||
            blm_starts_with(blm_json_member(object, "pattern"), "\"["));
}

bool blm_read_stix(struct blm_reading *reading, struct blm_text object) {
    const struct blm_text objects = blm_json_member(object, "objects");
    struct blm_json_item item = {0};
    if (!blm_json_equals(blm_json_member(object, "type"), "bundle") &&
        !(blm_json_next(objects, &item) && is_stix_object(item.value))) {
        if (!is_stix_object(object)) return false;
        read_object(reading, object, (struct blm_vector){0});
    }
    const struct blm_vector revoked = revoked_ids(reading, objects);
    /* What was merely observed may be a victim, so only the user can choose it, as a column. */
    bool has_indicators = false, has_observables = false;
    for (item = (struct blm_json_item){0}; blm_json_next(objects, &item);) {
        has_indicators |= read_object(reading, item.value, revoked);
        has_observables |= !has_indicators && blm_json_member(item.value, "value").size;
    }
    free(revoked.data);
    for (size_t i = 0; i < reading->choice.count && has_observables && !has_indicators; i++)
        if (strcmp(reading->choice.names[i], "value") == 0) return false;
    return true;
}
