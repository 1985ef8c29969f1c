#include "common/selection.h"

#include <unistd.h>

#include "common/report.h"
#include "support/bitmap.h"

/* Lines with only an LF between them go out in one piece. */
struct piece {
    const char *start, *end;
};

static void write_piece(struct piece piece) {
    if (!piece.start) return;
    fwrite_unlocked(piece.start, 1, (size_t)(piece.end - piece.start), stdout);
    putc_unlocked('\n', stdout);
}

BLM_INLINE void print_line(struct piece *piece, const char *line, size_t size) {
    if (!piece->start || line != piece->end + 1) {
        write_piece(*piece);
        piece->start = line;
    }
    piece->end = line + size;
}

static void print_selected(const struct line_batch *batch, size_t keyless_count) {
    struct piece piece = {0};
    const struct blm_text *keyless = batch->keyless;
    size_t next = 0;
    BLM_FOR_EACH_BIT(i, batch->bitmap, batch->count) {
        const char *line = batch->starts[i];
        for (; next < keyless_count && keyless[next].at < line; next++)
            print_line(&piece, keyless[next].at, keyless[next].size);
        print_line(&piece, line, batch->sizes[i]);
    }
    for (; next < keyless_count; next++) print_line(&piece, keyless[next].at, keyless[next].size);
    write_piece(piece);
}

/* Files with the same header make one table. */
static void print_header(struct selection *selection, struct blm_text header) {
    const uint64_t hash = bloomline_hash(header.at, header.size, 0);
    if (hash != selection->header_hash)
        write_piece((struct piece){header.at, header.at + header.size});
    selection->header_hash = hash;
}

static void invert(const struct line_batch *batch) {
    for (size_t word = 0; word < batch->count / 64; word++) batch->bitmap[word] ^= UINT64_MAX;
    if (batch->count % 64)
        batch->bitmap[batch->count / 64] ^= (UINT64_C(1) << batch->count % 64) - 1;
}

/* A record with several keys is a hit if any is. Its first entry stands for it. */
static void select_each_record_once(const struct line_batch *batch, bool inverted) {
    for (size_t first = 0, i = 1; i < batch->count; i++) {
        if (batch->starts[i] != batch->starts[first]) {
            first = i;
            continue;
        }
        const bool is_hit = blm_bit(batch->bitmap, i) != inverted;
        if (is_hit && blm_bit(batch->bitmap, first) == inverted)
            batch->bitmap[first / 64] ^= UINT64_C(1) << first % 64;
        batch->bitmap[i / 64] &= ~(UINT64_C(1) << i % 64);
    }
}

void selection_emit(struct selection *selection, const struct line_batch *batch) {
    if (selection->invert) invert(batch);
    if (batch->has_several) select_each_record_once(batch, selection->invert);
    const size_t keyless_count = selection->invert ? batch->keyless_count : 0;
    const size_t selected = blm_bitmap_count(batch->bitmap, batch->count) + keyless_count;
    selection->selected += selected;
    if (selection->count_only || !(selected || batch->header.size)) return;
    if (isatty(STDOUT_FILENO)) progress_clear();
    if (batch->header.size) print_header(selection, batch->header);
    print_selected(batch, keyless_count);
}

int selection_finish(const struct selection *selection) {
    if (selection->count_only) printf("%llu\n", (unsigned long long)selection->selected);
    return selection->selected ? EXIT_DONE : EXIT_NO_MATCH;
}
