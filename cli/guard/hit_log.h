/* Lines about hits, at a bounded rate. A thread of its own writes them, so that a slow disk or a
 * stopped reader never holds up a packet. */
#ifndef GUARD_HIT_LOG_H
#define GUARD_HIT_LOG_H

#include "bloomline/packet.h"

struct hit_log_settings {
    const char *path; /* "-" for standard output */
    uint64_t rate;    /* lines a second; 0 for no log */
    bool json;
};

struct hit_log;

/* Returns NULL after reporting an error. */
struct hit_log *hit_log_open(const struct hit_log_settings *settings);

/* For any thread. */
void hit_log_add(struct hit_log *log, const void *packet, size_t size, uint32_t link,
                 const bloomline_packet_hit *hit);

/* Opens the path again, since the file may have been moved away. */
void hit_log_reopen(struct hit_log *log);

/* Gives the remaining lines a second to get out. NULL is fine. */
void hit_log_close(struct hit_log *log);

#endif
