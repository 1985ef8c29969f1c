/* The framing of capture files. */
#include <stdio.h>
#include <string.h>

#include "build.h"
#include "check.h"
#include "failing_alloc.h"
#include "memory_chunker.h"

/* Lists each packet as "link:time:bytes ", and then the problem if there is one. */
static const char *frame(struct bytes capture, size_t chunk_size) {
    static char listing[4096];
    struct chunker chunker = chunker_of(&(struct blm_slice){capture.data, capture.size});
    struct chunk chunks[2];
    CHECK(chunk_init(&chunks[0], chunk_size) && chunk_init(&chunks[1], chunk_size));
    size_t used = 0;
    for (size_t turn = 0; !chunker.finished; turn ^= 1) {
        chunker_fill(&chunker, &chunks[turn]);
        const struct run *runs = chunks[turn].runs;
        for (const struct run *run = runs; run < runs + chunks[turn].run_count; run++)
            for (size_t i = 0; i < run->count; i++)
                used += (size_t)snprintf(listing + used, sizeof listing - used, "%u:%llu:%.*s ",
                                         run->interface.link,
                                         (unsigned long long)packet_nanoseconds(run, i),
                                         (int)run->sizes[i], (const char *)run->packets[i]);
    }
    snprintf(listing + used, sizeof listing - used, "%s",
             chunker.framing.problem ? chunker.framing.problem : "");
    chunker_destroy(&chunker);
    chunk_destroy(&chunks[0]);
    chunk_destroy(&chunks[1]);
    return listing;
}

static void expect(struct bytes capture, const char *expected) {
    for (size_t chunk_size = 1; chunk_size <= CHUNK_SIZE; chunk_size += chunk_size / 2 + 1) {
        const char *listing = frame(capture, chunk_size);
        CHECK_THAT(strcmp(listing, expected) == 0, "in chunks of %zu: %s", chunk_size, listing);
    }
}

static struct bytes classic(bool nanoseconds, bool big) {
    return JOIN(pcap_header(1, nanoseconds, big), pcap_record(1, 2, text("one"), big),
                pcap_record(3, 4, NOTHING, big), pcap_record(0xFFFFFFFF, 5, text("three"), big));
}

TEST(reads_pcap_in_both_byte_orders_and_resolutions) {
    for (int big = 0; big < 2; big++) {
        expect(classic(false, big), "1:1000002000:one 1:3000004000: 1:4294967295000005000:three ");
        expect(classic(true, big), "1:1000000002:one 1:3000000004: 1:4294967295000000005:three ");
    }
    expect(pcap_header(1, false, false), "");
    expect(JOIN(pcap_header(0x24000001, true, false), pcap_record(0, 1, text("fcs"), false)),
           "1:1:fcs ");
    expect(JOIN(pcap_header(12, true, false), pcap_record(0, 1, text("raw"), false)), "101:1:raw ");
}

static struct bytes sections(void) {
    const struct bytes offset_option = hex("0065 0000 00000000 000e 0008 0000000000000005");
    const struct bytes old_packet = hex("0100 0900 00000000 07000000 03000000 03000000 6f6c64");
    return JOIN(pcapng_section(false), pcapng_interface(1, 4, 6, false),
                pcapng_interface(113, 0, 9, false), pcapng_packet(1, 1ULL << 32, text("a"), false),
                pcapng_block(0xBAD, text("custom"), false), pcapng_packet(0, 2, text("bb"), false),
                pcapng_block(3, hex("09000000 736e6170"), false),
                pcapng_block(2, old_packet, false), pcapng_section(true),
                pcapng_interface(276, 0, 0x82, true), pcapng_block(1, offset_option, true),
                pcapng_packet(0, 5, text("c"), true), pcapng_packet(1, 1, text("d"), true));
}

static const char in_sections[] =
    "113:4294967296:a 1:2000:bb 1:0:snap 113:7:old 276:1250000000:c 101:5000001000:d ";

TEST(reads_pcapng_with_mixed_interfaces_blocks_and_sections) {
    expect(sections(), in_sections);
}

TEST(a_cut_capture_keeps_its_earlier_packets) {
    const struct bytes whole = sections();
    size_t clean_cuts = 0;
    for (size_t size = 1; size < whole.size; size++) {
        const char *listing = frame(slice(whole, 0, size), 64);
        const char *problem = strstr(listing, "the capture is truncated");
        CHECK(!strncmp(listing, in_sections,
                       problem ? (size_t)(problem - listing) : strlen(listing)));
        clean_cuts += !problem;
    }
    CHECK_EQUAL(clean_cuts, 12);
    const struct bytes pcap = classic(true, false);
    expect(slice(pcap, 0, pcap.size - 1),
           "1:1000000002:one 1:3000000004: the capture is truncated");
}

TEST(damage_is_named) {
    const char *damaged = "a pcapng block is damaged";
    const char *too_large = "a record is damaged, or over the limit of 16 MiB";
    const struct bytes start = JOIN(pcapng_section(false), pcapng_interface(1, 0, 9, false));
    const struct bytes packet = pcapng_packet(0, 0, text("four"), false);
    expect(NOTHING, "empty, so not a capture");
    expect(text("192.0.2.1\n"), "not a pcap or pcapng capture");
    expect(hex("04224d18"),
           "the capture is compressed with LZ4; unpack it into a pipe and use -r -");
    expect(patched(classic(false, false), 4, hex("03")), "an unknown version of pcap");
    expect(patched(classic(false, false), 32, hex("ffffffff")), too_large);
    expect(patched(start, 8, hex("00")), damaged);
    expect(patched(start, 12, hex("02")), "an unknown version of pcapng");
    expect(JOIN(pcapng_section(false), pcapng_interface(1, 0, 20, false)), damaged);
    expect(JOIN(start, patched(packet, 4, hex("00"))), damaged);
    expect(JOIN(start, patched(packet, 4, hex("fcffffff"))), too_large);
    expect(JOIN(start, patched(packet, 20, hex("05"))), damaged);
    expect(JOIN(start, patched(packet, packet.size - 4, hex("00"))), damaged);
    expect(JOIN(start, pcapng_section(false), packet),
           "a packet is of an interface that is not described");
}

TEST(a_record_may_reach_the_limit_but_not_pass_it) {
    const struct bytes header = pcap_header(1, true, false);
    const struct bytes last = pcap_record(0, 2, text("last"), false);
    const struct bytes largest = filler(LARGEST_RECORD - 16);
    const char *listing = frame(JOIN(header, pcap_record(0, 1, largest, false), last), CHUNK_SIZE);
    CHECK(strcmp(listing, "1:1: 1:2:last ") == 0);
    listing = frame(JOIN(header, patched(last, 8, number(largest.size + 1, 4, false))), CHUNK_SIZE);
    CHECK(strstr(listing, "limit of 16 MiB"));
    build_forget();
}

TEST(a_section_may_reach_the_limit_of_interfaces_but_not_pass_it) {
    const struct bytes one = pcapng_interface(1, 0, 9, false);
    struct bytes most = one;
    for (int doublings = 0; doublings < 16; doublings++) most = JOIN(most, most);
    const struct bytes capture =
        JOIN(pcapng_section(false), most, pcapng_packet(65535, 1, text("a"), false), one);
    CHECK(strcmp(frame(capture, CHUNK_SIZE),
                 "1:1:a a section is over the limit of 65536 interfaces") == 0);
    build_forget();
}

TEST(chunks_and_interfaces_survive_failed_allocations) {
    const struct bytes capture = sections();
    for (size_t successes = 0;; successes++) {
        struct chunker chunker = chunker_of(&(struct blm_slice){capture.data, capture.size});
        struct chunk chunk;
        failing_alloc_arm(successes);
        const bool ready = chunk_init(&chunk, CHUNK_SIZE);
        while (ready && !chunker.finished) chunker_fill(&chunker, &chunk);
        const bool failed = failing_alloc_disarm();
        CHECK_EQUAL(!ready || chunker.framing.problem, failed);
        chunker_destroy(&chunker);
        chunk_destroy(&chunk);
        if (!failed) break;
    }
}
