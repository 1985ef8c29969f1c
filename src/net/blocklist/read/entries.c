/* The forms of one entry, which can stand alone on a line or be the value of a column. */
#include "net/blocklist/canonical.h"
#include "net/blocklist/read/reading.h"

/* Returns false, and does nothing, for a text of another form. */
typedef bool entry_form(struct blm_reading *reading, struct blm_text text,
                        blm_objection *objection);

static bool refuse_row(struct blm_reading *reading, struct blm_text text,
                       blm_objection *objection) {
    *objection = BLM_LOOKS_LIKE_CSV;
    return reading->starts_like_csv && blm_has_any(text, ",;");
}

/* MD5, SHA-1 and the sizes of SHA-2. */
bool blm_is_file_hash(struct blm_text text) {
    const size_t size = text.size;
    return (size == 32 || size == 40 || size == 56 || size == 64 || size == 96 || size == 128) &&
           blm_has_only(text, "0123456789abcdefABCDEF");
}

static bool pass_file_hash(struct blm_reading *reading, struct blm_text text,
                           blm_objection *objection) {
    (void)reading;
    *objection = blm_passed_over[BLM_FILE_HASH];
    return blm_is_file_hash(text);
}

static bool has_scheme(struct blm_text text) {
    return blm_is_letter(text.at[0]) && blm_scheme_size(text);
}

static bool refuse_cosmetic_rule(struct blm_reading *reading, struct blm_text text,
                                 blm_objection *objection) {
    (void)reading;
    *objection = BLM_ADBLOCK_COSMETIC;
    return blm_is_cosmetic_rule(text) && !has_scheme(text);
}

/* Adblock finds "-ads.js", ".pw." and "192.0.2." anywhere in a URL. As a name, ".pw." is a TLD. */
static bool refuse_piece_of_url(struct blm_reading *reading, struct blm_text text,
                                blm_objection *objection) {
    *objection = BLM_ADBLOCK_PATTERN;
    if (!reading->is_adblock) return false;
    if (blm_take_prefix(&text, ".")) return blm_find(text, '.') + 1 >= text.size;
    return blm_is_one_of(text.at[0], "-_") ||
           (blm_last_of(text) == '.' && blm_has_only(text, "0123456789."));
}

static bool take_full_url(struct blm_reading *reading, struct blm_text text,
                          blm_objection *objection) {
    if (!has_scheme(text)) return false;
    *objection = blm_take_url(reading, text);
    return true;
}

/* "address=/name/name/answer". A server of "#" is the usual one, and so an exception. */
static bool take_dnsmasq_rule(struct blm_reading *reading, struct blm_text text,
                              blm_objection *objection) {
    const bool names_server =
        blm_take_prefix(&text, "server=/") || blm_take_prefix(&text, "local=/");
    if (!names_server && !blm_take_prefix(&text, "address=/")) return false;
    struct blm_text names = blm_head(text, blm_find_last(text, '/'));
    const struct blm_text answer = blm_from(text, names.size + 1);
    reading->sense.allows = names_server && blm_equals(answer, "#");
    if (reading->sense.allows) reading->sense.rule = BLM_RULE_YIELDS;
    *objection = NULL;
    if (names.size == 0 || names.size == text.size)
        *objection = "not a valid dnsmasq rule";
    else if (names_server && answer.size && !reading->sense.allows)
        *objection = "a dnsmasq rule that forwards and does not block";
    while (names.size && !*objection) {
        struct blm_text name = blm_next_part(&names, "/");
        const enum blm_reach reach =
            blm_take_prefix(&name, "*.") ? BLM_SUBDOMAINS_ALONE : BLM_WITH_SUBDOMAINS;
        blm_skip_if(reading, blm_take_name(reading, name, reach), name);
    }
    return true;
}

static bool take_bare_url(struct blm_reading *reading, struct blm_text text,
                          blm_objection *objection) {
    const struct blm_text host = blm_head(text, blm_find_any(text, "/?"));
    if (blm_has(host, ',') || blm_has(host, ';'))
        *objection = BLM_LOOKS_LIKE_CSV;
    else if (host.size == text.size)
        return false;
    else if (host.size == 0 || blm_has_any(text, "*^|"))
        *objection = BLM_ADBLOCK_PATTERN;
    else
        *objection = blm_take_url(reading, text);
    return true;
}

static bool take_host_and_port(struct blm_reading *reading, struct blm_text text,
                               blm_objection *objection) {
    const size_t colon = blm_find_last(text, ':');
    if (blm_small_number(blm_from(text, colon + 1)) >= 0) text.size = colon;
    if (reading->is_adblock && !blm_is_allow_list(reading) && !blm_is_one_of(text.at[0], "*."))
        reading->sense.rule = BLM_RULE_ADBLOCK; /* so that $badfilter finds it */
    *objection = blm_take_marked_name(reading, text);
    return true;
}

/* The first that knows a text takes it, and the last knows every text. */
static const struct {
    const char *name;
    entry_form *take;
} entry_forms[] = {{"addresses", blm_take_addresses},
                   {NULL, pass_file_hash},
                   {"regular expressions", blm_take_regex_entry},
                   {NULL, refuse_row},
                   {NULL, refuse_cosmetic_rule},
                   {"dnsmasq rules", take_dnsmasq_rule},
                   {"Adblock rules", blm_take_adblock_rule},
                   {"URLs", take_full_url},
                   {NULL, refuse_piece_of_url},
                   {"short prefixes", blm_take_short_prefix},
                   {"URLs", take_bare_url},
                   {"names", take_host_and_port}};

blm_objection blm_take_entry(struct blm_reading *reading, struct blm_text text) {
    const struct blm_sense outer = reading->sense;
    blm_objection objection = NULL;
    for (size_t i = 0; i < sizeof entry_forms / sizeof *entry_forms; i++) {
        reading->sense.form = outer.form ? outer.form : entry_forms[i].name;
        if (entry_forms[i].take(reading, text, &objection)) break;
    }
    reading->sense = outer;
    return objection;
}

/* A live URL may hold "(.)" in its path, so it is taken both ways. */
blm_objection blm_take_defanged(struct blm_reading *reading, struct blm_text original,
                                struct blm_text refanged) {
    const blm_objection objection = blm_take_entry(reading, refanged);
    if (objection || original.size == refanged.size || !blm_starts_with(original, "http"))
        return objection;
    const struct blm_text after_scheme = blm_from(original, blm_scheme_size(original));
    if (!blm_has_any(blm_head(after_scheme, blm_find(after_scheme, '/')), "[({\\"))
        blm_take_entry(reading, original);
    return NULL;
}

void blm_read_value(struct blm_reading *reading, const char *form, struct blm_text text) {
    text = blm_unwrap(text);
    reading->sense = (struct blm_sense){.form = form};
    blm_skip_if(reading,
                text.size ? blm_take_defanged(reading, text, blm_refang(reading, text))
                          : "the column is empty",
                text);
}

/* A file's name can pass for a host's. */
blm_objection blm_judge_intel_type(struct blm_text field) {
    if (!blm_take_prefix(&field, "Intel::") || blm_starts_with(field, "IN_") ||
        blm_is_word_in(field, "ADDR SUBNET DOMAIN URL"))
        return NULL;
    return blm_passed_over[BLM_OTHER_INDICATOR];
}
