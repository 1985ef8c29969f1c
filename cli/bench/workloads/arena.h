/* One group of filters that work through the same pool of keys. */
#ifndef BENCH_ARENA_H
#define BENCH_ARENA_H

#include "workloads/family.h"

enum { MAX_ENTRANTS = 32 };

struct instance {
    const struct family *family;
    void *filter;
    uint64_t keys;
    double measured_fpr;
    size_t pool_hits; /* by the first mode entered, which every other must match */
    bool pool_counted;
};

struct entrant {
    struct arena *arena;
    struct instance *instance;
    struct mode mode;
};

struct arena_plan {
    struct design design;
    bool adding;
    unsigned hit_percent;
    size_t turn_keys;   /* 0: a size that suits the filter */
    size_t rate_sample; /* the absent keys that measure a rate; 0: enough for any rate */
    enum bench_depth depth;
};

struct arena {
    bench_group *group;
    struct arena_plan plan;
    struct key_set pool;
    size_t next_key;
    struct instance instances[MAX_ENTRANTS];
    size_t instance_count;
    struct entrant entrants[MAX_ENTRANTS];
    size_t entrant_count;
};

void arena_open(struct arena *arena, bench_group *group, const struct arena_plan *plan);

/* Makes a filter, fills it to capacity and measures its error rate. For a peer that is missing or
 * cannot hold the design, it records a skip and returns NULL. */
struct instance *arena_build(struct arena *arena, const char *name, const struct family *family,
                             struct design design);

/* Checks the answers in this mode, and enters it as a contender. A NULL instance is passed over. */
void arena_enter(struct arena *arena, const char *name, struct instance *instance,
                 struct mode mode);

/* The default kernel as "bloomline", then each other one that this CPU runs under its name. */
void enter_kernels(struct arena *arena, struct instance *ours, struct mode mode);

/* The keys that a filter of these bytes holds at the rate. */
uint64_t capacity_in(bloomline_kind kind, double bytes, double fpr);

/* The design with Bloomline's expected rate as its target, so that a peer has the same rate. */
struct design design_for_peers(struct design design);

/* Times the contenders, and frees everything. */
void arena_close(struct arena *arena);

#endif
