#include "common/files.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"
#include "support/file.h"

bool hold_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/", O_PATH) != descriptor) return false;
    return true;
}

bool is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

const char *input_name(const char *path) {
    return is_standard(path) ? "standard input" : path;
}

struct blm_source *open_input(const char *path) {
    const int descriptor = is_standard(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct blm_source *source = descriptor < 0 ? NULL : blm_source_of_descriptor(descriptor);
    if (!source)
        fail_status(input_name(path), descriptor < 0 ? BLOOMLINE_ERROR_IO : BLOOMLINE_ERROR_MEMORY);
    return source;
}

struct operands inputs_or_standard(struct operands inputs) {
    static char dash[] = "-";
    static char *standard[] = {dash};
    return inputs.count ? inputs : (struct operands){standard, 1};
}

static bool find_regular(struct stat *out, const char *path, int standard) {
    return path && (is_standard(path) ? fstat(standard, out) : stat(path, out)) == 0 &&
           S_ISREG(out->st_mode);
}

static bool is_same_inode(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_same_file(const char *output, const char *path, int standard) {
    struct stat written, other;
    return find_regular(&written, output, STDOUT_FILENO) && find_regular(&other, path, standard) &&
           is_same_inode(&written, &other);
}

bool overwrites(const char *output, const char *input) {
    return is_same_file(output, input, STDIN_FILENO);
}

const char *overwritten_input(const char *output, struct operands inputs) {
    inputs = inputs_or_standard(inputs);
    for (size_t i = 0; i < inputs.count; i++)
        if (overwrites(output, inputs.items[i])) return inputs.items[i];
    return NULL;
}

bool is_same_output(const char *one, const char *other) {
    return one && other && (strcmp(one, other) == 0 || is_same_file(one, other, STDOUT_FILENO));
}

bool lock_file(const char *path) {
    /* A second flock of this process would wait for the first. */
    static struct stat locked;
    struct stat named;
    while (stat(path, &named) == 0 && S_ISREG(named.st_mode) && !is_same_inode(&named, &locked)) {
        /* Opening for writing also respects a read-only file, which a rename would not. */
        const int descriptor = open(path, O_RDWR | O_CLOEXEC);
        if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &locked) != 0) {
            fail_status(path, BLOOMLINE_ERROR_IO);
            return false;
        }
        /* The holder before us replaced the file, so we may have locked the old one. */
        if (stat(path, &named) == 0 && is_same_inode(&named, &locked)) break;
        close(descriptor);
        locked = (struct stat){0};
    }
    return true;
}

int lock_folder_of(const char *path) {
    char beside[PATH_MAX];
    if (!blm_file_name_temporary(beside, path)) return -1;
    const int folder = open(dirname(beside), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) flock(folder, LOCK_EX);
    return folder;
}

FILE *open_output(const char *path, const char *mode) {
    FILE *stream = is_standard(path) ? fdopen(dup(STDOUT_FILENO), "w") : fopen(path, mode);
    if (!stream) fail_status(is_standard(path) ? "standard output" : path, BLOOMLINE_ERROR_IO);
    return stream;
}
