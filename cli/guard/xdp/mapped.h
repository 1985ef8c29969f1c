/* An IPv4-mapped IPv6 address answers to the entries of both families, and an allow entry of either
 * clears it. Nearly always no IPv6 entry reaches there, and the IPv4 ranges tell all. */
#ifndef GUARD_XDP_MAPPED_H
#define GUARD_XDP_MAPPED_H

#include "bloomline/blocklist.h"
#include "guard/xdp/shared.h"

/* False only if no IPv6 entry holds a mapped address. */
bool mapped_may_differ(const bloomline_blocklist *list);

/* `list` is the index of the list that blocks the range. Returns false if memory ran out. */
typedef bool mapped_range_visitor(void *context, struct xdp_ipv4_range range, size_t list);

/* Shows the listed mapped addresses, in rising order. Returns false if memory ran out. */
bool find_mapped_ranges(const bloomline_blocklist *list, mapped_range_visitor *visit,
                        void *context);

#endif
