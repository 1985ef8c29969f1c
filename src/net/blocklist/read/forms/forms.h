/* The forms of a line. To add one, write a blm_line_form and give it a row in forms.c. */
#ifndef BLM_BLOCKLIST_FORMS_H
#define BLM_BLOCKLIST_FORMS_H

#include "net/blocklist/read/reading.h"

struct blm_line {
    struct blm_text whole; /* trimmed, and not empty */
    struct blm_text code;  /* without a comment, and no longer defanged */
    struct blm_text first; /* the first word of that, and what follows it */
    struct blm_text rest;
    bool is_indented;
};

/* Reads a line of its form, reports what it skips, and returns true. For any other line it does
 * nothing. It sets reading->sense for an exception. */
typedef bool blm_line_form(struct blm_forms *forms, const struct blm_line *line);

struct blm_name {
    size_t size;
    char text[2 * (BLM_MAX_NAME + 1)];
};

/* A rule for a name that the next line may change. */
struct blm_held_name {
    struct blm_name name;
    enum blm_reach reach; /* 0 if none is held */
    struct blm_sense sense;
    uint64_t line;
};

/* What a list's earlier lines tell of its later ones. */
struct blm_forms {
    struct blm_reading *reading;
    uint32_t seen; /* a bit for each row whose form has read a line */
    size_t row;    /* the row being tried */
    bool is_open;  /* that row's statement goes on in the next line */
    uint64_t opened_at;
    struct blm_vector joined; /* the lines so far that ended in a backslash */

    struct blm_held_name held;
    struct {
        struct blm_name apex, origin;
        size_t parentheses;
        bool has_soa;
        struct blm_vector absolute; /* rules that wait for the zone's name */
    } zone;
    struct {
        enum { BLM_HOSTS_UNDECIDED, BLM_HOSTS_FILE, BLM_HOSTS_TABLE } layout;
        struct blm_vector lines; /* held until the layout is decided */
        size_t count, tab_count, public_count, distinct_count;
        blm_u128 distinct[3];
    } hosts;
    struct {
        uint16_t set;
        size_t open_braces; /* of a chain or a rule */
    } nft;
    bool is_in_payload, has_transparent_zone;
    enum { BLM_ROUTEROS_UNKNOWN, BLM_ROUTEROS_LIST, BLM_ROUTEROS_DNS, BLM_ROUTEROS_OTHER } menu;
};

/* Whether the form being tried has read a line of this list. */
BLM_INLINE bool blm_form_is_seen(const struct blm_forms *forms) {
    return forms->seen >> forms->row & 1;
}

/* Reports the line if there is an objection. Returns true, for a form to return. */
BLM_INLINE bool blm_line_read(struct blm_forms *forms, const struct blm_line *line,
                              blm_objection objection) {
    blm_skip_if(forms->reading, objection, line->code);
    return true;
}

/* Joins lines that end in a backslash. Returns false while the statement goes on, and then gives
 * the whole of it, which lasts until the next call. */
static inline bool blm_join_lines(struct blm_forms *forms, struct blm_text *text) {
    if (!forms->is_open) forms->joined.size = 0;
    forms->is_open = blm_take_suffix(text, "\\");
    if (!forms->is_open && forms->joined.size == 0) return true;
    if (forms->joined.size + text->size > BLM_MAX_LINE)
        blm_refuse(forms->reading, BLOOMLINE_ERROR_LIMIT, "the joined line is longer than 1 MiB");
    const bool joined = blm_vector_append(&forms->joined, text->at, text->size);
    if (!blm_allocated(forms->reading, joined)) return false;
    *text = blm_text_in(&forms->joined);
    return !forms->is_open;
}

#define BLM_CONDITIONAL_MEMBER "a member with a port, an interface or another condition"

blm_line_form blm_read_p2p_range, blm_read_range_columns;         /* ranges.c */
blm_line_form blm_read_rpz_record;                                /* rpz.c */
blm_line_form blm_read_unbound_line, blm_read_bind_zone;          /* resolvers.c */
blm_line_form blm_read_ipset_line;                                /* ipset.c */
blm_line_form blm_read_nft_line;                                  /* nft.c */
blm_line_form blm_read_routeros_line;                             /* routeros.c */
blm_line_form blm_read_web_server_rule, blm_read_hosts_deny_line; /* access.c */
blm_line_form blm_read_tor_exit_line, blm_read_zeek_intel_line;   /* reports.c */
blm_line_form blm_read_smartdns_rule;                             /* resolvers.c */
blm_line_form blm_read_delegation, blm_read_dataset_line;         /* reports.c */
blm_line_form blm_read_proxy_rule, blm_read_v2ray_rule;           /* proxies.c */
blm_line_form blm_read_hosts_line;                                /* hosts.c */

/* These two forms look like tables, but no column of theirs holds whole entries. */
bool blm_is_proxy_rule(struct blm_text rule);
bool blm_is_delegation(struct blm_text line);

/* ---- For the end of the list ---- */

void blm_release_hosts_lines(struct blm_forms *forms);
void blm_release_absolute_rules(struct blm_forms *forms);

/* ---- held_name.c ---- */

BLM_INLINE struct blm_text blm_name_text(const struct blm_name *name) {
    return (struct blm_text){name->text, name->size};
}

/* Sets a name to the labels and the parent joined. Returns false if it does not fit. */
bool blm_name_set(struct blm_name *name, struct blm_text labels, struct blm_text parent);

/* Takes the name that was held, unless this is the same again, and holds this one. */
void blm_hold_name(struct blm_forms *forms, struct blm_text name, enum blm_reach reach);
void blm_release_name(struct blm_forms *forms);

#endif
