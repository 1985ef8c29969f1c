/* The codes of a static filter's keys, in 8 bytes each: collected, rid of repeats, and handed out
 * by their high bits.
 *
 * They arrive in runs. Each run is sorted into at most 256 buckets, so a bucket is a slice of every
 * run. Each bucket is then sorted into cells small enough for L1, where repeats are dropped. No
 * step leaves the cache for long, or needs a second copy of all the codes. */
#ifndef BLM_CODES_H
#define BLM_CODES_H

#include "filter/hashing.h"
#include "support/vector.h"

struct blm_codes {
    bool huge_pages;
    unsigned shared_bits; /* the high bits that all have in common, which prefixes leave out */
    size_t count;         /* with repeats */
    struct blm_vector runs;

    /* Set by blm_codes_settle. */
    unsigned bucket_bits, cell_bits;
    uint32_t *slices;       /* for each bucket and one more, where it starts in each run */
    uint64_t *codes_before; /* for each cell and one more; the last is the distinct codes */
};

/* Adds the keys of a checked view, up to the first that is not of the type. */
bloomline_status blm_codes_add(struct blm_codes *codes, const struct blm_hasher *hasher,
                               const bloomline_keys *keys, unsigned threads);

/* Adds codes that were made elsewhere. This is the way in for those with shared bits. */
bloomline_status blm_codes_append(struct blm_codes *codes, const uint64_t *more, size_t count);

/* Ends the adding. */
bloomline_status blm_codes_settle(struct blm_codes *codes, uint64_t prefixes, unsigned threads);

/* These two take the distinct codes whose `bits` high bits are `prefix`. The bits are few enough
 * that a prefix has thousands of codes, or that there are at most the `prefixes` given above. */
size_t blm_codes_count(const struct blm_codes *codes, unsigned bits, size_t prefix);
void blm_codes_copy(const struct blm_codes *codes, unsigned bits, size_t prefix, uint64_t *to);

void blm_codes_free(struct blm_codes *codes);

/* Copies all but the repeats of recent hashes or codes, and returns their number. This keeps a very
 * common key from swelling its bucket or slice. `to` may be `from`. */
size_t blm_copy_unless_recent(uint64_t *to, const uint64_t *from, size_t count);

#endif
