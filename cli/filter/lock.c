#include "filter/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"

bool lock_file(const char *path) {
    struct stat named;
    while (stat(path, &named) == 0 && S_ISREG(named.st_mode)) {
        /* Opening for writing also respects a read-only file, which a rename would not. */
        const int descriptor = open(path, O_RDWR | O_CLOEXEC);
        struct stat locked;
        if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &locked) != 0) {
            fail_status(path, BLOOMLINE_ERROR_IO);
            return false;
        }
        /* The holder before us replaced the file, so we may have locked the old one. */
        if (stat(path, &named) == 0 && named.st_dev == locked.st_dev &&
            named.st_ino == locked.st_ino)
            return true;
        close(descriptor);
    }
    return true;
}
