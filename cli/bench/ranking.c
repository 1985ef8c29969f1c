#include "ranking.h"

#include <math.h>
#include <string.h>

#include "machine.h"
#include "runner.h"
#include "workloads/arena.h"

/* Filling all kinds takes about half a minute with so many short keys at 1%. */
#define MOST_KEYS 100e6

const char *parse_key_size(const char *text, void *out) {
    uint64_t size;
    if (parse_integer(text, &size) || size < 4 || size > 1024) return "from 4 to 1024 bytes";
    *(size_t *)out = size;
    return NULL;
}

const char *parse_hits(const char *text, void *out) {
    char *suffix;
    const double number = strtod(text, &suffix), percent = *suffix ? number : 100 * number;
    if (suffix == text || (*suffix && strcmp(suffix, "%") != 0) ||
        !(percent >= 0 && percent <= 100))
        return "a share from 0 to 1, such as 0.25 or 25%";
    *(unsigned *)out = (unsigned)lround(percent);
    return NULL;
}

static uint64_t bytes_of(bloomline_kind kind, uint64_t keys, double rate) {
    const bloomline_options options = {sizeof options, .kind = kind};
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    return bloomline_plan(&sizing, keys, rate, &options) == BLOOMLINE_OK ? sizing.bytes : 0;
}

/* Lower rates and longer keys take longer to add. */
static uint64_t keys_to_measure(const struct need *need) {
    const double effort =
        fmax(1, log10(need->rate) / -2) * fmax(1, (double)(need->key_size + 48) / 64);
    const double keys = fmax(1, fmin((double)need->capacity, MOST_KEYS / effort));
    /* Building a static filter, and the keys that are looked up. */
    double bytes = keys * (8 + (double)need->key_size / 25);
    for (bloomline_kind kind = need->first; kind <= need->last; kind++)
        bytes += (double)bytes_of(kind, (uint64_t)keys, need->rate);
    return (uint64_t)ceil(keys * fmin(1, (double)memory_to_spare() / bytes));
}

struct trial {
    struct need need;
    uint64_t keys;
};

static void each_kind(bench_group *group, const void *parameters) {
    const struct trial *trial = parameters;
    const struct need *need = &trial->need;
    const size_t size = need->key_size;
    struct arena_plan plan = {.design = {.shape = size == 4   ? KEYS_U32
                                                  : size == 8 ? KEYS_U64
                                                              : KEYS_FIXED,
                                         .key_size = size,
                                         .capacity = trial->keys,
                                         .fpr = need->rate},
                              .hit_percent = need->hit_percent,
                              .turn_keys = size > 64 ? 1 << 16 : 1 << 18,
                              .rate_sample = 1 << 16,
                              .depth = BENCH_QUICK};
    struct arena arena;
    arena_open(&arena, group, &plan);
    for (bloomline_kind kind = need->first; kind <= need->last; kind++) {
        if (!bytes_of(kind, need->capacity, need->rate) ||
            !bytes_of(kind, plan.design.capacity, need->rate))
            continue;
        const char *name = bloomline_kind_name(kind);
        plan.design.kind = kind;
        arena_enter(&arena, name, arena_build(&arena, name, &bloomline_family, plan.design),
                    (struct mode){0});
    }
    arena_close(&arena);
}

static int by_time(const void *one, const void *other) {
    const struct ranked *a = one, *b = other;
    return (a->nanoseconds > b->nanoseconds) - (a->nanoseconds < b->nanoseconds);
}

struct ranking rank_kinds(struct need need) {
    struct ranking ranking = {.keys = keys_to_measure(&need)};
    const struct trial trial = {need, ranking.keys};
    bench_register("kinds", each_kind, &trial, sizeof trial);
    const struct run *run = run_groups(BENCH_QUICK);
    ranking.noise = noise_in(run);
    for (bloomline_kind kind = need.first; kind <= need.last; kind++) {
        const struct contender *timed = find_contender(run->groups, bloomline_kind_name(kind));
        if (timed)
            ranking.kinds[ranking.count++] = (struct ranked){kind, timed->summary.nanoseconds};
    }
    qsort(ranking.kinds, ranking.count, sizeof *ranking.kinds, by_time);
    return ranking;
}
