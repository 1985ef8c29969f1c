#include "scan/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_INTERFACES = 65536 };

const char *reader_add_interface(struct reader *reader, struct interface interface) {
    const size_t count = reader->interface_count;
    if (count == MOST_INTERFACES) return "a section is over the limit of 65536 interfaces";
    if ((count & (count - 1)) == 0) {
        struct interface *grown = realloc(reader->interfaces, (2 * count + 1) * sizeof *grown);
        if (!grown) return "out of memory";
        reader->interfaces = grown;
    }
    reader->interfaces[reader->interface_count++] = interface;
    return NULL;
}

static bool is_compressed(uint32_t magic) {
    const uint32_t gzip = 0x8B1F, bzip2 = 0x5A42, xz = 0x587A37FD, zstd = 0xFD2FB528;
    const uint32_t lz4 = 0x184D2204;
    return (magic & 0xFFFF) == gzip || (magic & 0xFFFF) == bzip2 || magic == xz || magic == zstd ||
           magic == lz4;
}

static void choose_format(struct reader *reader) {
    if (!reader_has(reader, sizeof(uint32_t))) return;
    const uint32_t magic = blm_load32(reader->rest.data);
    if (magic == PCAPNG_MAGIC)
        reader->frame = frame_pcapng;
    else if (is_pcap_magic(magic) || is_pcap_magic(__builtin_bswap32(magic)))
        reader->frame = frame_pcap;
    else if (is_compressed(magic))
        reader->problem = "the capture is compressed; unpack it into a pipe and use -r -";
    else
        reader->problem = "not a pcap or pcapng capture";
}

static const char *problem_at_end(const struct reader *reader) {
    if (reader->rest.size) return "the capture is truncated";
    return reader->frame ? NULL : "empty, so not a capture";
}

void reader_fill(struct reader *reader, struct chunk *chunk) {
    chunk_clear(chunk);
    const size_t kept = reader->rest.size;
    if (kept && reader->rest.data != chunk->buffer) memmove(chunk->buffer, reader->rest.data, kept);
    reader->rest.data = chunk->buffer;

    /* More than chunk->size bytes are only ever one record, so its arrays cannot overflow. */
    const size_t room = blm_max(chunk->size, reader->needed) - kept;
    ssize_t got;
    do got = read(reader->descriptor, chunk->buffer + kept, room);
    while (got < 0 && errno == EINTR);

    if (got > 0) {
        reader->rest.size += (size_t)got;
        if (!reader->frame) choose_format(reader);
        if (reader->frame) reader->frame(reader, chunk);
    } else {
        reader->problem = got < 0 ? strerror(errno) : problem_at_end(reader);
    }
    reader->finished = got <= 0 || reader->problem;
}

void reader_destroy(struct reader *reader) {
    free(reader->interfaces);
}
