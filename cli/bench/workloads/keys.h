/* Keys for the filter workloads. Key `id` of a shape is always the same, and ids differ in key. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "bench.h"

enum key_shape {
    KEYS_U32,
    KEYS_U64,
    KEYS_TUPLE13,
    KEYS_BYTES16,
    KEYS_TUPLE37,
    KEYS_URL,
    KEYS_STRING, /* made up, of 16 to 79 bytes */
    KEYS_FIXED   /* of any size from 4 bytes */
};

/* Members have ids from 0, and absent keys from here. */
#define FIRST_ABSENT_ID (UINT64_C(1) << 31)

struct url {
    const void *start;
    size_t size;
};

struct key_set {
    enum key_shape shape;
    size_t count;
    size_t size; /* of each key, packed in `data`; 0 for URLs and strings */
    uint8_t *data;
    const void **starts; /* not for integers */
    size_t *sizes;       /* URLs and strings only */
    struct url *urls;    /* the same, as Boost takes them */
};

const char *key_shape_name(enum key_shape shape);

/* Whether BLOOMLINE_BENCH_URLS names a file of real URLs, one a line. */
bool have_urls(void);

void key_set_init(struct key_set *keys, enum key_shape shape, size_t fixed_size, size_t count);

/* Set keys in rising order of `index`. */
void key_set_put(struct key_set *keys, size_t index, uint64_t id);

void key_set_free(struct key_set *keys);

#endif
