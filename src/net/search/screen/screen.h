/* The screen keeps the reader from most of the text. It runs in three steps on a window at a time:
 *
 *   1. Vectors find the ends of the tokens that have a dot, and the marks of escapes and of IPv6.
 *   2. Each plain token becomes a number: its address, or a key from the bytes of its name.
 *   3. The numbers are looked up in batches.
 *
 * The reader gets the words whose numbers may be listed, and all that are not plain. So the screen
 * may pass too much, and never changes a result. */
#ifndef BLM_SEARCH_SCREEN_H
#define BLM_SEARCH_SCREEN_H

#include "net/search/read/log_reader.h"
#include "support/isa.h"

/* Which labels of a name a key stands for. Exact entries are found by all of them, and wildcards
 * and URLs by the last two, or by the only one. */
enum blm_reach { BLM_ALL_LABELS, BLM_LAST_LABEL, BLM_LAST_TWO_LABELS, BLM_REACHES };

struct blm_log_screen {
    const bloomline_blocklist *list;
    bloomline_filter *keys; /* of its names, and the addresses of its URLs; NULL if it has none */
    bool has_reach[BLM_REACHES];
    bool has_urls, has_url_addresses, has_url_ipv6;
    bool passes_all; /* the list does not show its names */
};

/* Free `keys` after a failure too. */
bloomline_status blm_log_screen_start(struct blm_log_screen *screen,
                                      const bloomline_blocklist *list);

/* False if no URL entry can match on this host. */
bool blm_may_have_urls(const struct blm_log_screen *screen, const struct blm_host *host);

/* Of the `size` bytes before `end`, in either case. It reads 8 bytes or more, and `size` is not 0.
 * It takes no branch, and may ignore some bytes of a long name. */
BLM_INLINE uint64_t blm_name_key(const char *end, size_t size, enum blm_reach reach) {
    const uint64_t lower = UINT64_C(0x2020202020202020);
    const size_t read = blm_max(size, 8), extra_bits = 8 * (read - size);
    const uint64_t head = (blm_load64(end - read) | lower) >> extra_bits;
    const uint64_t middle = (blm_load64(end - read / 2 - 4) | lower) >> extra_bits;
    const uint64_t tail = (blm_load64(end - 8) | lower) >> extra_bits;
    return head * UINT64_C(0x9E3779B97F4A7C15) + (middle << 29 | middle >> 35) + tail + reach;
}

enum {
    /* A block is the 56 bytes that one step takes on. The step loads the 8 before them too, so that
     * short patterns need no carry from block to block. */
    BLM_BLOCK = 56,
    BLM_HISTORY = 8,
    BLM_WINDOW_BLOCKS = 192,
    BLM_WINDOW = BLM_BLOCK * BLM_WINDOW_BLOCKS
};

enum { BLM_NAME_TOKENS, BLM_ADDRESS_TOKENS, BLM_TOKEN_SORTS };

struct blm_ends {
    size_t count;
    bool is_open; /* a token of this sort reaches into the next block */
    uint32_t at[BLM_WINDOW + 2];
};

/* Positions are from the window's start. The arrays of bits have one for each byte. */
struct blm_window {
    struct blm_ends ends[BLM_TOKEN_SORTS];
    uint8_t name_bits[8 + BLM_WINDOW / 8 + 1]; /* these two start 64 bits before the window */
    uint8_t dot_bits[8 + BLM_WINDOW / 8 + 1];
    uint64_t kept[BLM_WINDOW / 64 + 1]; /* where the reader must look */
    bool is_ascii;
};

/* Sets window->kept for the window at `start`. The windows of a text come in order, and the last
 * reaches past its end. With a NULL screen, every token is kept. */
typedef void blm_screen_step(const struct blm_log_screen *screen, struct blm_text text,
                             size_t start, struct blm_window *window);

blm_screen_step blm_screen_window_baseline, blm_screen_window_avx2, blm_screen_window_avx512;

/* NULL for BLM_ISA_NONE. */
static inline blm_screen_step *blm_screen_step_for(enum blm_isa isa) {
#if defined(__x86_64__)
    if (isa == BLM_ISA_AVX512) return blm_screen_window_avx512;
    if (isa == BLM_ISA_AVX2) return blm_screen_window_avx2;
#endif
    return isa == BLM_ISA_NONE ? NULL : blm_screen_window_baseline;
}

/* Gives the reader the words of its text that pass. */
void blm_read_screened(struct blm_reader *reader, blm_screen_step *step,
                       const struct blm_log_screen *screen, struct blm_window *window);

#endif
