/* No memory, no disk space, and a killed process. */
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "failing_alloc.h"
#include "filters.h"

enum { LARGE = 1000000 };

static bloomline_status open_one_way(bloomline_filter **out, int way,
                                     const bloomline_filter *source, const char *path,
                                     const uint8_t *bytes) {
    const bloomline_info info = info_of(source);
    const bloomline_options options = {sizeof options, .kind = info.kind};
    if (way == 0) return bloomline_create(out, info.capacity, info.fpr, &options);
    if (way == 1) return bloomline_copy(out, source, NULL);
    if (way == 2) return bloomline_load_buffer(out, bytes, bloomline_saved_size(source), NULL);
    return (way == 3 ? bloomline_load : bloomline_map)(out, path, NULL);
}

TEST(making_a_filter_survives_each_failed_allocation) {
    const char *path = test_path("source");
    FOR_EACH_KIND(kind) {
        bloomline_filter *source = make_filter(kind, kind % 2 ? LARGE : 100, 0.01);
        add_range(source, 0, kind == BLOOMLINE_SCALABLE ? 1000 : 100);
        CHECK_OK(bloomline_save(source, path));
        const uint8_t *bytes = saved_bytes(source);
        for (int way = 0; way < 5; way++) {
            bloomline_filter *made = NULL;
            size_t successes = 0;
            for (; !made; successes++) {
                failing_alloc_arm(successes);
                const bloomline_status status = open_one_way(&made, way, source, path, bytes);
                CHECK_STATUS(status,
                             failing_alloc_disarm() ? BLOOMLINE_ERROR_MEMORY : BLOOMLINE_OK);
                CHECK_EQUAL(made != NULL, status == BLOOMLINE_OK);
            }
            CHECK(successes > 1);
            bloomline_free(made);
        }
        bloomline_free(source);
    }
}

TEST(a_scalable_filter_that_cannot_grow_keeps_its_keys) {
    const bloomline_keys keys = bloomline_keys_u64(random_keys(5000), 5000);
    for (size_t successes = 0; successes < 5; successes++) {
        bloomline_filter *filter = make_filter(BLOOMLINE_SCALABLE, 100, 0.01);
        size_t stored;
        failing_alloc_arm(successes);
        CHECK_STATUS(bloomline_add_batch(filter, keys, &stored), BLOOMLINE_ERROR_MEMORY);
        CHECK(failing_alloc_disarm() && stored >= 100 && stored < keys.count);
        CHECK_OK(bloomline_add_batch(
            filter, bloomline_keys_slice(keys, stored, keys.count - stored), NULL));
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), keys.count);
        bloomline_free(filter);
    }
}

TEST(lookups_allocate_nothing_and_parallel_adds_do_without) {
    const bloomline_keys keys = bloomline_keys_u64(random_keys(LARGE), LARGE);
    FOR_EACH_KIND(kind) {
        bloomline_filter *filter = make_filter(kind, LARGE, 0.01);
        failing_alloc_arm(0);
        CHECK_OK(bloomline_add_parallel(filter, keys, NULL, 2));
        failing_alloc_arm(0);
        CHECK_EQUAL(bloomline_contains_batch(filter, keys, NULL), LARGE);
        CHECK(!failing_alloc_disarm());
        bloomline_free(filter);
    }
}

/* Saves a large filter over a small one in a child that may write only `room` bytes. */
static int save_with_room(const char *path, rlim_t room, bool dying) {
    bloomline_filter *old = make_filter(BLOOMLINE_BLOCKED, 100, 0.01), *survivor;
    add_range(old, 0, 100);
    CHECK_OK(bloomline_save(old, path));
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, dying ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
        const bloomline_status status =
            bloomline_save(make_filter(BLOOMLINE_BLOCKED, LARGE, 0.01), path);
        _exit(status == BLOOMLINE_ERROR_IO && errno == EFBIG ? 0 : 1);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_OK(bloomline_load(&survivor, path, NULL));
    CHECK(same_bytes(old, survivor));
    bloomline_free(old);
    bloomline_free(survivor);
    return status;
}

TEST(the_old_file_survives_a_save_that_runs_out_of_room_or_dies) {
    static const rlim_t rooms[] = {0, 100, 4096, LARGE};
    for (size_t i = 0; i < COUNT_OF(rooms); i++)
        CHECK_EQUAL(save_with_room(test_path("full"), rooms[i], false), 0);
    glob_t leftovers;
    CHECK_EQUAL(glob(test_path(".bloomline-*"), 0, NULL, &leftovers), GLOB_NOMATCH);
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        const int status = save_with_room(test_path("killed"), rooms[i], true);
        CHECK(WIFSIGNALED(status));
    }
}
