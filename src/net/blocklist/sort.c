#include "net/blocklist/sort.h"

enum { DIGIT_BITS = 11, DIGITS = 3, RADIX = 1 << DIGIT_BITS };

BLM_INLINE size_t digit_of(uint64_t record, unsigned digit) {
    return record >> (32 + DIGIT_BITS * digit) & (RADIX - 1);
}

/* An odd number of passes leaves the result in `sorted`. */
void blm_sort_by_top_half(uint64_t *records, uint64_t *sorted, size_t count) {
    uint32_t next[DIGITS][RADIX] = {{0}};
    for (size_t i = 0; i < count; i++)
        for (unsigned digit = 0; digit < DIGITS; digit++)
            next[digit][digit_of(records[i], digit)]++;
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        uint32_t start = 0;
        for (size_t value = 0; value < RADIX; value++) {
            const uint32_t run = next[digit][value];
            next[digit][value] = start;
            start += run;
        }
        const uint64_t *from = digit % 2 ? sorted : records;
        uint64_t *to = digit % 2 ? records : sorted;
        for (size_t i = 0; i < count; i++) to[next[digit][digit_of(from[i], digit)]++] = from[i];
    }
}

size_t blm_find_top_half(const uint64_t *sorted, size_t count, uint32_t top) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (sorted[middle] >> 32 < top)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
