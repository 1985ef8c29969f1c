/* The screen's first step, which sees each byte only as a bit. It sorts the bytes of many blocks
 * into classes, finds patterns in several blocks at once, and then lists the ends of the tokens. */
#include "kernel/lanes.h"

/* A bit for each of the 64 bytes that end with a block. */
enum { DOTS, COLONS, SLASHES, DIGITS, BACKSLASHES, PERCENTS, SIGNS, OTHER_NAME_BYTES, CLASSES };

/* Blocks at a time, so that their bits stay in the nearest cache. */
enum { GROUP = 64, LANE_COUNT = sizeof(lanes) / sizeof(uint64_t) };

struct group {
    _Alignas(64) uint64_t classes[CLASSES][GROUP];
    /* A bit for each byte of the block alone. */
    uint64_t names[GROUP], odd[GROUP];
    uint64_t marks[BLM_TOKEN_SORTS][GROUP], ends[BLM_TOKEN_SORTS][GROUP];
    uint64_t is_open[BLM_TOKEN_SORTS][1 + GROUP]; /* a marked token reaches into this block */
};

#define BLOCK_BITS ((UINT64_C(1) << BLM_BLOCK) - 1)

BLM_INLINE void classify(struct group *group, size_t block, stretch text) {
    group->classes[DOTS][block] = bits_of(equal(text, '.'));
    group->classes[COLONS][block] = bits_of(equal(text, ':'));
    group->classes[SLASHES][block] = bits_of(equal(text, '/'));
    group->classes[DIGITS][block] = bits_of(within(text, '0', '9'));
    group->classes[BACKSLASHES][block] = bits_of(equal(text, '\\'));
    group->classes[PERCENTS][block] = bits_of(equal(text, '%'));
    group->classes[SIGNS][block] = bits_of(within(text, '#', ')'));
    group->classes[OTHER_NAME_BYTES][block] = bits_of(
        either(within(lower_case(text), 'a', 'z'), either(equal(text, '-'), equal(text, '_'))));
}

/* For a block that is not wholly inside the text, history included. Zeros are in no class.
 * This and the next return whether all is ASCII. */
static bool classify_edge(struct group *group, size_t block, struct blm_text text, size_t at) {
    char padded[BLM_HISTORY + BLM_BLOCK] = {0};
    const size_t before = blm_min(at, BLM_HISTORY);
    if (at <= text.size)
        memcpy(padded + BLM_HISTORY - before, text.at + at - before,
               before + blm_min(text.size - at, BLM_BLOCK));
    classify(group, block, load_stretch(padded));
    return is_ascii(load_stretch(padded));
}

static bool classify_group(struct group *group, size_t count, struct blm_text text, size_t start) {
    const size_t whole = blm_min((text.size - start) / BLM_BLOCK, count);
    size_t block = 0;
    bool edges_are_ascii = start > 0 || classify_edge(group, block++, text, 0);
    stretch all = {0};
    for (; block < whole; block++) {
        const stretch next = load_stretch(text.at + start + block * BLM_BLOCK - BLM_HISTORY);
        classify(group, block, next);
        all = overlay(all, next);
    }
    for (; block < count; block++)
        edges_are_ascii &= classify_edge(group, block, text, start + block * BLM_BLOCK);
    return edges_are_ascii && is_ascii(all);
}

/* The ends of the runs that start just after the marks. A sum carries along a run of ones. */
BLM_INLINE lanes after_runs(lanes marks, lanes runs) {
    return ((marks << 1) + runs) & ~runs;
}

BLM_INLINE void store_marks(struct group *group, size_t block, size_t sort, lanes marks,
                            lanes names) {
    store_lanes(&group->marks[sort][block], marks);
    store_lanes(&group->is_open[sort][block + 1], ((marks & names) + names) >> BLM_BLOCK);
}

BLM_INLINE void find_marks(struct group *group, size_t block) {
    const lanes dots = load_lanes(&group->classes[DOTS][block]);
    const lanes colons = load_lanes(&group->classes[COLONS][block]);
    const lanes slashes = load_lanes(&group->classes[SLASHES][block]);
    const lanes digits = load_lanes(&group->classes[DIGITS][block]);
    const lanes backslashes = load_lanes(&group->classes[BACKSLASHES][block]);
    const lanes percents = load_lanes(&group->classes[PERCENTS][block]);
    const lanes signs = load_lanes(&group->classes[SIGNS][block]);
    const lanes labels = digits | load_lanes(&group->classes[OTHER_NAME_BYTES][block]);
    const lanes names = (labels | dots) >> BLM_HISTORY;

    const lanes pairs = digits & digits << 1;
    const lanes octets = digits & ~(pairs & pairs << 2);
    const lanes third_dots = after_runs(after_runs(dots, octets) & dots, octets) & dots;
    const lanes after_slashes = slashes << 1 & slashes << 2;
    store_marks(group, block, BLM_ADDRESS_TOKENS, third_dots >> BLM_HISTORY, names);
    store_marks(group, block, BLM_NAME_TOKENS,
                ((dots << 1 & ~digits) | after_slashes) >> BLM_HISTORY, names);
    store_lanes(&group->names[block], names);

    /* An IPv6 address has "::" or six colons, and so four in one of two blocks. A time has three.
     */
    lanes chained = colons;
    for (int i = 0; i < 3; i++) chained = after_runs(chained, labels) & colons;
    /* Escapes of ASCII, such as %2E and \x2e, can hide every dot, and a URL's host can be a number.
     */
    const lanes escapes = ((percents << 1 | backslashes << 2 | after_slashes) & digits) |
                          (slashes << 1 & backslashes);
    /* Those of a wide dot may have no digit there: %EF%BD%A1, \xef\xbd\xa1, \uff0e. */
    const lanes wide_dots =
        (percents << 3 & percents) |
        (backslashes << 4 & labels << 3 & labels << 2 & labels << 1 & (digits | backslashes));
    /* One class, from # to ), serves for XML's &#46; and for the (3) before a counted label. */
    const lanes signed_numbers = (signs << 2 & signs << 1 & labels) |
                                 ((signs << 2 | (signs << 3 & digits << 2)) & digits << 1 & signs);
    const lanes doubles = (colons & colons << 1) | (dots & dots << 1);
    /* A mark is carried over one edge only, so a token that fills a block goes to the reader. */
    const lanes is_filled = (names + 1) >> BLM_BLOCK;
    store_lanes(&group->odd[block],
                (chained | escapes | wide_dots | signed_numbers | doubles) >> BLM_HISTORY |
                    is_filled);
}

/* The first byte after each token that holds a mark. A mark outside any token stands for itself. */
BLM_INLINE lanes find_ends(const struct group *group, size_t block, size_t sort) {
    const lanes names = load_lanes(&group->names[block]);
    const lanes marks =
        load_lanes(&group->marks[sort][block]) | load_lanes(&group->is_open[sort][block]);
    return (((marks & names) + names) | marks) & ~names & BLOCK_BITS;
}

/* The first two are written whether they are there or not, which saves mispredictions. */
BLM_INLINE uint32_t *list_bits(uint32_t *to, uint64_t bits, size_t base) {
    uint32_t *end = to + __builtin_popcountll(bits);
    for (;; to += 2) {
        const uint64_t rest = bits & (bits - 1);
        blm_store64(to, (base + lowest_bit(bits)) | (base + lowest_bit(rest)) << 32);
        bits = rest & (rest - 1);
        if (__builtin_expect(!bits, 1)) return end;
    }
}

static void list_group(struct blm_window *window, const struct group *group, size_t first,
                       size_t count) {
    struct blm_ends *names = &window->ends[BLM_NAME_TOKENS];
    struct blm_ends *addresses = &window->ends[BLM_ADDRESS_TOKENS];
    uint32_t *name = names->at + names->count, *address = addresses->at + addresses->count;
    for (size_t block = 0; block < count; block++) {
        const size_t byte = (first + block) * (BLM_BLOCK / 8);
        blm_store64(window->name_bits + 8 + byte, group->names[block]);
        blm_store64(window->dot_bits + 8 + byte, group->classes[DOTS][block] >> BLM_HISTORY);
        blm_store64((uint8_t *)window->kept + byte, group->odd[block]);
        address = list_bits(address, group->ends[BLM_ADDRESS_TOKENS][block], 8 * byte);
        name = list_bits(name, group->ends[BLM_NAME_TOKENS][block], 8 * byte);
    }
    names->count = (size_t)(name - names->at);
    addresses->count = (size_t)(address - addresses->at);
}

/* `count` is a multiple of 8, and so of LANE_COUNT, and its blocks fill whole words of `kept`. */
static void mark_group(struct blm_window *window, struct blm_text text, size_t start, size_t first,
                       size_t count) {
    struct group group;
    window->is_ascii &= classify_group(&group, count, text, start + first * BLM_BLOCK);
    for (size_t block = 0; block < count; block += LANE_COUNT) find_marks(&group, block);
    for (size_t sort = 0; sort < BLM_TOKEN_SORTS; sort++) {
        group.is_open[sort][0] = window->ends[sort].is_open;
        window->ends[sort].is_open = group.is_open[sort][count];
    }
    for (size_t block = 0; block < count; block += LANE_COUNT) {
        const lanes addresses = find_ends(&group, block, BLM_ADDRESS_TOKENS);
        store_lanes(&group.ends[BLM_ADDRESS_TOKENS][block], addresses);
        store_lanes(&group.ends[BLM_NAME_TOKENS][block],
                    find_ends(&group, block, BLM_NAME_TOKENS) & ~addresses);
    }
    list_group(window, &group, first, count);
}

static void mark_window(struct blm_window *window, struct blm_text text, size_t start) {
    const size_t blocks = blm_min((text.size - start) / BLM_BLOCK + 1, BLM_WINDOW_BLOCKS);
    blm_store64(window->name_bits, start ? blm_load64(window->name_bits + BLM_WINDOW / 8) : 0);
    blm_store64(window->dot_bits, start ? blm_load64(window->dot_bits + BLM_WINDOW / 8) : 0);
    for (size_t sort = 0; sort < BLM_TOKEN_SORTS; sort++) {
        window->ends[sort].count = 0;
        if (start == 0) window->ends[sort].is_open = false;
    }
    window->is_ascii = true;
    for (size_t first = 0; first < blocks; first += GROUP)
        mark_group(window, text, start, first, blm_min((blocks - first + 7) / 8 * 8, GROUP));
}
