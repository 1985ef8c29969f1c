/* A store of sorted tables, each with a filter. A batch of keys is hashed once, and a table is
 * searched only for the keys that its filter passes. */
#include <bloomline.h>
#include <stdio.h>
#include <stdlib.h>

enum { TABLES = 8, TABLE_KEYS = 100000, BATCH = 1024, SEED = 0 };

struct table {
    uint64_t keys[TABLE_KEYS]; /* stands for a file on disk */
    bloomline_filter *filter;
};

static struct table tables[TABLES]; /* the newest first */
static size_t searches;

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void require(bloomline_status status) {
    if (status == BLOOMLINE_OK) return;
    fprintf(stderr, "lsm_store: %s\n", bloomline_status_text(status));
    exit(EXIT_FAILURE);
}

/* Filters may differ in size and rate. Only their seed must be the same. */
static void write_table(struct table *table, uint64_t first, uint64_t step) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.seed = SEED;
    for (size_t i = 0; i < TABLE_KEYS; i++) table->keys[i] = first + i * step;
    require(bloomline_create(&table->filter, TABLE_KEYS, 0.01, &options));
    require(bloomline_add_batch(table->filter, bloomline_keys_u64(table->keys, TABLE_KEYS), NULL));
}

/* Sets found[i] to the newest stored copy of key i, or to NULL. */
static void multi_get(const uint64_t *keys, const uint64_t **found) {
    uint64_t hashes[BATCH];
    require(bloomline_hash_batch(bloomline_keys_u64(keys, BATCH), SEED, hashes));
    for (size_t i = 0; i < BATCH; i++) found[i] = NULL;
    for (const struct table *table = tables; table < tables + TABLES; table++) {
        size_t passed[BATCH];
        const size_t count = bloomline_contains_indexes(
            table->filter, bloomline_keys_hashes(hashes, SEED, BATCH), passed);
        for (const size_t *i = passed; i < passed + count; i++) {
            if (found[*i]) continue;
            found[*i] = bsearch(keys + *i, table->keys, TABLE_KEYS, sizeof *keys, compare_keys);
            searches++;
        }
    }
}

int main(void) {
    enum { STEP = 2 * TABLES, LOOKUPS = 500 * BATCH };
    for (size_t i = 0; i < TABLES; i++) write_table(tables + i, 2 * i, STEP); /* the even numbers */

    size_t wrong = 0;
    size_t searches_without_filters = 0;
    for (uint64_t first = 0; first < LOOKUPS; first += BATCH) {
        uint64_t keys[BATCH];
        const uint64_t *found[BATCH];
        for (size_t i = 0; i < BATCH; i++) keys[i] = first + i;
        multi_get(keys, found);
        for (size_t i = 0; i < BATCH; i++) {
            wrong += (found[i] != NULL) != (keys[i] % 2 == 0);
            searches_without_filters += found[i] ? keys[i] % STEP / 2 + 1 : TABLES;
        }
    }
    printf("%d lookups in %d tables, half of them for absent keys; %zu wrong\n", LOOKUPS, TABLES,
           wrong);
    printf("table searches: %zu with filters, %zu without\n", searches, searches_without_filters);
    for (size_t i = 0; i < TABLES; i++) bloomline_free(tables[i].filter);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
