/* Building one filter on many machines, none of which holds it whole. These calls are in the core
 * library. They are the arithmetic; your engine moves the data and retries what fails.
 *
 *   1. Each holder of keys calls bloomline_slices_route, and sends each slice's entries to its
 * owner.
 *   2. Static filters only: each owner calls bloomline_slices_distinct. The sum of the counts is
 * the filter's capacity. While there are then more slices than bloomline_slices_limit, halve their
 *      number by putting the entries of slices 2i and 2i + 1 together.
 *   3. Each owner calls bloomline_slices_write.
 *   4. One process calls bloomline_slices_join.
 *
 * The result is byte for byte the file that one process would save, whatever the number of slices
 * and the order and repeats of the entries. So any step can be repeated after a failure.
 *
 * `filter`    describes the result, as for bloomline_create_like: its kind (blocked, register or
 *             static), capacity, fpr, seed, key_type and columns, and the bytes and probes that
 *             bloomline_plan gives. A static filter needs no bytes or probes.
 * `slices`    is a power of two, up to BLOOMLINE_MAX_SLICES.
 * Entries     and the files of slices are not for keeping: use one release for a whole build.
 * Threads.    Any calls may run at once, and none starts a thread.
 */
#ifndef BLOOMLINE_SLICES_H
#define BLOOMLINE_SLICES_H

#include <bloomline.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BLOOMLINE_MAX_SLICES 65536U

/* Turns keys into entries, in the order of their slices: those of slice i run from starts[i] to
 * starts[i + 1]. Leave room for slices + 1 starts, and for filter->probes entries a key, or one for
 * a static filter. Most repeats of a frequent key are left out. It takes 8 bytes of memory a key.
 * A key that is not of the key type fails the whole call. */
BLOOMLINE_CHECKED bloomline_status bloomline_slices_route(const bloomline_info *filter,
                                                          uint32_t slices, bloomline_keys keys,
                                                          uint64_t *entries, size_t *starts);

/* Drops the repeats among all the entries of one slice of a static filter, and lowers *count to the
 * number of its keys. It takes memory for a copy of the entries. */
BLOOMLINE_CHECKED bloomline_status bloomline_slices_distinct(uint32_t slices, uint64_t *entries,
                                                             size_t *count);

/* The most slices in which the filter can be written, or 0 for a bad description. Only static
 * filters have fewer than BLOOMLINE_MAX_SLICES. */
BLOOMLINE_API uint32_t bloomline_slices_limit(const bloomline_info *filter);

/* Fills slice `index` from all its entries, and saves it as bloomline_save would. It takes memory
 * for the slice, and for a static filter a copy of the entries. An entry of another slice is
 * BLOOMLINE_ERROR_MISMATCH. */
BLOOMLINE_CHECKED bloomline_status bloomline_slices_write(const bloomline_info *filter,
                                                          uint32_t slices, uint32_t index,
                                                          const uint64_t *entries, size_t count,
                                                          const char *path);

/* Saves the filter whose slice i is in the file slice_paths[i], with the promises of
 * bloomline_save. It maps one slice at a time. A damaged slice is BLOOMLINE_ERROR_CORRUPT. One of
 * another place or filter is BLOOMLINE_ERROR_MISMATCH, and so is a static filter with other than
 * `capacity` keys. Slices do not record key_type and columns, so you can settle those last. */
BLOOMLINE_CHECKED bloomline_status bloomline_slices_join(const bloomline_info *filter,
                                                         uint32_t slices,
                                                         const char *const *slice_paths,
                                                         const char *path);

#ifdef __cplusplus
}
#endif

#endif
