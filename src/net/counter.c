/* Hits are counted by id, which is quick, and kept by text, which outlasts a list. */
#include "bloomline/counter.h"

#include "support/vector.h"

struct slot {
    bloomline_entry_id entry;
    uint64_t items; /* 0 in a free slot */
    uint64_t last_item;
};

struct bloomline_counter {
    struct slot *slots; /* a hash table, at most half full */
    size_t used, room;
    struct blm_vector rows;
    bloomline_status status;
};

bloomline_status bloomline_counter_create(bloomline_counter **out) {
    if (!out) return BLOOMLINE_ERROR_ARGUMENT;
    *out = calloc(1, sizeof **out);
    return *out ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

/* ---- Counting by id ---- */

static struct slot *find_slot(struct slot *slots, size_t room, bloomline_entry_id entry) {
    size_t at = bloomline_hash(&entry, sizeof entry, 0) & (room - 1);
    while (slots[at].items && slots[at].entry != entry) at = (at + 1) & (room - 1);
    return slots + at;
}

static bloomline_status grow(bloomline_counter *counter) {
    const size_t room = blm_max(2 * counter->room, 64);
    struct slot *slots = calloc(room, sizeof *slots);
    if (!slots) return BLOOMLINE_ERROR_MEMORY;
    for (size_t i = 0; i < counter->room; i++)
        if (counter->slots[i].items)
            *find_slot(slots, room, counter->slots[i].entry) = counter->slots[i];
    free(counter->slots);
    counter->slots = slots;
    counter->room = room;
    return BLOOMLINE_OK;
}

bloomline_status bloomline_counter_add(bloomline_counter *counter, bloomline_entry_id entry,
                                       uint64_t item) {
    if (!counter) return BLOOMLINE_ERROR_ARGUMENT;
    if (!counter->status && 2 * counter->used >= counter->room) counter->status = grow(counter);
    if (counter->status) return counter->status;
    struct slot *slot = find_slot(counter->slots, counter->room, entry);
    counter->used += !slot->items;
    if (!slot->items || slot->last_item != item)
        *slot = (struct slot){entry, slot->items + 1, item};
    return BLOOMLINE_OK;
}

/* ---- Rows ---- */

static size_t row_count(const bloomline_counter *counter) {
    return counter->rows.size / sizeof(bloomline_counter_row);
}

static void free_row(bloomline_counter_row row) {
    free((void *)row.entry);
    free((void *)row.list);
}

static bloomline_status add_row(bloomline_counter *counter, const bloomline_blocklist *blocklist,
                                const struct slot *slot) {
    char text[BLOOMLINE_ENTRY_TEXT_SIZE];
    bloomline_blocklist_entry_text(blocklist, slot->entry, text, sizeof text);
    const bloomline_counter_row row = {
        slot->items, strdup(text), strdup(bloomline_blocklist_entry_list(blocklist, slot->entry))};
    if (row.entry && row.list && blm_vector_append(&counter->rows, &row, sizeof row))
        return BLOOMLINE_OK;
    free_row(row);
    return BLOOMLINE_ERROR_MEMORY;
}

static int by_text(const void *left, const void *right) {
    const bloomline_counter_row *a = left, *b = right;
    const int order = strcmp(a->entry, b->entry);
    return order ? order : strcmp(a->list, b->list);
}

static int by_items(const void *left, const void *right) {
    const bloomline_counter_row *a = left, *b = right;
    if (a->items == b->items) return by_text(a, b);
    return a->items > b->items ? -1 : 1;
}

static void merge_and_rank(bloomline_counter *counter) {
    bloomline_counter_row *rows = counter->rows.data;
    if (!rows) return;
    qsort(rows, row_count(counter), sizeof *rows, by_text);
    size_t kept = 0;
    for (size_t i = 0; i < row_count(counter); i++) {
        if (kept && by_text(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].items += rows[i].items;
            free_row(rows[i]);
        } else {
            rows[kept++] = rows[i];
        }
    }
    counter->rows.size = kept * sizeof *rows;
    qsort(rows, kept, sizeof *rows, by_items);
}

bloomline_status bloomline_counter_settle(bloomline_counter *counter,
                                          const bloomline_blocklist *blocklist) {
    if (!counter || !blocklist) return BLOOMLINE_ERROR_ARGUMENT;
    for (size_t i = 0; i < counter->room && !counter->status; i++) {
        if (counter->slots[i].items)
            counter->status = add_row(counter, blocklist, counter->slots + i);
        counter->slots[i].items = 0;
    }
    counter->used = 0;
    merge_and_rank(counter);
    return counter->status;
}

const bloomline_counter_row *bloomline_counter_row_at(const bloomline_counter *counter,
                                                      size_t index) {
    if (!counter || index >= row_count(counter)) return NULL;
    return (const bloomline_counter_row *)counter->rows.data + index;
}

void bloomline_counter_free(bloomline_counter *counter) {
    if (!counter) return;
    for (size_t i = 0; i < row_count(counter); i++) free_row(*bloomline_counter_row_at(counter, i));
    free(counter->rows.data);
    free(counter->slots);
    free(counter);
}
