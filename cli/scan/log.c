#include "scan/log.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "common/report.h"

enum { ENCODED_BYTE = sizeof "%FF" - 1 };

/* What both formats say. Texts that do not apply are empty. */
struct line {
    struct packet_time time;
    char addresses[2][INET6_ADDRSTRLEN]; /* of the innermost header: source, destination */
    int ports[2];
    int protocol;
    const char *field;
    struct span value;
    struct span path;
    const char *list;
    char address_value[INET6_ADDRSTRLEN];
    char entry[BLOOMLINE_ENTRY_TEXT_SIZE];
};

const char *field_word(uint64_t kind) {
    switch (kind) {
    case BLOOMLINE_FIELD_SOURCE:
        return "source";
    case BLOOMLINE_FIELD_DESTINATION:
        return "destination";
    case BLOOMLINE_FIELD_DNS:
        return "dns";
    case BLOOMLINE_FIELD_SNI:
        return "sni";
    case BLOOMLINE_FIELD_HTTP:
        return "http";
    default:
        return NULL;
    }
}

static struct span text_span(const char *text) {
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static const char *address_text(char *text, const void *address, size_t size) {
    return inet_ntop(size == 4 ? AF_INET : AF_INET6, address, text, INET6_ADDRSTRLEN);
}

/* Also offers a matched address its text, since formatting addresses is most of a line's cost. */
static void describe_flow(struct line *line, const struct selected_packet *packet) {
    const struct run *run = packet->run;
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    const size_t size = bloomline_packet_flow(
        run->packets[packet->index], run->sizes[packet->index], run->interface.link, 0, tuple);
    line->addresses[0][0] = line->addresses[1][0] = '\0';
    line->ports[0] = line->ports[1] = line->protocol = 0;
    if (!size) return;
    const bloomline_field *field = packet->hit ? packet->hit->field : NULL;
    const size_t address_size = size == BLOOMLINE_FLOW_IPV4_SIZE ? 4 : 16;
    for (size_t end = 0; end < 2; end++) {
        const uint8_t *address = tuple + end * address_size;
        address_text(line->addresses[end], address, address_size);
        line->ports[end] = (int)read16(tuple + 2 * address_size + 2 * end, true);
        if (field && field->size == address_size && memcmp(field->data, address, address_size) == 0)
            line->value = text_span(line->addresses[end]);
    }
    line->protocol = tuple[size - 1];
}

static void describe_field(struct line *line, const bloomline_field *field) {
    if (!(field->kind & BLOOMLINE_FIELDS_ADDRESSES))
        line->value = (struct span){field->data, field->size};
    else if (!line->value.size)
        line->value = text_span(address_text(line->address_value, field->data, field->size));
    if (field->path_size)
        line->path = (struct span){(const uint8_t *)field->path, field->path_size};
}

static void describe(struct line *line, const struct selected_packet *packet) {
    line->time = packet_time(packet->run, packet->index);
    line->field = line->list = "";
    line->value = line->path = text_span("");
    line->entry[0] = '\0';
    describe_flow(line, packet);
    const bloomline_packet_hit *hit = packet->hit;
    if (!hit) return;
    bloomline_blocklist_entry_text(packet->list, hit->entry, line->entry, sizeof line->entry);
    line->list = bloomline_blocklist_entry_list(packet->list, hit->entry);
    line->field = hit->field ? field_word(hit->field->kind) : "flow";
    if (hit->field) describe_field(line, hit->field);
}

/* Bytes on the wire are in no known encoding, so those above ASCII are written as in a URL.
 * `to` has room for ENCODED_BYTE * text.size bytes. Returns the size. */
static size_t percent_encode(char *to, struct span text) {
    static const char digits[] = "0123456789ABCDEF";
    size_t size = 0;
    for (const uint8_t *byte = text.data; byte < text.data + text.size; byte++) {
        if (*byte < 0x80) {
            to[size++] = (char)*byte;
            continue;
        }
        to[size++] = '%';
        to[size++] = digits[*byte >> 4];
        to[size++] = digits[*byte & 15];
    }
    return size;
}

/* ---- Text ---- */

static void put_encoded(FILE *to, struct span text) {
    enum { PIECE = 256 };
    char encoded[ENCODED_BYTE * PIECE];
    for (size_t at = 0; at < text.size; at += PIECE) {
        const struct span piece = {text.data + at, blm_min(text.size - at, PIECE)};
        write_escaped(to, encoded, percent_encode(encoded, piece));
    }
}

static void put_column(FILE *to, const char *text) {
    putc('\t', to);
    write_escaped(to, *text ? text : "-", blm_max(strlen(text), 1));
}

bool log_text(FILE *to, const struct selected_packet *packet) {
    struct line line;
    describe(&line, packet);
    fprintf(to, "%" PRIu64 "\t%" PRIu64 ".%09" PRIu64, packet->number, line.time.seconds,
            line.time.nanoseconds);
    put_column(to, line.addresses[0]);
    put_column(to, line.addresses[1]);
    put_column(to, line.field);
    putc('\t', to);
    put_encoded(to, line.value.size ? line.value : text_span("-"));
    put_encoded(to, line.path);
    put_column(to, line.entry);
    put_column(to, line.list);
    putc('\n', to);
    return true;
}

/* ---- JSON ---- */

static json_t *json_text(struct span text) {
    if (!text.size) return json_null();
    char *encoded = malloc(ENCODED_BYTE * text.size);
    json_t *string = encoded ? json_stringn(encoded, percent_encode(encoded, text)) : NULL;
    free(encoded);
    return string;
}

static json_t *json_flow_number(const struct line *line, int number) {
    return line->addresses[0][0] ? json_integer(number) : json_null();
}

bool log_json(FILE *to, const struct selected_packet *packet) {
    struct line line;
    describe(&line, packet);
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"packet", json_integer((json_int_t)packet->number)},
        {"time", json_sprintf("%" PRIu64 ".%09" PRIu64, line.time.seconds, line.time.nanoseconds)},
        {"source", json_text(text_span(line.addresses[0]))},
        {"destination", json_text(text_span(line.addresses[1]))},
        {"source_port", json_flow_number(&line, line.ports[0])},
        {"destination_port", json_flow_number(&line, line.ports[1])},
        {"protocol", json_flow_number(&line, line.protocol)},
        {"field", json_text(text_span(line.field))},
        {"value", json_text(line.value)},
        {"path", json_text(line.path)},
        {"entry", json_text(text_span(line.entry))},
        {"list", json_text(text_span(line.list))},
    };
    json_t *object = json_object();
    bool whole = true;
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        whole &= json_object_set_new(object, members[i].name, members[i].value) == 0;
    whole = whole && (json_dumpf(object, to, JSON_COMPACT) == 0 || ferror(to));
    if (whole) putc('\n', to);
    json_decref(object);
    return whole;
}
