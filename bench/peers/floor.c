/* What memory alone costs: no hashing and no test. The keys are random, and serve as hashes. */
#include <stdlib.h>

#include "kernel/table.h"
#include "peers/peers.h"
#include "support.h"
#include "support/memory.h"

enum { KEYS_AHEAD = 128, KEYS_A_LINE = 8 };

static void *create(const struct design *design) {
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    BENCH_REQUIRE(bloomline_plan(&sizing, design->capacity, design->fpr, NULL) == BLOOMLINE_OK);
    struct blm_table *table = bench_alloc(sizeof *table);
    table->blocks = sizing.bytes / BLM_BLOCK_SIZE;
    BENCH_REQUIRE(table->bits = blm_pages_allocate(sizing.bytes, true));
    for (size_t block = 0; block < table->blocks; block++) table->bits[block * BLM_BLOCK_SIZE] = 1;
    return table;
}

static size_t bytes(const void *table) {
    return blm_table_size(table);
}

static void destroy(void *table) {
    blm_pages_free(((struct blm_table *)table)->bits, bytes(table));
    free(table);
}

/* Every read finds a 1, so the count shows that each was made. */
static size_t count_hits(void *filter, struct mode mode, struct key_range range) {
    (void)mode;
    const struct blm_table table = *(struct blm_table *)filter;
    const uint64_t *random = (const uint64_t *)(void *)range.keys->data + range.first;
    size_t sum = 0;
    size_t i = 0;
    const bool is_far = blm_table_is_far(&table);
    while (blm_table_wants_prefetch(&table) && i + KEYS_AHEAD + KEYS_A_LINE <= range.count) {
        __builtin_prefetch(random +
                           blm_min(i + KEYS_AHEAD + BLM_PREFETCH_PACKED_KEYS, range.count));
#pragma GCC unroll 8
        for (size_t left = KEYS_A_LINE; left > 0; left--, i++) {
            blm_prefetch_from(is_far, blm_table_block(&table, random[i + KEYS_AHEAD]));
            sum += blm_load64(blm_table_block(&table, random[i]));
        }
    }
    for (; i < range.count; i++) sum += blm_load64(blm_table_block(&table, random[i]));
    return sum;
}

const struct family floor_family = {create, destroy, bytes, NULL, count_hits};
