/* A model of ordinary traffic, and a list of addresses and names that about 1% of it matches. */
#ifndef BENCH_PACKETS_MIX_H
#define BENCH_PACKETS_MIX_H

#include "build.h"

/* A tenth as many IPv6 addresses and names as `listed`, which is of IPv4 addresses. For free(). */
char *mix_list(uint32_t listed, size_t *size);

/* Of its packets a quarter have a VLAN tag and 30% are IPv6. In each thousand there are 450 full
 * segments of TLS data, 280 acknowledgements, 220 datagrams of QUIC data, 20 SYNs, 10 DNS queries,
 * 10 DNS answers, 5 ClientHellos and 5 HTTP requests. The packet lasts until build_forget. */
struct bytes mix_packet(uint64_t index, uint32_t listed, bool *matches);

/* These come from different clients, and match nothing. The hello ends before its name. */
struct bytes mix_unfinished_hello(uint64_t index);
struct bytes mix_quic_datagram(uint64_t index, struct bytes payload);

#endif
