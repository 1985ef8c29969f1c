/* Made-up IPv4 addresses, and lists of them. */
#ifndef BENCH_ADDRESSES_H
#define BENCH_ADDRESSES_H

#include <stdio.h>

#include "bench.h"
#include "bloomline/blocklist.h"

/* A bijection. The addresses of the first indexes are listed. */
static inline uint32_t address_of(uint32_t index) {
    uint32_t mixed = (index + 1) * 0x9E3779B1U;
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6BU;
    return mixed ^ mixed >> 13;
}

static inline int print_address(char *text, uint32_t address) {
    return sprintf(text, "%u.%u.%u.%u", address >> 24, address >> 16 & 255, address >> 8 & 255,
                   address & 255);
}

/* Frees the text. */
static inline bloomline_blocklist *compile_list(char *text, size_t size) {
    bloomline_blocklist_builder *builder;
    bloomline_blocklist *list;
    BENCH_REQUIRE(!bloomline_blocklist_builder_create(&builder));
    BENCH_REQUIRE(!bloomline_blocklist_add_text(builder, "addresses", text, size, NULL));
    BENCH_REQUIRE(!bloomline_blocklist_build(&list, builder, NULL));
    bloomline_blocklist_builder_free(builder);
    free(text);
    return list;
}

#endif
