/* Compiles lists from strings, and asks about texts. */
#ifndef BLOCKLIST_FIXTURE_H
#define BLOCKLIST_FIXTURE_H

#include <string.h>

#include "bloomline/blocklist.h"
#include "check.h"

/* The notices of the last list added, a line each: "skip 3: REASON", "warning ...", "error ...". */
extern char notices[4096];

/* `column` may be NULL. */
bloomline_status add_list(bloomline_blocklist_builder *builder, const char *name, const char *text,
                          uint64_t flags, const char *column);

bloomline_blocklist_builder *new_builder(void);

/* Builds, and frees the builder. The blocklist lasts until the next one is made. */
const bloomline_blocklist *finish(bloomline_blocklist_builder *builder, double fpr);

/* One list named "list", with finish's lifetime. */
const bloomline_blocklist *compile(const char *text);
const bloomline_blocklist *compile_column(const char *column, const char *text);

/* What adding the list to a new builder gives. */
bloomline_status try_list(const char *text, uint64_t flags, const char *column);

/* The entry that blocks the text, "@@" and the entry that allows it, or "-". Lasts until the next
 * call. */
const char *verdict(const bloomline_blocklist *list, const char *text);

uint64_t entry_count(const bloomline_blocklist *list);

/* `before`, `count` times `unit`, and `after`. Lasts until the test ends. */
char *repeat(const char *before, const char *unit, size_t count, const char *after);

void check_text(const char *file, int line, const char *actual, const char *expected);

#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
#define CHECK_VERDICT(list, text, expected) CHECK_TEXT(verdict(list, text), expected)
#define CHECK_NOTICE(text) CHECK_THAT(strstr(notices, text), "no '%s' in:\n%s", text, notices)

#endif
