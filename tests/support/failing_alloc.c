#include "failing_alloc.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_long countdown;
static atomic_bool fired;

void failing_alloc_arm(size_t successes) {
    fired = false;
    countdown = (long)successes + 1;
}

bool failing_alloc_disarm(void) {
    countdown = 0;
    return fired;
}

static bool fails_now(void) {
    if (countdown <= 0 || --countdown != 0) return false;
    fired = true;
    errno = ENOMEM;
    return true;
}

/* The linker's --wrap sends calls of `name` here. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(name, failure, parameters, arguments)                                                 \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return fails_now() ? (failure) : __real_##name arguments;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, NULL, (const char *text), (text))
WRAP(strndup, NULL, (const char *text, size_t size), (text, size))
WRAP(mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
