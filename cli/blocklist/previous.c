#include "blocklist/previous.h"

#include <sys/stat.h>

#include "common/report.h"

/* Small lists come and go, but a large one does not lose three quarters overnight. */
enum { LARGE_LIST = 100, SMALL_PART = 4 };

bool previous_open(struct previous *out, const char *path) {
    *out = (struct previous){0};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return true;
    bloomline_status status = bloomline_blocklist_load(&out->blocklist, path, NULL);
    if (status == BLOOMLINE_OK) {
        while (bloomline_blocklist_list_name(out->blocklist, out->list_count)) out->list_count++;
        out->sizes = calloc(out->list_count + 1, sizeof *out->sizes);
        status = out->sizes ? bloomline_blocklist_list_sizes(out->blocklist, out->sizes)
                            : BLOOMLINE_ERROR_MEMORY;
    }
    if (status == BLOOMLINE_ERROR_MEMORY) fail_status(path, status);
    return status != BLOOMLINE_ERROR_MEMORY;
}

void previous_close(struct previous *previous) {
    bloomline_blocklist_free(previous->blocklist);
    free(previous->sizes);
    *previous = (struct previous){0};
}

static const char *name_at(const struct previous *previous, size_t index) {
    return bloomline_blocklist_list_name(previous->blocklist, index);
}

static bool is_gone(const struct previous *previous, const struct feeds *feeds, size_t old) {
    for (size_t i = 0; i < feed_count(feeds); i++)
        if (strcmp(feed_at(feeds, i)->name, name_at(previous, old)) == 0) return false;
    return true;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Scripts often download into a new folder each time. */
size_t previous_find(const struct previous *previous, const struct feeds *feeds, size_t index) {
    const char *name = feed_at(feeds, index)->name;
    if (index < previous->list_count && strcmp(name_at(previous, index), name) == 0) return index;
    size_t moved = SIZE_MAX, moved_count = 0;
    for (size_t i = 0; i < previous->list_count; i++) {
        if (strcmp(name_at(previous, i), name) == 0) return i;
        if (strcmp(last_part(name_at(previous, i)), last_part(name)) != 0 ||
            !is_gone(previous, feeds, i))
            continue;
        moved_count++;
        if (moved != index) moved = i;
    }
    return moved_count == 1 || moved == index ? moved : SIZE_MAX;
}

uint64_t previous_fewest_entries(const struct previous *previous, const struct feeds *feeds,
                                 size_t index) {
    const size_t old = previous_find(previous, feeds, index);
    if (old != SIZE_MAX)
        return previous->sizes[old] < LARGE_LIST ? 0 : previous->sizes[old] / SMALL_PART;
    /* Under another name it may be another list, but an empty one is not meant in its place. */
    return index < previous->list_count && previous->sizes[index] >= LARGE_LIST &&
           is_gone(previous, feeds, index);
}
