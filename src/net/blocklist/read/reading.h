/* Reading one list. Text flows from layout.c to json.c and documents/, to columns.c (tables) or to
 * forms/ (the forms of a line), then to entries.c (the forms of one entry), then to addresses.c and
 * names.c, which fill the builder. Calls go only that way. */
#ifndef BLM_BLOCKLIST_READING_H
#define BLM_BLOCKLIST_READING_H

#include "net/blocklist/build/builder.h"
#include "net/blocklist/read/words.h"
#include "text/table.h"

enum { BLM_MAX_LINE = 1 << 20, BLM_MAX_NAME = 253 };

/* Each is given once a list. */
enum blm_warning {
    BLM_WARN_PRIVATE,
    BLM_WARN_ZERO_PADDED,
    BLM_WARN_TOP_LEVEL,
    BLM_WARN_NO_COLUMN,
    BLM_WARN_METADATA,
    BLM_WARN_EMPTY,
    BLM_WARN_MOSTLY_SKIPPED,
    BLM_WARN_ROWS_AS_URLS,
    BLM_WARN_ROW_AS_COMMENT,
    BLM_WARN_COMMENT_AS_ROW,
    BLM_WARN_CSV_TAIL,
    BLM_WARN_ADDRESS_TABLE,
    BLM_WARN_HOSTS_ADDRESSES,
    BLM_WARN_ALLOWING_SET,
    BLM_WARN_ZONE_NAME
};

/* Which of two rules on one address wins in the list's own program, where that is not "allow". */
enum blm_precedence { BLM_ALLOW_WINS, BLM_FIRST_WINS, BLM_NARROWEST_WINS };

/* What the entries being taken mean. A form sets it, and it is cleared after each line or value. */
struct blm_sense {
    const char *form; /* its name, for the summary */
    bool allows;
    uint8_t rule; /* BLM_RULE_* */
    enum blm_precedence precedence;
    uint16_t set; /* the number of a firewall's set, or 0. In a set, `allows` cuts a hole. */
};

struct blm_set {
    uint64_t hash;            /* of its name */
    uint16_t number, part_of; /* from 1; the second for a variable that a set takes in */
    int netmask;
    bool has_timeout, has_holes;
    bool is_named_to_allow, is_accepted, is_dropped; /* the last two by a rule */
};

struct blm_reading {
    bloomline_blocklist_builder *builder;
    const char *name;
    bloomline_list_options options;
    struct blm_choice choice;
    uint16_t list_origin;
    struct blm_sense sense;
    bloomline_status status; /* the first failure, which ends the reading */
    int cause;               /* errno, for BLOOMLINE_ERROR_IO */
    uint64_t line;
    uint64_t entry_count, skip_count;
    uint64_t passed_count; /* the skips that were understood */
    struct blm_list facts;
    size_t first_text_record;
    bool means_to_block;     /* so it is no list of exceptions, even if it gives only those */
    bool never_shares;       /* its exceptions would undo its own entries */
    uint64_t row_like_count; /* lines that were taken as URLs, and could be rows of CSV */
    unsigned warnings_given;
    bool has_text;
    bool is_adblock, has_adblock_header;
    bool starts_like_csv; /* so a comma in a URL may be a delimiter */
    bool has_range_columns;
    bool skipped_header; /* the first thing skipped was the names of columns */
    const char *last_form;
    char forms[BLM_FORMS_TEXT_SIZE];
    struct blm_vector refanged, unescaped;
    struct blm_vector ranked; /* see precedence.c */
    struct blm_vector sets;
};

BLM_INLINE bool blm_is_allow_list(const struct blm_reading *reading) {
    return reading->list_origin & BLM_ORIGIN_ALLOWS;
}

BLM_INLINE uint16_t blm_origin(const struct blm_reading *reading) {
    return (uint16_t)(reading->list_origin | (reading->sense.allows ? BLM_ORIGIN_ALLOWS : 0));
}

/* A list without entries is empty today, and not in a form that we miss, unless this holds. */
BLM_INLINE bool blm_has_unread_text(const struct blm_reading *reading) {
    return reading->skip_count - reading->passed_count >
           reading->skipped_header + reading->passed_count;
}

/* Passes on whether an allocation worked, and fails the reading if not. */
BLM_INLINE bool blm_allocated(struct blm_reading *reading, bool allocated) {
    if (!allocated && reading->status == BLOOMLINE_OK) reading->status = BLOOMLINE_ERROR_MEMORY;
    return allocated;
}

BLM_INLINE struct blm_text blm_text_in(const struct blm_vector *vector) {
    return (struct blm_text){vector->size ? vector->data : "", vector->size};
}

/* Room to undo escapes in, until the next call; NULL after a failure. */
BLM_INLINE char *blm_room(struct blm_reading *reading, size_t size) {
    reading->unescaped.size = 0;
    char *room = blm_vector_extend(&reading->unescaped, size);
    blm_allocated(reading, room);
    return room;
}

/* Why a text was not taken, or NULL if it was. */
typedef const char *blm_objection;

#define BLM_LOOKS_LIKE_CSV "looks like CSV, but no column of it is chosen"
#define BLM_ADBLOCK_PATTERN "a wildcard or an Adblock pattern, not a whole name"
#define BLM_ADBLOCK_COSMETIC "an Adblock rule that hides elements"
#define BLM_ANY_NAME_WITH "a rule for every name that holds a word"
#define BLM_NAME_TOO_LONG "a name of over 253 bytes"
#define BLM_NOT_AN_ADDRESS "not a valid address, prefix or range"

/* ---- list.c ---- */

/* Has `read` take the entries of a new list, and adds all of them or none. */
bloomline_status blm_add_list(bloomline_blocklist_builder *builder, const char *name,
                              const bloomline_list_options *options,
                              void (*read)(struct blm_reading *reading, void *source),
                              void *source);

/* ---- layout.c ---- */

/* Takes a struct blm_source, and leaves it open. */
void blm_read_list(struct blm_reading *reading, void *source);

/* ---- notices.c ---- */

/* Objections to what is well understood. A list of nothing else is empty today, and not faulty. */
enum { BLM_OTHER_INDICATOR, BLM_FILE_HASH, BLM_EXPIRES, BLM_NOT_TO_BLOCK, BLM_PASSED_OVER_KINDS };
extern const char *const blm_passed_over[BLM_PASSED_OVER_KINDS];

void blm_skip(struct blm_reading *reading, const char *reason, struct blm_text text);
void blm_warn(struct blm_reading *reading, enum blm_warning warning, struct blm_text text);

/* Fails the reading, with a notice. */
void blm_refuse_with(struct blm_reading *reading, bloomline_status status, const char *reason,
                     const char *advice);

BLM_INLINE void blm_refuse(struct blm_reading *reading, bloomline_status status,
                           const char *reason) {
    blm_refuse_with(reading, status, reason, NULL);
}

BLM_INLINE bool blm_is_untouched(const struct blm_reading *reading) {
    return !reading->skip_count && !reading->entry_count;
}

/* After reading a line before which the list was untouched. */
void blm_note_first_line(struct blm_reading *reading, struct blm_text line);

/* Adds the name of the present form to those read. */
void blm_note_form(struct blm_reading *reading);

BLM_INLINE void blm_skip_if(struct blm_reading *reading, blm_objection objection,
                            struct blm_text text) {
    if (objection) blm_skip(reading, objection, text);
}

/* Takes what the builder said to an entry. */
BLM_INLINE void blm_count_entry(struct blm_reading *reading, bloomline_status status) {
    if (reading->sense.form != reading->last_form) blm_note_form(reading);
    reading->builder->rules_seen |= reading->sense.rule;
    if (!reading->sense.set)
        *(blm_origin(reading) & BLM_ORIGIN_ALLOWS || reading->sense.rule & BLM_RULE_CANCELS
              ? &reading->facts.allows
              : &reading->facts.blocks) = true;
    if (status == BLOOMLINE_OK)
        reading->entry_count++;
    else if (status == BLOOMLINE_ERROR_LIMIT)
        blm_refuse(reading, status, "too many entries for one blocklist");
    else
        reading->status = status;
}

/* ---- precedence.c ---- */

/* Remembers a range under sense.precedence or in sense.set. Returns true if it is held back. */
bool blm_rank_range(struct blm_reading *reading, enum blm_family family, struct blm_range range);

/* Takes the parts of the held ranges where they win. */
void blm_settle_ranked(struct blm_reading *reading);

/* ---- hidden.c ---- */

void blm_drop_hidden_names(struct blm_reading *reading);

/* ---- sets.c ---- */

/* Finds or starts a set. It lasts until the next call, and is NULL after a failure. */
struct blm_set *blm_set_named(struct blm_reading *reading, struct blm_text name);

BLM_INLINE struct blm_set *blm_set_numbered(const struct blm_reading *reading, uint16_t number) {
    return (struct blm_set *)reading->sets.data + (number - 1);
}

/* ---- addresses.c ---- */

bool blm_is_private(struct blm_address address);
void blm_take_ipv4(struct blm_reading *reading, uint32_t address, struct blm_text text);
blm_objection blm_take_range(struct blm_reading *reading, struct blm_address first,
                             struct blm_address last, struct blm_text text);

/* These three return false, and do nothing, for a text of another form. */

/* An address, a prefix or a range. */
bool blm_take_addresses(struct blm_reading *reading, struct blm_text text,
                        blm_objection *objection);

/* "203.0.113/24", "198.51.100." or "198.51.*.*". */
bool blm_take_short_prefix(struct blm_reading *reading, struct blm_text text,
                           blm_objection *objection);

/* Two columns that hold a range's ends, or an address and its netmask. */
bool blm_take_bounds(struct blm_reading *reading, struct blm_text first, struct blm_text second,
                     blm_objection *objection);

/* Whether these are the names of two such columns. */
bool blm_names_bounds(struct blm_text first, struct blm_text second);

/* For a place where only an address, a prefix or a range can stand. */
blm_objection blm_take_only_addresses(struct blm_reading *reading, struct blm_text text);

/* ---- names.c ---- */

enum blm_reach { BLM_NAME_ALONE = 1, BLM_SUBDOMAINS_ALONE = 2, BLM_WITH_SUBDOMAINS = 3 };

/* An address is taken too. */
blm_objection blm_take_name(struct blm_reading *reading, struct blm_text name,
                            enum blm_reach reach);
blm_objection blm_take_url(struct blm_reading *reading, struct blm_text url);

/* "name", "*.name", ".name" or "*.*.name". */
blm_objection blm_take_marked_name(struct blm_reading *reading, struct blm_text host);

/* Makes the bare names of this list, before and after, stand for their subdomains too. */
void blm_widen_bare_names(struct blm_reading *reading);

/* The names that a hosts file or a zone gives the machine itself. */
bool blm_is_own_name(struct blm_text name);

/* ---- defanged.c ---- */

/* The text with "[.]" and its kin undone. It lasts until the next call, and is the text itself if
 * there was nothing to undo. */
struct blm_text blm_refang(struct blm_reading *reading, struct blm_text text);

/* ---- adblock.c ---- */

/* "example.com##.banner", and its kin "#@#", "#?#" and "#$#". */
bool blm_is_cosmetic_rule(struct blm_text text);
bool blm_take_adblock_rule(struct blm_reading *reading, struct blm_text text,
                           blm_objection *objection);

/* ---- patterns.c ---- */

blm_objection blm_take_regex(struct blm_reading *reading, struct blm_text pattern);

/* One that stands alone, as in Pi-hole. */
bool blm_take_regex_entry(struct blm_reading *reading, struct blm_text text,
                          blm_objection *objection);

/* ---- entries.c ---- */

bool blm_is_file_hash(struct blm_text text);

/* One entry of any form, not empty, with nothing around it. */
blm_objection blm_take_entry(struct blm_reading *reading, struct blm_text text);

/* The same for a text and what blm_refang made of it. */
blm_objection blm_take_defanged(struct blm_reading *reading, struct blm_text original,
                                struct blm_text refanged);

/* The value of a column or a key, in the form so named. It may be quoted or defanged. */
void blm_read_value(struct blm_reading *reading, const char *form, struct blm_text text);

/* Why the indicator beside this field of a Zeek intel file is no entry, or NULL. */
blm_objection blm_judge_intel_type(struct blm_text field);

/* ---- forms/forms.c ---- */

struct blm_forms;

/* NULL without memory. */
struct blm_forms *blm_forms_start(struct blm_reading *reading);

/* A line of a plain list. */
void blm_forms_read_line(struct blm_forms *forms, struct blm_text text);

/* Takes what was held back, and frees the reader. */
void blm_forms_finish(struct blm_forms *forms);

/* ---- columns.c ---- */

struct blm_columns {
    struct blm_table table;
    size_t count; /* of the chosen ones */
    bool starts_range[BLM_MOST_COLUMNS];
};

/* For a table that was found. The header may be empty, and lies in a chunk that ends at `end`. */
void blm_columns_start(struct blm_columns *columns, struct blm_reading *reading,
                       struct blm_text header, const char *end);
void blm_columns_read(const struct blm_columns *columns, struct blm_reading *reading,
                      struct blm_text text);

/* ---- json.c ---- */

struct blm_json {
    struct blm_reading *reading;
    bool is_document, has_columns;
    uint64_t line_without_column; /* not yet reported; or 0 */
};

void blm_json_read_line(struct blm_json *json, struct blm_text line);
void blm_json_finish_lines(struct blm_json *json);
void blm_json_read_document(struct blm_reading *reading, struct blm_text text);

#endif
