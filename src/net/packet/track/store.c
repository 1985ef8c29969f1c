#include "net/packet/track/store.h"

#include <sys/random.h>

#include "support/memory.h"

/* Only a message that is out of order, or whose name needs its start, holds pages at all. */
enum { PAGES_A_MESSAGE = 4, MOST_PAGES = 1 << 30 };
enum { FEWEST_GATE_BITS = 10, MOST_GATE_BITS = 24 };

/* No ClientHello that a server takes is longer. */
enum { LONGEST_HELLO = 1 << 17 };

static void enter_gate(struct blm_store *store, struct blm_held *held, uint32_t gate) {
    held->gate = gate;
    if (gate == BLM_NO_GATE || store->gates.counts[gate] == UINT8_MAX ||
        store->gates.counts[gate]++)
        return;
    blm_set_bit_if(store->gates.open, gate, true);
    store->changes++;
}

static void leave_gate(struct blm_store *store, const struct blm_held *held) {
    const uint32_t gate = held->gate;
    if (gate != BLM_NO_GATE && store->gates.counts[gate] != UINT8_MAX &&
        !--store->gates.counts[gate])
        blm_clear_bit(store->gates.open, gate);
}

static bool has_ended(const struct blm_store *store, const struct blm_held *held) {
    return store->now > held->used && store->now - held->used > store->idle_time;
}

/* ---- Forgetting ---- */

static void release(struct blm_store *store, struct blm_message *message) {
    leave_gate(store, &message->held);
    blm_window_release(&message->stream.window, &store->pool);
}

static bool forget_message(void *context, void *value) {
    struct blm_store *store = context;
    struct blm_message *message = value;
    release(store, message);
    if (message->is_done || has_ended(store, &message->held)) return false;
    const struct blm_reader *reader = &message->stream.reader;
    const size_t rest = reader->protocol == BLM_TLS ? reader->hello.message_left : 0;
    blm_lose_stretch(&store->losses, &message->key,
                     message->held.gate == BLM_NO_GATE ? 0 : message->stream.window.start,
                     blm_min(rest, LONGEST_HELLO) + BLM_WINDOW);
    store->changes++;
    return true;
}

static bool forget_connection(void *context, void *value) {
    struct blm_store *store = context;
    leave_gate(store, value);
    if (has_ended(store, value)) return false;
    return store->losses.current.has_connections = true;
}

void blm_store_prepare(struct blm_store *store, uint64_t now) {
    store->now = now;
    blm_losses_age(&store->losses, now, store->idle_time);
    while (store->pool.count - store->pool.used < BLM_WINDOW_PAGES) {
        struct blm_message *idlest = bloomline_flow_table_idlest(store->messages);
        store->lost_for_pages += forget_message(store, idlest);
        bloomline_flow_table_remove(store->messages, idlest);
    }
}

/* ---- Creation ---- */

static bloomline_status make_table(bloomline_flow_table **out, struct blm_store *store, size_t room,
                                   size_t value_size, bool (*on_forget)(void *, void *)) {
    const bloomline_flow_table_options options = {sizeof options, room, value_size, on_forget,
                                                  store};
    return bloomline_flow_table_create(out, &options);
}

bloomline_status blm_store_init(struct blm_store *store, size_t messages, size_t connections,
                                uint64_t idle_time) {
    uint64_t secret[4];
    if (getentropy(secret, sizeof secret) != 0) return BLOOMLINE_ERROR_IO;
    for (size_t i = 0; i < 3; i++) store->gates.factors[i] = (uint32_t)secret[i] | 1;
    unsigned bits = FEWEST_GATE_BITS;
    while (bits < MOST_GATE_BITS && (size_t)1 << bits < connections) bits++;
    store->gates.shift = 32 - bits;
    store->idle_time = idle_time;
    store->message_room = messages;
    store->pool.count =
        (uint32_t)blm_min(messages * PAGES_A_MESSAGE, MOST_PAGES) + 2 * BLM_WINDOW_PAGES;
    const size_t gates = (size_t)1 << bits;
    store->bytes = gates / 8 + gates + store->pool.count * sizeof(struct blm_page);
    store->gates.open = blm_pages_allocate(store->bytes, false);
    if (!store->gates.open) return BLOOMLINE_ERROR_MEMORY;
    store->gates.counts = (uint8_t *)store->gates.open + gates / 8;
    store->pool.pages = (struct blm_page *)(store->gates.counts + gates);
    bloomline_status status =
        make_table(&store->messages, store, messages, sizeof(struct blm_message), forget_message);
    if (!status)
        status = make_table(&store->connections, store, connections, sizeof(struct blm_held),
                            forget_connection);
    return status ? status : blm_losses_init(&store->losses, secret[3]);
}

void blm_store_destroy(struct blm_store *store) {
    blm_losses_destroy(&store->losses);
    bloomline_flow_table_free(store->messages);
    bloomline_flow_table_free(store->connections);
    blm_pages_free(store->gates.open, store->bytes);
}

/* ---- Entries ---- */

struct blm_message *blm_find_message(struct blm_store *store, const struct blm_flow_key *key) {
    struct blm_message *message = blm_find_flow(store->messages, key);
    if (message) message->held.used = store->now;
    if (message && message->is_done) bloomline_flow_table_demote(store->messages, message);
    return message;
}

/* Messages that were given up must not crowd out the finished ones, which go first otherwise. */
static void drop_an_ended_message(struct blm_store *store) {
    if (bloomline_flow_table_count(store->messages) < store->message_room) return;
    struct blm_message *idlest = bloomline_flow_table_idlest(store->messages);
    if (has_ended(store, &idlest->held)) blm_drop_message(store, idlest);
}

struct blm_message *blm_add_message(struct blm_store *store, const struct blm_flow_key *key,
                                    uint32_t gate) {
    drop_an_ended_message(store);
    bool is_new;
    struct blm_message *message = blm_put_flow(store->messages, key, &is_new);
    if (!is_new) release(store, message);
    message->held.used = store->now;
    message->key = *key;
    message->is_done = message->has_lost_part = false;
    enter_gate(store, &message->held, gate);
    return message;
}

void blm_drop_message(struct blm_store *store, struct blm_message *message) {
    release(store, message);
    bloomline_flow_table_remove(store->messages, message);
}

void blm_finish_message(struct blm_store *store, struct blm_message *message) {
    message->is_done = true;
    blm_window_release(&message->stream.window, &store->pool);
    bloomline_flow_table_demote(store->messages, message);
}

void blm_expect_message(struct blm_store *store, const struct blm_flow_key *key, uint32_t gate,
                        uint32_t sequence) {
    bool is_new;
    struct blm_held *connection = blm_put_flow(store->connections, key, &is_new);
    if (is_new) enter_gate(store, connection, gate);
    connection->used = store->now;
    connection->first = sequence;
}

void blm_drop_connection(struct blm_store *store, struct blm_held *connection) {
    leave_gate(store, connection);
    bloomline_flow_table_remove(store->connections, connection);
}
