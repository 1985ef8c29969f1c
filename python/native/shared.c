#include "shared.h"

#include <time.h>

#include "support/bytes.h"

static const char filter_name[] = "bloomline.filter";

/* glibc's default lets a stream of readers hold up a writer for ever. */
#ifdef __GLIBC__
#define FRESH_LOCK PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#else
#define FRESH_LOCK PTHREAD_RWLOCK_INITIALIZER
#endif

/* ---- Forks ----
 * Every change holds the gate as a reader, and a fork as its writer, so a child gets no filter that
 * is half changed. The child has lost the threads that held locks, so it makes each lock anew. */

static pthread_rwlock_t gate = FRESH_LOCK;
static unsigned forks;

static void before_fork(void) {
    pthread_rwlock_wrlock(&gate);
}

static void in_parent(void) {
    pthread_rwlock_unlock(&gate);
}

static void in_child(void) {
    gate = (pthread_rwlock_t)FRESH_LOCK;
    forks++;
}

static void watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

/* ---- Handles ---- */

static void drop_filter(PyObject *capsule) {
    struct shared_filter *shared = PyCapsule_GetPointer(capsule, filter_name);
    bloomline_free(shared->filter);
    free(shared);
}

PyObject *wrap_filter(bloomline_status status, bloomline_filter *filter, const char *path) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, path);
    struct shared_filter *shared = malloc(sizeof *shared);
    PyObject *capsule = shared ? PyCapsule_New(shared, filter_name, drop_filter) : NULL;
    if (!capsule) {
        bloomline_free(filter);
        free(shared);
        return PyErr_NoMemory();
    }
    *shared = (struct shared_filter){.filter = filter, .lock = FRESH_LOCK, .forks = forks};
    note_change(shared);
    return capsule;
}

int to_filter(PyObject *object, void *shared) {
    struct shared_filter *found = PyCapsule_GetPointer(object, filter_name);
    if (found && found->forks != forks) {
        found->lock = (pthread_rwlock_t)FRESH_LOCK;
        found->forks = forks;
    }
    return (*(struct shared_filter **)shared = found) != NULL;
}

/* ---- The window and the fill ---- */

static bloomline_info info_of(const struct shared_filter *shared) {
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_describe(shared->filter, &info);
    return info;
}

static uint64_t unix_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool is_behind(struct shared_filter *shared) {
    const uint64_t next_turn = atomic_load_explicit(&shared->next_turn, memory_order_relaxed);
    return next_turn && unix_milliseconds() >= next_turn;
}

void note_change(struct shared_filter *shared) {
    const bloomline_info info = info_of(shared);
    shared->type = info.key_type;
    if (info.clock != BLOOMLINE_CLOCK_SYSTEM) return;
    shared->next_turn = info.time ? info.time + info.window : 1;
}

static void catch_up(struct shared_filter *shared) {
    bloomline_advance(shared->filter, unix_milliseconds());
    note_change(shared);
}

/* An estimate reads the whole filter, so it waits until the filter could be full, and ever longer
 * while a full one gets nothing but repeats. */
bool note_added(struct shared_filter *shared, uint64_t count) {
    struct fill_watch *watch = &shared->watch;
    if (watch->room == UINT64_MAX) return false;
    watch->has_news = count <= watch->room;
    if (watch->has_news) {
        watch->room -= count;
        return false;
    }
    const bloomline_info info = info_of(shared);
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    const bool grows = bloomline_kind_traits(info.kind) & BLOOMLINE_KIND_GROWS;
    if (!grows) bloomline_estimate(shared->filter, &fill);
    const bool only_repeats = watch->pause && fill.keys == watch->keys;
    watch->pause = only_repeats ? blm_min(2 * watch->pause, 4 * info.capacity) : info.capacity / 16;
    watch->keys = fill.keys;
    watch->room = blm_max(watch->pause, info.capacity - blm_min(fill.keys, info.capacity));
    if (grows || fill.overfilled) watch->room = UINT64_MAX;
    return fill.overfilled;
}

/* ---- Locks ---- */

struct use begin_reading(struct shared_filter *shared) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_rwlock_rdlock(&shared->lock);
    return (struct use){shared, NULL, shared->filter, thread, false};
}

struct use begin_writing(struct shared_filter *shared) {
    return begin_combining(shared, shared);
}

/* The locks are taken in the order of their addresses, so a |= b beside b |= a cannot deadlock. */
struct use begin_combining(struct shared_filter *shared, struct shared_filter *other) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_rwlock_rdlock(&gate);
    if ((uintptr_t)other < (uintptr_t)shared) pthread_rwlock_rdlock(&other->lock);
    pthread_rwlock_wrlock(&shared->lock);
    if ((uintptr_t)other > (uintptr_t)shared) pthread_rwlock_rdlock(&other->lock);
    return (struct use){shared, other == shared ? NULL : other, shared->filter, thread, true};
}

struct use begin_keys(struct shared_filter *shared, bool writing) {
    if (!writing && !is_behind(shared)) return begin_reading(shared);
    const struct use use = begin_writing(shared);
    if (is_behind(shared)) catch_up(shared);
    return use;
}

void end_use(struct use use) {
    const int cause = errno;
    pthread_rwlock_unlock(&use.shared->lock);
    if (use.other) pthread_rwlock_unlock(&use.other->lock);
    if (use.writes) pthread_rwlock_unlock(&gate);
    PyEval_RestoreThread(use.thread);
    errno = cause;
}

/* Python forks only under the GIL, so this needs no gate. */
bool try_lock(struct shared_filter *shared, bool writing) {
    return !is_behind(shared) &&
           (writing ? pthread_rwlock_trywrlock : pthread_rwlock_tryrdlock)(&shared->lock) == 0;
}
