/* The screen, once. An instruction set defines these and then includes this file:
 *
 *   SCREEN_SYMBOL
 *   lanes                          a vector of 64-bit numbers
 *   stretch, load_stretch(from)    64 bytes at any alignment
 *   lower_case(stretch)            with 0x20 set in each
 *   matches                        a truth for each of 64 bytes, from the next three
 *   equal(stretch, c), within(stretch, first, last), either(matches, matches)
 *   bits_of(matches)
 *   overlay(stretch, stretch), is_ascii(stretch)      the first ORs their bytes
 */
#include "net/blocklist/address.h"
#include "net/blocklist/lookup/lookup.h"
#include "support/bitmap.h"

/* Anything, for no bits. */
BLM_INLINE size_t lowest_bit(uint64_t bits) {
#ifdef __BMI__
    return __builtin_ia32_tzcnt_u64(bits);
#else
    return (size_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

#include "net/search/screen/marks.h"
#ifdef __AVX2__
#include "net/search/screen/octets.h"
#else
#define parse_address blm_parse_dotted
#endif

/* A token's size is read from one word of bits, so a longer one goes to the reader. */
enum { BATCH = 256, TOO_LONG = 56, LOOK_BEHIND = 64 };

/* What, at each of these places of a token, makes it more than a plain address or name. */
enum { BEFORE_NAME = 1, FIRST = 2, LAST = 4, AFTER = 8 };

#define OPENER (BEFORE_NAME | AFTER)
#define OPENERS_8 OPENER, OPENER, OPENER, OPENER, OPENER, OPENER, OPENER, OPENER
#define OPENERS_32 OPENERS_8, OPENERS_8, OPENERS_8, OPENERS_8

/* clang-format off */
static const uint8_t oddities[256] = {
    ['['] = BEFORE_NAME, [';'] = BEFORE_NAME, /* these may be in a colour code */
    ['#'] = BEFORE_NAME, ['%'] = OPENER, ['\\'] = OPENER,
    ['.'] = FIRST | LAST, ['-'] = FIRST | LAST, ['_'] = LAST,
    [0x80] = OPENERS_32, OPENERS_32, OPENERS_32, OPENERS_32};
/* clang-format on */

BLM_INLINE unsigned oddity(char byte, unsigned place) {
    return oddities[(unsigned char)byte] & place;
}

/* The bits of the 56 bytes before `at`, the nearest on top, and then at least one zero. */
BLM_INLINE uint64_t bits_before(const uint8_t *bits, size_t at) {
    return blm_load64(bits + at / 8 + 1) << (8 - at % 8);
}

BLM_INLINE size_t leading_ones(uint64_t bits) {
    return (size_t)__builtin_clzll(~bits);
}

BLM_INLINE void keep(struct blm_window *window, size_t at) {
    blm_set_bit_if(window->kept, at, true);
}

static void keep_each(struct blm_window *window, const uint32_t *ends, size_t count) {
    for (size_t i = 0; i < count; i++) keep(window, ends[i]);
}

static void keep_present(const struct blm_log_screen *screen, struct blm_window *window,
                         const uint64_t *keys, const uint32_t *ends, size_t count) {
    uint64_t present[BLOOMLINE_BITMAP_WORDS(BATCH)];
    if (bloomline_contains_batch(screen->keys, bloomline_keys_u64(keys, count), present))
        BLM_FOR_EACH_BIT(i, present, count) keep(window, ends[i]);
}

/* Of an address with no leading zeros. With them, it is octal if it is a URL's host. */
BLM_INLINE size_t shortest_size(uint32_t address) {
    const uint64_t ones = UINT64_C(0x0001000100010001);
    const uint64_t octets = (address | (uint64_t)address << 24) & 0xFF * ones;
    const uint64_t tens = (octets + (256 - 10) * ones) >> 8 & ones;
    const uint64_t hundreds = (octets + (256 - 100) * ones) >> 8 & ones;
    return sizeof "0.0.0.0" - 1 + ((tens + hundreds) * ones >> 48);
}

/* In these, `text` is the window's first byte. */
static void screen_addresses(const struct blm_log_screen *screen, struct blm_window *window,
                             const char *text, const uint32_t *ends, size_t count) {
    uint32_t addresses[BATCH];
    for (size_t i = 0; i < count; i++) {
        const char *end = text + ends[i];
        const size_t size = leading_ones(bits_before(window->name_bits, ends[i]));
        const struct blm_text token = {end - size, size - (end[-1] == '.')};
        addresses[i] = 0;
        if (!parse_address(token, &addresses[i]) || (token.size != shortest_size(addresses[i])) |
                                                        oddity(*end, AFTER) | (token.at[-1] == '%'))
            keep(window, ends[i]);
    }
    struct blm_hit hits[BATCH];
    for (size_t i = blm_lookup_ipv4(screen->list, addresses, count, hits); i--;)
        keep(window, ends[hits[i].index]);
    if (!screen->has_url_addresses) return;
    uint64_t keys[BATCH];
    for (size_t i = 0; i < count; i++) keys[i] = addresses[i];
    /* With no filter, every key is present. */
    keep_present(screen, window, keys, ends, count);
}

/* The size of the last one or two labels of a name of `size` bytes. */
BLM_INLINE size_t suffix_size(uint64_t dots, size_t size, enum blm_reach reach) {
    if (reach == BLM_LAST_TWO_LABELS) dots &= ~(UINT64_C(1) << (63 - __builtin_clzll(dots | 1)));
    return blm_min((size_t)__builtin_clzll(dots | 1), size);
}

/* The first pass over some names also keeps those that are not plain. */
BLM_INLINE void make_keys(struct blm_window *window, const char *text, const uint32_t *ends,
                          size_t count, enum blm_reach reach, bool is_first, uint64_t *keys) {
    for (size_t i = 0; i < count; i++) {
        const char *after = text + ends[i];
        const size_t whole = leading_ones(bits_before(window->name_bits, ends[i]));
        const char *first = after - whole;
        const bool has_closing_dot = after[-1] == '.';
        const char *end = after - has_closing_dot;
        size_t size = whole - has_closing_dot;
        /* An arrow beside it may be tcpdump's, with a port as the last label. */
        if (is_first &&
            __builtin_expect(oddity(first[-1], BEFORE_NAME) | oddity(*first, FIRST) |
                                 oddity(end[-1], LAST) | oddity(*after, AFTER) |
                                 (whole >= TOO_LONG) | (after[1] == '>') | (first[-2] == '>'),
                             0))
            keep(window, ends[i]);
        if (reach != BLM_ALL_LABELS)
            size =
                suffix_size(bits_before(window->dot_bits, ends[i]) << has_closing_dot, size, reach);
        keys[i] = blm_name_key(end, blm_max(size, 1), reach);
    }
}

BLM_INLINE void screen_reach(const struct blm_log_screen *screen, struct blm_window *window,
                             const char *text, const uint32_t *ends, size_t count,
                             enum blm_reach reach, bool *is_first) {
    if (!screen->has_reach[reach]) return;
    uint64_t keys[BATCH];
    if (*is_first)
        make_keys(window, text, ends, count, reach, true, keys);
    else
        make_keys(window, text, ends, count, reach, false, keys);
    *is_first = false;
    keep_present(screen, window, keys, ends, count);
}

static void screen_names(const struct blm_log_screen *screen, struct blm_window *window,
                         const char *text, const uint32_t *ends, size_t count) {
    if (screen->passes_all) keep_each(window, ends, count);
    bool is_first = true;
    screen_reach(screen, window, text, ends, count, BLM_ALL_LABELS, &is_first);
    screen_reach(screen, window, text, ends, count, BLM_LAST_TWO_LABELS, &is_first);
    screen_reach(screen, window, text, ends, count, BLM_LAST_LABEL, &is_first);
}

typedef void token_step(const struct blm_log_screen *screen, struct blm_window *window,
                        const char *text, const uint32_t *ends, size_t count);

/* Tokens near either end of the text are kept, so that the others can read around themselves. */
BLM_INLINE void screen_tokens(const struct blm_log_screen *screen, struct blm_window *window,
                              struct blm_text text, size_t start, const struct blm_ends *ends,
                              token_step *step) {
    size_t first = 0, end = screen ? ends->count : 0;
    while (first < end && start + ends->at[first] <= LOOK_BEHIND) first++;
    while (end > first && start + ends->at[end - 1] + 1 >= text.size) end--;
    keep_each(window, ends->at, first);
    keep_each(window, ends->at + end, ends->count - end);
    for (; first < end; first += BATCH)
        step(screen, window, text.at + start, ends->at + first, blm_min(end - first, BATCH));
}

void SCREEN_SYMBOL(const struct blm_log_screen *screen, struct blm_text text, size_t start,
                   struct blm_window *window) {
    mark_window(window, text, start);
    screen_tokens(screen, window, text, start, &window->ends[BLM_ADDRESS_TOKENS], screen_addresses);
    screen_tokens(screen, window, text, start, &window->ends[BLM_NAME_TOKENS], screen_names);
}
