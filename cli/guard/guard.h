/* What the parts of `bloomline guard` share. */
#ifndef GUARD_GUARD_H
#define GUARD_GUARD_H

#include <pthread.h>

#include "bloomline/packet.h"
#include "guard/control/state.h"
#include "guard/hit_log.h"
#include "guard/lists.h"
#include "scan/stats.h"

/* What the command line asks for. */
struct guard_settings {
    const char *list_path;
    struct blm_vector interfaces; /* of const char *, each once */
    struct blm_vector queues;     /* of uint16_t, each once */
    uint64_t fields;              /* 0 for all */
    bool dry_run, silent, drop_undecoded, drop_overflow;
    uint32_t mark; /* for the packets of cleared flows, or 0 */
    uint64_t max_flows, max_messages;
    const char *control_path, *state_path;
    struct hit_log_settings log;
};

struct guard {
    const struct guard_settings *settings;
    struct hit_log *log;
    const struct guard_path *const *paths;
    size_t path_count; /* that have been started */
    struct list_slots slots;

    /* The control thread's own. */
    struct rules rules;
    uint64_t next_end; /* no rule ends before this */
    struct state state;

    /* For what follows, and for what a path's threads share. Nobody waits while holding it. The
     * main thread alone changes all but the rules, and the control thread alone those. */
    pthread_mutex_t lock;
    struct loaded_list list;
    bloomline_blocklist *overrides; /* the rules, compiled; NULL if there are none */
    bloomline_blocklist *new_ban;   /* alone, while the overrides are compiled with it; or NULL */
    uint64_t generation;            /* rises when any of these changes */
    uint64_t reloads, failed_reloads;
    bool last_reload_failed;
};

struct guard_counts {
    uint64_t packets;
    uint64_t hits, not_ip, undecoded, overflowed; /* a packet is in at most one of these */
    struct forgotten forgotten;
};

/* Hits are counted in a column for each kind of field, and in column 0 if only the flow matched. */
enum { FIELD_COLUMNS = 8 };

static inline size_t column_of(uint32_t kind) {
    return (size_t)__builtin_ffs((int)kind) % FIELD_COLUMNS;
}

/* A way of blocking. A step that a path does not need is NULL. */
struct guard_path {
    const char *name;
    uint32_t columns; /* a bit for each in which it can have hits */

    /* ---- For the main thread ---- */
    /* Returns false after reporting an error. Whatever it returns, `stop` and `destroy` follow. */
    bool (*start)(struct guard *guard);
    void (*announce)(void);
    /* `tend` is called when this descriptor can be read, and at least once a second. */
    int (*descriptor)(void);
    void (*tend)(void);
    /* Whether packets wait, and none was judged since the last call. */
    bool (*is_stuck)(void);
    /* Moves to a new list while guard->list is still the old. Reports its own failure. */
    bool (*swap)(const struct loaded_list *list);
    /* Returns false if the path had failed on the way. */
    bool (*stop)(void);
    void (*destroy)(void);

    /* ---- For the control thread too ---- */
    /* Returns false if memory ran out. */
    bool (*set_rule)(const struct rule *rule, bool in_force);
    /* More may be blocked than before, so flows that the path no longer sees need another look. */
    void (*review_flows)(void);
    /* These two need the lock. */
    void (*count)(struct guard_counts *counts);
    void (*count_list)(size_t slot, uint64_t hits[FIELD_COLUMNS]);
};

enum { MOST_PATHS = 2 };

extern const struct guard_path xdp_path, queue_path;

static inline void guard_review_flows(const struct guard *guard) {
    for (size_t i = 0; i < guard->path_count; i++)
        if (guard->paths[i]->review_flows) guard->paths[i]->review_flows();
}

static inline struct guard_counts guard_count(struct guard *guard, const struct guard_path *path) {
    struct guard_counts counts = {0};
    pthread_mutex_lock(&guard->lock);
    path->count(&counts);
    pthread_mutex_unlock(&guard->lock);
    return counts;
}

/* Guards until a signal ends it, and returns the exit status. `paths` ends with NULL. */
int guard_run(const struct guard_settings *settings, const struct guard_path *const *paths,
              struct stats *stats);

#endif
