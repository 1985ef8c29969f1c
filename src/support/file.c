#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

void blm_file_close(int descriptor) {
    const int cause = errno;
    close(descriptor);
    errno = cause;
}

bloomline_status blm_file_write(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR) return BLOOMLINE_ERROR_IO;
        if (written > 0) done += (size_t)written;
    }
    return BLOOMLINE_OK;
}

static bloomline_status write_in_place(const char *path, blm_file_writer *write_all,
                                       void *context) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return BLOOMLINE_ERROR_IO;
    const bloomline_status status = write_all(context, descriptor);
    blm_file_close(descriptor);
    return status;
}

/* ---- Names ---- */

/* Puts `name` in the place of the last part of `path`, which has PATH_MAX bytes. */
static bool replace_name(char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    const size_t size = strlen(name) + 1;
    if (kept + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + kept, name, size);
    return true;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(char *out, const char *path) {
    enum { MOST_LINKS = 40 };
    out[0] = '\0';
    if (!replace_name(out, path)) return false;
    for (int links = 0; links <= MOST_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t size = readlink(out, target, sizeof target - 1);
        if (size < 0) return errno == EINVAL || errno == ENOENT;
        target[size] = '\0';
        if (!replace_name(out, target)) return false;
    }
    errno = ELOOP;
    return false;
}

bool blm_file_name_temporary(char *out, const char *path) {
    if (!follow_links(out, path)) return false;
    for (unsigned serial = 0;; serial++) {
        char name[64];
        snprintf(name, sizeof name, ".bloomline-%ld-%u.tmp", (long)getpid(), serial);
        struct stat taken;
        if (!replace_name(out, name)) return false;
        if (lstat(out, &taken) != 0) return errno == ENOENT;
    }
}

/* ---- Access ---- */

#ifdef __linux__
/* Without its ACL a file's group would get the mask's rights. If the old file has none, the new
 * one must not keep what it inherited from the folder. */
static bool copy_acl(int descriptor, const char *old_path) {
    static const char name[] = "system.posix_acl_access";
    void *acl = malloc(XATTR_SIZE_MAX);
    if (!acl) return false;
    const ssize_t size = getxattr(old_path, name, acl, XATTR_SIZE_MAX);
    bool copied = size >= 0 ? fsetxattr(descriptor, name, acl, (size_t)size, 0) == 0
                            : errno == ENODATA || errno == ENOTSUP;
    if (copied && size < 0 && fgetxattr(descriptor, name, NULL, 0) >= 0)
        copied = fremovexattr(descriptor, name) == 0;
    free(acl);
    return copied;
}
#else
static bool copy_acl(int descriptor, const char *old_path) {
    (void)descriptor;
    (void)old_path;
    return true;
}
#endif

static bool inherit_access(int descriptor, const char *old_path, const struct stat *old) {
    /* Only root may give a file away; others keep at most the group. */
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & 0777;
    /* Another group gets no more than everyone had. */
    if (!same_group) mode &= (mode_t)(~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3);
    return copy_acl(descriptor, old_path) && fchmod(descriptor, mode) == 0;
}

/* ---- Replacing ---- */

/* Not mkstemp: its mode is 0600, and reading the umask to widen it is not thread-safe. */
static int create_temporary(char *name, const char *path, mode_t mode) {
    while (blm_file_name_temporary(name, path)) {
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
    return -1;
}

/* The new file is in place by now, so a failure here is not a failed save. */
static void sync_folder_of(char *path) {
    const int folder = replace_name(path, ".") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

static bloomline_status write_and_rename(const char *path, const struct stat *old,
                                         blm_file_writer *write_all, void *context) {
    char temporary[PATH_MAX];
    const int descriptor = create_temporary(temporary, path, old ? 0600 : 0666);
    if (descriptor < 0) return BLOOMLINE_ERROR_IO;
    bloomline_status status = !old || inherit_access(descriptor, path, old)
                                  ? write_all(context, descriptor)
                                  : BLOOMLINE_ERROR_IO;
    if (status == BLOOMLINE_OK && (fsync(descriptor) != 0 || rename(temporary, path) != 0))
        status = BLOOMLINE_ERROR_IO;
    const int cause = errno;
    close(descriptor);
    if (status == BLOOMLINE_OK)
        sync_folder_of(temporary);
    else
        unlink(temporary);
    errno = cause;
    return status;
}

bloomline_status blm_file_replace_by(const char *path, blm_file_writer *write_all, void *context) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) return BLOOMLINE_ERROR_IO;
    if (exists && !S_ISREG(old.st_mode)) return write_in_place(path, write_all, context);

    char target[PATH_MAX];
    const bloomline_status status =
        follow_links(target, path)
            ? write_and_rename(target, exists ? &old : NULL, write_all, context)
            : BLOOMLINE_ERROR_IO;
    return status == BLOOMLINE_ERROR_IO && errno == ENOMEM ? BLOOMLINE_ERROR_MEMORY : status;
}

struct pieces {
    const struct blm_slice *first;
    size_t count;
};

static bloomline_status write_pieces(void *context, int descriptor) {
    const struct pieces *pieces = context;
    bloomline_status status = BLOOMLINE_OK;
    for (size_t i = 0; i < pieces->count && status == BLOOMLINE_OK; i++)
        status = blm_file_write(descriptor, pieces->first[i].data, pieces->first[i].size);
    return status;
}

bloomline_status blm_file_replace(const char *path, const struct blm_slice *pieces, size_t count) {
    return blm_file_replace_by(path, write_pieces, &(struct pieces){pieces, count});
}

/* ---- Reading ---- */

bloomline_status blm_file_read(int descriptor, void *to, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = read(descriptor, (char *)to + done, size - done);
        if (got == 0) return BLOOMLINE_ERROR_TRUNCATED;
        if (got < 0 && errno != EINTR) return BLOOMLINE_ERROR_IO;
        if (got > 0) done += (size_t)got;
    }
    return BLOOMLINE_OK;
}

static bloomline_status map_descriptor(struct blm_mapping *out, int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0) return BLOOMLINE_ERROR_IO;
    if (!S_ISREG(file.st_mode)) {
        errno = S_ISDIR(file.st_mode) ? EISDIR : ESPIPE;
        return BLOOMLINE_ERROR_IO;
    }
    if (file.st_size == 0) return BLOOMLINE_OK;
    void *data = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) return errno == ENOMEM ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_ERROR_IO;
    *out = (struct blm_mapping){data, (size_t)file.st_size};
    return BLOOMLINE_OK;
}

bloomline_status blm_file_map(struct blm_mapping *out, const char *path) {
    *out = (struct blm_mapping){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return BLOOMLINE_ERROR_IO;
    const bloomline_status status = map_descriptor(out, descriptor);
    blm_file_close(descriptor);
    return status;
}

void blm_file_unmap(struct blm_mapping mapping) {
    if (mapping.data) munmap((void *)mapping.data, mapping.size);
}
