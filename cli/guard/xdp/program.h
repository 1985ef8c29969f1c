/* The BPF program, loaded into the kernel with one list. A new list takes a new program. */
#ifndef GUARD_XDP_PROGRAM_H
#define GUARD_XDP_PROGRAM_H

#include "bloomline/blocklist.h"
#include "guard/xdp/shared.h"

struct bpf_object;

enum xdp_framing { XDP_ETHERNET, XDP_BARE_IP, XDP_DECRYPTED };

/* What the entry for Ethernet is loaded with. Drivers run only a program that accepts packets in
 * several pieces at a jumbo frame's MTU, and Linux before 5.18 refuses such a program. */
uint32_t xdp_ethernet_flags(void);

/* With `slots`, one for each of the blocklist's lists, it counts hits by list and obeys rules.h.
 * It goes on with the counters, the events and the rules of `before`, if that is not NULL.
 * Returns NULL with errno set. End it with bpf_object__close. */
struct bpf_object *xdp_program_load(const bloomline_blocklist *list, const uint16_t *slots,
                                    struct xdp_policy policy, const struct bpf_object *before);

/* Descriptors that the program owns. */
int xdp_program_entry(const struct bpf_object *program, enum xdp_framing framing);
int xdp_program_events(const struct bpf_object *program);

/* Both sum the counters of all CPUs, or return false with errno set. */
bool xdp_program_count(const struct bpf_object *program, uint64_t outcomes[XDP_OUTCOMES]);
bool xdp_program_count_hits(const struct bpf_object *program, uint32_t slot, struct xdp_hits *out);

#endif
