/* The screen never changes what the reader would find in any bytes. */
#include "fuzz.h"
#include "reference.h"

static const char hosts[] = "192.0.2.1\n1.0.0.0/8\n8.0.0.0/8\n2001:db8::/32\n::1\nbad.example\n"
                            "a.b\n*.c.d\n*.zip\n||intranet^\nb\xC3\xBC.de\n@@||ok.c.d^\n";
static const char urls[] = "a.b/c\nbad.example/x/\n9.9.9.9/x\nhttp://[::2]/x\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bloomline_blocklist *lists[2];
    static bloomline_searcher *searchers[2];
    for (size_t i = 0; i < 2 && !searchers[i]; i++) {
        lists[i] = compile_list(i ? urls : hosts, "a.b/c?d", 0);
        REQUIRE(bloomline_searcher_create(&searchers[i], lists[i]) == BLOOMLINE_OK);
    }
    /* The screen keeps whatever is near the ends of a text, so this puts the input further in. */
    const size_t lead = 66 + size % 56, padded_size = lead + size + size % 3;
    uint8_t *padded = malloc(padded_size);
    REQUIRE(padded);
    memcpy((uint8_t *)memset(padded, ' ', padded_size) + lead, data, size);
    REQUIRE(extract_agrees((const char *)data, size));
    for (size_t i = 0; i < 2; i++)
        REQUIRE(search_agrees(searchers[i], lists[i], (const char *)padded, padded_size, true));
    free(padded);
    return 0;
}
