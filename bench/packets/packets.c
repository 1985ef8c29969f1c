/* The burst API on several kinds of traffic, beside DPDK's tables, an earlier commit, and a loop
 * that only reads each packet's header. */
#include <pthread.h>

#include "packets/bare.h"
#include "packets/dpdk_tables.h"
#include "support/bitmap.h"

enum { MOST_THREADS = 2, MOST_CONTENDERS = 8 };

/* The calls of this build, or of an earlier one. */
struct library {
    __typeof__(bloomline_blocklist_load) *load;
    __typeof__(bloomline_blocklist_free) *free_list;
    __typeof__(bloomline_tracker_create) *create_tracker;
    __typeof__(bloomline_tracker_free) *free_tracker;
    __typeof__(bloomline_match_burst) *match;
    __typeof__(bloomline_burst_flows) *flows;
};

static const struct library ours = {bloomline_blocklist_load, bloomline_blocklist_free,
                                    bloomline_tracker_create, bloomline_tracker_free,
                                    bloomline_match_burst,    bloomline_burst_flows};

static struct library find_earlier(void) {
    static const char name[] = "libbloomline-net.so";
    struct library earlier;
    bench_find_earlier(&earlier.load, name, "bloomline_blocklist_load");
    bench_find_earlier(&earlier.free_list, name, "bloomline_blocklist_free");
    bench_find_earlier(&earlier.create_tracker, name, "bloomline_tracker_create");
    bench_find_earlier(&earlier.free_tracker, name, "bloomline_tracker_free");
    bench_find_earlier(&earlier.match, name, "bloomline_match_burst");
    bench_find_earlier(&earlier.flows, name, "bloomline_burst_flows");
    return earlier;
}

/* ---- Workers ---- */

enum work { MATCHING, TRACKING, ONE_CALL, NO_ANSWERS, NO_SCREEN, SMALL_PAGES, TUPLES, READING };

struct worker {
    const struct workload *workload;
    const struct ring *ring;
    const struct library *library;
    enum work work;
    bloomline_blocklist *list;
    bloomline_match_options options;
    uint64_t expected; /* of a pass */
    uint8_t tuples[LONGEST_BURST * BLOOMLINE_FLOW_IPV6_SIZE];
    int32_t offsets[LONGEST_BURST + 1];
    bloomline_headers headers[LONGEST_BURST];
};

static uint64_t read_headers(const struct ring *ring) {
    uint64_t sum = 0;
    for (size_t i = 0; i < ring->count; i++)
        sum += blm_load64((const uint8_t *)ring->packets[i] + ADDRESSES_AT);
    return sum;
}

/* Returns the number of matches, or a sum over the last tuple of each burst. */
static uint64_t run_pass(struct worker *worker) {
    if (worker->work == READING) return read_headers(worker->ring);
    uint64_t result = 0;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.count = worker->workload->burst;
    for (size_t first = 0; first < worker->ring->count; first += burst.count) {
        uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(LONGEST_BURST)];
        burst.packets = worker->ring->packets + first;
        burst.sizes = worker->ring->sizes + first;
        if (worker->work == TUPLES) {
            worker->library->flows(&burst, BLOOMLINE_FLOW_BIDIRECTIONAL, worker->tuples,
                                   worker->offsets);
            result += blm_load32(worker->tuples + worker->offsets[burst.count - 1]);
        } else {
            worker->library->match(worker->list, &burst, bitmap, &worker->options);
            result += blm_bitmap_count(bitmap, burst.count);
        }
    }
    return result;
}

static void *drain(void *argument) {
    struct worker *worker = argument;
    for (size_t pass = 0; pass < worker->workload->passes; pass++) {
        BENCH_REQUIRE(run_pass(worker) == worker->expected);
        __asm__ volatile("" ::: "memory"); /* so that no pass is optimised away */
    }
    return NULL;
}

static size_t turn(void *state) {
    struct worker *workers = state;
    const struct workload *workload = workers->workload;
    const unsigned count = workload->threads;
    pthread_t threads[MOST_THREADS];
    for (unsigned i = 1; i < count; i++)
        BENCH_REQUIRE(!pthread_create(&threads[i], NULL, drain, &workers[i]));
    drain(workers);
    for (unsigned i = 1; i < count; i++) pthread_join(threads[i], NULL);
    return workload->packets * workload->passes * count;
}

/* ---- Contests ---- */

struct contest {
    bench_group *group;
    const struct workload *workload;
    const char *list_path;
    struct ring rings[MOST_THREADS];
    size_t count;
    struct worker workers[MOST_CONTENDERS][MOST_THREADS];
};

/* NULL if the captures are missing. */
static struct contest *start_contest(bench_group *group, const struct workload *workload) {
    struct contest *contest = bench_alloc(sizeof *contest);
    contest->group = group;
    contest->workload = workload;
    for (unsigned i = 0; i < workload->threads; i++)
        contest->rings[i] = make_ring(workload, i * workload->packets);
    if (contest->rings->count) {
        contest->list_path = write_list_for(workload);
        return contest;
    }
    bench_skip(group, "real captures", "there are none in BLOOMLINE_TEST_DATA");
    free_ring(contest->rings);
    free(contest);
    return NULL;
}

/* Where the answer is not known, all must agree with the first; tests hold that one to tshark. */
static uint64_t expected_of(const struct contest *contest, struct worker *worker) {
    if (worker->work < TUPLES && contest->workload->traffic < CAPTURES)
        return worker->ring->matches;
    const bool is_own = !contest->count || worker->work == READING;
    return is_own ? run_pass(worker) : contest->workers[0][0].expected;
}

static void enter(struct contest *contest, const char *name, const struct library *library,
                  enum work work) {
    struct worker *workers = contest->workers[contest->count];
    bloomline_blocklist_options options = BLOOMLINE_BLOCKLIST_OPTIONS_INIT;
    options.screening = work == NO_SCREEN ? BLOOMLINE_SCREEN_NEVER : BLOOMLINE_SCREEN_AUTO;
    options.flags = work == SMALL_PAGES ? BLOOMLINE_NO_HUGE_PAGES : 0;
    bloomline_blocklist *list = NULL;
    BENCH_REQUIRE(work >= TUPLES || !library->load(&list, contest->list_path, &options));
    for (unsigned i = 0; i < contest->workload->threads; i++) {
        struct worker *worker = &workers[i];
        *worker = (struct worker){contest->workload,
                                  &contest->rings[i],
                                  library,
                                  work,
                                  list,
                                  .options = BLOOMLINE_MATCH_OPTIONS_INIT};
        /* An earlier commit would spend time on checking the members that it lacks. */
        if (library != &ours)
            worker->options.struct_size = offsetof(bloomline_match_options, tuples);
        BENCH_REQUIRE(work != TRACKING || !library->create_tracker(&worker->options.tracker, NULL));
        if (work == NO_ANSWERS) worker->options.fields = BLOOMLINE_FIELD_ANSWER - 1;
        if (work == ONE_CALL) {
            worker->options.tuples = worker->tuples;
            worker->options.tuple_offsets = worker->offsets;
            worker->options.headers = worker->headers;
            worker->options.flow_flags = BLOOMLINE_FLOW_BIDIRECTIONAL;
        }
        worker->expected = expected_of(contest, worker);
    }
    contest->count++;
    bench_contender(contest->group, name, turn, NULL, workers);
    bench_figure(contest->group, "bits_per_packet",
                 8 * (double)contest->rings->bytes / (double)contest->rings->count);
}

static void finish_contest(struct contest *contest) {
    bench_measure(contest->group);
    for (size_t c = 0; c < contest->count; c++) {
        const struct worker *workers = contest->workers[c];
        workers->library->free_list(workers->list);
        for (unsigned i = 0; i < MOST_THREADS; i++)
            workers->library->free_tracker(workers[i].options.tracker);
    }
    for (unsigned i = 0; i < MOST_THREADS; i++) free_ring(&contest->rings[i]);
    free(contest);
    bench_remove_files();
}

static void bursts(bench_group *group, const void *parameters) {
    const struct workload *workload = parameters;
    const enum traffic traffic = workload->traffic;
    struct contest *contest = start_contest(group, workload);
    if (!contest) return;
    if (traffic != UNFINISHED_TLS && traffic != UNFINISHED_QUIC)
        enter(contest, "bloomline", &ours, MATCHING);
    if (traffic != BARE && traffic != QUIC_INITIALS)
        enter(contest, "bloomline with a tracker", &ours, TRACKING);
    if (traffic == MIXED) enter(contest, "without DNS answers", &ours, NO_ANSWERS);
    if (traffic == MIXED || traffic == BARE) {
        enter(contest, "with tuples and headers", &ours, ONE_CALL);
        enter(contest, "Bloom stage off", &ours, NO_SCREEN);
    }
    enter(contest, "only reading headers", &ours, READING);
    if (traffic == BARE && workload->threads == 1) {
        enter(contest, "on small pages, as DPDK is here", &ours, SMALL_PAGES);
        add_dpdk_tables(group, workload, contest->rings);
    }
    finish_contest(contest);
    free_dpdk_tables();
}

struct rematch {
    struct workload workload;
    enum work work;
};

static void against_earlier(bench_group *group, const void *parameters) {
    const struct rematch *rematch = parameters;
    const struct library earlier = find_earlier();
    struct contest *contest = start_contest(group, &rematch->workload);
    if (!contest) return;
    enter(contest, "bloomline", &ours, rematch->work);
    enter(contest, "earlier", &earlier, rematch->work);
    finish_contest(contest);
}

/* ---- Groups ---- */

static void add_group(struct workload workload) {
    char name[96];
    snprintf(name, sizeof name, "packets/%s/list=%u/burst=%zu/threads=%u",
             traffic_name(workload.traffic), workload.listed, workload.burst, workload.threads);
    bench_register(name, bursts, &workload, sizeof workload);
}

static void add_rematch(struct workload workload, enum work work) {
    const struct rematch rematch = {workload, work};
    char name[96];
    snprintf(name, sizeof name, "earlier/packets/%s/%s", traffic_name(workload.traffic),
             work == TUPLES     ? "tuples"
             : work == TRACKING ? "tracked"
                                : "plain");
    if (bench_has_earlier()) bench_register(name, against_earlier, &rematch, sizeof rematch);
}

BENCH_SUITE(packets) {
    const bool smoke = depth == BENCH_SMOKE;
    const uint32_t listed = smoke ? 10000 : 1000000, few = smoke ? 1000 : 10000;
    /* As many buffers as a usual pool has; a flood takes more than a tracker can hold. */
    const size_t pool = smoke ? 256 : 8192, flood = smoke ? 256 : 65536,
                 bare = smoke ? 4096 : 1 << 20;
    for (unsigned threads = 1; threads <= MOST_THREADS; threads++) {
        add_group((struct workload){MIXED, listed, pool, BUFFER_SIZE, 32, 32, threads});
        add_group((struct workload){BARE, listed, bare, 64, 2, LONGEST_BURST, threads});
    }
    add_group((struct workload){BARE, listed, pool, BUFFER_SIZE, 32, 32, 1});
    add_group((struct workload){BARE, listed / 10, pool, BUFFER_SIZE, 32, 32, 1});
    add_group((struct workload){CAPTURES, listed, pool, BUFFER_SIZE, 4, 32, 1});
    add_group((struct workload){QUIC_INITIALS, few, pool, BUFFER_SIZE, 1, 32, 1});
    add_group((struct workload){UNFINISHED_TLS, few, flood, BUFFER_SIZE, 1, 32, 1});
    add_group((struct workload){UNFINISHED_QUIC, few, flood * 3 / 4, BUFFER_SIZE, 1, 32, 1});

    for (enum work work = MATCHING; work <= TRACKING; work++) {
        add_rematch((struct workload){MIXED, listed, pool, BUFFER_SIZE, 8, 32, 1}, work);
        for (enum traffic traffic = NAME_CAPTURES; traffic <= TLS_CAPTURES; traffic++)
            add_rematch((struct workload){traffic, listed, pool, BUFFER_SIZE, 4, 32, 1}, work);
    }
    add_rematch((struct workload){MIXED, listed, pool, BUFFER_SIZE, 8, 32, 1}, TUPLES);
    add_rematch((struct workload){BARE, listed, pool, BUFFER_SIZE, 8, 32, 1}, MATCHING);
    add_rematch((struct workload){UNFINISHED_TLS, few, flood, BUFFER_SIZE, 1, 32, 1}, TRACKING);
    if (depth != BENCH_FULL) return;
    add_group((struct workload){MIXED, listed, pool, BUFFER_SIZE, 32, LONGEST_BURST, 1});
    add_group((struct workload){MIXED, few, pool, BUFFER_SIZE, 32, 32, 1});
    add_group((struct workload){BARE, 1000, bare, 64, 2, LONGEST_BURST, 1});
}
