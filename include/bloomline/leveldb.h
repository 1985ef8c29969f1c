/* A filter policy for LevelDB. pkg-config: bloomline-leveldb; CMake: bloomline::leveldb.
 *
 * Every call here is safe on any thread, and keeps no pointer that you pass. */
#ifndef BLOOMLINE_LEVELDB_H
#define BLOOMLINE_LEVELDB_H

#include <bloomline.h>
#include <leveldb/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* LevelDB stores this in each table, and uses a table's filters only under the same name. */
#define BLOOMLINE_LEVELDB_POLICY_NAME "bloomline.classic.v1"

#define BLOOMLINE_LEVELDB_MAX_BITS_PER_KEY 64

/* Stands in for leveldb_filterpolicy_create_bloom, and takes the same bytes on disk. 10 bits a key
 * give about 1%; the number may change between runs. End the policy with
 * leveldb_filterpolicy_destroy, after closing its databases. On failure *out is NULL.
 * Not for a comparator under which keys with different bytes are equal. */
BLOOMLINE_API bloomline_status bloomline_leveldb_create_policy(leveldb_filterpolicy_t **out,
                                                               unsigned bits_per_key);

/* ---- The policy's filters ----
 * For a leveldb::FilterPolicy in C++, or any store with many small, unaligned filters. */

/* The bytes that the policy gives to `count` keys, or 0 if either argument is out of range. */
BLOOMLINE_API size_t bloomline_leveldb_filter_size(size_t count, unsigned bits_per_key);

/* Makes a filter of exactly `size` bytes, 2 or more. Hashes must have seed 0. After a failure a
 * `filter` of 1 byte or more answers "maybe" for every key. */
BLOOMLINE_API bloomline_status bloomline_leveldb_filter_build(void *filter, size_t size,
                                                              bloomline_keys keys);

/* An empty or unknown filter answers true. */
BLOOMLINE_API bool bloomline_leveldb_filter_contains(const void *filter, size_t size,
                                                     const void *key, size_t key_size);

#ifdef __cplusplus
}
#endif

#endif
