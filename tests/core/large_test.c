/* Past 2^32 bits and 2^32 bytes. Pages that no key touches cost no memory. */
#include <sys/mman.h>

#include "every_kernel.h"
#include "filters.h"
#include "kinds/kind.h"
#include "reference.h"

enum { KEYS = 4000 };

static void check_large(bloomline_kind kind, uint64_t capacity, double fpr) {
    bloomline_filter *filter;
    const bloomline_options options = {sizeof options, .kind = kind,
                                       .flags = BLOOMLINE_NO_HUGE_PAGES};
    const bloomline_status status = bloomline_create(&filter, capacity, fpr, &options);
    if (status == BLOOMLINE_ERROR_MEMORY) {
        check_skip("the system will not reserve 5 GB");
        return;
    }
    CHECK_OK(status);
    const struct blm_table *table = filter->tables;
    CHECK(info_of(filter).bytes > UINT64_C(1) << 32);
    madvise(table->bits, info_of(filter).bytes, MADV_NOHUGEPAGE);
    const struct reference reference = {.kind = kind,
                                        .blocks = table->blocks,
                                        .probes = table->probes,
                                        .fingerprint_bits = table->fingerprint_bits,
                                        .bits = table->bits};
    uint64_t added = 0;
    for (size_t i = 0; use_kernel(filter, i); i++, added += KEYS / 8) {
        add_range(filter, added, KEYS / 8);
        CHECK_EQUAL(hits_in_range(filter, 0, KEYS + added), added + KEYS / 8);
    }
    /* The reference spreads keys over all blocks, so the filter must too. */
    for (uint64_t key = 0; key < added; key++)
        CHECK(reference_contains(&reference, &key, sizeof key));
    bloomline_free(filter);
}

TEST(filters_past_4_gib_use_all_their_blocks) {
    check_large(BLOOMLINE_BLOCKED, 4000000000, 1e-2);
    check_large(BLOOMLINE_BLOCKED, 1300000000, 1e-6);
    check_large(BLOOMLINE_REGISTER, 3300000000, 1e-2);
    check_large(BLOOMLINE_CLASSIC, 4000000000, 1e-2);
    check_large(BLOOMLINE_COUNTING, 900000000, 1e-2);
    check_large(BLOOMLINE_CUCKOO, 3800000000, 1e-2);
}
