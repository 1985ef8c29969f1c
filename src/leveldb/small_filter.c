/* A classic Bloom filter of any number of bytes, then one byte with its number of probes. LevelDB's
 * filters often hold a handful of keys, for which a whole cache line would be waste. */
#include "bloomline/leveldb.h"
#include "support/double_hash.h"

enum { FEWEST_BITS = 64, MAX_PROBES = 30, UNKNOWN = 0, AT_ONCE = 64 };

size_t bloomline_leveldb_filter_size(size_t count, unsigned bits_per_key) {
    if (bits_per_key == 0 || bits_per_key > BLOOMLINE_LEVELDB_MAX_BITS_PER_KEY ||
        count > SIZE_MAX / 2 / bits_per_key)
        return 0;
    return (blm_max(count * bits_per_key, FEWEST_BITS) + 7) / 8 + 1;
}

/* From the bits that each key really has: a filter of few keys has far more than was asked for. */
static uint8_t best_probes(uint64_t bits, size_t count) {
    const double ln2 = 0.6931;
    const double best = ln2 * (double)bits / (double)blm_max(count, 1) + 0.25;
    return best < 1 ? 1 : best > MAX_PROBES ? MAX_PROBES : (uint8_t)best;
}

bloomline_status bloomline_leveldb_filter_build(void *filter, size_t size, bloomline_keys keys) {
    if (!filter || size == 0) return BLOOMLINE_ERROR_ARGUMENT;
    uint8_t *bytes = memset(filter, UNKNOWN, size);
    if (size == 1) return BLOOMLINE_ERROR_ARGUMENT;
    const uint64_t bits = 8 * (size - 1);
    const uint8_t probes = best_probes(bits, keys.count);
    for (size_t first = 0; first < keys.count; first += AT_ONCE) {
        uint64_t hashes[AT_ONCE];
        const size_t count = blm_min(AT_ONCE, keys.count - first);
        const bloomline_status status =
            bloomline_hash_batch(bloomline_keys_slice(keys, first, count), 0, hashes);
        if (status != BLOOMLINE_OK) return status;
        for (size_t i = 0; i < count; i++) {
            for (uint8_t probe = 0; probe < probes; probe++) {
                const uint64_t bit = blm_probe_bit(hashes[i], probe, bits);
                bytes[bit / 8] |= (uint8_t)(1U << bit % 8);
            }
        }
    }
    bytes[size - 1] = probes;
    return BLOOMLINE_OK;
}

bool bloomline_leveldb_filter_contains(const void *filter, size_t size, const void *key,
                                       size_t key_size) {
    const uint8_t *bytes = filter;
    if (!filter || size < 2 || bytes[size - 1] > MAX_PROBES || (!key && key_size)) return true;
    const uint64_t hash = bloomline_hash(key, key_size, 0);
    for (uint8_t probe = 0; probe < bytes[size - 1]; probe++) {
        const uint64_t bit = blm_probe_bit(hash, probe, 8 * (size - 1));
        if (!(bytes[bit / 8] >> bit % 8 & 1)) return false;
    }
    return true;
}
