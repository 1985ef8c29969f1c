/* Flattens overlapping ranges into segments, in one sweep, and writes both. */
#include "net/blocklist/build/image.h"
#include "net/blocklist/table.h"

static int compare_ranges(const void *left, const void *right) {
    const struct blm_range *a = left, *b = right;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->last > b->last) - (a->last < b->last);
}

/* Leaves each of the sorted ranges once, with its origin, and the other holders in the image. */
static bool merge(struct blm_image *image, const bloomline_blocklist_builder *builder,
                  enum blm_family family, struct blm_range *ranges, size_t *count) {
    uint32_t kept = 0;
    for (size_t at = 0; at < *count; kept++) {
        const size_t from = image->holders.size;
        for (ranges[kept] = ranges[at]; at < *count && !compare_ranges(&ranges[kept], &ranges[at]);
             at++) {
            const struct blm_holder holder = {kept, ranges[at].origin,
                                              (uint8_t)(BLM_RANGES_PLACE + family), 0};
            if (!blm_add_holder(image, builder, holder, ranges[at].rule)) return false;
        }
        ranges[kept].origin = blm_settle_holders(image, from);
    }
    *count = kept;
    return true;
}

/* Holds what orders a range, since looking that up would miss the cache at each level of a heap. */
struct claim {
    blm_u128 width;
    uint32_t range;
    bool allows;
};

struct sweep {
    enum blm_family family;
    const struct blm_range *ranges;
    size_t count;
    struct claim *heap; /* the ranges that have begun, with the one that decides on top */
    size_t heap_size;
    uint8_t *starts;
    uint32_t *owners;
    size_t segment_count;
};

/* An allow entry decides before a block entry, and then the narrower. */
static bool decides_before(const struct claim *a, const struct claim *b) {
    if (a->allows != b->allows) return a->allows;
    return a->width != b->width ? a->width < b->width : a->range < b->range;
}

static void push(struct sweep *sweep, uint32_t index) {
    const struct blm_range *range = &sweep->ranges[index];
    const struct claim claim = {range->last - range->first, index,
                                range->origin >= BLM_ORIGIN_ALLOWS};
    size_t at = sweep->heap_size++;
    for (; at && decides_before(&claim, &sweep->heap[(at - 1) / 2]); at = (at - 1) / 2)
        sweep->heap[at] = sweep->heap[(at - 1) / 2];
    sweep->heap[at] = claim;
}

static void pop(struct sweep *sweep) {
    struct claim *heap = sweep->heap;
    const struct claim moved = heap[--sweep->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < sweep->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < sweep->heap_size && decides_before(&heap[child + 1], &heap[child]);
        if (!decides_before(&heap[child], &moved)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* The owner can change only where it ends or another range begins. */
static void flatten(struct sweep *sweep) {
    const struct blm_range *ranges = sweep->ranges;
    const blm_u128 end_of_space = blm_last_address(sweep->family);
    uint32_t next = 0;
    for (blm_u128 at = 0;;) {
        while (next < sweep->count && ranges[next].first == at) push(sweep, next++);
        while (sweep->heap_size && ranges[sweep->heap[0].range].last < at) pop(sweep);
        const uint32_t owner = sweep->heap_size ? sweep->heap[0].range : BLM_NOT_FOUND;
        if (at == 0 || owner != sweep->owners[sweep->segment_count - 1]) {
            blm_bound_store(sweep->starts, sweep->segment_count, sweep->family, at);
            sweep->owners[sweep->segment_count++] = owner;
        }
        blm_u128 last = sweep->heap_size ? ranges[owner].last : end_of_space;
        if (next < sweep->count && ranges[next].first <= last) last = ranges[next].first - 1;
        if (last == end_of_space) return;
        at = last + 1;
    }
}

static bool write_segments(struct blm_image *image, struct sweep sweep) {
    const size_t most = 2 * sweep.count + 1, width = blm_address_size(sweep.family);
    sweep.heap = malloc((sweep.count + 1) * sizeof *sweep.heap);
    sweep.starts = malloc(most * width);
    sweep.owners = calloc(most, sizeof *sweep.owners);
    const bool allocated = sweep.heap && sweep.starts && sweep.owners;
    if (allocated && sweep.count) flatten(&sweep);
    const bool written =
        allocated && blm_image_copy_section(image, sweep.starts, sweep.segment_count * width) &&
        blm_image_copy_section(image, sweep.owners, sweep.segment_count * sizeof *sweep.owners);
    free(sweep.heap);
    free(sweep.starts);
    free(sweep.owners);
    return written;
}

static bool write_distinct(struct blm_image *image, enum blm_family family,
                           const struct blm_range *ranges, size_t count) {
    uint8_t *bounds = blm_image_add_section(image, 2 * count * blm_address_size(family));
    if (!bounds) return false;
    for (size_t i = 0; i < count; i++) {
        blm_bound_store(bounds, 2 * i, family, ranges[i].first);
        blm_bound_store(bounds, 2 * i + 1, family, ranges[i].last);
    }
    uint16_t *origins = blm_image_add_section(image, count * sizeof *origins);
    if (!origins) return false;
    for (size_t i = 0; i < count; i++) {
        origins[i] = ranges[i].origin;
        image->header.allow_entries += origins[i] >= BLM_ORIGIN_ALLOWS;
    }
    const struct sweep sweep = {.family = family, .ranges = ranges, .count = count};
    return write_segments(image, sweep);
}

bloomline_status blm_write_ranges(struct blm_image *image,
                                  const bloomline_blocklist_builder *builder,
                                  enum blm_family family) {
    const struct blm_vector *taken = &builder->arrays[BLM_RANGE_ARRAYS + family];
    struct blm_vector copy = {0};
    if (!blm_vector_append(&copy, taken->data, taken->size)) return BLOOMLINE_ERROR_MEMORY;
    size_t count = copy.size / sizeof(struct blm_range);
    qsort(copy.data, count, sizeof(struct blm_range), compare_ranges);
    const bool is_written = merge(image, builder, family, copy.data, &count) &&
                            write_distinct(image, family, copy.data, count);
    free(copy.data);
    return is_written ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}
