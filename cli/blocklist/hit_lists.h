/* The JSON member "lists": every list that holds a hit. */
#ifndef CLI_HIT_LISTS_H
#define CLI_HIT_LISTS_H

#include "bloomline/blocklist.h"
#include "common/json.h"

/* json_print_utf8 or json_print_wire. */
typedef void string_printer(struct printer *out, const void *text, size_t size);

/* `item` is the address, name or URL that was hit. The member is null if the lists are not known,
 * as for no item. It allocates only for an item in very many lists. */
static inline void json_put_lists(struct json_line *json, const bloomline_blocklist *blocklist,
                                  struct blm_slice item, string_printer *print) {
    enum { USUAL = 256 };
    size_t usual[USUAL], *lists = usual, count = 1;
    usual[0] = 0;
    const bool has_one_list = !bloomline_blocklist_list_name(blocklist, 1);
    bool known =
        item.size && (has_one_list || !bloomline_blocklist_lists_of(blocklist, item.data, item.size,
                                                                    lists, USUAL, &count));
    if (known && count > USUAL) {
        lists = malloc(count * sizeof *lists);
        known = lists && !bloomline_blocklist_lists_of(blocklist, item.data, item.size, lists,
                                                       count, &count);
    }
    if (known && count) {
        json_open_array(json, "lists");
        for (size_t i = 0; i < count; i++) {
            const char *name = bloomline_blocklist_list_name(blocklist, lists[i]);
            json_put_key(json, NULL);
            print(&json->out, name, strlen(name));
        }
        json_close_array(json);
    } else {
        json_put_null(json, "lists");
    }
    if (lists != usual) free(lists);
}

#endif
