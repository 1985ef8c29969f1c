/* Makes a kernel out of an instruction set's operations. A kernel's source defines these, and
 * includes this file last.
 *
 *   KERNEL_SYMBOL, KERNEL_NAME
 *   lanes, LANE_COUNT          uint64_t, or a vector of them, for hashes and addresses
 *   mul32(a, b)                the low halves, multiplied into 64 bits
 *   times(a, constant)         the low 64 bits of the product
 *   rotate_bytes(a, count)     to the left
 *   load_doubled(from)         32-bit values, each in both halves of its lane
 *   load_widened(from)         32-bit values, each in the low half of its lane
 *   nonzero_mask(a)            a bit a lane
 *   prepare(positions)         the form that the block operations want; for lanes and for uint64_t
 *   block_has(block, prepared), block_set(block, prepared)
 *   probe8(blocks, prepared, counters)        eight keys' answers, from bits or from counters
 *
 * With more than one lane, also those that vector_strings.h lists, and:
 *   equal_mask(a, b)           a bit a lane
 *   load_halves(from)          4 bytes from each address, in the low half of its lane
 * With eight: store_by_halves(to, lanes)
 *
 * For register filters, in place of those in word_group.h:
 *   with KERNEL_HAS_WORDS_HAVE: words_have(words, positions)
 *   with KERNEL_HAS_PROBE8_WORDS: probe8_words(addresses, positions)
 *
 * With KERNEL_KEEPS_AT_ONCE, a number of indexes: keep_some(indexes, their bits, kept)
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
#include "kernel/probe/selection.h"
#include "kernel/probe/word_loop.h"

/* The tests also build each kernel on SIMDe's portable code, under another symbol. */
#ifdef BLM_EMULATED_SYMBOL
#undef KERNEL_SYMBOL
#define KERNEL_SYMBOL BLM_EMULATED_SYMBOL
#endif

#define COMMON_MEMBERS(words_form, concurrent_form)                                                \
    .name = KERNEL_NAME, .largest_index = largest_index, .keep_indexes = keep_indexes,             \
    .words = &(words_form), .concurrent = &(concurrent_form)

/* `writer` starts the names of the functions that write. */
#define BLOCK_MEMBERS(writer)                                                                      \
    .hash = hash_keys, .advance_hashes = advance_hashes, .keep_answers = keep_answers,             \
    .contains = contains_loop, .add = writer##add_loop, .test_and_add = writer##test_and_add_loop, \
    .counters_contain = counters_contain_loop, .contains_and_hash = contains_and_hash,             \
    .contains_few = contains_few, .add_few = writer##add_few, .contains_one = contains_one,        \
    .add_one = writer##add_one,                                                                    \
    .key_calls = {contains_key, contains_u64, writer##add_key, writer##add_u64},                   \
    .cuckoo_contains = cuckoo_contains, .fuse_contains = fuse_contains

#define WORD_MEMBERS(writer)                                                                       \
    .hash = light_hash_keys, .contains = words_contain, .add = writer##words_add,                  \
    .test_and_add = writer##words_test_and_add, .contains_few = words_contain_few,                 \
    .add_few = writer##words_add_few, .contains_selected = words_contain_selected,                 \
    .key_calls = {words_contain_key, words_contain_u64, writer##words_add_key,                     \
                  writer##words_add_u64}

#ifdef KERNEL_READS_ATOMICALLY
#define concurrent_kernel blm_kernel_atomic
#else
static const struct blm_kernel concurrent_kernel;
static const struct blm_kernel concurrent_words = {
    COMMON_MEMBERS(concurrent_words, concurrent_kernel), WORD_MEMBERS(atomic_)};
static const struct blm_kernel concurrent_kernel = {
    COMMON_MEMBERS(concurrent_words, concurrent_kernel), BLOCK_MEMBERS(atomic_)};
#endif
static const struct blm_kernel words_kernel = {COMMON_MEMBERS(words_kernel, concurrent_kernel),
                                               WORD_MEMBERS()};
const struct blm_kernel KERNEL_SYMBOL = {COMMON_MEMBERS(words_kernel, concurrent_kernel),
                                         BLOCK_MEMBERS()};
