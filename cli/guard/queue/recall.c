#include "guard/queue/recall.h"

#include <errno.h>

#include "common/report.h"
#include "guard/queue/connections.h"

enum { LONGEST_WAIT_NS = 8000000, SECOND_NS = 1000000000 };

/* As packet.h has a tuple for both directions. */
static struct blm_slice flow_between(uint8_t *tuple, const struct connection *connection,
                                     const struct endpoint *one, const struct endpoint *other) {
    const struct endpoint *first = memcmp(one, other, sizeof *one) < 0 ? one : other;
    const struct endpoint *second = first == one ? other : one;
    const size_t size = connection->address_size;
    uint8_t *end = mempcpy(mempcpy(tuple, first->address, size), second->address, size);
    end = mempcpy(mempcpy(end, first->port, 2), second->port, 2);
    *end++ = connection->protocol;
    return (struct blm_slice){tuple, (size_t)(end - tuple)};
}

static bool has_listed_address(const struct connection *connection, const struct endpoint *end,
                               const struct moment *now) {
    const bloomline_field address = {
        .data = end->address, .size = connection->address_size, .is_address = true};
    return cause_is_listed(&address, now, &(bloomline_packet_hit){0});
}

/* Where the rules queue a packet, neither end has been translated, the server has, or both have. A
 * mark is left alone unless we had a part in it. */
static bool must_return(void *context, const struct connection *it) {
    struct judge *judge = context;
    const struct guard_settings *settings = judge->guard->settings;
    const bool sees_addresses = !settings->fields || settings->fields & BLOOMLINE_FIELDS_ADDRESSES;
    struct absent_flow all = {(it->mark & settings->mark) != 0, false};
    pthread_mutex_lock(&judge->guard->lock);
    const struct moment now = moment_of(judge->guard);
    for (size_t translated = 0; translated < 3; translated++) {
        uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
        const struct absent_flow flow = flows_ask(
            &judge->flows,
            flow_between(tuple, it, &it->client[translated > 1], &it->server[translated > 0]),
            &now);
        all.was_cleared |= flow.was_cleared;
        all.is_listed |= flow.is_listed;
    }
    for (size_t i = 0; i < 2 && sees_addresses && all.was_cleared && !all.is_listed; i++)
        all.is_listed = has_listed_address(it, &it->client[i], &now) ||
                        has_listed_address(it, &it->server[i], &now);
    pthread_mutex_unlock(&judge->guard->lock);
    return all.was_cleared && all.is_listed;
}

static void *make_passes(void *context) {
    struct recall *recall = context;
    pthread_mutex_t *lock = &recall->judge->guard->lock;
    bool had_worked = true;
    pthread_mutex_lock(lock);
    while (recall->is_running) {
        const uint64_t asked = recall->asked;
        if (asked == recall->done) {
            pthread_cond_wait(&recall->changed, lock);
            continue;
        }
        pthread_mutex_unlock(lock);
        const bool worked = unmark_connections(must_return, recall->judge);
        if (had_worked && !worked)
            warn("flows that have left the queue cannot be cut without nf_conntrack_netlink: %s",
                 strerror(errno));
        had_worked = worked;
        pthread_mutex_lock(lock);
        recall->done = asked;
        pthread_cond_broadcast(&recall->changed);
    }
    pthread_mutex_unlock(lock);
    return NULL;
}

int recall_start(struct recall *recall, struct judge *judge) {
    *recall = (struct recall){judge, .changed = PTHREAD_COND_INITIALIZER, .is_running = true};
    const int cause = pthread_create(&recall->thread, NULL, make_passes, recall);
    if (cause) recall->judge = NULL;
    return cause;
}

void recall_flows(struct recall *recall) {
    if (!recall->judge) return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + LONGEST_WAIT_NS) / SECOND_NS;
    deadline.tv_nsec = (deadline.tv_nsec + LONGEST_WAIT_NS) % SECOND_NS;
    pthread_mutex_t *lock = &recall->judge->guard->lock;
    pthread_mutex_lock(lock);
    const uint64_t ours = ++recall->asked;
    pthread_cond_broadcast(&recall->changed);
    while (recall->done < ours && !pthread_cond_timedwait(&recall->changed, lock, &deadline))
        continue;
    pthread_mutex_unlock(lock);
}

void recall_stop(struct recall *recall) {
    if (!recall->judge) return;
    pthread_mutex_lock(&recall->judge->guard->lock);
    recall->is_running = false;
    pthread_cond_broadcast(&recall->changed);
    pthread_mutex_unlock(&recall->judge->guard->lock);
    pthread_join(recall->thread, NULL);
}
