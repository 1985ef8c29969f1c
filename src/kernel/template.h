/* Makes a kernel out of an instruction set's operations. A kernel's source defines these, and
 * includes this file last.
 *
 *   KERNEL_SYMBOL, KERNEL_NAME
 *   lanes, LANE_COUNT          uint64_t, or a vector of them, for hashes and addresses
 *   mul32(a, b)                the low halves, multiplied into 64 bits
 *   times(a, constant)         the low 64 bits of the product
 *   rotate_bytes(a, count)     to the left
 *   load_doubled(from)         32-bit values, each in both halves of its lane
 *   nonzero_mask(a)            a bit a lane
 *   prepare(positions)         the form that the block operations want; for lanes and for uint64_t
 *   block_has(block, prepared), block_set(block, prepared)
 *   probe8(blocks, prepared, counters)        eight keys' answers, from bits or from counters
 *
 * With more than one lane, also those that vector_strings.h lists.
 *
 * With KERNEL_PROBES_HALVES, where half a block is much cheaper to probe than all of it:
 *   probe8_fronts(blocks, prepared)           as probe8, from the first four lanes
 *   back_has(block, prepared)                 as block_has, from the last four
 *
 * With KERNEL_HAS_TEST_AND_SET: block_test_and_set(block, prepared)
 *
 * KERNEL_HASHES_IN_PASSES is for instruction sets that build 64-bit products from narrower ones.
 */
#include "kernel/probe/block_loop.h"
#include "kernel/probe/concurrent.h"
#include "kernel/probe/cuckoo_loop.h"
#include "kernel/probe/fuse_loop.h"
#include "kernel/probe/one_key.h"
#include "kernel/whole_view.h"

/* The tests also build each kernel on SIMDe's portable code, under another symbol. */
#ifdef BLM_EMULATED_SYMBOL
#undef KERNEL_SYMBOL
#define KERNEL_SYMBOL BLM_EMULATED_SYMBOL
#endif

/* `writer` starts the names of the functions that write. */
#define KERNEL_MEMBERS(writer, concurrent_form)                                                    \
    .name = KERNEL_NAME, .whole_view = whole_view, .hash = hash_keys,                              \
    .advance_hashes = advance_hashes, .contains = contains_loop, .add = writer##add_loop,          \
    .test_and_add = writer##test_and_add_loop, .counters_contain = counters_contain_loop,          \
    .contains_and_hash = contains_and_hash, .contains_few = contains_few,                          \
    .add_few = writer##add_few, .contains_one = contains_one, .add_one = writer##add_one,          \
    .key_calls = {contains_key, contains_u64, writer##add_key, writer##add_u64},                   \
    .cuckoo_contains = cuckoo_contains, .fuse_contains = fuse_contains,                            \
    .concurrent = &(concurrent_form)

#ifdef KERNEL_READS_ATOMICALLY
const struct blm_kernel KERNEL_SYMBOL = {KERNEL_MEMBERS(, blm_kernel_atomic)};
#else
static const struct blm_kernel concurrent_kernel = {KERNEL_MEMBERS(atomic_, concurrent_kernel)};
const struct blm_kernel KERNEL_SYMBOL = {KERNEL_MEMBERS(, concurrent_kernel)};
#endif
