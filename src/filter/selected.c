/* Lookups through selection vectors, as query engines pass them from one operator to the next. */
#include "filter/batch.h"
#include "support/bitmap.h"

struct gathered {
    union {
        _Alignas(64) uint64_t wide[BLM_SPAN];
        uint32_t narrow[BLM_SPAN];
        const void *starts[BLM_SPAN];
    };
    size_t sizes[BLM_SPAN];
};

/* A view of the selected keys: copies of numbers and hashes, and pointers to anything else. */
static bloomline_keys gather(bloomline_keys keys, const uint32_t *selection, size_t count,
                             struct gathered *room) {
    const uint8_t *data = keys.data;
    if (keys.shape == BLM_SHAPE_U32) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            room->narrow[i] = blm_load32(data + 4 * (size_t)selection[i]);
    } else if (keys.shape <= BLM_SHAPE_HASHES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            room->wide[i] = blm_load64(data + 8 * (size_t)selection[i]);
    } else if (keys.shape == BLM_SHAPE_FIXED && keys.size - 1 < sizeof *room->wide) {
        for (size_t i = 0; i < count; i++)
            room->wide[i] = blm_load_short(data + keys.stride * selection[i], keys.size);
        keys.stride = sizeof *room->wide;
    } else {
        for (size_t i = 0; i < count; i++) {
            const struct blm_slice key = blm_key_at(&keys, selection[i]);
            room->starts[i] = key.data;
            room->sizes[i] = key.size;
        }
        keys.shape = keys.shape <= BLM_SHAPE_POINTERS ? BLM_SHAPE_POINTERS : BLM_SHAPE_SIZED;
        keys.stride = sizeof *room->starts;
        keys.bounds = room->sizes;
    }
    keys.data = room;
    keys.count = count;
    return keys;
}

static void look_up_selected(const bloomline_filter *filter, const bloomline_keys *keys,
                             const uint32_t *selection, size_t count, uint64_t *bitmap) {
    size_t done = 0;
    if (filter->kernel->contains_selected && keys->shape <= BLM_SHAPE_U64 &&
        blm_needs_no_conversion(filter, keys)) {
        done = count - count % 64;
        filter->kernel->contains_selected(filter->tables, keys, filter->seed, selection, done,
                                          bitmap);
    }
    for (; done < count; done += BLM_SPAN) {
        struct gathered room;
        const bloomline_keys some =
            gather(*keys, selection + done, blm_min(BLM_SPAN, count - done), &room);
        blm_contains(filter, &some, bitmap + done / 64);
    }
}

size_t bloomline_contains_selected(const bloomline_filter *filter, bloomline_keys keys,
                                   const uint32_t *selection, size_t count, uint32_t *hits) {
    enum { AT_ONCE = 4 * BLM_SPAN };
    if (!hits || count > UINT32_MAX) return count;
    const bool is_readable = blm_check_lookup(filter, &keys) == BLOOMLINE_OK;
    size_t kept = 0;
    for (size_t first = 0; first < count; first += AT_ONCE) {
        const size_t some = blm_min(AT_ONCE, count - first);
        const uint32_t *indexes = selection ? selection + first : hits + kept;
        for (uint32_t i = 0; !selection && i < some; i++) hits[kept + i] = (uint32_t)first + i;
        if (!is_readable || filter->kernel->largest_index(indexes, some) >= keys.count) {
            memmove(hits + kept, indexes, some * sizeof *hits);
            kept += some;
            continue;
        }
        uint64_t bitmap[AT_ONCE / 64];
        if (selection) {
            look_up_selected(filter, &keys, indexes, some, bitmap);
        } else {
            const bloomline_keys slice = bloomline_keys_slice(keys, first, some);
            blm_contains(filter, &slice, bitmap);
        }
        kept += filter->kernel->keep_indexes(indexes, some, bitmap, hits + kept);
    }
    return kept;
}
