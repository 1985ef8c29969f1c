#include "common/selection.h"

#include <unistd.h>

#include "common/report.h"
#include "support/bitmap.h"

static void write_run(const char *start, const char *end) {
    if (!start) return;
    fwrite_unlocked(start, 1, (size_t)(end - start), stdout);
    putc_unlocked('\n', stdout);
}

/* Lines with only an LF between them go out in one piece. */
static void print_selected(const struct line_batch *batch) {
    const char *start = NULL;
    const char *end = NULL;
    BLM_FOR_EACH_BIT(i, batch->bitmap, batch->count) {
        const char *line = batch->starts[i];
        if (!start || line != end + 1) {
            write_run(start, end);
            start = line;
        }
        end = line + batch->sizes[i];
    }
    write_run(start, end);
}

void selection_emit(struct selection *selection, const struct line_batch *batch) {
    if (selection->invert) {
        for (size_t word = 0; word < batch->count / 64; word++) batch->bitmap[word] ^= UINT64_MAX;
        if (batch->count % 64)
            batch->bitmap[batch->count / 64] ^= (UINT64_C(1) << batch->count % 64) - 1;
    }
    const size_t selected = blm_bitmap_count(batch->bitmap, batch->count);
    selection->selected += selected;
    if (selection->count_only || !selected) return;
    if (isatty(STDOUT_FILENO)) progress_clear();
    print_selected(batch);
}

int selection_finish(const struct selection *selection) {
    if (selection->count_only) printf("%llu\n", (unsigned long long)selection->selected);
    return selection->selected ? EXIT_DONE : EXIT_NO_MATCH;
}
