/* What the groups on blocked and register filters share: its sizes, and their names. */
#ifndef BENCH_GROUPS_H
#define BENCH_GROUPS_H

#include "peers/peers.h"
#include "workloads/arena.h"

enum filter_size { IN_L1, IN_L2, IN_L3, IN_MEMORY, IN_LARGE_L3 };

/* A full filter of about this size at plan.design.fpr, or at 1% if that is 0. The group is named
 * "TOPIC/lookup/u64/20KB" or the like, with its hits and its rate where they are unusual. */
void register_group(const char *topic, bench_body *body, enum filter_size size,
                    struct arena_plan plan);

/* Opens the arena, and builds Bloomline's filter in it. */
struct instance *open_with_ours(struct arena *arena, bench_group *group,
                                const struct arena_plan *plan);

/* A peer's filter at the rate that ours is expected to have. */
struct instance *build_peer(struct arena *arena, const char *name, const struct family *family);

/* A peer as NAME-bulk, in batches of this size (0: whole), and as NAME-single. */
void enter_both_modes(struct arena *arena, const char *name, const struct family *family,
                      size_t batch);

#endif
