/* The line that scan and guard write about a packet, as text or as JSON. */
#ifndef SCAN_HIT_LINE_H
#define SCAN_HIT_LINE_H

#include "bloomline/packet.h"
#include "common/json.h"

/* Since 1970. */
struct packet_time {
    uint64_t seconds;
    uint64_t nanoseconds;
};

struct hit_line {
    uint64_t number; /* from 1 */
    struct packet_time time;
    const void *packet; /* gives the addresses, ports and protocol */
    size_t size;
    uint32_t link;
    const bloomline_packet_hit *hit; /* NULL if the packet was selected for not matching */
    const bloomline_blocklist *list;

    /* Where the packet came from, for two more columns or members; NULL for none. */
    const char *origin;
    uint64_t origin_number;
};

/* Each writes a whole line. The stream keeps its own errors. */
typedef void hit_format(FILE *to, const struct hit_line *line);

hit_format hit_line_text, hit_line_json;

/* The same without the line's start and end, for a caller that adds to it. Columns need a
 * printer on a stream. */
void hit_line_columns(struct printer *out, const struct hit_line *line);
void hit_line_members(struct json_line *json, const struct hit_line *line);

/* Writes a tab, then the text with its controls escaped, or "-" if it is empty. */
void print_column(struct printer *out, const void *text, size_t size);

/* The member "time", and one that holds bytes or else null, as the JSON lines have them. */
void hit_line_put_time(struct json_line *json, struct packet_time time);

BLM_INLINE void hit_line_put_bytes(struct json_line *json, const char *key,
                                   struct blm_slice bytes) {
    if (bytes.size)
        json_put_wire(json, key, bytes.data, bytes.size);
    else
        json_put_null(json, key);
}

/* The word for one kind of field, as lines and --match have it, or NULL. */
const char *field_word(uint64_t kind);

/* An option_parser for --match: adds the named kinds to a uint64_t. */
const char *parse_fields(const char *text, void *out);

#endif
