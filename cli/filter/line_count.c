#include "filter/line_count.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/files.h"

static double lines_in(const char *path) {
    enum { SAMPLE_SIZE = 2 << 20 }; /* far more than a source reads ahead */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct blm_source *source = descriptor < 0 ? NULL : blm_source_of_descriptor(descriptor);
    if (!source) return 0;
    char text[1 << 16];
    size_t lines = 0;
    for (ssize_t total = 0, got = 1; total < SAMPLE_SIZE && got > 0; total += got) {
        got = blm_read_source(source, text, sizeof text, 0);
        for (ssize_t i = 0; i < got; i++) lines += text[i] == '\n';
    }
    const double share = blm_source_share_done(source);
    blm_close_source(source);
    return share > 0 ? (double)lines / share : 0;
}

uint64_t estimate_line_count(struct operands files) {
    files = inputs_or_standard(files);
    const char *largest = NULL;
    double largest_size = 0, total_size = 0;
    for (size_t i = 0; i < files.count; i++) {
        /* Opened anew, a file on standard input keeps its position there. */
        const char *path = is_standard(files.items[i]) ? "/proc/self/fd/0" : files.items[i];
        struct stat file;
        if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) continue;
        total_size += (double)file.st_size;
        if ((double)file.st_size <= largest_size) continue;
        largest = path;
        largest_size = (double)file.st_size;
    }
    return largest ? (uint64_t)(lines_in(largest) * total_size / largest_size) : 0;
}
