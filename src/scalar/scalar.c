/* The kernel for any CPU. */
#include "kernel/one_lane.h"
#include "support/layout.h"

#define KERNEL_SYMBOL blm_kernel_scalar
#define KERNEL_NAME "scalar"

#define block_has blm_block_has
#define block_set blm_block_set

#include "scalar/probe_each.h"

#include "kernel/template.h"
