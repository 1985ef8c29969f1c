/* The forms in which bytes come packed or encoded, for text/source.c. */
#ifndef BLM_TEXT_CODECS_H
#define BLM_TEXT_CODECS_H

#include "support/text.h"

enum { BLM_LONGEST_SIGNATURE = 10, BLM_LARGEST_WINDOW_LOG = 31 };

/* A step moves both on. */
struct blm_flow {
    struct blm_text in;
    char *out;
    size_t room;
};

enum blm_step {
    BLM_STEP_WITHIN,  /* a member, so the input must not end here */
    BLM_STEP_BETWEEN, /* members, or characters */
    BLM_STEP_DAMAGED,
    BLM_STEP_NO_MEMORY,
    BLM_STEP_WINDOW_TOO_LARGE
};

struct blm_codec {
    const char *name;
    size_t state_size; /* it starts as zeros */
    enum blm_step (*step)(void *state, struct blm_flow *flow);
    void (*end)(void *state);
};

/* Each goes by the first bytes, and gives NULL for plain ones. */
const struct blm_codec *blm_find_packing(struct blm_text start);
const struct blm_codec *blm_find_encoding(struct blm_text start);

#endif
