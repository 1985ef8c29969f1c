/* The counter of entries. */
#include <stdio.h>

#include "bloomline/counter.h"
#include "failing_alloc.h"
#include "findings.h"

static bloomline_entry_id entry_of(const bloomline_blocklist *list, const void *item) {
    const size_t size = strlen(item);
    uint64_t listed;
    bloomline_entry_id entry;
    CHECK_OK(bloomline_blocklist_check_texts(list, &item, &size, 1, &listed, &entry));
    return entry;
}

/* Returns only the last status, which must tell of any failure. */
static bloomline_status count_on(bloomline_counter *counter, bloomline_blocklist *const *lists) {
    static const char *const hits[] = {"b.example", "a.example", "192.0.2.1", "192.0.2.2"};
    bloomline_status status = BLOOMLINE_OK;
    for (uint64_t item = 0; item < 2; item++) {
        for (size_t i = 0; i < COUNT_OF(hits); i++)
            bloomline_counter_add(counter, entry_of(lists[item], hits[i]), item);
        bloomline_counter_add(counter, entry_of(lists[item], hits[2]), item + 10);
        status = bloomline_counter_settle(counter, lists[item]);
    }
    return status;
}

TEST(counts_are_by_item_outlast_a_list_and_are_never_short_in_silence) {
    bloomline_blocklist *lists[] = {
        compile_list("192.0.2.0/24\nb.example\na.example\n", "", 0),
        compile_list("10.0.0.1\n192.0.2.0/24\n*.b.example\na.example\n", "", 0)};
    bool failed = true;
    for (size_t successes = 0; failed; successes++) {
        bloomline_counter *counter;
        failing_alloc_arm(successes);
        bloomline_status status = bloomline_counter_create(&counter);
        if (!status) status = count_on(counter, lists);
        failed = failing_alloc_disarm();
        CHECK_STATUS(status, failed ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_OK);
        char rows[200] = "";
        const bloomline_counter_row *row;
        for (size_t i = 0; (row = bloomline_counter_row_at(counter, i)); i++)
            sprintf(rows + strlen(rows), "%d %s,", (int)row->items, row->entry);
        CHECK_THAT(failed ||
                       strcmp(rows, "4 192.0.2.0/24,2 a.example,1 *.b.example,1 b.example,") == 0,
                   "%s", rows);
        bloomline_counter_free(counter);
    }
    for (size_t i = 0; i < 2; i++) bloomline_blocklist_free(lists[i]);
}
