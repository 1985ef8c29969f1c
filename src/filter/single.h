/* What the calls for one key work out beforehand. */
#ifndef BLM_SINGLE_H
#define BLM_SINGLE_H

#include "kinds/kind.h"

/* Sets the kernel, and the shortcuts that follow from it. Call it again when the key type or
 * read_only changes. */
void blm_use_kernel(bloomline_filter *filter, const struct blm_kernel *kernel);

#endif
