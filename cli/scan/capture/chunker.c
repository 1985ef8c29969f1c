#include "scan/capture/chunker.h"

enum { LZ4_MAGIC = 0x184D2204 };

static void choose_format(struct chunker *chunker) {
    struct framing *framing = &chunker->framing;
    if (!framing_has(framing, sizeof(uint32_t))) return;
    const uint32_t magic = blm_load32(framing->rest.data);
    if (magic == PCAPNG_MAGIC)
        chunker->frame = frame_pcapng;
    else if (is_pcap_magic(magic) || is_pcap_magic(__builtin_bswap32(magic)))
        chunker->frame = frame_pcap;
    else if (magic == LZ4_MAGIC)
        framing->problem = "the capture is compressed with LZ4; unpack it into a pipe and use -r -";
    else
        framing->problem = "not a pcap or pcapng capture";
}

static const char *problem_at_end(const struct chunker *chunker) {
    if (chunker->framing.rest.size) return "the capture is truncated";
    return chunker->frame ? NULL : "empty, so not a capture";
}

void chunker_fill(struct chunker *chunker, struct chunk *chunk) {
    struct framing *framing = &chunker->framing;
    chunk_clear(chunk);
    const size_t kept = framing->rest.size;
    if (kept && framing->rest.data != chunk->buffer)
        memmove(chunk->buffer, framing->rest.data, kept);
    framing->rest.data = chunk->buffer;

    /* More than chunk->size bytes are only ever one record, so its arrays cannot overflow. */
    const size_t room = blm_max(chunk->size, framing->needed) - kept;
    const ssize_t got = chunker->read(chunker->source, chunk->buffer + kept, room);
    if (got > 0) {
        framing->rest.size += (size_t)got;
        if (!chunker->frame) choose_format(chunker);
        if (chunker->frame) chunker->frame(framing, chunk);
    } else {
        framing->problem = got < 0 ? "it cannot be read" : problem_at_end(chunker);
    }
    chunker->finished = got <= 0 || framing->problem;
}

void chunker_destroy(struct chunker *chunker) {
    free(chunker->framing.interfaces.data);
}
