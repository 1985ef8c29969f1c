#include "scan/summary.h"

#include "common/report.h"
#include "scan/hit_line.h"

static void print_text(FILE *to, const bloomline_counter_row *row) {
    struct printer out;
    printer_start(&out, to, NULL);
    print_decimal(&out, row->items);
    print_column(&out, row->entry, strlen(row->entry));
    print_column(&out, row->list, strlen(row->list));
    print_char(&out, '\n');
    printer_flush(&out);
}

static void print_json(FILE *to, const bloomline_counter_row *row) {
    struct json_line json;
    json_begin(&json, to, JSON_TIGHT);
    json_put_unsigned(&json, "packets", row->items);
    hit_line_put_bytes(&json, "entry", (struct blm_slice){row->entry, strlen(row->entry)});
    hit_line_put_bytes(&json, "list", (struct blm_slice){row->list, strlen(row->list)});
    json_end(&json);
}

bool summary_print(bloomline_counter *counter, const bloomline_blocklist *list, FILE *to,
                   bool as_json) {
    const bloomline_status status = bloomline_counter_settle(counter, list);
    if (status) return !fail_status("--summary", status);
    const bloomline_counter_row *row;
    for (size_t i = 0; (row = bloomline_counter_row_at(counter, i)); i++)
        (as_json ? print_json : print_text)(to, row);
    return true;
}
