#include "net/packet/names/fields.h"

#include "net/packet/names/dns.h"
#include "net/packet/names/proxy.h"
#include "net/packet/names/quic.h"

void blm_visit_addresses(const struct blm_packet *packet, struct blm_field_sink sink) {
    for (sink.depth = 0; sink.depth < packet->depth; sink.depth++) {
        const struct blm_layer *layer = &packet->layers[sink.depth];
        const size_t size = layer->address_size;
        blm_emit_address(&sink, BLOOMLINE_FIELD_SOURCE, layer->addresses, size);
        blm_emit_address(&sink, BLOOMLINE_FIELD_DESTINATION, layer->addresses + size, size);
        if (layer->route_end)
            blm_emit_address(&sink, BLOOMLINE_FIELD_DESTINATION, layer->route_end, size);
    }
}

static unsigned visit_datagram(const struct blm_packet *packet, bool on_dns_port,
                               const struct blm_field_sink *sink, bool tracked) {
    unsigned findings = 0;
    if (sink->kinds & BLOOMLINE_FIELD_SNI &&
        (!on_dns_port || blm_quic_may_be_initial(packet->payload))) {
        struct blm_initial first;
        findings = blm_quic_survey(packet, &first);
        /* A DNS message starts with any ID, so it can look like QUIC of some version. */
        if (on_dns_port) findings &= BLM_GOES_ON;
        if (findings & BLM_GOES_ON && !tracked) findings = blm_quic_read(packet, NULL, sink);
    }
    if (on_dns_port && sink->kinds & BLM_DNS_KINDS) {
        struct blm_slice message = packet->payload;
        if (message.size && *blm_front(&message) == '\r')
            blm_take_up_to(&message, blm_skip_proxy_headers(message).used);
        if (blm_dns_read_message(message, sink) && packet->missing) findings |= BLM_UNREAD;
    }
    return findings;
}

static unsigned visit_segment(const struct blm_packet *packet, bool on_dns_port,
                              const struct blm_field_sink *sink, struct blm_reading *tracked) {
    struct blm_reader reader;
    blm_reader_start_tcp(&reader, on_dns_port);
    const struct blm_step step = blm_reader_read(&reader, packet->payload, 0, sink);
    if (tracked && step.progress == BLM_FOLLOWING && reader.protocol == BLM_HTTP) {
        tracked->used = (uint32_t)step.used;
        tracked->http = reader.http;
    }
    /* Another message may start in the missing bytes, after the body that they finish. */
    const bool cut_after_body =
        step.progress == BLM_FOLLOWING && packet->missing &&
        (step.used > packet->payload.size || reader.protocol == BLM_UNKNOWN) &&
        step.used < packet->payload.size + packet->missing;
    const bool followed = tracked && step.progress == BLM_AWAITING && blm_segment_goes_on(packet);
    return blm_findings_of(step.progress, packet->missing && !followed) |
           (cut_after_body ? BLM_UNREAD : 0) |
           (step.progress > BLM_BETWEEN && blm_reader_is_sure(&reader) ? BLM_SURELY : 0);
}

unsigned blm_visit_payload(const struct blm_packet *packet, struct blm_field_sink *sink,
                           struct blm_reading *tracked) {
    if (tracked) tracked->used = 0;
    if (!packet->depth || !(sink->kinds & BLM_PAYLOAD_KINDS)) return 0;
    const struct blm_layer *layer = blm_innermost(packet);
    if (layer->fragment == BLM_LATER_FRAGMENT) return tracked ? BLM_GOES_ON : 0;
    if (!packet->payload.data || !(packet->payload.size || packet->missing)) return 0;
    const bool on_dns_port = blm_has_dns_port(layer->transport);
    sink->depth = packet->depth - 1;
    return layer->protocol == BLM_UDP ? visit_datagram(packet, on_dns_port, sink, tracked)
                                      : visit_segment(packet, on_dns_port, sink, tracked);
}

static void ignore_field(void *context, const bloomline_field *field) {
    (void)context, (void)field;
}

bloomline_packet_outcome bloomline_packet_fields(const void *packet, size_t size, uint32_t link,
                                                 bloomline_field_visitor *visit, void *context) {
    struct blm_packet decoded;
    blm_decode(&decoded, (struct blm_slice){packet, packet ? size : 0}, 0, link);
    struct blm_field_sink sink = {visit ? visit : ignore_field, context, BLM_ALL_KINDS, 0};
    blm_visit_addresses(&decoded, sink);
    return blm_visit_payload(&decoded, &sink, NULL) & BLM_UNREAD ? BLOOMLINE_PACKET_UNDECODED
                                                                 : decoded.outcome;
}

uint64_t bloomline_expected_fields(const void *packet, const bloomline_headers *headers) {
    if (!packet || !headers || !headers->payload) return 0;
    const uint8_t *start = packet;
    if (blm_has_dns_port(start + headers->transport)) return BLM_DNS_KINDS;
    if (headers->protocol != BLM_TCP) return 0;
    struct blm_slice data = {start + headers->payload, headers->payload_size};
    const struct blm_step proxy = blm_skip_proxy_headers(data);
    if (proxy.progress != BLM_FOREIGN) return BLOOMLINE_FIELD_HTTP | BLOOMLINE_FIELD_SNI;
    blm_take(&data, proxy.used);
    if (blm_hello_may_begin(data)) return BLOOMLINE_FIELD_SNI;
    return blm_http_may_begin(data) ? BLOOMLINE_FIELD_HTTP : 0;
}
