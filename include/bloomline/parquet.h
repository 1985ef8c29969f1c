/* Parquet's split-block Bloom filters, in batches.
 * pkg-config: bloomline-parquet; CMake: bloomline::parquet.
 *
 * Your Parquet library reads the footer, which says where each column chunk's filter lies. These
 * calls read and write the bytes at that place: a small header, and then the bits.
 * These rules hold for every function unless its comment says otherwise.
 *
 * Answers.    "Absent" is always right. A lookup that cannot be made (no filter, a bad view of
 *             keys) answers "maybe present" for every key.
 * Keys.       A key is the bytes of a value of the column's PHYSICAL type, and a key of another
 *             width is another key. Leave nulls out.
 *               INT32, FLOAT                   bloomline_keys_u32, or _fixed with size 4
 *               INT64, DOUBLE                  bloomline_keys_u64, or _fixed with size 8
 *               INT96, FIXED_LEN_BYTE_ARRAY    bloomline_keys_fixed or _pointers
 *               BYTE_ARRAY                     bloomline_keys_sized, _offsets32 or _offsets64
 *             So an 8-bit or 16-bit integer is first widened to 32 bits, and 0.0 and -0.0 are two
 *             keys. A bloomline_keys_hashes view holds XXH3, which is not Parquet's hash, and is
 *             refused with BLOOMLINE_ERROR_MISMATCH.
 * Ownership.  Only bloomline_parquet_view keeps a pointer that you pass. You own each filter that
 *             you are given, and end it with bloomline_parquet_free.
 * Threads.    Any number of calls that take a const filter may run at once. A call that takes a
 *             non-const filter must run alone. Nothing here starts threads.
 * Failure.    A call that fails changes nothing, and sets *out to NULL where it makes a filter.
 *             Nothing here prints, exits or aborts.
 */
#ifndef BLOOMLINE_PARQUET_H
#define BLOOMLINE_PARQUET_H

#include <bloomline.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bloomline_parquet_filter bloomline_parquet_filter;

/* The bits of a filter are any number of blocks of this many bytes. */
#define BLOOMLINE_PARQUET_BLOCK_SIZE 32

/* ---- Reading a stored filter ----
 * Both calls take the bytes from the filter's offset on, at any alignment, and ignore whatever
 * follows the filter. BLOOMLINE_ERROR_TRUNCATED: the buffer ends too early.
 * BLOOMLINE_ERROR_CORRUPT: the header is damaged, or encrypted. BLOOMLINE_ERROR_UNSUPPORTED: it
 * names an algorithm, a hash or a compression that this release does not know. After any error, the
 * chunk may hold any key. */

/* Reads the header alone, and gives the size of the header and the bits together, which a footer
 * need not record. Where the footer does, compare the two: nothing else can show that the header's
 * size was damaged. Today's headers take under 20 bytes. */
BLOOMLINE_API bloomline_status bloomline_parquet_measure(const void *buffer, size_t size,
                                                         size_t *stored_size);

/* Makes a read-only filter that uses the bits where they lie. The buffer must outlive it. */
BLOOMLINE_API bloomline_status bloomline_parquet_view(bloomline_parquet_filter **out,
                                                      const void *buffer, size_t size);

/* NULL is fine. The buffer of a view stays yours. */
BLOOMLINE_API void bloomline_parquet_free(bloomline_parquet_filter *filter);

/* ---- Building one ---- */

/* Gives the size of the bits with which `capacity` distinct keys keep the error rate `fpr`, where
 * 0 < fpr < 1. It is a power of two of at most 128 MiB, since Arrow's reader refuses other sizes.
 * BLOOMLINE_ERROR_OUT_OF_REACH: that is not enough. */
BLOOMLINE_API bloomline_status bloomline_parquet_plan(size_t *bits_size, uint64_t capacity,
                                                      double fpr);

/* Makes an empty filter with `bits_size` bytes of bits: one block or more, and under 2 GiB. */
BLOOMLINE_API bloomline_status bloomline_parquet_create(bloomline_parquet_filter **out,
                                                        size_t bits_size);

/* BLOOMLINE_ERROR_READ_ONLY for a view. */
BLOOMLINE_CHECKED bloomline_status bloomline_parquet_add_batch(bloomline_parquet_filter *filter,
                                                               bloomline_keys keys);

/* The exact size of what bloomline_parquet_save_buffer writes; 0 for NULL. */
BLOOMLINE_API size_t bloomline_parquet_saved_size(const bloomline_parquet_filter *filter);

/* Writes the header and the bits, as a Parquet file holds them, to a buffer of `size` bytes. */
BLOOMLINE_CHECKED bloomline_status
bloomline_parquet_save_buffer(const bloomline_parquet_filter *filter, void *buffer, size_t size);

/* ---- Looking up ---- */

/* Returns the number of hits. Key i answers in bit i % 64 of bitmap[i / 64]; a bitmap has
 * BLOOMLINE_BITMAP_WORDS(keys.count) words, and unused bits are 0. With NULL it only counts. */
BLOOMLINE_API size_t bloomline_parquet_contains_batch(const bloomline_parquet_filter *filter,
                                                      bloomline_keys keys, uint64_t *bitmap);

/* ---- Hashing once for many row groups ---- */

/* Writes Parquet's hash of each key, XXH64 with seed 0, into hashes[0 .. keys.count). */
BLOOMLINE_CHECKED bloomline_status bloomline_parquet_hash_batch(bloomline_keys keys,
                                                                uint64_t *hashes);

/* The batch calls, on those hashes. */
BLOOMLINE_API bloomline_status bloomline_parquet_add_hashes(bloomline_parquet_filter *filter,
                                                            const uint64_t *hashes, size_t count);
BLOOMLINE_API size_t bloomline_parquet_contains_hashes(const bloomline_parquet_filter *filter,
                                                       const uint64_t *hashes, size_t count,
                                                       uint64_t *bitmap);

/* Whether the filter may hold any of them, and so whether its row group must be read. It stops
 * soon after the first hit. */
BLOOMLINE_API bool bloomline_parquet_contains_any(const bloomline_parquet_filter *filter,
                                                  const uint64_t *hashes, size_t count);

/* ---- Kernels ---- */

/* A new filter runs on the kernel that bloomline_default_kernel names. This moves it to another of
 * bloomline_kernel_name's; NULL means the default. All give the same answers and bytes. */
BLOOMLINE_API bloomline_status bloomline_parquet_set_kernel(bloomline_parquet_filter *filter,
                                                            const char *name);

#ifdef __cplusplus
}
#endif

#endif
