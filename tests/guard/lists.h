#ifndef GUARD_TEST_LISTS_H
#define GUARD_TEST_LISTS_H

#include <string.h>

#include "bloomline/blocklist.h"
#include "check.h"

/* Any text may be empty. */
static inline bloomline_blocklist *lists_of(const char *blocked, const char *more,
                                            const char *allowed) {
    bloomline_blocklist_builder *builder;
    bloomline_blocklist *list;
    bloomline_list_options allow = BLOOMLINE_LIST_OPTIONS_INIT;
    allow.flags = BLOOMLINE_LIST_ALLOW;
    CHECK_OK(bloomline_blocklist_builder_create(&builder));
    CHECK_OK(bloomline_blocklist_add_text(builder, "blocked", blocked, strlen(blocked), NULL));
    CHECK_OK(bloomline_blocklist_add_text(builder, "more", more, strlen(more), NULL));
    CHECK_OK(bloomline_blocklist_add_text(builder, "allowed", allowed, strlen(allowed), &allow));
    CHECK_OK(bloomline_blocklist_build(&list, builder, NULL));
    bloomline_blocklist_builder_free(builder);
    return list;
}

static inline bloomline_blocklist *list_of(const char *blocked, const char *allowed) {
    return lists_of(blocked, "", allowed);
}

#endif
