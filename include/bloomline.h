/* Bloomline: batch set membership on cache-line-blocked filters.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Answers.    "Absent" is always right. "Present" is wrong for about the promised share of absent
 *             keys. A lookup that cannot be made (no filter, a bad view, hashes of another seed, a
 *             key that is not of the filter's key type) answers "maybe present".
 * Keys.       A key is its bytes; a number is its little-endian bytes. So u32 5, u64 5 and the text
 *             "5" are three keys, unless the filter has a key type: see bloomline_key_type. The
 *             empty key and NUL bytes are fine.
 * Ownership.  The library keeps no pointer that you pass, apart from options.memory and the buffer
 *             of bloomline_view. You own each filter that you are given, and end it with
 *             bloomline_free.
 * Threads.    Any number of calls that take a const filter may run at once. A call that takes a
 *             non-const filter must run alone, but see BLOOMLINE_CONCURRENT. Calls without a filter
 *             are always safe. Only the calls with a `threads` parameter start threads.
 * Failure.    A call that fails changes nothing, and sets *out to NULL where it makes a filter.
 *             Nothing here prints, exits or aborts.
 * Structs.    One with a struct_size member can grow: start it from its *_INIT macro.
 */
#ifndef BLOOMLINE_H
#define BLOOMLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BLOOMLINE_VERSION_MAJOR 1
#define BLOOMLINE_VERSION_MINOR 2
#define BLOOMLINE_VERSION_PATCH 0

#if defined(__GNUC__)
#define BLOOMLINE_API __attribute__((visibility("default")))
#define BLOOMLINE_MUST_CHECK __attribute__((warn_unused_result))
#else
#define BLOOMLINE_API
#define BLOOMLINE_MUST_CHECK
#endif

/* For calls that lose keys if their failure goes unnoticed. */
#define BLOOMLINE_CHECKED BLOOMLINE_API BLOOMLINE_MUST_CHECK

/* The library also exports each of these, for other languages. */
#ifndef BLOOMLINE_INLINE
#define BLOOMLINE_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library in use, such as "1.2.0". The string is static. */
BLOOMLINE_API const char *bloomline_version(void);

/* ---- Statuses ---- */

/* Shared by all Bloomline libraries. More may come: treat any value but BLOOMLINE_OK as failure. */
typedef enum bloomline_status {
    BLOOMLINE_OK = 0,
    BLOOMLINE_ERROR_ARGUMENT = 1,         /* a null pointer, a bad view or a senseless value */
    BLOOMLINE_ERROR_OUT_OF_REACH = 2,     /* no filter keeps this rate for this many keys */
    BLOOMLINE_ERROR_MEMORY = 3,           /* no memory, or the caller's buffer is too small */
    BLOOMLINE_ERROR_IO = 4,               /* errno says why */
    BLOOMLINE_ERROR_FORMAT = 5,           /* not a file of the expected type */
    BLOOMLINE_ERROR_VERSION = 6,          /* written by a later release */
    BLOOMLINE_ERROR_TRUNCATED = 7,        /* the file ends early */
    BLOOMLINE_ERROR_CORRUPT = 8,          /* a checksum or a field is wrong */
    BLOOMLINE_ERROR_KERNEL = 9,           /* an unknown kernel, or one that this CPU lacks */
    BLOOMLINE_ERROR_UNSUPPORTED = 10,     /* this kind, or this build, lacks the operation */
    BLOOMLINE_ERROR_MISMATCH = 11,        /* kinds, sizes, seeds or key types differ */
    BLOOMLINE_ERROR_READ_ONLY = 12,       /* the filter is mapped, a view, or static */
    BLOOMLINE_ERROR_FULL = 13,            /* a cuckoo or scalable filter has no room */
    BLOOMLINE_ERROR_TOO_MANY_COPIES = 14, /* a cuckoo filter holds this key as often as it can */
    BLOOMLINE_ERROR_LIMIT = 15,           /* input past a documented limit */
    BLOOMLINE_ERROR_INPUT = 16,           /* text that cannot be understood */
    BLOOMLINE_ERROR_CONNECTION = 17,      /* the server cannot be reached, or hung up */
    BLOOMLINE_ERROR_TIMEOUT = 18,         /* the server did not answer in time */
    BLOOMLINE_ERROR_DENIED = 19,          /* the server refused the user or the password */
    BLOOMLINE_ERROR_SERVER = 20,          /* the server reported a fault or broke the protocol */
    BLOOMLINE_ERROR_NOT_FOUND = 21,       /* no shared filter has this name */
    BLOOMLINE_ERROR_DATA_LOST = 22,       /* part of a shared filter is gone */
    BLOOMLINE_ERROR_CONFLICT = 23,        /* another client changed the filter meanwhile */
    BLOOMLINE_ERROR_KEY_TYPE = 24,        /* a key is not of the filter's key type */
    BLOOMLINE_ERROR_WASTEFUL = 25         /* at this rate a blocked filter is far smaller */
} bloomline_status;

/* A short English phrase for any value. The string is static. */
BLOOMLINE_API const char *bloomline_status_text(bloomline_status status);

/* ---- Making a filter ---- */

typedef struct bloomline_filter bloomline_filter;

typedef enum bloomline_kind {
    BLOOMLINE_BLOCKED = 0,  /* fast for any key and rate; the default */
    BLOOMLINE_CLASSIC = 1,  /* the textbook filter, smaller and slower */
    BLOOMLINE_COUNTING = 2, /* with removal */
    BLOOMLINE_CUCKOO = 3,   /* with removal in less space; can fill up */
    BLOOMLINE_SCALABLE = 4, /* grows; the capacity is that of its first stage */
    BLOOMLINE_ROTATING = 5, /* remembers recent keys; see options.window */
    BLOOMLINE_STATIC = 6,   /* the smallest; never changes; see bloomline_build_static */
    BLOOMLINE_REGISTER = 7  /* the fastest for keys of up to 40 bytes; rates from 0.001 up */
} bloomline_kind;

/* "blocked", "classic" and so on, or NULL past the last kind. The string is static. */
BLOOMLINE_API const char *bloomline_kind_name(bloomline_kind kind);

/* A few English words on what the kind is for, or NULL past the last kind. The string is static. */
BLOOMLINE_API const char *bloomline_kind_summary(bloomline_kind kind);

#define BLOOMLINE_KIND_ADDS 0x1U       /* bloomline_create makes it, and it takes adds */
#define BLOOMLINE_KIND_REMOVES 0x2U    /* it has removal, and so stores a copy on every add */
#define BLOOMLINE_KIND_COMBINES 0x4U   /* it has union and intersection */
#define BLOOMLINE_KIND_CONCURRENT 0x8U /* it takes the flag BLOOMLINE_CONCURRENT */
#define BLOOMLINE_KIND_GROWS 0x10U     /* it keeps its rate past its capacity */
#define BLOOMLINE_KIND_FORGETS 0x20U   /* it drops old keys, and takes options.window */

/* What the kind can do, as BLOOMLINE_KIND_* bits. */
BLOOMLINE_API uint32_t bloomline_kind_traits(bloomline_kind kind);

/* A filter with a key type finds a key however it is spelt or stored. Keys come in three forms:
 *
 *   text      one key of `size` bytes; the fixed, pointers, sized and offsets views
 *   numbers   the *_u64 calls; the u32, u64 and numbers views
 *   binary    a view of text that went through bloomline_keys_binary
 *
 *   type     text                            numbers     binary      what is hashed
 *   TEXT     any bytes                       no          as text     the bytes
 *   NOCASE   any bytes                       no          as text     the bytes, A-Z as a-z
 *   HEX      pairs of digits, either case    no          any bytes   the decoded bytes
 *   INT      decimal: -7, +007, 7.0, 7e3     by value    no          the value, as a u64
 *   FLOAT    no                              by value    no          as INT, or else the double
 *   UUID     32 hex digits, or 8-4-4-4-12    no          16 bytes    the 16 bytes
 *
 * TIME and TUPLE take only hashes of their type, which bloomline/arrow.h makes from columns.
 *
 * An INT is a whole number from -2^63 to 2^64 - 1. A negative one counts as its two's complement,
 * so -1 and 2^64 - 1 are one key. A float is the number that it holds exactly; beware that a double
 * rounds integers past 2^53, and a float those past 2^24.
 *
 * A form marked "no", like hashes of another type, is BLOOMLINE_ERROR_MISMATCH. One key that does
 * not fit ("x" as HEX; 1.5, NaN or "" as INT) is BLOOMLINE_ERROR_KEY_TYPE, and an add stops at it.
 * Lookups answer "maybe present" in both cases; bloomline_hash_typed tells you which keys those
 * are. */
typedef enum bloomline_key_type {
    BLOOMLINE_KEY_UNTYPED = 0, /* every key is its bytes, in any form; the default */
    BLOOMLINE_KEY_TEXT = 1,
    BLOOMLINE_KEY_NOCASE = 2,
    BLOOMLINE_KEY_HEX = 3,
    BLOOMLINE_KEY_INT = 4,
    BLOOMLINE_KEY_FLOAT = 5, /* any number but NaN */
    BLOOMLINE_KEY_TIME = 6,  /* dates and timestamps */
    BLOOMLINE_KEY_TUPLE = 7, /* several columns together */
    BLOOMLINE_KEY_UUID = 8
} bloomline_key_type;

/* "untyped", "text", "nocase", "hex" and so on, or NULL past the last. The string is static. */
BLOOMLINE_API const char *bloomline_key_type_name(bloomline_key_type type);

/* Adds, test-and-adds and bloomline_advance may run beside each other, lookups, bloomline_describe,
 * bloomline_estimate and bloomline_copy. For blocked, register, classic and rotating filters. A key
 * is found by every lookup that starts after its add has returned. Of several threads that
 * test-and-add one new key at the same moment, at least one is told that it is new (false positives
 * aside), and more than one may be. A register filter tells exactly one, since its add is one
 * atomic OR. A rotating filter tells just one, and keeps each key as long as it would on one
 * thread. Its lookups never wait, but its adds of new keys take turns, so pass them in batches.
 * They also wait for a rotation, an estimate or a copy. */
#define BLOOMLINE_CONCURRENT 0x1U
/* Do not ask the system for huge pages, which large filters otherwise do. */
#define BLOOMLINE_NO_HUGE_PAGES 0x2U
/* Open without checking the bits against their checksum, so that a view or a mapping opens in
 * constant time. For bytes that you have verified yourself: damaged bits can then lose keys, though
 * they never make a lookup read outside the filter. The header is checked all the same. */
#define BLOOMLINE_TRUST_BITS 0x4U

/* The size of a block, and the alignment of options.memory. */
#define BLOOMLINE_BLOCK_SIZE 64

/* NULL options, like zero members, mean the defaults. A file records kind, seed, window and key
 * type, so the calls that open or copy a filter ignore those four. */
typedef struct bloomline_options {
    size_t struct_size;
    bloomline_kind kind;
    uint32_t flags;     /* BLOOMLINE_CONCURRENT, BLOOMLINE_NO_HUGE_PAGES, BLOOMLINE_TRUST_BITS */
    uint64_t seed;      /* of the hash */
    const char *kernel; /* NULL: the one that bloomline_default_kernel names */
    /* Your own memory for the bits, aligned to BLOOMLINE_BLOCK_SIZE, of at least the `bytes` that
     * bloomline_plan or bloomline_describe gives. It is overwritten, even by a load that fails,
     * and must outlive the filter. Not for scalable or mapped filters, or views. */
    void *memory;
    size_t memory_size;
    /* Rotating filters only. 0: a key stays until `capacity` other keys have been added, and goes
     * by about twice that. Otherwise a key stays for `window` ticks of your clock and is gone after
     * twice that; `capacity` is then the most distinct keys that you expect in a window. */
    uint64_t window;
    bloomline_key_type key_type;
    uint32_t reserved; /* 0 */
} bloomline_options;

#define BLOOMLINE_OPTIONS_INIT                                                                     \
    {                                                                                              \
        sizeof(bloomline_options), BLOOMLINE_BLOCKED, 0, 0, NULL, NULL, 0, 0,                      \
            BLOOMLINE_KEY_UNTYPED, 0                                                               \
    }

/* Makes an empty filter that, holding `capacity` distinct keys, calls at most the share `fpr` of
 * absent keys present. 0 < fpr < 1. A capacity of 0 gives the smallest filter. The static kind is
 * BLOOMLINE_ERROR_UNSUPPORTED here, because it needs its keys. */
BLOOMLINE_API bloomline_status bloomline_create(bloomline_filter **out, uint64_t capacity,
                                                double fpr, const bloomline_options *options);

/* Makes an independent filter with the same contents, writable unless it is static. */
BLOOMLINE_API bloomline_status bloomline_copy(bloomline_filter **out,
                                              const bloomline_filter *filter,
                                              const bloomline_options *options);

/* Gives an untyped filter a key type. You vouch that the keys in it were added as that type hashes
 * them (u64 for INT, lower case for NOCASE); any others are lost. An INT filter can become FLOAT,
 * which keeps its keys. Any other change is BLOOMLINE_ERROR_MISMATCH. It works on a mapped filter
 * or a view, whose bytes stay unchanged. */
BLOOMLINE_API bloomline_status bloomline_set_key_type(bloomline_filter *filter,
                                                      bloomline_key_type type);

/* The most characters that bloomline_set_columns takes. */
#define BLOOMLINE_MAX_COLUMNS_TEXT 39

/* Records what the keys' columns are, so that a reader of columns can refuse the wrong ones:
 * bloomline/arrow.h writes and checks this text. It is ASCII with no space or control, and "" means
 * unknown. A file keeps it, and filters with different texts do not combine. It works on a mapped
 * filter or a view, whose bytes stay unchanged. */
BLOOMLINE_API bloomline_status bloomline_set_columns(bloomline_filter *filter, const char *columns);

typedef enum bloomline_clock {
    BLOOMLINE_CLOCK_UNKNOWN = 0, /* no window, or nobody has said */
    BLOOMLINE_CLOCK_OWN = 1,     /* ticks that only the filter's maker understands */
    BLOOMLINE_CLOCK_SYSTEM = 2   /* milliseconds since 1970 by the system's clock */
} bloomline_clock;

/* Records whose clock a filter's window follows, so that whoever opens its file knows whether to
 * advance it. The library itself never reads a clock. A filter with no window, or with the other
 * clock, is BLOOMLINE_ERROR_MISMATCH. */
BLOOMLINE_API bloomline_status bloomline_set_clock(bloomline_filter *filter, bloomline_clock clock);

/* NULL is fine. options.memory stays yours. */
BLOOMLINE_API void bloomline_free(bloomline_filter *filter);

/* ---- Sizes and fill ---- */

typedef struct bloomline_sizing {
    size_t struct_size;
    uint64_t bytes;           /* of the bits; for a scalable filter, of its first stage */
    double expected_fpr;      /* at capacity, by the kind's model; never above the target */
    uint64_t textbook_bits;   /* m = -n ln p / (ln 2)^2 */
    uint32_t textbook_probes; /* k = -log2 p */
    uint32_t probes;          /* blocks a key; classic: bits; cuckoo: buckets; static: slots */
} bloomline_sizing;

#define BLOOMLINE_SIZING_INIT                                                                      \
    { sizeof(bloomline_sizing), 0, 0.0, 0, 0, 0 }

/* Says what bloomline_create would make, or bloomline_build_static from `capacity` distinct keys,
 * and allocates nothing. */
BLOOMLINE_API bloomline_status bloomline_plan(bloomline_sizing *out, uint64_t capacity, double fpr,
                                              const bloomline_options *options);

typedef struct bloomline_info {
    size_t struct_size;
    bloomline_kind kind;
    uint32_t flags;
    uint64_t capacity; /* as given to bloomline_create; static: its distinct keys */
    double fpr;        /* as asked for */
    uint64_t seed;
    uint64_t bytes;     /* of the bits, all stages together */
    uint32_t probes;    /* as in bloomline_sizing, for the newest stage */
    uint32_t stages;    /* 1, but for scalable and rotating filters */
    uint64_t window;    /* as in bloomline_options */
    const char *kernel; /* a static string */
    bloomline_key_type key_type;
    uint32_t fingerprint_bits; /* cuckoo and static filters; otherwise 0 */
    uint64_t time; /* with a window: the start of the one that bloomline_advance last reached */
    bloomline_clock clock;
    uint32_t reserved;
    char columns[BLOOMLINE_MAX_COLUMNS_TEXT + 1]; /* see bloomline_set_columns */
} bloomline_info;

#define BLOOMLINE_INFO_INIT                                                                        \
    {                                                                                              \
        sizeof(bloomline_info), BLOOMLINE_BLOCKED, 0, 0, 0.0, 0, 0, 0, 0, 0, NULL,                 \
            BLOOMLINE_KEY_UNTYPED, 0, 0, BLOOMLINE_CLOCK_UNKNOWN, 0, ""                            \
    }

/* Gives the filter's parameters, in constant time. */
BLOOMLINE_API bloomline_status bloomline_describe(const bloomline_filter *filter,
                                                  bloomline_info *out);

typedef struct bloomline_fill {
    size_t struct_size;
    /* Distinct keys. Cuckoo filters count every copy, and rotating ones count a key once in each
     * generation that holds it. Once nearly all bits are set, this is only a lower bound. */
    uint64_t keys;
    double fpr;      /* the error rate now */
    bool overfilled; /* clearly more keys than it was made for: the promised rate is not kept */
} bloomline_fill;

#define BLOOMLINE_FILL_INIT                                                                        \
    { sizeof(bloomline_fill), 0, 0.0, false }

/* Estimates how full the filter is, by reading all of it. */
BLOOMLINE_API bloomline_status bloomline_estimate(const bloomline_filter *filter,
                                                  bloomline_fill *out);

/* Whether the filter holds no key at all. It reads only as far as the first. NULL gives false. */
BLOOMLINE_API bool bloomline_is_empty(const bloomline_filter *filter);

/* ---- One key ---- */

/* Counting and cuckoo filters store a copy on every add. On a rotating filter an add renews the
 * key; a lookup does not. Only cuckoo and scalable filters can run out of room. */
BLOOMLINE_CHECKED bloomline_status bloomline_add(bloomline_filter *filter, const void *key,
                                                 size_t size);

/* Like every lookup, this allocates nothing and takes no lock. */
BLOOMLINE_API bool bloomline_contains(const bloomline_filter *filter, const void *key, size_t size);

/* The fastest calls for one integer. It is the same key as in bloomline_keys_u64. */
BLOOMLINE_CHECKED bloomline_status bloomline_add_u64(bloomline_filter *filter, uint64_t key);
BLOOMLINE_API bool bloomline_contains_u64(const bloomline_filter *filter, uint64_t key);

/* Adds the key, and sets *seen to what a lookup just before would have said (true on failure). */
BLOOMLINE_CHECKED bloomline_status bloomline_test_and_add(bloomline_filter *filter, const void *key,
                                                          size_t size, bool *seen);

/* Takes one copy of the key out of a counting or cuckoo filter. REMOVE ONLY KEYS THAT YOU ADDED:
 * removing a false positive loses other keys. A key that tests absent changes nothing, and sets
 * *removed (or NULL) to false. */
BLOOMLINE_API bloomline_status bloomline_remove(bloomline_filter *filter, const void *key,
                                                size_t size, bool *removed);

/* ---- Views of many keys ---- */

/* A by-value view of your keys, which must stay unchanged while a call reads them. Make one with
 * the functions below. You may read `count`; the other members are private. */
typedef struct bloomline_keys {
    size_t count;
    uint64_t shape;
    const void *data;
    const void *bounds;
    size_t size;
    size_t stride;
    uint64_t seed;
    uint64_t form;
} bloomline_keys;

BLOOMLINE_INLINE bloomline_keys bloomline_keys_u32(const uint32_t *keys, size_t count);
BLOOMLINE_INLINE bloomline_keys bloomline_keys_u64(const uint64_t *keys, size_t count);

typedef enum bloomline_number {
    BLOOMLINE_U8 = 1,
    BLOOMLINE_U16 = 2,
    BLOOMLINE_U32 = 3,
    BLOOMLINE_U64 = 4,
    BLOOMLINE_I8 = 5,
    BLOOMLINE_I16 = 6,
    BLOOMLINE_I32 = 7,
    BLOOMLINE_I64 = 8,
    BLOOMLINE_F16 = 9,
    BLOOMLINE_F32 = 10,
    BLOOMLINE_F64 = 11
} bloomline_number;

/* Key i is the number at first + i * stride, at any alignment. A filter of BLOOMLINE_KEY_INT takes
 * it by value, and packed 64-bit integers with no conversion. An untyped one takes its bytes. */
BLOOMLINE_API bloomline_keys bloomline_keys_numbers(const void *first, bloomline_number number,
                                                    size_t stride, size_t count);

/* Key i is the `size` bytes at first + i * stride, at any alignment. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_fixed(const void *first, size_t size, size_t stride,
                                                     size_t count);

/* Key i is the `size` bytes at keys[i]. The pointers themselves are not checked. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_pointers(const void *const *keys, size_t size,
                                                        size_t count);

/* Key i is the sizes[i] bytes at keys[i]. The pointers themselves are not checked. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_sized(const void *const *keys, const size_t *sizes,
                                                     size_t count);

/* Arrow's layout: key i runs from data + offsets[i] to data + offsets[i + 1], so there are
 * count + 1 offsets. A negative or falling offset makes the view bad. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_offsets32(const void *data, const int32_t *offsets,
                                                         size_t count);
BLOOMLINE_INLINE bloomline_keys bloomline_keys_offsets64(const void *data, const int64_t *offsets,
                                                         size_t count);

/* Hashes made beforehand with `seed`, by bloomline_hash or bloomline_hash_batch. They serve every
 * untyped filter of that seed, but for a register filter.
 *
 * A view of hashes is used with no more mixing, so all 64 bits of each must look random. Hashes
 * that have only 32 bits, or that share their top bits as one radix partition's do, would make
 * nearly every answer "maybe". Give such hashes of your own to a register filter as u64 or u32
 * keys, which costs little more. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_hashes(const uint64_t *hashes, uint64_t seed,
                                                      size_t count);

/* Hashes from bloomline_hash_typed. They serve every filter of that key type and seed, but for a
 * register filter. */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_typed_hashes(const uint64_t *hashes,
                                                            bloomline_key_type type, uint64_t seed,
                                                            size_t count);

/* Hashes from bloomline_hash_for. The register kind has a hash of its own, and the other kinds
 * share one. To a filter with the other hash they are BLOOMLINE_ERROR_MISMATCH, or "maybe". */
BLOOMLINE_INLINE bloomline_keys bloomline_keys_hashes_for(bloomline_kind kind,
                                                          const uint64_t *hashes,
                                                          bloomline_key_type type, uint64_t seed,
                                                          size_t count);

/* Says that a view of text holds raw bytes, such as digests, which a filter of BLOOMLINE_KEY_HEX
 * then takes as they are. A view of numbers or hashes comes back unchanged. */
BLOOMLINE_API bloomline_keys bloomline_keys_binary(bloomline_keys keys);

/* `count` keys of a view, from key `first` on. A range past its end gives a bad view. */
BLOOMLINE_API bloomline_keys bloomline_keys_slice(bloomline_keys keys, size_t first, size_t count);

/* XXH3_64bits_withSeed of the key. */
BLOOMLINE_API uint64_t bloomline_hash(const void *key, size_t size, uint64_t seed);

/* The same for each key, into hashes[0 .. keys.count). */
BLOOMLINE_INLINE BLOOMLINE_MUST_CHECK bloomline_status bloomline_hash_batch(bloomline_keys keys,
                                                                            uint64_t seed,
                                                                            uint64_t *hashes);

/* The hashes that a filter of this key type and seed uses, into hashes[0 .. keys.count). It
 * allocates nothing. If some keys are not of the type it still hashes the others, and returns
 * BLOOMLINE_ERROR_KEY_TYPE. `misfits` (or NULL) is a bitmap, as below, of the keys that got no
 * hash: none after success, and all after any other failure. */
BLOOMLINE_INLINE BLOOMLINE_MUST_CHECK bloomline_status bloomline_hash_typed(bloomline_keys keys,
                                                                            bloomline_key_type type,
                                                                            uint64_t seed,
                                                                            uint64_t *hashes,
                                                                            uint64_t *misfits);

/* The same, with the hash of this kind. */
BLOOMLINE_INLINE BLOOMLINE_MUST_CHECK bloomline_status
bloomline_hash_for(bloomline_kind kind, bloomline_keys keys, bloomline_key_type type, uint64_t seed,
                   uint64_t *hashes, uint64_t *misfits);

/* ---- Batches ----
 * A batch acts as its keys would one by one, in order. Key i answers in bit i % 64 of
 * bitmap[i / 64]; a bitmap has BLOOMLINE_BITMAP_WORDS(keys.count) words, and unused bits are 0. */

#define BLOOMLINE_BITMAP_WORDS(count) (((count) + 63) / 64)

/* *stored (or NULL): how many keys, from the first, went in and stay in. It is under the count
 * only when the status says why. */
BLOOMLINE_INLINE BLOOMLINE_MUST_CHECK bloomline_status bloomline_add_batch(bloomline_filter *filter,
                                                                           bloomline_keys keys,
                                                                           size_t *stored);

/* Returns the number of hits. With a NULL bitmap it only counts. */
BLOOMLINE_INLINE size_t bloomline_contains_batch(const bloomline_filter *filter,
                                                 bloomline_keys keys, uint64_t *bitmap);

/* Writes the indexes of the hits, rising, and returns their number. Leave room for keys.count. */
BLOOMLINE_INLINE size_t bloomline_contains_indexes(const bloomline_filter *filter,
                                                   bloomline_keys keys, size_t *indexes);

/* Looks up the keys that `count` indexes name, in any order, or with a NULL selection the first
 * `count` keys. Writes the indexes of the hits in that order, and returns their number. `hits`
 * needs room for `count`, all of which may be overwritten, and can be `selection` itself. An index
 * past the view's end is a hit, and makes others near it hits too. `count` is under 2^32. */
BLOOMLINE_API size_t bloomline_contains_selected(const bloomline_filter *filter,
                                                 bloomline_keys keys, const uint32_t *selection,
                                                 size_t count, uint32_t *hits);

/* Starts to fetch the memory that a lookup or an add of these keys will need, and returns at once.
 * Call it for the next burst before you work on this one. It is only a hint, and changes no answer.
 * Pass hashes, here and to the call that follows, so that no key is hashed twice. */
BLOOMLINE_INLINE void bloomline_prefetch_batch(const bloomline_filter *filter, bloomline_keys keys);

/* Sets the bits of the keys that were seen before, in this batch too. After a failure the keys from
 * *stored (or NULL) on are not added, and their bits are set. */
BLOOMLINE_INLINE BLOOMLINE_MUST_CHECK bloomline_status bloomline_test_and_add_batch(
    bloomline_filter *filter, bloomline_keys keys, uint64_t *bitmap, size_t *stored);

/* See bloomline_remove. Sets the bits, in `bitmap` (or NULL), of the keys that were removed.
 * If any key is not of the filter's key type, none is removed. */
BLOOMLINE_API bloomline_status bloomline_remove_batch(bloomline_filter *filter, bloomline_keys keys,
                                                      uint64_t *bitmap);

/* The batch calls on up to `threads` OpenMP threads (0: as many as OpenMP offers and a container's
 * CPU quota allows), with the same answers and bytes. They use one thread for a batch too small to
 * gain, in a build without OpenMP, and for adds to cuckoo, scalable and rotating filters, whose
 * bytes depend on order. An add takes at most 64 MiB of scratch memory, and runs on one thread if
 * it cannot have it.
 *
 * OpenMP ends the process if it cannot make a thread, so a call first tries out the threads that it
 * needs and makes do with those that it gets, down to its own. OpenMP can still end the process if
 * something else uses up the limit (RLIMIT_NPROC, a control group's pids.max, or address space)
 * after that trial, or if OMP_STACKSIZE asks for more than is left. Pass 1 thread to rule that out.
 * The calls work in a forked child, where each one makes its threads anew. */
BLOOMLINE_API size_t bloomline_contains_parallel(const bloomline_filter *filter,
                                                 bloomline_keys keys, uint64_t *bitmap,
                                                 unsigned threads);
BLOOMLINE_CHECKED bloomline_status bloomline_add_parallel(bloomline_filter *filter,
                                                          bloomline_keys keys, size_t *stored,
                                                          unsigned threads);

/* ---- Static filters ----
 * A static filter is made from all its keys at once, and refuses every change with
 * BLOOMLINE_ERROR_READ_ONLY. Its fingerprints have the fewest bits w, from 4 to 32, for which 2^-w
 * is at most `fpr`; so pass 2^-w to choose w. The same set of keys gives the same bytes, whatever
 * their order, their repeats and the threads. options.kind is ignored. `threads` is as for
 * bloomline_add_parallel. Beside the filter, building takes 8 bytes for each key given, and a few
 * megabytes for each thread. Chance never makes it fail; keys crafted against the seed can, with
 * BLOOMLINE_ERROR_LIMIT. */

BLOOMLINE_CHECKED bloomline_status bloomline_build_static(bloomline_filter **out,
                                                          bloomline_keys keys, double fpr,
                                                          const bloomline_options *options,
                                                          unsigned threads);

/* The same for keys that come in batches. Calls on one builder must run one at a time. */
typedef struct bloomline_static_builder bloomline_static_builder;

BLOOMLINE_API bloomline_status bloomline_static_begin(bloomline_static_builder **out, double fpr,
                                                      const bloomline_options *options);

/* *stored (or NULL) is as for bloomline_add_batch. */
BLOOMLINE_CHECKED bloomline_status bloomline_static_add(bloomline_static_builder *builder,
                                                        bloomline_keys keys, size_t *stored);

/* Makes the filter. It frees the builder, also when it fails. */
BLOOMLINE_CHECKED bloomline_status bloomline_static_finish(bloomline_filter **out,
                                                           bloomline_static_builder *builder,
                                                           unsigned threads);

/* Frees a builder that you will not finish. NULL is fine. */
BLOOMLINE_API void bloomline_static_abandon(bloomline_static_builder *builder);

/* ---- Whole filters ---- */

/* Forgets every key. A scalable filter shrinks to its first stage. */
BLOOMLINE_API bloomline_status bloomline_clear(bloomline_filter *filter);

/* Makes `filter` hold the keys of either, or (with a rate no worse than each had) of both. The two
 * need the same kind, seed, key type, size and probes: blocked, register, classic or counting. */
BLOOMLINE_CHECKED bloomline_status bloomline_union(bloomline_filter *filter,
                                                   const bloomline_filter *other);
BLOOMLINE_API bloomline_status bloomline_intersect(bloomline_filter *filter,
                                                   const bloomline_filter *other);

/* Tells a rotating filter with a window the time, in your ticks, and drops what has aged out. Call
 * it before the first add, and before each batch. A time that runs backwards is ignored. */
BLOOMLINE_API bloomline_status bloomline_advance(bloomline_filter *filter, uint64_t now);

/* ---- Files and buffers ----
 * One checksummed format serves all of these, and opening verifies all of it (but see
 * BLOOMLINE_TRUST_BITS). */

/* Writes a new file beside `path`, syncs it and renames it, so the old one survives any failure.
 * It follows a symbolic link and keeps the permissions. A pipe or a device is written directly. */
BLOOMLINE_CHECKED bloomline_status bloomline_save(const bloomline_filter *filter, const char *path);

/* Reads a file into a filter of its own, writable unless it is static. */
BLOOMLINE_API bloomline_status bloomline_load(bloomline_filter **out, const char *path,
                                              const bloomline_options *options);

/* Maps a file read-only, with no copy. bloomline_save over it is safe; writing into it, as cp
 * does, changes the answers or raises SIGBUS. */
BLOOMLINE_API bloomline_status bloomline_map(bloomline_filter **out, const char *path,
                                             const bloomline_options *options);

/* The exact size of what the save calls write; 0 for NULL. */
BLOOMLINE_API size_t bloomline_saved_size(const bloomline_filter *filter);

/* Writes bloomline_saved_size(filter) bytes to a buffer of `size` bytes, at any alignment. */
BLOOMLINE_CHECKED bloomline_status bloomline_save_buffer(const bloomline_filter *filter,
                                                         void *buffer, size_t size);

/* Copies exactly one saved filter out of a buffer at any alignment. */
BLOOMLINE_API bloomline_status bloomline_load_buffer(bloomline_filter **out, const void *buffer,
                                                     size_t size, const bloomline_options *options);

/* Opens exactly one saved filter where it lies, read-only and with no copy. The buffer must outlive
 * the filter and stay unchanged. Any alignment works, but lookups touch twice the cache lines
 * unless it is BLOOMLINE_BLOCK_SIZE. */
BLOOMLINE_API bloomline_status bloomline_view(bloomline_filter **out, const void *buffer,
                                              size_t size, const bloomline_options *options);

/* ---- A blocked or register filter in pieces ----
 * For keeping its bits elsewhere. Offsets and sizes are multiples of BLOOMLINE_BLOCK_SIZE. */

/* Makes an empty filter with the kind, capacity, fpr, seed, key type, columns, bytes and probes
 * in `info`, whatever the planner would choose. */
BLOOMLINE_API bloomline_status bloomline_create_like(bloomline_filter **out,
                                                     const bloomline_info *info,
                                                     const bloomline_options *options);

/* Each stage of a scalable filter, from the oldest, and each generation of a rotating one, from the
 * newest, is a blocked filter too. Their bits follow one another, and a piece lies within one. */
typedef struct bloomline_stage {
    uint64_t bytes;
    uint64_t probes;
    uint64_t capacity;
    uint64_t keys; /* that it has taken */
} bloomline_stage;

/* For those two kinds. `index` is under info.stages. */
BLOOMLINE_API bloomline_status bloomline_describe_stage(const bloomline_filter *filter,
                                                        uint32_t index, bloomline_stage *out);

/* As bloomline_create_like for those two kinds, with info->stages empty stages. A window's time and
 * clock are left unset. */
BLOOMLINE_API bloomline_status bloomline_create_in_stages(bloomline_filter **out,
                                                          const bloomline_info *info,
                                                          const bloomline_stage *stages,
                                                          const bloomline_options *options);

/* Copies `size` bytes of the bits, from `offset` on, to a buffer at any alignment. */
BLOOMLINE_CHECKED bloomline_status bloomline_export_bits(const bloomline_filter *filter,
                                                         uint64_t offset, void *buffer,
                                                         size_t size);

/* ORs a buffer into the bits at `offset`. */
BLOOMLINE_CHECKED bloomline_status bloomline_import_bits(bloomline_filter *filter, uint64_t offset,
                                                         const void *buffer, size_t size);

/* ---- Kernels ----
 * All kernels give the same answers and write the same bytes. Names are static strings. */

/* The kernels in this build, fastest first, then NULL. */
BLOOMLINE_API const char *bloomline_kernel_name(size_t index);

/* Whether this build has the kernel, and this CPU and system can run it. */
BLOOMLINE_API bool bloomline_kernel_supported(const char *name);

/* The kernel that new filters get: the one that the environment variable BLOOMLINE_KERNEL names,
 * or else the fastest supported. If the variable names an unsupported kernel this is NULL, and
 * making a filter fails with BLOOMLINE_ERROR_KERNEL. */
BLOOMLINE_API const char *bloomline_default_kernel(void);

/* Moves a filter to another kernel; NULL means the default. */
BLOOMLINE_API bloomline_status bloomline_set_kernel(bloomline_filter *filter, const char *name);

#include "bloomline/views.h"

#ifdef __cplusplus
}
#endif

#endif
