#include "filters/groups.h"

#include <stdio.h>

static const struct {
    const char *name;
    double bytes;
} sizes[] = {{"20KB", 20.5e3}, {"500KB", 500e3}, {"12MB", 12e6}, {"500MB", 500e6}, {"32MB", 31e6}};

void register_group(const char *topic, bench_body *body, enum filter_size size,
                    struct arena_plan plan) {
    if (plan.depth == BENCH_SMOKE && size > IN_L1) return;
    char hits[24] = "";
    char rate[16] = "";
    if (plan.hit_percent) snprintf(hits, sizeof hits, "/hits=%u", plan.hit_percent);
    if (plan.design.fpr > 0)
        snprintf(rate, sizeof rate, "/%.0e", plan.design.fpr);
    else
        plan.design.fpr = 0.01;
    plan.design.capacity = capacity_in(plan.design.kind, sizes[size].bytes, plan.design.fpr);
    char name[96];
    snprintf(name, sizeof name, "%s/%s/%s%s%s/%s", topic, plan.adding ? "add" : "lookup",
             key_shape_name(plan.design.shape), hits, rate, sizes[size].name);
    bench_register(name, body, &plan, sizeof plan);
}

struct instance *open_with_ours(struct arena *arena, bench_group *group,
                                const struct arena_plan *plan) {
    arena_open(arena, group, plan);
    return arena_build(arena, "bloomline", &bloomline_family, plan->design);
}

struct instance *build_peer(struct arena *arena, const char *name, const struct family *family) {
    return arena_build(arena, name, family, design_for_peers(arena->plan.design));
}

static void enter_as(struct arena *arena, const char *name, const char *suffix,
                     struct instance *instance, struct mode mode) {
    char label[64];
    snprintf(label, sizeof label, "%s-%s", name, suffix);
    arena_enter(arena, label, instance, mode);
}

void enter_both_modes(struct arena *arena, const char *name, const struct family *family,
                      size_t batch) {
    struct instance *peer = build_peer(arena, name, family);
    enter_as(arena, name, "bulk", peer, (struct mode){.batch = batch});
    enter_as(arena, name, "single", peer, (struct mode){.key_by_key = true});
}
