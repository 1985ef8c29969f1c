/* The flow table, against a plain model of it. */
#include <string.h>

#include "bloomline/packet.h"
#include "check.h"
#include "failing_alloc.h"

static bloomline_flow_table *make_table(uint64_t room, bool (*on_forget)(void *, void *),
                                        void *context) {
    const bloomline_flow_table_options options = {sizeof options, room, sizeof(uint64_t), on_forget,
                                                  context};
    bloomline_flow_table *table;
    CHECK_OK(bloomline_flow_table_create(&table, &options));
    return table;
}

TEST(holds_as_many_keys_as_it_has_room_for_and_counts_the_rest) {
    enum { ROOM = 50000 };
    bloomline_flow_table *table = make_table(ROOM, NULL, NULL);
    for (uint64_t key = 0; key < ROOM + 7; key++)
        *(uint64_t *)bloomline_flow_table_put(table, &key, sizeof key, NULL) = key;
    CHECK(bloomline_flow_table_count(table) == ROOM && bloomline_flow_table_forgotten(table) == 7);
    size_t maybes = 0;
    for (uint64_t key = 0; key < 2 * (uint64_t)ROOM; key++) {
        const uint64_t *value = bloomline_flow_table_find(table, &key, sizeof key);
        CHECK(key >= 7 && key < ROOM + 7 ? value && *value == key : !value);
        maybes += !value && bloomline_flow_table_may_hold(table, &key, sizeof key);
    }
    CHECK(maybes < ROOM / 10);
    bloomline_flow_table_clear(table);
    CHECK(!bloomline_flow_table_idlest(table) && bloomline_flow_table_forgotten(table) == 7);
    bloomline_flow_table_free(table);
}

enum { KEYS = BLOOMLINE_FLOW_TABLE_LONGEST_KEY + 1, MODEL_ROOM = 9 };

#define NOT_DEMOTED (UINT64_C(1) << 63)

/* Key n is n zeros, so keys differ in nothing but their sizes. The lowest rank goes first. */
static uint64_t ranks[KEYS];

static bool check_victim(void *losses, void *value) {
    const uint64_t key = *(uint64_t *)value - 1;
    for (size_t other = 0; other < KEYS; other++)
        CHECK(!ranks[other] || ranks[other] >= ranks[key]);
    ranks[key] = 0;
    *(uint64_t *)losses += key % 2;
    return key % 2;
}

TEST(forgets_the_demoted_and_then_the_idlest) {
    static const uint8_t zeros[KEYS];
    uint64_t losses = 0;
    bloomline_flow_table *table = make_table(MODEL_ROOM, check_victim, &losses);
    for (uint64_t clock = 1; clock < 20000; clock++) {
        const size_t key = random_below(KEYS);
        bool is_new = false;
        CHECK(!ranks[key] || bloomline_flow_table_may_hold(table, zeros, key));
        uint64_t *value = random_below(2) ? bloomline_flow_table_put(table, zeros, key, &is_new)
                                          : bloomline_flow_table_find(table, zeros, key);
        CHECK((value && !is_new) == (ranks[key] != 0));
        if (!value) continue;
        CHECK_EQUAL(*value, is_new ? 0 : key + 1);
        *value = key + 1;
        const uint64_t fate = random_below(8);
        ranks[key] = fate == 0 ? 0 : fate == 1 ? clock : clock | NOT_DEMOTED;
        if (fate == 0) bloomline_flow_table_remove(table, value);
        if (fate == 1) bloomline_flow_table_demote(table, value);
    }
    CHECK(losses && bloomline_flow_table_forgotten(table) == losses);
    CHECK(!bloomline_flow_table_put(table, zeros, KEYS, NULL));
    bloomline_flow_table_free(table);
}

TEST(creation_fails_cleanly) {
    bloomline_flow_table *table;
    bloomline_flow_table_options options = BLOOMLINE_FLOW_TABLE_OPTIONS_INIT;
    CHECK_STATUS(bloomline_flow_table_create(&table, &options), BLOOMLINE_ERROR_ARGUMENT);
    options.room = UINT64_MAX;
    CHECK_STATUS(bloomline_flow_table_create(&table, &options), BLOOMLINE_ERROR_LIMIT);
    options.room = 1;
    for (size_t successes = 0; successes < 2; successes++) {
        failing_alloc_arm(successes);
        CHECK_STATUS(bloomline_flow_table_create(&table, &options), BLOOMLINE_ERROR_MEMORY);
        CHECK(failing_alloc_disarm() && !table);
    }
}
