/* A rotating filter before an LRU cache, so that an item is cached only on its second request.
 * Items that are asked for once then cost no write, and push nothing useful out. */
#include <bloomline.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POPULAR_ITEMS = 200000,
    REQUESTS = 2000000,
    ITEMS = POPULAR_ITEMS + REQUESTS,
    ONE_HIT_PERCENT = 30,
    CACHE_ITEMS = 10000,
    REMEMBERED_ITEMS = 2 * CACHE_ITEMS
};

static uint32_t trace[REQUESTS];

static double random_share(void) {
    static uint64_t counter;
    counter++;
    return (double)(bloomline_hash(&counter, sizeof counter, 0) >> 11) * 0x1p-53;
}

/* Item i, from 1, is asked for in proportion to 1 / i. The rest are asked for once. */
static void make_trace(void) {
    static double weight_up_to[POPULAR_ITEMS];
    for (size_t i = 1; i < POPULAR_ITEMS; i++)
        weight_up_to[i] = weight_up_to[i - 1] + 1 / (double)i;
    for (uint32_t i = 0; i < REQUESTS; i++) {
        const double weight = random_share() * weight_up_to[POPULAR_ITEMS - 1];
        uint32_t below = 0, item = POPULAR_ITEMS - 1;
        while (item - below > 1) {
            const uint32_t middle = (below + item) / 2;
            *(weight_up_to[middle] > weight ? &item : &below) = middle;
        }
        trace[i] = 100 * random_share() < ONE_HIT_PERCENT ? POPULAR_ITEMS + i : item;
    }
}

/* A ring of items through item 0, from the newest to the oldest. */
struct cache {
    struct {
        uint32_t newer, older;
        bool cached;
    } items[ITEMS];
    size_t size, hits, writes;
};

static void take_out(struct cache *cache, uint32_t item) {
    cache->items[cache->items[item].newer].older = cache->items[item].older;
    cache->items[cache->items[item].older].newer = cache->items[item].newer;
    cache->items[item].cached = false;
    cache->size--;
}

static void put_first(struct cache *cache, uint32_t item) {
    if (cache->size == CACHE_ITEMS) take_out(cache, cache->items[0].newer);
    const uint32_t newest = cache->items[0].older;
    cache->items[item].newer = 0;
    cache->items[item].older = newest;
    cache->items[item].cached = true;
    cache->items[newest].newer = cache->items[0].older = item;
    cache->size++;
}

static bool admits(bloomline_filter *recent, uint32_t item) {
    bool seen;
    /* A failure admits the item, so that the cache goes on working. */
    return !recent || bloomline_test_and_add(recent, &item, sizeof item, &seen) != BLOOMLINE_OK ||
           seen;
}

static void replay(const char *label, struct cache *cache, bloomline_filter *recent) {
    for (size_t i = 0; i < REQUESTS; i++) {
        const uint32_t item = trace[i];
        if (cache->items[item].cached) {
            cache->hits++;
            take_out(cache, item);
            put_first(cache, item);
        } else if (admits(recent, item)) {
            cache->writes++;
            put_first(cache, item);
        }
    }
    printf("%-18s %7.1f%% %13zu\n", label, 100.0 * (double)cache->hits / REQUESTS, cache->writes);
}

int main(void) {
    static struct cache plain, guarded;
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = BLOOMLINE_ROTATING;
    bloomline_filter *recent;
    const bloomline_status status = bloomline_create(&recent, REMEMBERED_ITEMS, 0.01, &options);
    if (status != BLOOMLINE_OK) {
        fprintf(stderr, "cache_admission: %s\n", bloomline_status_text(status));
        return EXIT_FAILURE;
    }
    make_trace();
    printf("%d requests, %d%% for one-hit wonders; a cache of %d items\n", REQUESTS,
           ONE_HIT_PERCENT, CACHE_ITEMS);
    printf("%-18s %8s %13s\n", "", "hit rate", "cache writes");
    replay("without a filter", &plain, NULL);
    replay("with a filter", &guarded, recent);
    bloomline_free(recent);
    return guarded.hits > plain.hits && guarded.writes < plain.writes ? EXIT_SUCCESS : EXIT_FAILURE;
}
