/* Any bytes as a command's input: nothing may crash, and where the layout is given, the keys must
 * not depend on where the chunks are cut. The first byte chooses the options. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/lines.h"
#include "common/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool digest_batch(void *context, const struct line_batch *batch) {
    uint64_t *digest = context;
    for (size_t i = 0; i < batch->count; i++) {
        *digest = bloomline_hash(batch->key_starts[i], batch->key_sizes[i], *digest);
        *digest = bloomline_hash(batch->starts[i], batch->sizes[i], *digest);
    }
    return true;
}

/* 0 if the input is refused. Messages are not wanted here. */
static uint64_t digest_of(char *path, struct columns columns, size_t chunk_size) {
    static FILE *nowhere;
    if (!nowhere) nowhere = fopen("/dev/null", "w");
    uint64_t digest = 1;
    const struct line_job job = {.context = &digest,
                                 .in_order = digest_batch,
                                 .threads = 1,
                                 .chunk_size = chunk_size,
                                 .columns = columns};
    FILE *messages = stderr;
    stderr = nowhere;
    const bool read = run_lines((struct operands){&path, 1}, &job);
    stderr = messages;
    return read ? digest : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct columns choices[] = {
        {.choice = {.names = {"k"}, .count = 1}},
        {.choice = {.delimiter = ',', .quoting = BLM_QUOTES_ALWAYS}, .binary = true},
        {.binary = true},
        {.choice = {.names = {"k", "2"}, .count = 2, .has_header = true}},
        {.choice = {.names = {"k", "n"}, .count = 2, .together = true}},
        {.choice = {.names = {"1"}, .count = 1}},
    };
    if (size == 0) return 0;
    const size_t choice = data[0] % (sizeof choices / sizeof *choices);
    const int file = memfd_create("input", 0);
    if (file < 0 || write(file, data + 1, size - 1) != (ssize_t)size - 1) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const uint64_t whole = digest_of(path, choices[choice], 8192);
    const uint64_t in_pieces = digest_of(path, choices[choice], 4 + data[0] / 4U);
    close(file);
    const bool layout_is_given = choices[choice].choice.count == 0;
    if (layout_is_given && whole && in_pieces && whole != in_pieces) abort();
    return 0;
}
