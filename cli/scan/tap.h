/* One capture on an interface, through libpcap. */
#ifndef SCAN_TAP_H
#define SCAN_TAP_H

#include "scan/capture/records.h"
#include "scan/sources.h"

/* Start it zeroed, but for the first two members. */
struct tap {
    const char *name;
    uint32_t interface_id;

    struct pcap *pcap; /* NULL once it is closed */
    uint32_t link;
    uint32_t nanoseconds_a_tick;
    uint64_t skip_from, skip_until;         /* nanoseconds since 1970 */
    uint32_t kernel_drops, interface_drops; /* as last counted; libpcap's counters wrap */
    bool is_secondary;                      /* another tap speaks for the interface */
};

/* Opens `count` taps on one interface. The kernel gives each flow, in both directions, to one of
 * them. Returns false after reporting an error. Close them even then. */
bool taps_open(struct tap *const *taps, size_t count, const struct live_options *options);

void tap_close(struct tap *tap);

/* Becomes readable when packets wait. */
int tap_descriptor(const struct tap *tap);

/* The packet lasts only for the call. */
typedef void packet_taker(void *context, const struct live_packet *packet);

/* Gives up to SCAN_BURST waiting packets. Returns how many it read, or -1 if the interface is gone,
 * and tap_problem then says how. */
int tap_read(struct tap *tap, packet_taker *take, void *context);
const char *tap_problem(const struct tap *tap);

/* How many packets were lost since the last call. */
uint64_t tap_new_drops(struct tap *tap);

#endif
