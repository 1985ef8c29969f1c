/* What the readers of names share: where their fields go, and how they say where they stopped. */
#ifndef BLM_SINK_H
#define BLM_SINK_H

#include "bloomline/packet.h"
#include "net/packet/wire.h"

enum { BLM_LONGEST_NAME = 255 };

enum {
    BLM_DNS_KINDS = BLOOMLINE_FIELD_DNS | BLOOMLINE_FIELD_ANSWER,
    BLM_PAYLOAD_KINDS = BLM_DNS_KINDS | BLOOMLINE_FIELD_SNI | BLOOMLINE_FIELD_HTTP,
    BLM_ALL_KINDS = BLM_PAYLOAD_KINDS | BLOOMLINE_FIELDS_ADDRESSES
};

struct blm_field_sink {
    bloomline_field_visitor *visit;
    void *context;
    uint32_t kinds; /* the bloomline_field_kind bits that are wanted */
    uint32_t depth;
};

BLM_INLINE void blm_emit(const struct blm_field_sink *sink, bloomline_field field) {
    field.depth = sink->depth;
    if (sink->kinds & field.kind) sink->visit(sink->context, &field);
}

BLM_INLINE void blm_emit_name(const struct blm_field_sink *sink, bloomline_field_kind kind,
                              struct blm_slice name) {
    blm_emit(sink, (bloomline_field){.kind = kind, .data = name.data, .size = name.size});
}

BLM_INLINE void blm_emit_address(const struct blm_field_sink *sink, bloomline_field_kind kind,
                                 const void *address, size_t size) {
    blm_emit(sink,
             (bloomline_field){.kind = kind, .data = address, .size = size, .is_address = true});
}

/* Where a reader of a stream stands. It takes more bytes only from BLM_BETWEEN on. */
enum blm_progress {
    BLM_FOREIGN,   /* at bytes that are not of its protocol */
    BLM_NAMED,     /* past the one name that its stream has */
    BLM_LOST,      /* at a limit, with a name unread */
    BLM_BETWEEN,   /* where a message would start */
    BLM_FOLLOWING, /* in a message whose names are read, to find the next one */
    BLM_AWAITING   /* in a message whose name is still to come */
};

struct blm_step {
    enum blm_progress progress;
    /* The reader needs the bytes from here on again. Past their end, it asks to skip ahead. */
    size_t used;
};

/* The furthest that a reader skips, so that positions in a stream can wrap at 2^32. */
enum { BLM_LONGEST_SKIP = 1 << 30 };

/* What a payload showed beside its fields. */
enum blm_finding {
    BLM_UNREAD = 1,       /* a field may be in what could not be read */
    BLM_UNFINISHED = 2,   /* a name is still to come in later packets */
    BLM_SERVER_NAMED = 4, /* a ClientHello gave its name */
    BLM_GOES_ON = 8,      /* it begins something that a tracker can follow */
    BLM_SURELY = 16,      /* and that is no chance likeness in the middle of other data */
    BLM_AT_BOUNDARY = 32, /* it ends where the next message of its stream would start */
    BLM_SEALED = 64       /* it is a QUIC Initial under keys that we do not have */
};

#endif
