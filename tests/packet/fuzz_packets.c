/* The input is laid out like a little-endian pcap file, so that captures serve as seeds, but any
 * bytes will do. The batched path, with its shortcuts, must agree with the plain walk over a
 * packet's fields, and a tracker's answers must not depend on where bursts end. */
#include "build_quic.h"
#include "fuzz.h"
#include "matching.h"
#include "net/packet/match/target.h"
#include "net/packet/names/fields.h"
#include "sifters.h"
#include "stories.h"
#include "support/bitmap.h"

enum { FILE_HEADER = 24, RECORD_HEADER = 16, MOST_PACKETS = 600 };
enum { WORDS = BLOOMLINE_BITMAP_WORDS(MOST_PACKETS) };

struct trial {
    const bloomline_blocklist *list;
    uint32_t kinds;
    bloomline_burst burst;
    bool listed;
    size_t hits;
};

static void look_up_field(void *context, const bloomline_field *field) {
    struct trial *trial = context;
    REQUIRE(field->size && field->depth < BLOOMLINE_MAX_IP_HEADERS);
    trial->listed |=
        blm_field_cause((struct blm_lists){{NULL, trial->list}}, field).entry != BLOOMLINE_NO_ENTRY;
}

/* As bloomline_packet_fields does, but for the trial's kinds: what is not wanted is not missed. */
static bloomline_packet_outcome walk_fields(struct trial *trial, size_t index) {
    const bloomline_burst *burst = &trial->burst;
    struct blm_field_sink sink = {look_up_field, trial, trial->kinds, 0};
    struct blm_packet packet;
    trial->listed = false;
    blm_decode(&packet, (struct blm_slice){burst->packets[index], burst->sizes[index]}, 0,
               burst->link);
    blm_visit_addresses(&packet, sink);
    return blm_visit_payload(&packet, &sink, NULL) & BLM_UNREAD ? BLOOMLINE_PACKET_UNDECODED
                                                                : packet.outcome;
}

static void count_hit(void *context, const bloomline_packet_hit *hit) {
    REQUIRE(hit->entry);
    ((struct trial *)context)->hits++;
}

static void check_each_packet(struct trial *trial, uint64_t *matched) {
    const bloomline_burst *burst = &trial->burst;
    uint64_t undecoded[WORDS], not_ip[WORDS];
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = trial->kinds;
    options.undecoded = undecoded;
    options.not_ip = not_ip;
    REQUIRE(!bloomline_match_burst(trial->list, burst, matched, &options));
    for (size_t i = 0; i < burst->count; i++) {
        const bloomline_packet_outcome outcome = walk_fields(trial, i);
        REQUIRE(blm_bit(matched, i) == trial->listed);
        REQUIRE(blm_bit(undecoded, i) == (outcome == BLOOMLINE_PACKET_UNDECODED));
        REQUIRE(blm_bit(not_ip, i) == (outcome == BLOOMLINE_PACKET_NOT_IP));
    }
}

static void check_descriptions(const struct trial *trial, uint32_t flags) {
    static uint8_t tuples[2][MOST_PACKETS * BLOOMLINE_FLOW_IPV6_SIZE];
    static int32_t offsets[2][MOST_PACKETS + 1];
    static bloomline_headers headers[MOST_PACKETS];
    const bloomline_burst *burst = &trial->burst;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = trial->kinds;
    options.tuples = tuples[0];
    options.tuple_offsets = offsets[0];
    options.headers = headers;
    options.flow_flags = flags;
    uint64_t matched[WORDS];
    REQUIRE(!bloomline_match_burst(trial->list, burst, matched, &options));
    REQUIRE(!bloomline_burst_flows(burst, flags, tuples[1], offsets[1]));
    for (size_t i = 0; i < burst->count; i++) {
        uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
        const size_t size =
            bloomline_packet_flow(burst->packets[i], burst->sizes[i], burst->link, flags, tuple);
        for (size_t call = 0; call < 2; call++)
            REQUIRE(offsets[call][i + 1] - offsets[call][i] == (int32_t)size &&
                    memcmp(tuples[call] + offsets[call][i], tuple, size) == 0);
        const bloomline_headers alone =
            bloomline_packet_headers(burst->packets[i], burst->sizes[i], burst->link, flags);
        REQUIRE(memcmp(&alone, &headers[i], sizeof alone) == 0);
        REQUIRE(alone.payload + (size_t)alone.payload_size <= burst->sizes[i]);
        bloomline_expected_fields(burst->packets[i], &alone);
    }
}

static bloomline_match_options tracking(struct trial *trial, bool flows) {
    bloomline_tracker_options small = BLOOMLINE_TRACKER_OPTIONS_INIT;
    small.flags = flows ? BLOOMLINE_TRACK_FLOWS : 0;
    small.max_flows = small.max_hellos = 1;
    small.idle_time = 3;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = trial->kinds;
    options.on_hit = count_hit;
    options.context = trial;
    REQUIRE(!bloomline_tracker_create(&options.tracker, &small));
    return options;
}

static void check_tracker(struct trial *trial, const uint64_t *untracked, bool flows) {
    const bloomline_match_options whole = tracking(trial, flows), singly = tracking(trial, flows);
    uint64_t matched[WORDS];
    REQUIRE(!bloomline_match_burst(trial->list, &trial->burst, matched, &whole));
    REQUIRE(trial->hits == blm_bitmap_count(matched, trial->burst.count));
    bloomline_burst one = trial->burst;
    one.count = 1;
    for (size_t i = 0; i < trial->burst.count; i++, one.packets++, one.sizes++, one.times++) {
        uint64_t bit;
        REQUIRE(!bloomline_match_burst(trial->list, &one, &bit, &singly));
        REQUIRE(bit == blm_bit(matched, i) && bit >= blm_bit(untracked, i));
    }
    bloomline_tracker_free(whole.tracker);
    bloomline_tracker_free(singly.tracker);
}

/* No mutation gets past QUIC's cipher, so a record can ask to be sealed as the frames of an
 * Initial. */
static struct bytes packet_of(const uint8_t *header, struct bytes bytes) {
    if (header[4] != SEAL_AS_INITIAL) return JOIN(bytes);
    const struct quic_ids ids = {number(header[5] & 1, 8, true), number(header[5] & 3, 8, true),
                                 NOTHING};
    return outbound(
        UDP, udp(50000, 443,
                 quic_sealed(header[5] & 4 ? QUIC_2 : QUIC_1, ids, 0, JOIN(bytes, filler(4)))));
}

/* Each packet gets memory of its own, so that the sanitizer sees a read past its end. */
static size_t split(struct bytes input, struct bytes *packets, uint64_t *times) {
    size_t count = 0;
    for (size_t at = FILE_HEADER; at + RECORD_HEADER <= input.size && count < MOST_PACKETS;) {
        const uint8_t *header = input.data + at;
        at += RECORD_HEADER;
        const size_t size = blm_min(blm_load16(header + 8), input.size - at);
        times[count] = header[0];
        packets[count++] = packet_of(header, slice(input, at, at + size));
        at += size;
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bloomline_blocklist *lists[2];
    if (!lists[0]) {
        lists[0] = make_list("203.0.113.8/29\n2001:db8:bad::/48\nbad.example\n*.a.example\n"
                             "@@||ok.a.example^\nhttp://files.example/bad/");
        lists[1] = make_list(SERVER "\n" CLIENT6 "\nxn--tda.example");
    }
    if (size < FILE_HEADER) return 0;
    static struct bytes packets[MOST_PACKETS];
    static uint64_t times[MOST_PACKETS];
    const size_t count = split((struct bytes){data, size}, packets, times);
    struct trial trial = {
        .list = lists[data[8] & 1],
        .kinds = 63 - data[9] % 63U,
        .burst = make_burst(packets, count),
    };
    trial.burst.times = times;
    if (bloomline_link_supported(blm_load16(data + 20))) trial.burst.link = blm_load16(data + 20);
    uint64_t matched[WORDS];
    check_each_packet(&trial, matched);
    check_descriptions(&trial, data[10] % 16U);
    check_sifters(trial.burst.packets, trial.burst.sizes, count, trial.burst.link);
    check_tracker(&trial, matched, !(data[8] & 2));
    build_forget();
    return 0;
}
