/* Little-endian integers at any alignment. */
#ifndef BLM_BYTES_H
#define BLM_BYTES_H

#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || UINTPTR_MAX != UINT64_MAX
#error "Bloomline needs a 64-bit little-endian target"
#endif

/* Builds that only test define it without the attribute, which makes them several times quicker. */
#ifndef BLM_INLINE
#define BLM_INLINE static inline __attribute__((always_inline))
#endif

/* Bytes that someone else owns. support/text.h has the same for characters. */
struct blm_slice {
    const void *data;
    size_t size;
};

BLM_INLINE uint32_t blm_load32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

BLM_INLINE uint64_t blm_load64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* Up to eight bytes as a number, with no loop and no load past them. */
BLM_INLINE uint64_t blm_load_short(const uint8_t *from, size_t size) {
    if (size >= 4)
        return blm_load32(from) | (uint64_t)blm_load32(from + size - 4) << 8 * (size - 4);
    if (size == 0) return 0;
    return from[0] | (uint64_t)from[size / 2] << 8 * (size / 2) |
           (uint64_t)from[size - 1] << 8 * (size - 1);
}

BLM_INLINE void blm_store32(void *to, uint32_t value) {
    memcpy(to, &value, sizeof value);
}

BLM_INLINE void blm_store64(void *to, uint64_t value) {
    memcpy(to, &value, sizeof value);
}

BLM_INLINE size_t blm_min(size_t a, size_t b) {
    return a < b ? a : b;
}

BLM_INLINE size_t blm_max(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
