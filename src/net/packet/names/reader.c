#include "net/packet/names/reader.h"

#include "net/packet/names/dns.h"
#include "net/packet/names/proxy.h"

void blm_reader_start_tcp(struct blm_reader *reader, bool on_dns_port) {
    reader->protocol = BLM_UNKNOWN;
    reader->on_dns_port = on_dns_port;
}

void blm_reader_start_quic(struct blm_reader *reader) {
    reader->protocol = BLM_QUIC_HELLO;
    blm_hello_start(&reader->hello);
}

static struct blm_step hello_step(enum blm_hello_result result, size_t size) {
    if (result == BLM_HELLO_NAMELESS) return (struct blm_step){BLM_FOREIGN, 0};
    return (struct blm_step){result == BLM_HELLO_NAMED ? BLM_NAMED : BLM_AWAITING, size};
}

static struct blm_step read_tls(struct blm_hello *hello, struct blm_slice bytes,
                                const struct blm_field_sink *sink) {
    struct blm_step step = hello_step(blm_hello_read_records(hello, bytes), bytes.size);
    if (step.progress == BLM_NAMED) blm_emit_name(sink, BLOOMLINE_FIELD_SNI, blm_hello_name(hello));
    if (step.progress == BLM_AWAITING && !hello->message_read && !hello->header_read)
        step.progress = BLM_BETWEEN;
    return step;
}

/* Tries the bytes from `start` on as TLS. */
static struct blm_step try_tls(struct blm_reader *reader, struct blm_slice bytes, size_t start,
                               const struct blm_field_sink *sink) {
    blm_take(&bytes, start);
    if (!(sink->kinds & BLOOMLINE_FIELD_SNI) || !bytes.size)
        return (struct blm_step){BLM_FOREIGN, start};
    reader->protocol = BLM_TLS;
    blm_hello_start(&reader->hello);
    const struct blm_step step = read_tls(&reader->hello, bytes, sink);
    return (struct blm_step){step.progress, start + step.used};
}

/* A ClientHello can follow a CONNECT request at once. */
static struct blm_step read_http(struct blm_reader *reader, struct blm_slice bytes,
                                 const struct blm_field_sink *sink) {
    const struct blm_step step = blm_http_read(&reader->http, bytes, sink);
    return step.progress == BLM_FOREIGN && reader->http.saw_request
               ? try_tls(reader, bytes, step.used, sink)
               : step;
}

static struct blm_step find_protocol(struct blm_reader *reader, struct blm_slice bytes,
                                     const struct blm_field_sink *sink) {
    if (sink->kinds & BLOOMLINE_FIELD_HTTP) {
        reader->protocol = BLM_HTTP;
        reader->http = (struct blm_http){0};
        const struct blm_step step = read_http(reader, bytes, sink);
        if (step.progress != BLM_FOREIGN || reader->protocol != BLM_HTTP ||
            reader->http.saw_request)
            return step;
    }
    const struct blm_step step = try_tls(reader, bytes, 0, sink);
    if (step.progress != BLM_FOREIGN || !reader->on_dns_port || !(sink->kinds & BLM_DNS_KINDS))
        return step;
    reader->protocol = BLM_DNS;
    return blm_dns_read_stream(bytes, 0, sink);
}

static struct blm_step read_start(struct blm_reader *reader, struct blm_slice bytes,
                                  const struct blm_field_sink *sink) {
    const struct blm_slice name = blm_hello_name_at_once(bytes);
    if (name.data && sink->kinds & BLOOMLINE_FIELD_SNI) {
        blm_emit_name(sink, BLOOMLINE_FIELD_SNI, name);
        return (struct blm_step){BLM_NAMED, bytes.size};
    }
    const struct blm_step proxy = blm_skip_proxy_headers(bytes);
    if (proxy.progress != BLM_FOREIGN) return proxy;
    blm_take(&bytes, proxy.used);
    const struct blm_step step = find_protocol(reader, bytes, sink);
    return (struct blm_step){step.progress, proxy.used + step.used};
}

struct blm_step blm_reader_read(struct blm_reader *reader, struct blm_slice bytes, size_t seen,
                                const struct blm_field_sink *sink) {
    switch (reader->protocol) {
    case BLM_HTTP:
        return read_http(reader, bytes, sink);
    case BLM_TLS:
        return read_tls(&reader->hello, bytes, sink);
    case BLM_DNS:
        return blm_dns_read_stream(bytes, seen, sink);
    case BLM_QUIC_HELLO:
        return hello_step(blm_hello_read_message(&reader->hello, bytes), bytes.size);
    default:
        return read_start(reader, bytes, sink);
    }
}

bool blm_reader_is_sure(const struct blm_reader *reader) {
    return (reader->protocol == BLM_HTTP && reader->http.saw_request) ||
           (reader->protocol == BLM_TLS && reader->hello.message_read);
}

unsigned blm_findings_of(enum blm_progress progress, bool cut) {
    switch (progress) {
    case BLM_NAMED:
        return BLM_SERVER_NAMED;
    case BLM_LOST:
        return BLM_UNREAD;
    case BLM_BETWEEN:
        return cut ? BLM_UNREAD : BLM_AT_BOUNDARY;
    case BLM_FOLLOWING:
        return BLM_GOES_ON;
    case BLM_AWAITING:
        return BLM_GOES_ON | (cut ? BLM_UNREAD : BLM_UNFINISHED);
    default:
        return 0;
    }
}
