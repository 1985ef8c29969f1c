/* Filter files. Checksums are repaired, so that the fields behind them are reached. */
#include "bloomline.h"
#include "fuzz.h"
#include "support/bytes.h"
#include "support/xxh3.h"

static void repair_checksums(uint8_t *file, size_t size) {
    if (size < 128) return;
    const size_t head = 128 + 64 * (size_t)blm_load32(file + 12);
    if (head > size) return;
    for (size_t entry = 128, bits = head; entry < head; entry += 64) {
        const uint64_t blocks = blm_load64(file + entry);
        if (blocks > (size - bits) / 64) break;
        blm_store64(file + entry + 32, XXH3_64bits(file + bits, 64 * blocks));
        bits += 64 * blocks;
    }
    blm_store64(file + 16, XXH3_64bits(file + 24, head - 24));
}

/* A forged stage could ask the next one for any amount of memory. */
static bool grows_modestly(const uint8_t *file, bloomline_info info) {
    return info.kind != BLOOMLINE_SCALABLE ||
           (blm_load64(file + 128 + 64 * (info.stages - 1) + 16) < 100000 && info.fpr > 1e-9);
}

static void use(bloomline_filter *filter, const uint8_t *file, size_t size) {
    uint8_t *saved = malloc(size);
    REQUIRE(saved && bloomline_saved_size(filter) == size);
    REQUIRE(bloomline_save_buffer(filter, saved, size) == BLOOMLINE_OK);
    REQUIRE(memcmp(saved, file, size) == 0);
    free(saved);

    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    REQUIRE(bloomline_estimate(filter, &fill) == BLOOMLINE_OK && fill.fpr >= 0 && fill.fpr <= 1);
    REQUIRE(bloomline_describe(filter, &info) == BLOOMLINE_OK);
    const bloomline_keys keys = bloomline_keys_fixed(file, 5, 1, 100);
    bloomline_contains_batch(filter, keys, NULL);
    if (!grows_modestly(file, info)) return;
    size_t stored;
    bloomline_advance(filter, blm_load64(file + 32));
    const bloomline_status status = bloomline_add_batch(filter, keys, &stored);
    REQUIRE((status == BLOOMLINE_OK) == (stored == keys.count));
    if (stored) REQUIRE(bloomline_contains(filter, file + stored - 1, 5));
    bloomline_remove_batch(filter, keys, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bloomline_filter *filter;
    bloomline_load_buffer(&filter, data, size, NULL);
    bloomline_free(filter);
    uint8_t *file = malloc(size + 1);
    REQUIRE(file);
    repair_checksums(memcpy(file, data, size), size);
    if (bloomline_load_buffer(&filter, file, size, NULL) == BLOOMLINE_OK) use(filter, file, size);
    bloomline_free(filter);
    free(file);
    return 0;
}
