#include "scan/writer.h"

#include "bloomline.h"
#include "common/report.h"

enum { SECTION_LENGTH_AT = 16 };

static void put(struct writer *writer, const void *data, size_t size) {
    if (size) fwrite(data, 1, size, writer->output.file);
}

/* A section's length, if it is given, no longer holds. */
static void put_section_header(struct writer *writer, struct span block) {
    const uint64_t unknown = UINT64_MAX;
    const size_t after = SECTION_LENGTH_AT + sizeof unknown;
    put(writer, block.data, SECTION_LENGTH_AT);
    put(writer, &unknown, sizeof unknown);
    put(writer, block.data + after, block.size - after);
}

bool writer_add_record(struct writer *writer, const struct run *run) {
    if (!writer->output.path) return true;
    const bool first = !writer->output.file;
    if (!output_open(&writer->output)) return false;
    bool fits = true;
    if (run->kind == PCAPNG_SECTION_HEADER) {
        fits = !blm_load32(writer->pcap_header);
        if (fits) put_section_header(writer, run->record);
    } else if (run->kind == PCAP_FILE_HEADER && !first) {
        fits = memcmp(writer->pcap_header, run->record.data, PCAP_FILE_HEADER_SIZE) == 0;
    } else {
        if (first) memcpy(writer->pcap_header, run->record.data, PCAP_FILE_HEADER_SIZE);
        put(writer, run->record.data, run->record.size);
    }
    if (!fits)
        fail("%s: captures that go into one file must be all pcapng, or pcap with equal headers",
             writer->output.path);
    return fits;
}

/* Adjacent records go out in one piece. */
void writer_add_packets(struct writer *writer, const struct run *run, const uint64_t *selected) {
    if (!writer->output.file) return;
    struct span piece = {NULL, 0};
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(run->count); word++) {
        for (uint64_t left = selected[word]; left; left &= left - 1) {
            const struct span record =
                packet_record(run, word * 64 + (size_t)__builtin_ctzll(left));
            if (piece.size && piece.data + piece.size == record.data) {
                piece.size += record.size;
            } else {
                put(writer, piece.data, piece.size);
                piece = record;
            }
        }
    }
    put(writer, piece.data, piece.size);
}
