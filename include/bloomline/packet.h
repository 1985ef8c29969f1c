/* Packets: bursts matched against a blocklist, their fields, and their flow tuples.
 * pkg-config: bloomline-net; CMake: bloomline::net.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Packets.    A packet is its captured bytes, from the link header on, at any alignment. Nothing
 *             past its size is read, whatever it holds, and the cost is linear in that size.
 * Ownership.  The library keeps no pointer that you pass. What it passes to a callback lasts until
 *             the callback returns, and may gain members in later releases.
 * Threads.    Any number of calls may run at once, also on one blocklist. A tracker or a flow
 *             table serves one thread at a time. Only the *_create calls allocate, and nothing
 *             takes a lock or uses more than 128 KiB of stack.
 * Failure.    A call that fails changes nothing, and sets *out to NULL where it makes an object.
 *             Nothing here prints, exits or aborts.
 * Structs.    One with a struct_size member can grow: start it from its *_INIT macro.
 */
#ifndef BLOOMLINE_PACKET_H
#define BLOOMLINE_PACKET_H

#include <bloomline/blocklist.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- One packet ---- */

/* The LINKTYPE_ numbers of capture files. libpcap's DLT_ numbers are the same, but for DLT_RAW. */
enum {
    BLOOMLINE_LINK_NULL = 0, /* BSD loopback */
    BLOOMLINE_LINK_ETHERNET = 1,
    BLOOMLINE_LINK_PPP = 9,
    BLOOMLINE_LINK_RAW = 101, /* IPv4 or IPv6 */
    BLOOMLINE_LINK_IEEE802_11 = 105,
    BLOOMLINE_LINK_LOOP = 108,
    BLOOMLINE_LINK_SLL = 113,
    BLOOMLINE_LINK_RADIOTAP = 127,
    BLOOMLINE_LINK_IPV4 = 228,
    BLOOMLINE_LINK_IPV6 = 229,
    BLOOMLINE_LINK_NFLOG = 239,
    BLOOMLINE_LINK_SLL2 = 276
};

BLOOMLINE_API bool bloomline_link_supported(uint32_t link);

/* How many nested IP headers are read, so a field's depth is below this. */
#define BLOOMLINE_MAX_IP_HEADERS 8

typedef enum bloomline_packet_outcome {
    BLOOMLINE_PACKET_DECODED = 0,
    BLOOMLINE_PACKET_NOT_IP = 1, /* ARP, spanning tree, an unknown EtherType and so on */
    /* The packet may hold a field that could not be read. A header is malformed, the captured bytes
     * end before a header or a name does, or the link, a tunnel or a QUIC version is not one that
     * we open. The fields before that point still count. */
    BLOOMLINE_PACKET_UNDECODED = 2
} bloomline_packet_outcome;

/* Each is a bit, so that they make sets. More may come: pass over a kind that you do not know. */
typedef enum bloomline_field_kind {
    BLOOMLINE_FIELD_SOURCE = 0x1,
    BLOOMLINE_FIELD_DESTINATION = 0x2, /* also the last hop of an IPv4 source route */
    BLOOMLINE_FIELD_DNS = 0x4,         /* a question of DNS, mDNS or LLMNR */
    BLOOMLINE_FIELD_SNI = 0x8,         /* the server name of a ClientHello, in TLS or QUIC */
    BLOOMLINE_FIELD_HTTP = 0x10,       /* the host and the path of a request */
    BLOOMLINE_FIELD_ANSWER = 0x20      /* an alias or an address in DNS's answer section */
} bloomline_field_kind;

#define BLOOMLINE_FIELDS_ADDRESSES 0x3U

/* Text is the sender's own bytes, with no NUL after them: escape it before you show it. */
typedef struct bloomline_field {
    bloomline_field_kind kind;
    uint32_t depth;   /* of the IP header that it is in or follows; the outermost is 0 */
    const void *data; /* an address of 4 or 16 bytes in network order; a name; or host[:port] */
    size_t size;
    const char *path; /* HTTP: the path with its query. Its size is 0 if there is none. */
    size_t path_size;
    bool is_address; /* `data` is a binary address. An answer can be that or a name. */
    /* An answer: the name that was asked for. Its size is 0 unless there is just one question. */
    const char *question;
    size_t question_size;
} bloomline_field;

typedef void bloomline_field_visitor(void *context, const bloomline_field *field);

/* Calls `visit` (or NULL) for each field, in the packet's order, on the calling thread. */
BLOOMLINE_API bloomline_packet_outcome bloomline_packet_fields(const void *packet, size_t size,
                                                               uint32_t link,
                                                               bloomline_field_visitor *visit,
                                                               void *context);

/* ---- Headers ---- */

#define BLOOMLINE_HEADERS_FRAGMENT 0x1U /* the first or a later one */
#define BLOOMLINE_HEADERS_OPTIONS 0x2U  /* IPv4 options or IPv6 extension headers */
#define BLOOMLINE_HEADERS_TUNNEL 0x4U   /* the packet has more than one IP header */

/* Where the IP header of a packet's flow tuple lies, and what follows it. Offsets count from the
 * packet's start. All is 0 without an IP header, or if these headers end past 64 KiB. */
typedef struct bloomline_headers {
    uint16_t ip;
    uint16_t transport;    /* 0 unless both ports are there */
    uint16_t payload;      /* 0 unless a whole TCP or UDP header is there */
    uint8_t version;       /* 4 or 6 */
    uint8_t protocol;      /* after any extension headers */
    uint32_t payload_size; /* as captured, without a link's padding */
    uint8_t tcp_flags;     /* 0 unless it is TCP */
    uint8_t flags;         /* BLOOMLINE_HEADERS_* */
    uint16_t reserved;
} bloomline_headers;

/* The same as a burst gives, for one packet. `flags` are those of flow tuples. */
BLOOMLINE_API bloomline_headers bloomline_packet_headers(const void *packet, size_t size,
                                                         uint32_t link, uint32_t flags);

/* The bloomline_field_kind bits that may still come from a sender whose data begins with this
 * packet's payload: HTTP for a request, SNI for a TLS handshake, both where it is too early to
 * tell, DNS and ANSWER on their ports, and 0 for anything else. Of UDP only the ports count. */
BLOOMLINE_API uint64_t bloomline_expected_fields(const void *packet,
                                                 const bloomline_headers *headers);

/* ---- Bursts ---- */

/* Packets of one link type. The pointers in `packets` are not themselves checked. */
typedef struct bloomline_burst {
    size_t struct_size;
    const void *const *packets;
    const uint32_t *sizes; /* captured bytes */
    size_t count;
    uint32_t link;
    uint32_t reserved;     /* 0 */
    const uint64_t *times; /* or NULL: nanoseconds on any clock, for a tracker's idle_time */
    /* Or NULL: each packet's size before a snap length, or the end of the first buffer of a chain,
     * cut it. A cut usually shows in the IP header, but not if segmentation offload left a length
     * of 0 there. */
    const uint32_t *full_sizes;
} bloomline_burst;

#define BLOOMLINE_BURST_INIT                                                                       \
    { sizeof(bloomline_burst), NULL, NULL, 0, BLOOMLINE_LINK_ETHERNET, 0, NULL, NULL }

typedef struct bloomline_tracker bloomline_tracker;

typedef struct bloomline_packet_hit {
    size_t index;                 /* of the packet in its burst */
    const bloomline_field *field; /* the first that is listed; NULL if only the flow matched */
    bloomline_entry_id entry;     /* that lists the field, or that first matched the flow */
    const bloomline_blocklist *blocklist; /* that has the entry: the call's, or its overrides */
} bloomline_packet_hit;

/* NULL options, like zero members, mean the defaults. */
typedef struct bloomline_match_options {
    size_t struct_size;
    uint64_t fields;            /* the bloomline_field_kind bits to look at; 0: all there are */
    bloomline_tracker *tracker; /* to match across packets */
    uint64_t *undecoded;        /* gets a bitmap of the BLOOMLINE_PACKET_UNDECODED packets */
    uint64_t *not_ip;           /* gets a bitmap of the BLOOMLINE_PACKET_NOT_IP packets */
    /* Called once for each match, in order, on the calling thread. It must not use the tracker. */
    void (*on_hit)(void *context, const bloomline_packet_hit *hit);
    void *context;
    /* Gets a bitmap of the packets that begin or continue a message whose name is still to come.
     * Without a tracker that name is never seen, so to fail closed treat them as undecoded. */
    uint64_t *unfinished;
    /* Gets a bitmap of the packets that complete a server name, listed or not. A TLS or QUIC
     * connection names one server, so a firewall need not look at the rest of it. */
    uint64_t *server_named;
    /* These two get what bloomline_burst_flows writes. They and the headers are there by the time
     * that on_hit is called, for that packet and all before it. */
    uint8_t *tuples;
    int32_t *tuple_offsets;
    bloomline_headers *headers; /* gets one for each packet */
    uint64_t flow_flags;        /* BLOOMLINE_FLOW_*, for the tuples and the headers */
    /* A second blocklist, which is asked first: where it has an entry for a field, to block or to
     * allow, that decides. It lets a few entries change without a large list being built again. */
    const bloomline_blocklist *overrides;
    /* Called with each server name and request, listed or not, up to a packet's hit, and perhaps
     * twice with one. It is called in order, and must not use the tracker either. */
    void (*on_name)(void *context, size_t index, const bloomline_field *field);
} bloomline_match_options;

#define BLOOMLINE_MATCH_OPTIONS_INIT                                                               \
    {                                                                                              \
        sizeof(bloomline_match_options), 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,  \
            NULL, 0, NULL, NULL                                                                    \
    }

/* A packet matches if any of its fields is listed; an allow entry clears only the field that it
 * matches, and a question's answers. Packet i answers in bit i % 64 of bitmap[i / 64]; a bitmap has
 * BLOOMLINE_BITMAP_WORDS(count) words, and unused bits are 0. Multiples of 16 packets are the
 * fastest. A failure sets every packet's bit, if the burst and the bitmap are there to do so.
 * BLOOMLINE_ERROR_UNSUPPORTED: the link type, or a bit of options.fields, is unknown. */
BLOOMLINE_API bloomline_status bloomline_match_burst(const bloomline_blocklist *blocklist,
                                                     const bloomline_burst *burst, uint64_t *bitmap,
                                                     const bloomline_match_options *options);

/* ---- Matching across packets ----
 * With a tracker, a ClientHello, an HTTP request or a DNS message that is split over TCP segments
 * or QUIC datagrams matches in the packet that completes its name. Give a tracker all packets of a
 * flow, in the order of their arrival. Its memory is fixed. Within its room it forgets nothing.
 * Past it, what was idle longest is forgotten and counted, and the rest of such a message is
 * undecoded.
 */

/* After a match, the later packets of the flow match too, in both directions. */
#define BLOOMLINE_TRACK_FLOWS 0x1U

/* NULL options, like zero members, mean the defaults. */
typedef struct bloomline_tracker_options {
    size_t struct_size;
    uint64_t flags;     /* BLOOMLINE_TRACK_FLOWS */
    uint64_t max_flows; /* matched flows to have room for, at 88 bytes each; default 262,144 */
    /* Unfinished messages of any kind, at 5 KiB each; default 32,768. On average each may hold 4
     * KiB that came early or is needed again. */
    uint64_t max_hellos;
    /* Nanoseconds of silence that end a flow, if bursts have times; default two minutes. A TCP flow
     * ends only when a new connection takes its ports. */
    uint64_t idle_time;
    /* TCP connections whose next message has yet to begin, at 80 bytes each; default 8 for each of
     * max_hellos. */
    uint64_t max_connections;
} bloomline_tracker_options;

#define BLOOMLINE_TRACKER_OPTIONS_INIT                                                             \
    { sizeof(bloomline_tracker_options), 0, 0, 0, 0, 0 }

#define BLOOMLINE_TRACKER_MAX_ENTRIES 0x40000000U

/* You own the tracker, and end it with bloomline_tracker_free.
 * BLOOMLINE_ERROR_LIMIT: one of the three rooms is over BLOOMLINE_TRACKER_MAX_ENTRIES. */
BLOOMLINE_API bloomline_status bloomline_tracker_create(bloomline_tracker **out,
                                                        const bloomline_tracker_options *options);

/* NULL is fine. */
BLOOMLINE_API void bloomline_tracker_free(bloomline_tracker *tracker);

/* Call this when you change either blocklist, since flows hold entries of the old one. NULL is
 * fine. */
BLOOMLINE_API void bloomline_tracker_forget_flows(bloomline_tracker *tracker);

typedef struct bloomline_tracker_info {
    size_t struct_size;
    uint64_t bytes;          /* of memory, at most */
    uint64_t evicted_flows;  /* forgotten for lack of room */
    uint64_t evicted_hellos; /* likewise */
    uint64_t evicted_connections;
} bloomline_tracker_info;

#define BLOOMLINE_TRACKER_INFO_INIT                                                                \
    { sizeof(bloomline_tracker_info), 0, 0, 0, 0 }

BLOOMLINE_API bloomline_status bloomline_tracker_describe(const bloomline_tracker *tracker,
                                                          bloomline_tracker_info *out);

/* ---- Flow tuples ----
 * Keys for any filter. Their bytes are a stored format, all in network order:
 *
 *     source address, destination address (4 or 16 bytes each),
 *     source port, destination port (2 bytes each), protocol (1 byte)
 *
 * They come from the innermost IP header, as the packet was sent. The protocol is the one after
 * any extension headers. The ports are 0 unless the packet holds both ports of a TCP, UDP,
 * UDP-Lite, SCTP or DCCP header, which a later fragment does not. */

#define BLOOMLINE_FLOW_IPV4_SIZE 13
#define BLOOMLINE_FLOW_IPV6_SIZE 37

/* One tuple for both directions: the end with the lower address, or else port, is the source. */
#define BLOOMLINE_FLOW_BIDIRECTIONAL 0x1U
/* Use the outermost IP header. */
#define BLOOMLINE_FLOW_OUTER 0x2U
/* Tuples look into every tunnel that the library knows. These two hold them to a fixed set, for the
 * sake of a stored filter. Set 2 is all of today's. Set 1 lacks 802.1ah, FabricPath, GRE in UDP,
 * EtherIP, Teredo, CAPWAP, MPLS pseudowires with no control word, and tunnels from a DNS port. */
#define BLOOMLINE_FLOW_TUNNELS_2 0x4U
#define BLOOMLINE_FLOW_TUNNELS_1 0x8U

/* Writes the tuple, which needs room for BLOOMLINE_FLOW_IPV6_SIZE bytes, and returns its size. That
 * is 0 without an IP header, or for an unknown link type or flag. */
BLOOMLINE_API size_t bloomline_packet_flow(const void *packet, size_t size, uint32_t link,
                                           uint32_t flags, uint8_t *tuple);

/* Writes a burst's tuples end to end, for bloomline_keys_offsets32(tuples, offsets, count). Leave
 * room for count * BLOOMLINE_FLOW_IPV6_SIZE bytes and count + 1 offsets. A packet without an IP
 * header gets the empty key. BLOOMLINE_ERROR_LIMIT: there are over 2^25 packets. */
BLOOMLINE_API bloomline_status bloomline_burst_flows(const bloomline_burst *burst, uint32_t flags,
                                                     uint8_t *tuples, int32_t *offsets);

/* ---- Flow tables ----
 * An exact map from tuples, or other short keys, to values of one size. It holds `room` keys,
 * whichever they are, and then forgets the one that was idle longest. Its hash has a secret seed,
 * so senders cannot slow it down. Memory is reserved at once and touched as needed. Only
 * bloomline_flow_table_create and _free check their arguments. */

#define BLOOMLINE_FLOW_TABLE_LONGEST_KEY 39

typedef struct bloomline_flow_table bloomline_flow_table;

typedef struct bloomline_flow_table_options {
    size_t struct_size;
    uint64_t room;       /* 1 to BLOOMLINE_TRACKER_MAX_ENTRIES keys, at 64 bytes and a value each */
    uint64_t value_size; /* up to 65,536 bytes; values are aligned to 8 */
    /* Or NULL. Gets the value that must make room, and must not use the table. Returns whether that
     * is a loss to count, which it is not if the flow had ended anyway. */
    bool (*on_forget)(void *context, void *value);
    void *context;
} bloomline_flow_table_options;

#define BLOOMLINE_FLOW_TABLE_OPTIONS_INIT                                                          \
    { sizeof(bloomline_flow_table_options), 0, 0, NULL, NULL }

/* You own the table, and end it with bloomline_flow_table_free, for which NULL is fine.
 * BLOOMLINE_ERROR_IO: the system gave no random seed. */
BLOOMLINE_API bloomline_status bloomline_flow_table_create(
    bloomline_flow_table **out, const bloomline_flow_table_options *options);
BLOOMLINE_API void bloomline_flow_table_free(bloomline_flow_table *table);

/* Both return the key's value, which stays in place until it is removed or forgotten, and mark it
 * as used. For a key that is not there, the first returns NULL, and the second adds it with a value
 * of zeros. `is_new` may be NULL. A key that is too long gives NULL. */
BLOOMLINE_API void *bloomline_flow_table_find(bloomline_flow_table *table, const void *key,
                                              size_t size);
BLOOMLINE_API void *bloomline_flow_table_put(bloomline_flow_table *table, const void *key,
                                             size_t size, bool *is_new);

/* False if the key is not there. This call alone may run while another thread changes the table,
 * so threads that share one need their lock only when it says true. */
BLOOMLINE_API bool bloomline_flow_table_may_hold(const bloomline_flow_table *table, const void *key,
                                                 size_t size);

/* The value that was idle longest, and a demoted one only if all are. NULL if there is none. */
BLOOMLINE_API void *bloomline_flow_table_idlest(const bloomline_flow_table *table);

/* Until it is used again, the value is forgotten before any that is not demoted. */
BLOOMLINE_API void bloomline_flow_table_demote(bloomline_flow_table *table, void *value);

/* Neither calls on_forget or counts as forgetting. */
BLOOMLINE_API void bloomline_flow_table_remove(bloomline_flow_table *table, void *value);
BLOOMLINE_API void bloomline_flow_table_clear(bloomline_flow_table *table);

/* How many keys it holds, how many it has lost for lack of room, and its memory at most. */
BLOOMLINE_API uint64_t bloomline_flow_table_count(const bloomline_flow_table *table);
BLOOMLINE_API uint64_t bloomline_flow_table_forgotten(const bloomline_flow_table *table);
BLOOMLINE_API uint64_t bloomline_flow_table_bytes(const bloomline_flow_table *table);

#ifdef __cplusplus
}
#endif

#endif
