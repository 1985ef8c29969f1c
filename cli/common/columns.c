#include "common/columns.h"

#include <string.h>

static const char *add_name(struct blm_choice *choice, const char *name) {
    if (!name[strspn(name, "0")]) return "a name, or a number from 1";
    if (choice->count == BLM_MOST_COLUMNS) return "within the limit of 16 columns";
    choice->names[choice->count++] = name;
    return NULL;
}

const char *parse_column(const char *text, void *out) {
    struct blm_choice *choice = out;
    return choice->together ? "wanted beside --columns" : add_name(choice, text);
}

const char *parse_columns(const char *text, void *out) {
    static char names[4096];
    struct blm_choice *choice = out;
    if (choice->count) return "wanted beside another --column or --columns";
    if (strlen(text) >= sizeof names) return "within the limit of 4095 bytes";
    choice->together = true;
    const char *expected = NULL;
    for (char *rest = memcpy(names, text, strlen(text) + 1); rest && !expected;) {
        const char *name = strsep(&rest, ",");
        expected = add_name(choice, name + strspn(name, " "));
    }
    return expected;
}

const char *parse_delimiter(const char *text, void *out) {
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0) text = "\t";
    *(char *)out = text[0];
    return strlen(text) == 1 && !strchr("\"\r\n", text[0]) ? NULL : "one character, or 'tab'";
}

const char *parse_quotes(const char *text, void *out) {
    (void)text;
    *(enum blm_quoting *)out = BLM_QUOTES_ALWAYS;
    return NULL;
}

const char *parse_no_quotes(const char *text, void *out) {
    (void)text;
    *(enum blm_quoting *)out = BLM_QUOTES_NEVER;
    return NULL;
}
