/* Reads a pcap or pcapng stream in chunks. */
#ifndef SCAN_READER_H
#define SCAN_READER_H

#include "scan/chunk.h"

#define PCAP_NANOSECOND_MAGIC UINT32_C(0xA1B23C4D)

struct reader;

/* Moves the whole records at the front of reader->rest into the chunk. Sets reader->needed, or else
 * reader->problem. */
typedef void framer(struct reader *reader, struct chunk *chunk);

/* Start it zeroed, but for the descriptor, which stays the caller's. */
struct reader {
    int descriptor;
    bool finished;
    const char *problem; /* why it finished early, or NULL */
    uint64_t offset;     /* of `rest` in the stream */

    struct span rest; /* read but not framed; it lies in the last chunk that was filled */
    size_t needed;    /* of `rest`, to frame another record */
    framer *frame;    /* NULL until the format is known */
    bool big_endian;
    struct interface *interfaces; /* of the file, or of the pcapng section */
    size_t interface_count;
};

/* Reads once and fills the chunk, perhaps with nothing. Records before a problem are delivered. */
void reader_fill(struct reader *reader, struct chunk *chunk);
void reader_destroy(struct reader *reader);

/* ---- For framers ---- */

bool is_pcap_magic(uint32_t magic);
framer frame_pcap;

enum { PCAPNG_MAGIC = 0x0A0D0D0A };
framer frame_pcapng;

/* Says whether `size` bytes are at hand. If not, asks for them, or refuses if they are too many. */
static inline bool reader_has(struct reader *reader, size_t size) {
    if (size <= reader->rest.size) return true;
    if (size > LARGEST_RECORD) reader->problem = "a record is damaged, or over the limit of 16 MiB";
    reader->needed = size;
    return false;
}

static inline struct span reader_take(struct reader *reader, size_t size) {
    const struct span taken = {reader->rest.data, size};
    reader->rest = (struct span){taken.data + size, reader->rest.size - size};
    reader->offset += size;
    return taken;
}

/* Returns a problem, or NULL. */
const char *reader_add_interface(struct reader *reader, struct interface interface);

#endif
