#include "scan/hit_line.h"

#include "blocklist/hit_lists.h"
#include "common/report.h"

/* ---- The words for fields ---- */

enum { NAME_FIELDS = BLOOMLINE_FIELD_DNS | BLOOMLINE_FIELD_SNI | BLOOMLINE_FIELD_HTTP };

static const struct {
    const char *word;
    uint64_t kinds;
} field_words[] = {
    {"source", BLOOMLINE_FIELD_SOURCE},
    {"destination", BLOOMLINE_FIELD_DESTINATION},
    {"dns", BLOOMLINE_FIELD_DNS},
    {"sni", BLOOMLINE_FIELD_SNI},
    {"http", BLOOMLINE_FIELD_HTTP},
    {"answer", BLOOMLINE_FIELD_ANSWER},
    {"addresses", BLOOMLINE_FIELDS_ADDRESSES},
    {"names", NAME_FIELDS},
    {"all", BLOOMLINE_FIELDS_ADDRESSES | NAME_FIELDS | BLOOMLINE_FIELD_ANSWER},
    {NULL, 0},
};

const char *field_word(uint64_t kind) {
    size_t i = 0;
    while (field_words[i].word && field_words[i].kinds != kind) i++;
    return field_words[i].word;
}

static uint64_t fields_named(const char *text, size_t size) {
    for (size_t i = 0; field_words[i].word; i++)
        if (strlen(field_words[i].word) == size && memcmp(text, field_words[i].word, size) == 0)
            return field_words[i].kinds;
    return 0;
}

const char *parse_fields(const char *text, void *out) {
    for (;; text++) {
        const size_t size = strcspn(text, ",");
        const uint64_t fields = fields_named(text, size);
        if (!fields) return "source, destination, addresses, dns, sni, http, names, answer or all";
        *(uint64_t *)out |= fields;
        text += size;
        if (!*text) return NULL;
    }
}

/* ---- What both formats say ---- */

/* Texts that do not apply are empty. */
struct facts {
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE]; /* of the innermost header */
    size_t address_size;                     /* 0 without an IP header */
    struct blm_slice field, value, path, question, entry, list;
    char address_value[BLM_LONGEST_ADDRESS];
    char entry_text[BLOOMLINE_ENTRY_TEXT_SIZE];
};

static struct blm_slice slice_of(const char *text) {
    return (struct blm_slice){text, strlen(text)};
}

static void describe_field(struct facts *facts, const bloomline_field *field) {
    facts->field = slice_of(field_word(field->kind));
    facts->value = (struct blm_slice){field->data, field->size};
    facts->path = (struct blm_slice){field->path, field->path_size};
    facts->question = (struct blm_slice){field->question, field->question_size};
    if (field->is_address) {
        char *text = facts->address_value;
        const char *end = blm_write_address(text, field->data, field->size);
        facts->value = (struct blm_slice){text, (size_t)(end - text)};
    }
}

static void describe(struct facts *facts, const struct hit_line *line) {
    const size_t size =
        bloomline_packet_flow(line->packet, line->size, line->link, 0, facts->tuple);
    facts->address_size = size == BLOOMLINE_FLOW_IPV4_SIZE ? 4 : size ? 16 : 0;
    facts->field = facts->value = facts->path = facts->question = facts->entry = facts->list =
        slice_of("");
    const bloomline_packet_hit *hit = line->hit;
    if (!hit) return;
    char *entry = facts->entry_text;
    const size_t room = sizeof facts->entry_text;
    const size_t length = bloomline_blocklist_entry_text(line->list, hit->entry, entry, room);
    facts->entry = (struct blm_slice){entry, blm_min(length, room - 1)};
    facts->list = slice_of(bloomline_blocklist_entry_list(line->list, hit->entry));
    if (hit->field)
        describe_field(facts, hit->field);
    else
        facts->field = slice_of("flow");
}

/* `end` is 0 for the source and 1 for the destination. */
static void print_address(struct printer *out, const struct facts *facts, size_t end) {
    const size_t size = facts->address_size;
    char *at = printer_reserve(out, BLM_LONGEST_ADDRESS);
    printer_advance(out, blm_write_address(at, facts->tuple + end * size, size));
}

static void print_time(struct printer *out, struct packet_time time) {
    print_decimal(out, time.seconds);
    char *at = printer_reserve(out, sizeof ".123456789");
    *at++ = '.';
    *at++ = (char)('0' + time.nanoseconds / BLM_TEN_TO_THE_EIGHTH);
    printer_advance(out, blm_write_eight_digits(at, time.nanoseconds));
}

/* ---- Text ---- */

/* Returns how many bytes at the front were printable ASCII, and so were printed. */
static size_t print_plain(struct printer *out, const char *text, size_t size) {
    if (print_if_plain(out, text, size)) return size;
    const size_t most = blm_min(size, PRINTER_ROOM / 2);
    char *to = printer_reserve(out, most);
    size_t i = 0;
    for (; i < most && text[i] >= ' ' && text[i] <= '~'; i++) to[i] = text[i];
    printer_advance(out, to + i);
    return i;
}

static void print_escaped(struct printer *out, const char *text, size_t size) {
    printer_flush(out);
    write_escaped(out->file, text, size);
}

void print_column(struct printer *out, const void *text, size_t size) {
    print_char(out, '\t');
    if (!size) print_char(out, '-');
    const size_t plain = print_plain(out, text, size);
    if (plain < size) print_escaped(out, (const char *)text + plain, size - plain);
}

/* Bytes on the wire are in no known encoding, so those above ASCII are written as in a URL. */
static void print_wire(struct printer *out, struct blm_slice bytes) {
    const char *text = bytes.data;
    for (size_t i = 0; i < bytes.size;) {
        const size_t plain = print_plain(out, text + i, bytes.size - i);
        if (!plain && (uint8_t)text[i] < 0x80)
            print_escaped(out, text + i, 1);
        else if (!plain)
            printer_advance(out, write_percent_encoded(printer_reserve(out, 3), (uint8_t)text[i]));
        i += blm_max(plain, 1);
    }
}

void hit_line_columns(struct printer *out, const struct hit_line *line) {
    struct facts facts;
    describe(&facts, line);
    print_decimal(out, line->number);
    print_char(out, '\t');
    print_time(out, line->time);
    for (size_t end = 0; end < 2; end++) {
        print_char(out, '\t');
        if (facts.address_size)
            print_address(out, &facts, end);
        else
            print_char(out, '-');
    }
    print_column(out, facts.field.data, facts.field.size);
    print_char(out, '\t');
    print_wire(out, facts.value.size ? facts.value : slice_of("-"));
    print_wire(out, facts.path);
    print_column(out, facts.entry.data, facts.entry.size);
    print_column(out, facts.list.data, facts.list.size);
    if (line->origin) {
        print_column(out, line->origin, strlen(line->origin));
        print_char(out, '\t');
        print_decimal(out, line->origin_number);
    }
    if (!facts.question.size) return;
    print_char(out, '\t');
    print_wire(out, facts.question);
}

void hit_line_text(FILE *to, const struct hit_line *line) {
    struct printer out;
    printer_start(&out, to, NULL);
    hit_line_columns(&out, line);
    print_char(&out, '\n');
    printer_flush(&out);
}

/* ---- JSON ---- */

void hit_line_put_time(struct json_line *json, struct packet_time time) {
    json_put_key(json, "time");
    print_char(&json->out, '"');
    print_time(&json->out, time);
    print_char(&json->out, '"');
}

BLM_INLINE void put_address(struct json_line *json, const char *key, const struct facts *facts,
                            size_t end) {
    json_put_key(json, key);
    print_char(&json->out, '"');
    print_address(&json->out, facts, end);
    print_char(&json->out, '"');
}

static void put_flow(struct json_line *json, const struct facts *facts) {
    if (!facts->address_size) {
        static const char *const keys[] = {"source", "destination", "source_port",
                                           "destination_port", "protocol"};
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) json_put_null(json, keys[i]);
        return;
    }
    const uint8_t *ports = facts->tuple + 2 * facts->address_size;
    put_address(json, "source", facts, 0);
    put_address(json, "destination", facts, 1);
    json_put_unsigned(json, "source_port", (uint64_t)ports[0] << 8 | ports[1]);
    json_put_unsigned(json, "destination_port", (uint64_t)ports[2] << 8 | ports[3]);
    json_put_unsigned(json, "protocol", ports[4]);
}

static void put_lists(struct json_line *json, const struct facts *facts,
                      const bloomline_blocklist *list) {
    char url[3 * BLOOMLINE_ENTRY_TEXT_SIZE]; /* any entry, with every byte percent-encoded */
    struct blm_slice item = facts->value;
    if (facts->path.size && item.size < sizeof url) {
        const size_t path_size = blm_min(facts->path.size, sizeof url - item.size);
        memcpy(mempcpy(url, item.data, item.size), facts->path.data, path_size);
        item = (struct blm_slice){url, item.size + path_size};
    }
    json_put_lists(json, list, item, json_print_wire);
}

void hit_line_members(struct json_line *json, const struct hit_line *line) {
    struct facts facts;
    describe(&facts, line);
    json_put_unsigned(json, "packet", line->number);
    hit_line_put_time(json, line->time);
    put_flow(json, &facts);
    hit_line_put_bytes(json, "field", facts.field);
    hit_line_put_bytes(json, "value", facts.value);
    hit_line_put_bytes(json, "path", facts.path);
    hit_line_put_bytes(json, "entry", facts.entry);
    hit_line_put_bytes(json, "list", facts.list);
    put_lists(json, &facts, line->list);
    hit_line_put_bytes(json, "question", facts.question);
    if (!line->origin) return;
    json_put_text(json, "origin", line->origin);
    json_put_unsigned(json, "origin_packet", line->origin_number);
}

void hit_line_json(FILE *to, const struct hit_line *line) {
    struct json_line json;
    json_begin(&json, to, JSON_TIGHT);
    hit_line_members(&json, line);
    json_end(&json);
}
