/* Where a key lies in a cuckoo table: a fingerprint, in one of two buckets of four packed slots.
 * The formulas are macros so that kernels can apply them to vectors. `mul32` multiplies the low
 * halves of its arguments into 64 bits. */
#ifndef BLM_CUCKOO_LAYOUT_H
#define BLM_CUCKOO_LAYOUT_H

#include "kernel/table.h"

enum {
    BLM_CUCKOO_SLOTS = 4,
    BLM_CUCKOO_MIN_BITS = 8,
    BLM_CUCKOO_WORD_BITS = 16, /* up to this width, one 8-byte load holds a whole bucket */
    BLM_CUCKOO_MAX_BITS = 32
};

/* The last 64 bits stay empty, so that an 8-byte load at any slot ends inside the table. */
BLM_INLINE uint64_t blm_cuckoo_buckets(const struct blm_table *table) {
    return (table->blocks * BLM_BLOCK_SIZE * 8 - 64) / (BLM_CUCKOO_SLOTS * table->fingerprint_bits);
}

/* From 1 to `largest`; 0 marks an empty slot. */
#define BLM_CUCKOO_FINGERPRINT(mul32, hash, largest) ((mul32(hash, largest) >> 32) + 1)

#define BLM_CUCKOO_BUCKET(mul32, hash, buckets) (mul32((hash) >> 32, buckets) >> 32)

/* A key's two buckets add up to this, modulo the number of buckets. The second multiplication
 * keeps the sums from forming a progression, which would limit where keys can move. */
#define BLM_CUCKOO_SUM(mul32, fingerprint, odd, buckets)                                           \
    (mul32(mul32(mul32(fingerprint, odd) ^ mul32(fingerprint, odd) >> 15, odd), buckets) >> 32)
#define BLM_CUCKOO_ODD UINT64_C(0x9E3779B1)

#endif
