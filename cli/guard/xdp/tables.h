/* A blocklist's addresses in the form that the BPF program reads. */
#ifndef GUARD_XDP_TABLES_H
#define GUARD_XDP_TABLES_H

#include "bloomline/blocklist.h"
#include "guard/xdp/shared.h"
#include "support/vector.h"

struct xdp_tables {
    struct xdp_constants constants; /* all but the policy */
    struct blm_vector blocks;
    struct blm_vector ranges[XDP_FAMILIES];
    struct blm_vector slots; /* a uint16_t for each range, family after family */
};

/* `slots` is NULL, or has one for each of the blocklist's lists. NULL if memory ran out. */
struct xdp_tables *xdp_tables_build(const bloomline_blocklist *list, const uint16_t *slots);
void xdp_tables_free(struct xdp_tables *tables);

#endif
