/* Adds to a large filter of blocks by sorting the hashes into regions of it. A region has one
 * writer, and few enough pages for the TLB. */
#ifndef BLM_REGIONS_H
#define BLM_REGIONS_H

#include "bloomline.h"

/* Returns false, with nothing added, if it cannot have its scratch memory. */
bool blm_add_by_regions(bloomline_filter *filter, const bloomline_keys *keys, unsigned threads);

#endif
