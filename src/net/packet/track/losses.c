#include "net/packet/track/losses.h"

enum { BLOCK = 1 << 14, BLOCKS_A_PERIOD = 1 << 20 };

static const double FALSE_LOSSES = 0.001;

bloomline_status blm_losses_init(struct blm_losses *losses, uint64_t seed) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.seed = seed;
    options.flags = BLOOMLINE_NO_HUGE_PAGES;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_status status =
        bloomline_create(&losses->current.stretches, BLOCKS_A_PERIOD, FALSE_LOSSES, &options);
    if (!status)
        status =
            bloomline_create(&losses->previous.stretches, BLOCKS_A_PERIOD, FALSE_LOSSES, &options);
    if (!status) status = bloomline_describe(losses->current.stretches, &info);
    losses->bytes = 2 * info.bytes;
    return status;
}

void blm_losses_destroy(struct blm_losses *losses) {
    bloomline_free(losses->current.stretches);
    bloomline_free(losses->previous.stretches);
}

static void begin_period(struct blm_losses *losses) {
    const struct blm_loss_period ended = losses->previous;
    if (ended.has_stretches) bloomline_clear(ended.stretches);
    losses->previous = losses->current;
    losses->current = (struct blm_loss_period){.stretches = ended.stretches};
}

/* Captures come in any order, so time can also jump back. */
void blm_losses_age(struct blm_losses *losses, uint64_t now, uint64_t idle_time) {
    const uint64_t age = blm_max(now, losses->since) - blm_min(now, losses->since);
    if (age <= idle_time) return;
    begin_period(losses);
    if (age / 2 > idle_time) begin_period(losses);
    losses->since = now;
}

struct block_key {
    uint32_t number;
    uint8_t stream[BLOOMLINE_FLOW_TABLE_LONGEST_KEY];
};

static size_t count_blocks(uint32_t start, size_t size) {
    return (start % BLOCK + size + BLOCK - 1) / BLOCK;
}

/* Returns the key's size. */
static size_t name_block(struct block_key *key, const struct blm_flow_key *stream, uint32_t start,
                         size_t index) {
    key->number = (uint32_t)(start + index * BLOCK) / BLOCK;
    memcpy(key->stream, stream->bytes, stream->size);
    return sizeof key->number + stream->size;
}

void blm_lose_stretch(struct blm_losses *losses, const struct blm_flow_key *stream, uint32_t start,
                      size_t size) {
    losses->current.has_stretches = true;
    for (size_t i = 0; i < count_blocks(start, size); i++) {
        struct block_key key;
        const size_t key_size = name_block(&key, stream, start, i);
        losses->current.has_everything |=
            bloomline_add(losses->current.stretches, &key, key_size) != BLOOMLINE_OK;
    }
}

static bool holds(const struct blm_loss_period *period, const struct block_key *key, size_t size) {
    return period->has_everything ||
           (period->has_stretches && bloomline_contains(period->stretches, key, size));
}

bool blm_stretch_is_lost(const struct blm_losses *losses, const struct blm_flow_key *stream,
                         uint32_t start, size_t size) {
    if (!size || !blm_has_lost_stretches(losses)) return false;
    for (size_t i = 0; i < count_blocks(start, size); i++) {
        struct block_key key;
        const size_t key_size = name_block(&key, stream, start, i);
        if (holds(&losses->current, &key, key_size) || holds(&losses->previous, &key, key_size))
            return true;
    }
    return false;
}
