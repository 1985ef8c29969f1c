/* Parquet's split-block filters against Arrow's own, hashing included. Both must write the same
 * bytes and count the same hits. */
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bloomline/parquet.h"
#include "workload.h"

#ifndef BENCH_LIBPARQUET
#define BENCH_LIBPARQUET ""
#endif

struct comparison {
    struct workload workload;
    enum order order;
};

struct column {
    char *data;
    int32_t *offsets;
    bloomline_keys keys;
};

static struct column make_column(const struct workload *workload, bool is_probe) {
    BENCH_REQUIRE(workload->members > 0);
    const size_t count = column_size(workload, is_probe),
                 width = workload->type == COLUMN_INT32 ? 4 : 8;
    char *data = bench_alloc(count * (workload->type == COLUMN_STRING ? STRING_ROOM : width));
    int32_t *offsets = bench_alloc((count + 1) * sizeof *offsets);
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = key_number(workload, i, is_probe);
        if (workload->type == COLUMN_STRING)
            offsets[i + 1] = offsets[i] + (int32_t)write_string(data + offsets[i], number);
        else
            memcpy(data + i * width, &number, width);
    }
    return (struct column){data, offsets,
                           workload->type == COLUMN_STRING
                               ? bloomline_keys_offsets32(data, offsets, count)
                               : bloomline_keys_fixed(data, width, width, count)};
}

static void free_column(struct column column) {
    free(column.data);
    free(column.offsets);
}

struct ours {
    bloomline_parquet_filter *filter;
    bloomline_keys keys;
    uint64_t *bitmap;
};

static size_t our_adds(void *state) {
    const struct ours *ours = state;
    BENCH_REQUIRE(bloomline_parquet_add_batch(ours->filter, ours->keys) == BLOOMLINE_OK);
    return ours->keys.count;
}

static size_t our_lookups(void *state) {
    const struct ours *ours = state;
    bloomline_parquet_contains_batch(ours->filter, ours->keys, ours->bitmap);
    return ours->keys.count;
}

struct peer {
    const struct comparison *comparison;
    pid_t process;
    int socket;
};

static uint64_t ask(const struct peer *peer, enum order order) {
    const uint8_t byte = (uint8_t)order;
    uint64_t answer;
    BENCH_REQUIRE(write(peer->socket, &byte, 1) == 1 &&
                  read(peer->socket, &answer, sizeof answer) == sizeof answer);
    return answer;
}

/* The round trip takes microseconds, and the work milliseconds. */
static size_t peer_turn(void *state) {
    const struct peer *peer = state;
    ask(peer, peer->comparison->order);
    return peer->comparison->workload.count;
}

static void start_peer(struct peer *peer) {
    int ends[2];
    BENCH_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    char program[] = BENCH_LIBPARQUET;
    char *const argv[] = {program, NULL};
    BENCH_REQUIRE(posix_spawn(&peer->process, program, &files, NULL, argv, environ) == 0);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    peer->socket = ends[0];
    const struct workload *workload = &peer->comparison->workload;
    BENCH_REQUIRE(write(peer->socket, workload, sizeof *workload) == sizeof *workload);
    ask(peer, ORDER_FILL);
}

/* The peer inherits this, so that both meet the same core and caches. Returns the cores before. */
static cpu_set_t stay_on_this_core(void) {
    cpu_set_t before, one;
    const int core = sched_getcpu();
    BENCH_REQUIRE(core >= 0 && sched_getaffinity(0, sizeof before, &before) == 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)core, &one);
    BENCH_REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    return before;
}

enum { MOST_KERNELS = 3 };

/* The default kernel, and then the narrower ones that other CPUs would get. */
static size_t list_kernels(const char **names) {
    size_t count = 0;
    names[count++] = bloomline_default_kernel();
    if (strncmp(names[0], "avx512", 6) == 0) names[count++] = "avx2";
    if (strcmp(names[0], "scalar") != 0) names[count++] = "scalar";
    return count;
}

/* Lookups use the saved bytes where they lie, so blocks straddle cache lines as they do in a file.
 */
static struct ours make_ours(const struct comparison *comparison, const char *kernel,
                             bloomline_keys keys, const uint8_t *saved, size_t saved_size) {
    struct ours ours = {NULL, keys, bench_alloc(BLOOMLINE_BITMAP_WORDS(keys.count) * 8)};
    BENCH_REQUIRE((comparison->order == ORDER_ADD
                       ? bloomline_parquet_create(&ours.filter, comparison->workload.bits_size)
                       : bloomline_parquet_view(&ours.filter, saved, saved_size)) == BLOOMLINE_OK);
    BENCH_REQUIRE(bloomline_parquet_set_kernel(ours.filter, kernel) == BLOOMLINE_OK);
    return ours;
}

/* Arrow's allocator gives the peer's bits huge pages, as it would a buffer that a file is read
 * into. */
static void *allocate_huge_pages(size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, size);
    BENCH_REQUIRE(memory);
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static uint8_t *build(const struct workload *workload, bloomline_keys members, size_t *size) {
    bloomline_parquet_filter *filter;
    BENCH_REQUIRE(bloomline_parquet_create(&filter, workload->bits_size) == BLOOMLINE_OK);
    BENCH_REQUIRE(bloomline_parquet_add_batch(filter, members) == BLOOMLINE_OK);
    *size = bloomline_parquet_saved_size(filter);
    uint8_t *saved = allocate_huge_pages(*size);
    BENCH_REQUIRE(bloomline_parquet_save_buffer(filter, saved, *size) == BLOOMLINE_OK);
    bloomline_parquet_free(filter);
    return saved;
}

static void compare(bench_group *group, const void *parameters) {
    const struct comparison *comparison = parameters;
    const bool adds = comparison->order == ORDER_ADD;
    const struct column members = make_column(&comparison->workload, false);
    const struct column probes = make_column(&comparison->workload, true);
    const bloomline_keys keys =
        adds ? bloomline_keys_slice(members.keys, 0, probes.keys.count) : probes.keys;
    size_t saved_size, hits = 0;
    uint8_t *saved = build(&comparison->workload, members.keys, &saved_size);

    const char *kernels[MOST_KERNELS];
    struct ours ours[MOST_KERNELS];
    const size_t kernel_count = list_kernels(kernels);
    for (size_t i = 0; i < kernel_count; i++) {
        ours[i] = make_ours(comparison, kernels[i], keys, saved, saved_size);
        BENCH_REQUIRE(!adds || !bloomline_parquet_add_batch(ours[i].filter, members.keys));
        const size_t found = bloomline_parquet_contains_batch(ours[i].filter, probes.keys, NULL);
        BENCH_REQUIRE(i == 0 || found == hits);
        hits = found;
        char name[32];
        snprintf(name, sizeof name, "bloomline%s%s", i ? "-" : "", i ? kernels[i] : "");
        bench_contender(group, name, adds ? our_adds : our_lookups, NULL, &ours[i]);
    }

    const cpu_set_t cores = stay_on_this_core();
    struct peer peer = {.comparison = comparison};
    if (*BENCH_LIBPARQUET) {
        start_peer(&peer);
        BENCH_REQUIRE(ask(&peer, ORDER_DIGEST) == digest_of(saved, saved_size));
        BENCH_REQUIRE(ask(&peer, ORDER_FIND) == hits);
        bench_contender(group, "libparquet", peer_turn, NULL, &peer);
    } else {
        bench_skip(group, "libparquet", "not found; set BLOOMLINE_LIBPARQUET_DIR");
    }
    bench_measure(group);
    sched_setaffinity(0, sizeof cores, &cores);

    if (peer.process) {
        close(peer.socket);
        waitpid(peer.process, NULL, 0);
    }
    for (size_t i = 0; i < kernel_count; i++) {
        bloomline_parquet_free(ours[i].filter);
        free(ours[i].bitmap);
    }
    free(saved);
    free_column(members);
    free_column(probes);
}

BENCH_SUITE(parquet) {
    static const struct {
        const char *name;
        enum column_type type;
        size_t members;
    } columns[] = {{"int64/keys=20k", COLUMN_INT64, 20000},
                   {"int64/keys=1M", COLUMN_INT64, 1000000},
                   {"int64/keys=10M", COLUMN_INT64, 10000000},
                   {"int32/keys=1M", COLUMN_INT32, 1000000},
                   {"strings/keys=1M", COLUMN_STRING, 1000000}};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        const size_t scale = depth == BENCH_SMOKE ? 1000 : 1, members = columns[i].members;
        struct comparison comparison = {{columns[i].type, 0, members / scale, 1000000 / scale},
                                        ORDER_FIND};
        BENCH_REQUIRE(bloomline_parquet_plan(&comparison.workload.bits_size, members / scale,
                                             0.01) == BLOOMLINE_OK);
        char name[64];
        snprintf(name, sizeof name, "parquet/lookup/%s", columns[i].name);
        bench_register(name, compare, &comparison, sizeof comparison);
        comparison.order = ORDER_ADD;
        snprintf(name, sizeof name, "parquet/add/%s", columns[i].name);
        bench_register(name, compare, &comparison, sizeof comparison);
    }
}
