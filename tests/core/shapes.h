/* Random batches in each shape of view. Every array ends at a page that faults. */
#ifndef SHAPES_H
#define SHAPES_H

#include "bloomline.h"

enum shape { U32, U64, FIXED, STRIDED, POINTERS, SIZED, OFFSETS32, OFFSETS64, HASHES, SHAPE_COUNT };

struct batch {
    bloomline_keys view;
    const void **keys; /* the same keys, plainly */
    size_t *sizes;
};

/* About a quarter of the keys repeat an earlier one. Lasts until the test ends. */
struct batch random_batch(enum shape shape, size_t count, uint64_t seed);
struct batch random_batch_for(bloomline_kind kind, enum shape shape, size_t count, uint64_t seed);

#endif
