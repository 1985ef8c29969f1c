/* Searching: the screen, then the reader, then the blocklist's own lookups on a batch of readings.
 */
#include <stdlib.h>

#include "net/blocklist/lookup/lookup.h"
#include "net/search/screen/screen.h"

struct bloomline_searcher {
    struct blm_log_screen screen;
    blm_screen_step *step;
};

bloomline_status bloomline_searcher_create(bloomline_searcher **out,
                                           const bloomline_blocklist *blocklist) {
    if (out) *out = NULL;
    if (!out || !blocklist) return BLOOMLINE_ERROR_ARGUMENT;
    bloomline_searcher *searcher = malloc(sizeof *searcher);
    if (!searcher) return BLOOMLINE_ERROR_MEMORY;
    searcher->step = blm_screen_step_for(blm_isa_of_kernel(NULL));
    bloomline_status status = blm_log_screen_start(&searcher->screen, blocklist);
    if (!searcher->step) status = BLOOMLINE_ERROR_KERNEL;
    if (status == BLOOMLINE_OK)
        *out = searcher;
    else
        bloomline_searcher_free(searcher);
    return status;
}

void bloomline_searcher_free(bloomline_searcher *searcher) {
    if (searcher) bloomline_free(searcher->screen.keys);
    free(searcher);
}

enum { BATCH = 128 };

/* The readings that wait for their lookup. */
struct batch {
    size_t count, text_size;
    bloomline_indicator readings[BATCH];
    const void *texts[BATCH];
    size_t sizes[BATCH];
    char text[BLM_INDICATOR_ROOM];
};

struct search {
    const bloomline_blocklist *list;
    bloomline_hit_callback *on_hit;
    void *context;
    bool stopped;
    /* Of the current place, whose readings may lie in two batches. */
    enum blm_verdict verdict;
    bloomline_search_hit hit;
    bool host_was_hit;
    struct batch batch;
    char hit_text[BLM_INDICATOR_ROOM];
    struct blm_reader reader;
    struct blm_window window;
};

static void close_place(struct search *search) {
    if (search->verdict == BLM_BLOCKED && !search->stopped && !search->host_was_hit) {
        search->stopped = !search->on_hit(search->context, &search->hit);
        search->host_was_hit = true;
    }
    search->verdict = BLM_UNLISTED;
}

static void look_up_batch(struct search *search) {
    struct batch *batch = &search->batch;
    struct blm_hit hits[BATCH];
    const size_t hit_count =
        blm_lookup_texts(search->list, batch->texts, batch->sizes, batch->count, hits);
    for (size_t i = 0, next = 0; i < batch->count; i++) {
        const bloomline_indicator *reading = &batch->readings[i];
        if (!reading->is_alternative) close_place(search);
        search->host_was_hit &= reading->is_alternative || reading->has_further_path;
        if (next == hit_count || hits[next].index != i) continue;
        const struct blm_hit hit = hits[next++];
        if (hit.verdict <= search->verdict) continue;
        search->verdict = hit.verdict;
        search->hit = (bloomline_search_hit){
            .offset = reading->offset,
            .size = reading->size,
            .entry = hit.entry,
            .kind = reading->kind,
            .text = memcpy(search->hit_text, batch->texts[i], batch->sizes[i]),
            .text_size = batch->sizes[i]};
    }
    batch->count = batch->text_size = 0;
}

static bool queue_reading(void *context, const bloomline_indicator *reading) {
    struct search *search = context;
    struct batch *batch = &search->batch;
    if (batch->count == BATCH || reading->text_size > sizeof batch->text - batch->text_size)
        look_up_batch(search);
    if (search->stopped) return false;
    batch->readings[batch->count] = *reading;
    batch->texts[batch->count] =
        memcpy(batch->text + batch->text_size, reading->text, reading->text_size);
    batch->sizes[batch->count++] = reading->text_size;
    batch->text_size += reading->text_size;
    return true;
}

bloomline_status bloomline_search(const bloomline_searcher *searcher, const void *text, size_t size,
                                  bloomline_hit_callback *on_hit, void *context) {
    if (!searcher || (!text && size) || !on_hit) return BLOOMLINE_ERROR_ARGUMENT;
    if (size == 0) return BLOOMLINE_OK;
    struct search *search = malloc(sizeof *search);
    if (!search) return BLOOMLINE_ERROR_MEMORY;
    memset(search, 0, offsetof(struct search, batch.readings));
    search->list = searcher->screen.list;
    search->on_hit = on_hit;
    search->context = context;
    blm_reader_start(&search->reader, (struct blm_text){text, size}, queue_reading, search);
    search->reader.may_have_urls = blm_may_have_urls;
    search->reader.screen = &searcher->screen;
    blm_read_screened(&search->reader, searcher->step, &searcher->screen, &search->window);
    if (!search->stopped) look_up_batch(search);
    close_place(search);
    free(search);
    return BLOOMLINE_OK;
}
