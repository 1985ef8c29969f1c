/* What the tests of matching share. Any failure aborts. */
#ifndef PACKET_MATCHING_H
#define PACKET_MATCHING_H

#include "bloomline/packet.h"
#include "build.h"

/* The caller frees it. */
bloomline_blocklist *make_list(const char *entries);

/* A view of the packets, which lasts until the next call. */
bloomline_burst make_burst(const struct bytes *packets, size_t count);

/* The bitmap for up to 64 Ethernet packets. */
uint64_t match_all(const bloomline_blocklist *list, const bloomline_match_options *options,
                   const struct bytes *packets, size_t count);

#define MATCH(list, options, ...)                                                                  \
    match_all(list, options, (const struct bytes[]){__VA_ARGS__},                                  \
              sizeof((const struct bytes[]){__VA_ARGS__}) / sizeof(struct bytes))

#endif
