#include "static/codes.h"

#include <stdatomic.h>

#include "kinds/fuse_solver.h"
#include "parallel/tasks.h"
#include "support/memory.h"

enum {
    SHORTEST_RUN = 1 << 10,
    LONGEST_RUN = 256 << 10, /* one huge page */
    BUCKET_CODES = 32 << 10, /* until there are MOST_BUCKET_BITS */
    MOST_BUCKET_BITS = 8,
    CELL_CODES = 2 << 10,
    RECENT_BITS = 11
};

struct run {
    uint64_t *codes;
    size_t first, room; /* `first` counts through all runs */
};

static struct run *runs_of(const struct blm_codes *codes) {
    return codes->runs.data;
}

static size_t run_count(const struct blm_codes *codes) {
    return codes->runs.size / sizeof(struct run);
}

BLM_INLINE size_t high_bits(uint64_t code, unsigned bits) {
    return code >> 1 >> (63 - bits);
}

BLM_INLINE uint64_t rotate_left(uint64_t code, unsigned bits) {
    return code << bits % 64 | code >> (64 - bits) % 64;
}

/* Sorting writes to more places at once than the CPU follows by itself. */
BLM_INLINE void prefetch_next_line(const uint64_t *code) {
    __builtin_prefetch(code + BLM_BLOCK_SIZE / sizeof *code, 1);
}

/* ---- Collecting ---- */

static bool make_room(struct blm_codes *codes, size_t wanted) {
    const struct run *last = run_count(codes) ? runs_of(codes) + run_count(codes) - 1 : NULL;
    for (size_t room = last ? last->first + last->room : 0; room < wanted;) {
        const size_t more = blm_max(blm_max(room, wanted - room), SHORTEST_RUN);
        struct run run = {NULL, room, blm_min(more, LONGEST_RUN)};
        run.codes = blm_pages_allocate(run.room * sizeof *run.codes, codes->huge_pages);
        if (!run.codes || !blm_vector_append(&codes->runs, &run, sizeof run)) {
            blm_pages_free(run.codes, run.room * sizeof *run.codes);
            return false;
        }
        room += run.room;
    }
    return true;
}

struct addition {
    const struct blm_codes *codes;
    const struct blm_hasher *hasher;
    const bloomline_keys *keys;
    const struct run *runs; /* from the first that has room */
    atomic_size_t fitting;
};

static void lower_to(atomic_size_t *least, size_t value) {
    size_t now = *least;
    while (value < now && !atomic_compare_exchange_weak(least, &now, value)) continue;
}

static bloomline_status fill_run(void *context, size_t number, struct blm_vector *scratch) {
    (void)scratch;
    struct addition *addition = context;
    const struct run *run = addition->runs + number;
    const size_t before = addition->codes->count;
    const size_t end = blm_min(run->first + run->room, before + addition->fitting);
    for (size_t next = blm_max(run->first, before); next < end; next += BLM_SPAN) {
        uint64_t *to = run->codes + (next - run->first);
        const size_t count = blm_min(BLM_SPAN, end - next);
        const size_t fitting =
            blm_hash_span(addition->hasher, addition->keys, next - before, count, to, NULL);
        for (size_t i = 0; i < fitting; i++) to[i] = blm_fuse_code(to[i]);
        if (fitting == count) continue;
        lower_to(&addition->fitting, next - before + fitting);
        break;
    }
    return BLOOMLINE_OK;
}

bloomline_status blm_codes_add(struct blm_codes *codes, const struct blm_hasher *hasher,
                               const bloomline_keys *keys, unsigned threads) {
    if (keys->count == 0) return BLOOMLINE_OK;
    if (keys->count > BLM_FUSE_MAX_KEYS - codes->count) return BLOOMLINE_ERROR_LIMIT;
    if (!make_room(codes, codes->count + keys->count)) return BLOOMLINE_ERROR_MEMORY;
    size_t first = run_count(codes) - 1;
    while (runs_of(codes)[first].first > codes->count) first--;
    struct addition addition = {codes, hasher, keys, runs_of(codes) + first, keys->count};
    blm_run_tasks(threads, run_count(codes) - first, fill_run, &addition);
    codes->count += addition.fitting;
    return addition.fitting == keys->count ? BLOOMLINE_OK : BLOOMLINE_ERROR_KEY_TYPE;
}

bloomline_status blm_codes_append(struct blm_codes *codes, const uint64_t *more, size_t count) {
    if (count > BLM_FUSE_MAX_KEYS - codes->count) return BLOOMLINE_ERROR_LIMIT;
    const size_t before = codes->count;
    if (!make_room(codes, before + count)) return BLOOMLINE_ERROR_MEMORY;
    codes->count += count;
    for (size_t number = 0; number < run_count(codes); number++) {
        const struct run run = runs_of(codes)[number];
        const size_t end = blm_min(run.first + run.room, codes->count);
        for (size_t i = blm_max(run.first, before); i < end; i++)
            run.codes[i - run.first] = rotate_left(more[i - before], codes->shared_bits);
    }
    return BLOOMLINE_OK;
}

/* ---- Sorting ---- */

/* Turns the sizes of groups into their starts, and returns the largest. */
static uint32_t sizes_to_starts(uint32_t *sizes, size_t count) {
    uint32_t largest = 0;
    for (uint32_t i = 0, start = 0; i < count; i++) {
        const uint32_t size = sizes[i];
        sizes[i] = start;
        start += size;
        if (size > largest) largest = size;
    }
    return largest;
}

size_t blm_copy_unless_recent(uint64_t *to, const uint64_t *from, size_t count) {
    uint64_t recent[1 << RECENT_BITS];
    for (uint64_t i = 0; i < 1 << RECENT_BITS; i++) recent[i] = ~i << (64 - RECENT_BITS);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t code = to[kept] = from[i];
        uint64_t *last = &recent[high_bits(code, RECENT_BITS)];
        kept += *last != code;
        *last = code;
    }
    return kept;
}

static bloomline_status sort_run(void *context, size_t number, struct blm_vector *scratch) {
    const struct blm_codes *codes = context;
    const struct run run = runs_of(codes)[number];
    const unsigned bits = codes->bucket_bits;
    size_t count = blm_min(run.room, codes->count - blm_min(run.first, codes->count));
    uint64_t *copy = blm_vector_extend(scratch, count * sizeof *copy);
    if (!copy) return BLOOMLINE_ERROR_MEMORY;
    count = blm_copy_unless_recent(copy, run.codes, count);
    uint32_t next[1 << MOST_BUCKET_BITS] = {0};
    for (size_t i = 0; i < count; i++) next[high_bits(copy[i], bits)]++;
    sizes_to_starts(next, (size_t)1 << bits);
    for (size_t i = 0; i < count; i++) {
        uint64_t *to = run.codes + next[high_bits(copy[i], bits)]++;
        prefetch_next_line(to);
        *to = copy[i];
    }
    for (size_t bucket = 0; bucket < (size_t)1 << bits; bucket++)
        codes->slices[(bucket + 1) * run_count(codes) + number] = next[bucket];
    return BLOOMLINE_OK;
}

struct slice {
    uint64_t *codes;
    size_t count;
};

BLM_INLINE struct slice slice_of(const struct blm_codes *codes, size_t bucket, size_t run) {
    const uint32_t *start = codes->slices + bucket * run_count(codes) + run;
    return (struct slice){runs_of(codes)[run].codes + *start, start[run_count(codes)] - *start};
}

/* Copies `count` codes of a bucket, from its code `first` on, out to `buffer` or back from it. */
static void transfer(const struct blm_codes *codes, size_t bucket, size_t first, size_t count,
                     uint64_t *buffer, bool back) {
    for (size_t run = 0; count; run++) {
        const struct slice slice = slice_of(codes, bucket, run);
        const size_t skipped = blm_min(first, slice.count);
        const size_t some = blm_min(count, slice.count - skipped);
        uint64_t *stored = slice.codes + skipped;
        memcpy(back ? stored : buffer, back ? buffer : stored, some * sizeof *buffer);
        first -= skipped;
        count -= some;
        buffer += some;
    }
}

/* Runs the next statement with `code` at each code of a bucket. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_CODE(code, codes, bucket)                                                         \
    for (size_t run = 0; run < run_count(codes); run++)                                            \
        for (struct slice slice = slice_of(codes, bucket, run); slice.count; slice.count = 0)      \
            for (const uint64_t *code = slice.codes; code < slice.codes + slice.count; code++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Moves the distinct codes of sorted[start .. end) down to sorted[kept ..], and returns their end.
 * `seen` is a hash table of places plus one, where those of earlier cells count as free. */
static uint32_t drop_repeats(uint64_t *sorted, uint32_t start, uint32_t end, uint32_t kept,
                             uint32_t *seen, size_t seen_mask) {
    const uint32_t earlier = kept;
    for (uint32_t i = start; i < end; i++) {
        const uint64_t code = sorted[i];
        size_t place = (code ^ code >> 24) & seen_mask;
        while (seen[place] > earlier && sorted[seen[place] - 1] != code)
            place = (place + 1) & seen_mask;
        if (seen[place] > earlier) continue;
        sorted[kept++] = code;
        seen[place] = kept;
    }
    return kept;
}

static bloomline_status sort_bucket(void *context, size_t bucket, struct blm_vector *scratch) {
    const struct blm_codes *codes = context;
    const unsigned bits = codes->cell_bits;
    const size_t cells = (size_t)1 << (bits - codes->bucket_bits);
    size_t count = 0;
    for (size_t run = 0; run < run_count(codes); run++) count += slice_of(codes, bucket, run).count;
    if (count > UINT32_MAX) return BLOOMLINE_ERROR_LIMIT;

    uint32_t *next = blm_vector_extend(scratch, (cells + cells % 2) * sizeof *next);
    if (!next) return BLOOMLINE_ERROR_MEMORY;
    memset(next, 0, cells * sizeof *next);
    FOR_EACH_CODE(code, codes, bucket) next[high_bits(*code, bits) & (cells - 1)]++;
    const size_t largest = sizes_to_starts(next, cells);
    size_t seen_size = 1;
    while (seen_size < 4 * largest) seen_size *= 2;

    uint64_t *sorted =
        blm_vector_extend(scratch, count * sizeof *sorted + seen_size * sizeof *next);
    if (!sorted) return BLOOMLINE_ERROR_MEMORY;
    next = scratch->data;
    FOR_EACH_CODE(code, codes, bucket) {
        uint64_t *to = sorted + next[high_bits(*code, bits) & (cells - 1)]++;
        prefetch_next_line(to);
        *to = *code;
    }

    uint32_t *seen = memset(sorted + count, 0, seen_size * sizeof *seen);
    uint32_t kept = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const uint32_t earlier = kept;
        const uint32_t end = next[cell]; /* NOLINT(clang-analyzer-core.*): all were zeroed */
        kept = drop_repeats(sorted, cell ? next[cell - 1] : 0, end, kept, seen, seen_size - 1);
        codes->codes_before[bucket * cells + cell + 1] = kept - earlier;
    }
    transfer(codes, bucket, 0, kept, sorted, true);
    return BLOOMLINE_OK;
}

static unsigned bits_to_split(size_t count, size_t most) {
    unsigned bits = 0;
    while (count >> bits > most) bits++;
    return bits;
}

bloomline_status blm_codes_settle(struct blm_codes *codes, uint64_t prefixes, unsigned threads) {
    codes->bucket_bits =
        (unsigned)blm_min(bits_to_split(codes->count, BUCKET_CODES), MOST_BUCKET_BITS);
    codes->cell_bits =
        (unsigned)blm_max(bits_to_split(codes->count, CELL_CODES), bits_to_split(prefixes, 1));
    const size_t buckets = (size_t)1 << codes->bucket_bits;
    const size_t cells = (size_t)1 << codes->cell_bits;
    codes->slices = calloc((buckets + 1) * run_count(codes) + 1, sizeof *codes->slices);
    codes->codes_before = calloc(cells + 1, sizeof *codes->codes_before);
    if (!codes->slices || !codes->codes_before) return BLOOMLINE_ERROR_MEMORY;
    bloomline_status status = blm_run_tasks(threads, run_count(codes), sort_run, codes);
    if (status == BLOOMLINE_OK) status = blm_run_tasks(threads, buckets, sort_bucket, codes);
    for (size_t cell = 0; cell < cells; cell++)
        codes->codes_before[cell + 1] += codes->codes_before[cell];
    return status;
}

/* ---- Handing out ---- */

static size_t codes_before(const struct blm_codes *codes, unsigned bits, size_t prefix) {
    return codes->codes_before[prefix << (codes->cell_bits - bits)];
}

size_t blm_codes_count(const struct blm_codes *codes, unsigned bits, size_t prefix) {
    return codes_before(codes, bits, prefix + 1) - codes_before(codes, bits, prefix);
}

void blm_codes_copy(const struct blm_codes *codes, unsigned bits, size_t prefix, uint64_t *to) {
    size_t next = codes_before(codes, bits, prefix);
    const size_t end = codes_before(codes, bits, prefix + 1);
    for (size_t bucket = prefix << codes->bucket_bits >> bits; next < end; bucket++) {
        const size_t start = codes_before(codes, codes->bucket_bits, bucket);
        const size_t count =
            blm_min(codes_before(codes, codes->bucket_bits, bucket + 1), end) - next;
        transfer(codes, bucket, next - start, count, to, false);
        for (size_t i = 0; codes->shared_bits && i < count; i++)
            to[i] = rotate_left(to[i], 64 - codes->shared_bits);
        to += count;
        next += count;
    }
}

void blm_codes_free(struct blm_codes *codes) {
    for (size_t i = 0; i < run_count(codes); i++)
        blm_pages_free(runs_of(codes)[i].codes, runs_of(codes)[i].room * sizeof(uint64_t));
    free(codes->runs.data);
    free(codes->slices);
    free(codes->codes_before);
}
