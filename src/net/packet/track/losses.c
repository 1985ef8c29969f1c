#include "net/packet/track/losses.h"

enum { BLOCK = 1 << 14, BLOCKS_A_PERIOD = 1 << 20 };

static const double FALSE_LOSSES = 0.001;

bloomline_status blm_losses_init(struct blm_losses *losses, uint64_t seed) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.seed = losses->seed = seed;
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

/* A filter takes a key's cache line from the high half of its hash. The blocks of a stream differ
 * only in the low half, so a stretch costs one wait for memory. */
static uint64_t hash_block(uint64_t stream_hash, uint32_t start, size_t index) {
    const uint32_t mixed = (uint32_t)(start + index * BLOCK) / BLOCK * 0x9E3779B1U;
    return stream_hash ^ mixed;
}

static size_t count_blocks(uint32_t start, size_t size) {
    return (start % BLOCK + size + BLOCK - 1) / BLOCK;
}

void blm_lose_stretch(struct blm_losses *losses, const struct blm_flow_key *stream, uint32_t start,
                      size_t size) {
    struct blm_loss_period *period = &losses->current;
    const uint64_t hash = bloomline_hash(stream->bytes, stream->size, losses->seed);
    period->has_stretches = true;
    for (size_t i = 0; i < count_blocks(start, size); i++) {
        const uint64_t block = hash_block(hash, start, i);
        if (bloomline_add_batch(period->stretches, bloomline_keys_hashes(&block, losses->seed, 1),
                                NULL))
            period->has_everything = true;
    }
}

static bool holds(const struct blm_loss_period *period, bloomline_keys block) {
    return period->has_everything ||
           (period->has_stretches && bloomline_contains_batch(period->stretches, block, NULL));
}

bool blm_stretch_is_lost(const struct blm_losses *losses, const struct blm_flow_key *stream,
                         uint32_t start, size_t size) {
    if (!size || !blm_has_lost_stretches(losses)) return false;
    const uint64_t hash = bloomline_hash(stream->bytes, stream->size, losses->seed);
    for (size_t i = 0; i < count_blocks(start, size); i++) {
        const uint64_t block = hash_block(hash, start, i);
        const bloomline_keys key = bloomline_keys_hashes(&block, losses->seed, 1);
        if (holds(&losses->current, key) || holds(&losses->previous, key)) return true;
    }
    return false;
}
