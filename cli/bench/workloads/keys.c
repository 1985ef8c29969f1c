#include "workloads/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_URLS = 1 << 20, MAX_URL_SIZE = 250, URL_SUFFIX_SIZE = 6 };

static char *urls[MAX_URLS];
static size_t url_count;

const char *key_shape_name(enum key_shape shape) {
    static const char *const names[] = {"u32",     "u64", "tuple13", "bytes16",
                                        "tuple37", "url", "string",  "fixed"};
    return names[shape];
}

bool have_urls(void) {
    const char *path = getenv("BLOOMLINE_BENCH_URLS");
    FILE *file = path && !url_count ? fopen(path, "r") : NULL;
    if (!file) return url_count > 0;
    char line[4096];
    while (url_count < MAX_URLS && fgets(line, sizeof line, file)) {
        const size_t size = strcspn(line, "\r\n");
        if (size && size <= MAX_URL_SIZE) BENCH_REQUIRE(urls[url_count++] = strndup(line, size));
    }
    fclose(file);
    return url_count > 0;
}

void key_set_init(struct key_set *keys, enum key_shape shape, size_t fixed_size, size_t count) {
    const size_t sizes[] = {4, 8, 13, 16, 37, 0, 0, fixed_size};
    *keys = (struct key_set){.shape = shape, .count = count, .size = sizes[shape]};
    keys->data = bench_alloc(count * (keys->size ? keys->size : MAX_URL_SIZE + URL_SUFFIX_SIZE));
    if (shape >= KEYS_TUPLE13) keys->starts = bench_alloc(count * sizeof *keys->starts);
    if (!keys->size) keys->urls = bench_alloc(count * sizeof *keys->urls);
    if (!keys->size) keys->sizes = bench_alloc(count * sizeof *keys->sizes);
}

/* A real URL, so that lengths vary as real ones do, or else some of a made-up one. */
static const char *stem_of(enum key_shape shape, uint64_t id) {
    static const char made_up[] =
        "https://www.example.com/catalogue/2024/spring/shoes/item?colour=blue&ref=";
    return shape == KEYS_URL ? urls[bench_random(id) % url_count] : made_up + bench_random(id) % 64;
}

/* Six letters make each text distinct. */
static void put_text(struct key_set *keys, size_t index, uint64_t id) {
    uint8_t *to = index ? (uint8_t *)keys->starts[index - 1] + keys->sizes[index - 1] : keys->data;
    size_t size = (size_t)(stpcpy((char *)to, stem_of(keys->shape, id)) - (char *)to);
    for (size_t i = 0; i < URL_SUFFIX_SIZE; i++) to[size++] = (uint8_t)('0' + (id >> 6 * i & 63));
    keys->starts[index] = to;
    keys->sizes[index] = size;
    keys->urls[index] = (struct url){to, size};
}

void key_set_put(struct key_set *keys, size_t index, uint64_t id) {
    uint8_t *to = keys->data + index * keys->size;
    const uint64_t wide = bench_random(id);
    uint32_t narrow = (uint32_t)id * 0x9E3779B1U;
    narrow = (narrow ^ narrow >> 15) * 0x85EBCA6BU;
    switch (keys->shape) {
    case KEYS_U32:
        memcpy(to, &narrow, sizeof narrow);
        break;
    case KEYS_U64:
        memcpy(to, &wide, sizeof wide);
        break;
    case KEYS_URL:
    case KEYS_STRING:
        put_text(keys, index, id);
        break;
    case KEYS_FIXED:
        memset(to, (uint8_t)wide, keys->size);
        memcpy(to + keys->size - sizeof narrow, &narrow, sizeof narrow);
        keys->starts[index] = to;
        break;
    default: /* a tuple: addresses that vary, then ports and TCP */
        memset(to, 0x20, keys->size);
        memcpy(to + keys->size - 13, &wide, sizeof wide);
        memcpy(to + keys->size - 5, &narrow, sizeof narrow);
        to[keys->size - 1] = 6;
        keys->starts[index] = to;
    }
}

void key_set_free(struct key_set *keys) {
    free(keys->data);
    free((void *)keys->starts);
    free(keys->sizes);
    free(keys->urls);
}
