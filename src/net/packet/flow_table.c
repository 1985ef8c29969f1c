/* Chained buckets over an array of nodes, so that any `room` keys fit. Nodes are numbered from
 * FIRST_NODE; the two before it head the rings that keep the others in the order of their use. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/random.h>

#include "bloomline/packet.h"
#include "support/memory.h"
#include "support/sized_struct.h"

enum { KEY_WORDS = (BLOOMLINE_FLOW_TABLE_LONGEST_KEY + 1) / 4, LARGEST_VALUE = 1 << 16 };
enum { NO_NODE = 0, IN_USE = 0, DEMOTED = 1, FIRST_NODE = 2 };

/* Padded with zeros, with its size in the last byte. */
struct key {
    uint64_t pairs[KEY_WORDS / 2];
};

struct node {
    uint32_t next; /* in its bucket, or among the free */
    uint32_t older, newer;
    uint32_t hash;
    struct key key;
    uint64_t value[];
};

struct bloomline_flow_table {
    /* Each has its first node in the low half, and in the high half a bit for each node's hash. */
    _Atomic uint64_t *buckets;
    char *nodes; /* in the same allocation */
    size_t node_size, bytes;
    bloomline_flow_table_options options;
    uint64_t secret[KEY_WORDS + 1];
    uint32_t first_free, first_untouched;
    uint64_t count, forgotten;
};

static struct node *node_at(const bloomline_flow_table *table, uint32_t number) {
    return (struct node *)(table->nodes + number * table->node_size);
}

static struct node *node_of(void *value) {
    return (struct node *)((char *)value - offsetof(struct node, value));
}

bloomline_status bloomline_flow_table_create(bloomline_flow_table **out,
                                             const bloomline_flow_table_options *options) {
    if (out) *out = NULL;
    bloomline_flow_table ours = {.first_untouched = FIRST_NODE};
    if (!out || !blm_struct_read(&ours.options, sizeof ours.options, options) || !ours.options.room)
        return BLOOMLINE_ERROR_ARGUMENT;
    const size_t room = ours.options.room;
    if (room > BLOOMLINE_TRACKER_MAX_ENTRIES || ours.options.value_size > LARGEST_VALUE)
        return BLOOMLINE_ERROR_LIMIT;
    if (getentropy(ours.secret, sizeof ours.secret) != 0) return BLOOMLINE_ERROR_IO;
    ours.node_size = sizeof(struct node) + (ours.options.value_size + 7) / 8 * 8;
    ours.bytes = room * sizeof *ours.buckets + (FIRST_NODE + room) * ours.node_size;
    ours.buckets = blm_pages_allocate(ours.bytes, true);
    if (!ours.buckets || !(*out = malloc(sizeof ours))) {
        blm_pages_free((void *)ours.buckets, ours.bytes);
        return BLOOMLINE_ERROR_MEMORY;
    }
    ours.nodes = (char *)(ours.buckets + room);
    node_at(&ours, DEMOTED)->older = node_at(&ours, DEMOTED)->newer = DEMOTED;
    **out = ours;
    return BLOOMLINE_OK;
}

void bloomline_flow_table_free(bloomline_flow_table *table) {
    if (table) blm_pages_free((void *)table->buckets, table->bytes);
    free(table);
}

/* ---- Keys and buckets ---- */

/* A tuple was just written in pieces of four bytes, and a wider load would have to wait for them.
 */
BLM_INLINE uint64_t load_pair(const uint8_t *from) {
    uint32_t low = blm_load32(from);
    __asm__("" : "+r"(low));
    return low | (uint64_t)blm_load32(from + 4) << 32;
}

BLM_INLINE struct key padded(const uint8_t *bytes, size_t size) {
    const uint64_t end = (uint64_t)size << 56;
    if (size == BLOOMLINE_FLOW_IPV4_SIZE)
        return (struct key){
            {load_pair(bytes), blm_load32(bytes + 8) | (uint64_t)bytes[12] << 32, 0, 0, end}};
    if (size == BLOOMLINE_FLOW_IPV6_SIZE)
        return (struct key){{blm_load64(bytes), blm_load64(bytes + 8), blm_load64(bytes + 16),
                             blm_load64(bytes + 24),
                             blm_load32(bytes + 32) | (uint64_t)bytes[36] << 32 | end}};
    uint64_t pairs[KEY_WORDS / 2] = {0};
    if (size) memcpy(pairs, bytes, size);
    return (struct key){{pairs[0], pairs[1], pairs[2], pairs[3], pairs[4] | end}};
}

BLM_INLINE bool is_same_key(const struct key *one, const struct key *other) {
    uint64_t difference = 0;
#pragma GCC unroll 5
    for (size_t i = 0; i < KEY_WORDS / 2; i++) difference |= one->pairs[i] ^ other->pairs[i];
    return !difference;
}

/* Pair-multiply-shift is strongly universal: without the secret no two keys are likelier to collide
 * than any others, which XXH3 does not promise. The last steps break up runs of keys. */
BLM_INLINE uint32_t hash_of(const bloomline_flow_table *table, const struct key *key) {
    const uint64_t *secret = table->secret;
    uint64_t sum = secret[KEY_WORDS];
#pragma GCC unroll 5
    for (size_t i = 0; i < KEY_WORDS / 2; i++)
        sum +=
            (secret[2 * i] + (key->pairs[i] >> 32)) * (secret[2 * i + 1] + (uint32_t)key->pairs[i]);
    const uint32_t mixed = (uint32_t)(sum >> 32 ^ sum >> 48) * 0x9E3779B1U;
    return mixed ^ mixed >> 15;
}

static _Atomic uint64_t *bucket_of(const bloomline_flow_table *table, uint32_t hash) {
    return &table->buckets[hash * table->options.room >> 32];
}

static uint64_t read_bucket(const bloomline_flow_table *table, uint32_t hash) {
    return atomic_load_explicit(bucket_of(table, hash), memory_order_relaxed);
}

static uint64_t bit_of(uint32_t hash) {
    return UINT64_C(1) << (32 + hash % 32);
}

/* ---- The order of use ---- */

/* Returns the node's number. */
static uint32_t leave_ring(bloomline_flow_table *table, const struct node *node) {
    const uint32_t number = node_at(table, node->older)->newer;
    node_at(table, node->older)->newer = node->newer;
    node_at(table, node->newer)->older = node->older;
    return number;
}

static void join_ring(bloomline_flow_table *table, uint32_t number, uint32_t ring) {
    struct node *node = node_at(table, number), *head = node_at(table, ring);
    node->newer = ring;
    node->older = head->older;
    node_at(table, head->older)->newer = number;
    head->older = number;
}

/* Of the ring, or if that is empty of the other. */
static void *oldest(const bloomline_flow_table *table, uint32_t ring) {
    uint32_t number = node_at(table, ring)->newer;
    if (number < FIRST_NODE) number = node_at(table, !ring)->newer;
    return number < FIRST_NODE ? NULL : node_at(table, number)->value;
}

void *bloomline_flow_table_idlest(const bloomline_flow_table *table) {
    return oldest(table, IN_USE);
}

void bloomline_flow_table_demote(bloomline_flow_table *table, void *value) {
    join_ring(table, leave_ring(table, node_of(value)), DEMOTED);
}

/* ---- Finding, adding and removing ---- */

BLM_INLINE void *find(bloomline_flow_table *table, const struct key *key, uint32_t hash) {
    const uint64_t bucket = read_bucket(table, hash);
    if (!(bucket & bit_of(hash))) return NULL;
    for (uint32_t number = (uint32_t)bucket; number != NO_NODE;) {
        struct node *node = node_at(table, number);
        if (node->hash == hash && is_same_key(&node->key, key)) {
            join_ring(table, leave_ring(table, node), IN_USE);
            return node->value;
        }
        number = node->next;
    }
    return NULL;
}

void *bloomline_flow_table_find(bloomline_flow_table *table, const void *key, size_t size) {
    if (!table->count || size > BLOOMLINE_FLOW_TABLE_LONGEST_KEY) return NULL;
    const struct key whole = padded(key, size);
    return find(table, &whole, hash_of(table, &whole));
}

bool bloomline_flow_table_may_hold(const bloomline_flow_table *table, const void *key,
                                   size_t size) {
    if (size > BLOOMLINE_FLOW_TABLE_LONGEST_KEY) return false;
    const struct key whole = padded(key, size);
    const uint32_t hash = hash_of(table, &whole);
    return read_bucket(table, hash) & bit_of(hash);
}

void bloomline_flow_table_remove(bloomline_flow_table *table, void *value) {
    struct node *gone = node_of(value);
    const uint32_t number = leave_ring(table, gone);
    uint32_t first = (uint32_t)read_bucket(table, gone->hash);
    uint64_t bits = 0;
    for (uint32_t *link = &first; *link != NO_NODE;) {
        struct node *node = node_at(table, *link);
        if (node == gone) {
            *link = node->next;
        } else {
            bits |= bit_of(node->hash);
            link = &node->next;
        }
    }
    atomic_store_explicit(bucket_of(table, gone->hash), bits | first, memory_order_relaxed);
    gone->next = table->first_free;
    table->first_free = number;
    table->count--;
}

/* A table that has had to forget will mostly do so again, and its oldest node is long out of the
 * cache. */
static void prefetch_next_to_go(const bloomline_flow_table *table) {
    enum { LINE = 64, MOST = 12 * LINE };
    void *value = oldest(table, DEMOTED);
    if (!value) return;
    const struct node *node = node_of(value);
    for (size_t at = LINE; at < blm_min(table->node_size, MOST); at += LINE)
        __builtin_prefetch((const char *)node + at);
    __builtin_prefetch(node_at(table, node->newer));
    __builtin_prefetch(node_at(table, (uint32_t)read_bucket(table, node->hash)));
}

static uint32_t take_node(bloomline_flow_table *table) {
    const bloomline_flow_table_options *options = &table->options;
    if (table->count == options->room) {
        void *value = oldest(table, DEMOTED);
        table->forgotten += !options->on_forget || options->on_forget(options->context, value);
        bloomline_flow_table_remove(table, value);
        prefetch_next_to_go(table);
    }
    table->count++;
    const uint32_t number = table->first_free;
    if (number == NO_NODE) return table->first_untouched++;
    table->first_free = node_at(table, number)->next;
    return number;
}

void *bloomline_flow_table_put(bloomline_flow_table *table, const void *key, size_t size,
                               bool *is_new) {
    if (is_new) *is_new = false;
    if (size > BLOOMLINE_FLOW_TABLE_LONGEST_KEY) return NULL;
    const struct key whole = padded(key, size);
    const uint32_t hash = hash_of(table, &whole);
    void *found = find(table, &whole, hash);
    if (found) return found;
    if (is_new) *is_new = true;
    const uint32_t number = take_node(table);
    const uint64_t bucket = read_bucket(table, hash);
    struct node *node = node_at(table, number);
    *node = (struct node){.next = (uint32_t)bucket, .hash = hash, .key = whole};
    join_ring(table, number, IN_USE);
    atomic_store_explicit(bucket_of(table, hash), (bucket >> 32 << 32) | bit_of(hash) | number,
                          memory_order_relaxed);
    return memset(node->value, 0, table->options.value_size);
}

void bloomline_flow_table_clear(bloomline_flow_table *table) {
    while (table->count) bloomline_flow_table_remove(table, oldest(table, IN_USE));
}

uint64_t bloomline_flow_table_count(const bloomline_flow_table *table) {
    return table->count;
}

uint64_t bloomline_flow_table_forgotten(const bloomline_flow_table *table) {
    return table->forgotten;
}

uint64_t bloomline_flow_table_bytes(const bloomline_flow_table *table) {
    return sizeof *table + table->bytes;
}
