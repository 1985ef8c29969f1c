#include "net/packet/fields.h"

#include "net/packet/hello.h"

static void visit_address(const struct blm_field_sink *sink, bloomline_field_kind kind,
                          const uint8_t *address, size_t size) {
    if (address && sink->kinds & kind)
        blm_emit(sink, kind, (struct blm_cursor){address, size}, BLM_NO_BYTES);
}

void blm_visit_addresses(const struct blm_packet *packet, struct blm_field_sink sink) {
    for (sink.depth = 0; sink.depth < packet->depth; sink.depth++) {
        const struct blm_layer *layer = &packet->layers[sink.depth];
        const size_t size = layer->address_size;
        visit_address(&sink, BLOOMLINE_FIELD_SOURCE, layer->addresses, size);
        visit_address(&sink, BLOOMLINE_FIELD_DESTINATION, layer->addresses + size, size);
        visit_address(&sink, BLOOMLINE_FIELD_DESTINATION, layer->route_end, size);
    }
}

static enum blm_hello_result visit_hello(struct blm_cursor segment,
                                         const struct blm_field_sink *sink) {
    struct blm_hello hello;
    blm_hello_start(&hello);
    const enum blm_hello_result result = blm_hello_read(&hello, segment);
    if (result == BLM_HELLO_NAMED)
        blm_emit(sink, BLOOMLINE_FIELD_SNI, blm_hello_name(&hello), BLM_NO_BYTES);
    return result;
}

bool blm_visit_names(const struct blm_packet *packet, struct blm_field_sink sink) {
    const struct blm_cursor payload = packet->payload;
    if (!payload.left) return false;
    const struct blm_layer *layer = blm_innermost(packet);
    sink.depth = packet->depth - 1;
    const bool dns = sink.kinds & BLOOMLINE_FIELD_DNS && blm_has_dns_port(layer->transport);
    if (layer->protocol == BLM_UDP) {
        if (dns) blm_visit_dns_message(payload, &sink);
        return false;
    }
    if (sink.kinds & BLOOMLINE_FIELD_HTTP && blm_visit_http(payload, &sink)) return false;
    enum blm_hello_result hello = BLM_HELLO_NAMELESS;
    if (sink.kinds & BLOOMLINE_FIELD_SNI && blm_hello_may_start(payload))
        hello = visit_hello(payload, &sink);
    if (dns && hello == BLM_HELLO_NAMELESS) blm_visit_dns_stream(payload, &sink);
    return hello == BLM_HELLO_UNFINISHED;
}

bloomline_packet_outcome bloomline_packet_fields(const void *packet, size_t size, uint32_t link,
                                                 bloomline_field_visitor *visit, void *context) {
    struct blm_packet decoded;
    blm_decode(&decoded, packet, packet ? size : 0, link);
    if (visit) {
        const struct blm_field_sink sink = {visit, context, UINT32_MAX, 0};
        blm_visit_addresses(&decoded, sink);
        blm_visit_names(&decoded, sink);
    }
    return decoded.outcome;
}
