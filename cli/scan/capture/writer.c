#include "scan/capture/writer.h"

#include "support/bitmap.h"

enum { SECTION_LENGTH_AT = 16 };

static void put(FILE *to, const void *data, size_t size) {
    if (size) fwrite(data, 1, size, to);
}

/* A section's length, if it is given, no longer holds. */
static void put_section_header(FILE *to, struct blm_slice block) {
    const uint64_t unknown = UINT64_MAX;
    const size_t after = SECTION_LENGTH_AT + sizeof unknown;
    put(to, block.data, SECTION_LENGTH_AT);
    put(to, &unknown, sizeof unknown);
    put(to, byte_at(block, after), block.size - after);
}

bool write_record(FILE *to, struct writer *writer, const struct run *run) {
    const bool first = !writer->started;
    writer->started = true;
    if (run->kind == PCAPNG_SECTION_HEADER) {
        if (blm_load32(writer->pcap_header)) return false;
        put_section_header(to, run->record);
        return true;
    }
    if (run->kind == PCAP_FILE_HEADER) {
        if (!first) return !memcmp(writer->pcap_header, run->record.data, PCAP_FILE_HEADER_SIZE);
        memcpy(writer->pcap_header, run->record.data, PCAP_FILE_HEADER_SIZE);
    }
    if (run->kind != PCAPNG_SECRETS || writer->keeps_secrets)
        put(to, run->record.data, run->record.size);
    return true;
}

/* Adjacent records go out in one piece. */
void write_packets(FILE *to, const struct run *run, const uint64_t *selected) {
    struct blm_slice piece = {NULL, 0};
    BLM_FOR_EACH_BIT(i, selected, run->count) {
        const struct blm_slice record = packet_record(run, i);
        if (piece.size && byte_at(piece, piece.size) == record.data) {
            piece.size += record.size;
        } else {
            put(to, piece.data, piece.size);
            piece = record;
        }
    }
    put(to, piece.data, piece.size);
}
