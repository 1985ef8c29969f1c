/* TCP streams that hold an entry of the list in matching.h. */
#ifndef PACKET_STORIES_H
#define PACKET_STORIES_H

#include "build.h"

struct story {
    const char *name;
    uint16_t port;
    struct bytes stream; /* up to the byte that completes the listed field */
    struct bytes tail;   /* the rest of that message */
};

enum { LISTED_PATH = 1, AFTER_CHUNKS = 4, CLIENT_HELLO = 6, STORIES = 14 };

struct story story(size_t index);

struct bytes letters(size_t count);

/* The start of a request to an unlisted host. `framing` is its last headers, and what follows. */
struct bytes post(const char *framing);

/* In the fuzzer's input, a record with this for its microseconds holds the frames of an Initial. */
enum { SEAL_AS_INITIAL = 0x51 };

#endif
