/* The main thread: it starts the paths, obeys signals, and reports the counts. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "guard/control/requests.h"
#include "guard/control/server.h"
#include "guard/service.h"

enum { TEND_EVERY_MS = 1000 };

struct run {
    struct guard guard;
    struct stats *stats;
    struct server *server;
    int signals;
    uint64_t watchdog_due;
};

/* ---- Counts ---- */

static void put_counts(struct json_line *json, const struct guard *guard, const char *path,
                       const struct guard_counts *counts) {
    json_put_text(json, "path", path);
    json_put_bool(json, "dry_run", guard->settings->dry_run);
    json_put_unsigned(json, "packets", counts->packets);
    json_put_unsigned(json, "blocked", counts->hits);
    json_put_unsigned(json, "not_ip", counts->not_ip);
    json_put_unsigned(json, "undecoded", counts->undecoded);
    json_put_unsigned(json, "overflowed", counts->overflowed);
}

static void print_counts(struct guard *guard) {
    for (size_t i = 0; i < guard->path_count; i++) {
        const struct guard_path *path = guard->paths[i];
        const struct guard_counts counts = guard_count(guard, path);
        forgotten_warn(counts.forgotten);
        if (guard->settings->log.json) {
            struct json_line json;
            json_begin(&json, stderr, JSON_TIGHT);
            put_counts(&json, guard, path->name, &counts);
            json_end(&json);
            continue;
        }
        fprintf(stderr,
                "%s: %" PRIu64 " packets, %" PRIu64 " %s, %" PRIu64 " not IP, %" PRIu64
                " undecoded, %" PRIu64 " overflowed\n",
                path->name, counts.packets, counts.hits,
                guard->settings->dry_run ? "would be blocked" : "blocked", counts.not_ip,
                counts.undecoded, counts.overflowed);
    }
}

/* A log that fails is reported and given up, but guarding goes on. */
static void write_stats(struct run *run, bool final) {
    for (size_t i = 0; run->stats->interval && i < run->guard.path_count; i++) {
        const struct guard_path *path = run->guard.paths[i];
        const struct guard_counts counts = guard_count(&run->guard, path);
        struct json_line json;
        stats_begin(run->stats, &json);
        put_counts(&json, &run->guard, path->name, &counts);
        stats_end(run->stats, &json, counts.forgotten, final);
    }
}

/* ---- Lists ---- */

static void reload(struct guard *guard) {
    struct loaded_list list, old = guard->list;
    bool swapped = list_load(&list, guard->settings->list_path, &guard->slots);
    for (size_t i = 0; swapped && i < guard->path_count; i++)
        swapped = !guard->paths[i]->swap || guard->paths[i]->swap(&list);
    pthread_mutex_lock(&guard->lock);
    if (swapped) guard->list = list;
    guard->generation += swapped;
    guard->reloads += swapped;
    guard->failed_reloads += !swapped;
    guard->last_reload_failed = !swapped;
    pthread_mutex_unlock(&guard->lock);
    list_free(swapped ? &old : &list);
    if (!swapped) {
        warn("keeping the old list");
        return;
    }
    guard_review_flows(guard);
    fputs("reloaded the list\n", stderr);
}

/* ---- Running ---- */

/* Returns whether to go on. */
static bool obey_signal(struct run *run) {
    struct signalfd_siginfo signal;
    if (read(run->signals, &signal, sizeof signal) != sizeof signal) return true;
    if (signal.ssi_signo == SIGUSR1) print_counts(&run->guard);
    if (signal.ssi_signo == SIGHUP) {
        hit_log_reopen(run->guard.log);
        output_reopen(&run->stats->output);
        reload(&run->guard);
    }
    return signal.ssi_signo == SIGUSR1 || signal.ssi_signo == SIGHUP;
}

/* A stuck queue stops clean traffic, so then the watchdog hears nothing, and ends us. */
static void feed_watchdog(struct run *run) {
    run->watchdog_due = milliseconds_now() + watchdog_interval(TEND_EVERY_MS);
    for (size_t i = 0; i < run->guard.path_count; i++)
        if (run->guard.paths[i]->is_stuck && run->guard.paths[i]->is_stuck()) return;
    if (getenv("WATCHDOG_USEC")) tell_service_manager("WATCHDOG=1");
}

/* Returns the milliseconds after which to call it again. */
static int keep_up(struct run *run) {
    for (size_t i = 0; i < run->guard.path_count; i++)
        if (run->guard.paths[i]->tend) run->guard.paths[i]->tend();
    if (stats_wait(run->stats) == 0) write_stats(run, false);
    const uint64_t now = milliseconds_now();
    if (now >= run->watchdog_due) feed_watchdog(run);
    return (int)blm_min(run->watchdog_due - now, stats_wait(run->stats));
}

static void serve(struct run *run) {
    struct pollfd waits[1 + MOST_PATHS] = {{run->signals, POLLIN, 0}};
    for (size_t i = 0; i < run->guard.path_count; i++) {
        const struct guard_path *path = run->guard.paths[i];
        waits[1 + i] = (struct pollfd){path->descriptor ? path->descriptor() : -1, POLLIN, 0};
        path->announce();
    }
    if (run->guard.settings->dry_run) fputs("this is a dry run, which blocks nothing\n", stderr);
    tell_service_manager("READY=1");
    do {
        poll(waits, 1 + run->guard.path_count, keep_up(run));
    } while (!waits[0].revents || obey_signal(run));
}

static void block_signals(sigset_t *signals, int one, int other) {
    sigaddset(signals, one);
    sigaddset(signals, other);
    sigprocmask(SIG_BLOCK, signals, NULL);
}

/* The stored bans and allows hold from the first packet on. */
static bool prepare_control(struct run *run) {
    run->server = server_open(&run->guard);
    return run->server && restore_rules(&run->guard);
}

/* Signals are blocked before any thread starts, but a slow first load can still be interrupted. */
static bool start(struct run *run) {
    struct guard *guard = &run->guard;
    sigset_t signals;
    sigemptyset(&signals);
    signal(SIGPIPE, SIG_IGN);
    block_signals(&signals, SIGHUP, SIGUSR1);
    if (!list_load(&guard->list, guard->settings->list_path, &guard->slots)) return false;
    block_signals(&signals, SIGINT, SIGTERM);
    run->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (run->signals < 0) return !fail("signalfd: %s", strerror(errno));
    if (guard->settings->control_path && !prepare_control(run)) return false;
    guard->log = hit_log_open(&guard->settings->log);
    if (!guard->log || !stats_start(run->stats)) return false;
    while (guard->paths[guard->path_count])
        if (!guard->paths[guard->path_count++]->start(guard)) return false;
    guard_review_flows(guard);
    return !run->server || server_start(run->server);
}

static void destroy(struct run *run) {
    struct guard *guard = &run->guard;
    for (size_t i = 0; i < guard->path_count; i++) guard->paths[i]->destroy();
    output_close(&run->stats->output);
    hit_log_close(guard->log);
    state_close(&guard->state);
    rules_destroy(&guard->rules);
    bloomline_blocklist_free(guard->overrides);
    list_free(&guard->list);
    slots_free(&guard->slots);
    if (run->signals >= 0) close(run->signals);
}

int guard_run(const struct guard_settings *settings, const struct guard_path *const *paths,
              struct stats *stats) {
    struct run run = {
        .guard = {settings, .paths = paths, .state.path = settings->state_path,
                  .lock = PTHREAD_MUTEX_INITIALIZER},
        .stats = stats,
        .signals = -1,
    };
    const bool started = start(&run);
    if (started) serve(&run);
    server_close(run.server);
    bool sound = started;
    for (size_t i = 0; i < run.guard.path_count; i++) sound &= paths[i]->stop();
    if (started) {
        write_stats(&run, true);
        print_counts(&run.guard);
    }
    destroy(&run);
    return sound ? EXIT_DONE : EXIT_TROUBLE;
}
