/* Makes a kernel out of an instruction set's operations. A kernel's source defines these, and
 * includes this file last.
 *
 *   KERNEL_SYMBOL, KERNEL_NAME
 *   lanes, LANE_COUNT          uint64_t, or a vector of them, for hashes and addresses
 *   mul32(a, b)                the low halves, multiplied into 64 bits
 *   load_doubled(from)         32-bit values, each in both halves of its lane
 *   nonzero_mask(a)            a bit a lane
 *   prepare(positions)         the form that the block operations want; for lanes and for uint64_t
 *   block_has(block, prepared), block_set(block, prepared)
 *   block_test_and_set(block, prepared)       only with KERNEL_HAS_TEST_AND_SET
 *   probe8(bits, offsets, prepared, counters) eight keys' answers, from bits or from counters
 */
#include "kernel/block_loop.h"
#include "kernel/cuckoo_loop.h"

static bool contains_one(const struct blm_table *table, uint64_t hash) {
    bool present = block_has(blm_table_block(table, hash), prepare(blm_positions(hash)));
    /* The count comes first: with one block a key, no branch waits for memory. */
    for (uint32_t probe = 1; __builtin_expect(probe < table->probes, 0) && present; probe++) {
        hash = blm_next_hash(hash);
        present = block_has(blm_table_block(table, hash), prepare(blm_positions(hash)));
    }
    return present;
}

static void add_one(const struct blm_table *table, uint64_t hash) {
    for (uint32_t left = table->probes;; hash = blm_next_hash(hash)) {
        block_set(blm_table_block(table, hash), prepare(blm_positions(hash)));
        if (--left == 0) return;
    }
}

/* The tests also build each kernel on SIMDe's portable code, under another symbol. */
#ifdef BLM_EMULATED_SYMBOL
#undef KERNEL_SYMBOL
#define KERNEL_SYMBOL BLM_EMULATED_SYMBOL
#endif

const struct blm_kernel KERNEL_SYMBOL = {
    .name = KERNEL_NAME,
    .hash = hash_keys,
    .contains = contains_loop,
    .add = add_loop,
    .test_and_add = test_and_add_loop,
    .counters_contain = counters_contain_loop,
    .contains_one = contains_one,
    .add_one = add_one,
    .cuckoo_contains = cuckoo_contains,
};
