#include "net/packet/names/quic_packet.h"

#include <nettle/gcm.h>
#include <nettle/hmac.h>

enum { LONGEST_NUMBER = 4, SAMPLE = 16, TAG = 16 };

struct blm_quic_version {
    uint32_t number;
    uint8_t initial_type, retry_type;
    const char *salt; /* 20 bytes */
    const char *key_label, *iv_label, *header_label;
};

static const struct blm_quic_version versions[] = {
    {BLM_QUIC_1, 0, 3,
     "\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a",
     "tls13 quic key", "tls13 quic iv", "tls13 quic hp"},
    {BLM_QUIC_2, 1, 0,
     "\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9",
     "tls13 quicv2 key", "tls13 quicv2 iv", "tls13 quicv2 hp"},
    {BLM_QUIC_DRAFT_29, 0, 3,
     "\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99",
     "tls13 quic key", "tls13 quic iv", "tls13 quic hp"},
};

/* ---- Headers ---- */

static const struct blm_quic_version *find_version(uint32_t number) {
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        if (versions[i].number == number) return &versions[i];
    return NULL;
}

bool blm_quic_take_number(struct blm_slice *rest, uint64_t *value) {
    const size_t size = rest->size ? (size_t)1 << (*blm_front(rest) >> 6) : 1;
    const uint8_t *bytes = blm_take(rest, size);
    if (!bytes) return false;
    *value = bytes[0] & 0x3F;
    for (size_t i = 1; i < size; i++) *value = *value << 8 | bytes[i];
    return true;
}

static bool take_id(struct blm_slice *rest, struct blm_slice *id) {
    const uint8_t *size = blm_take(rest, 1);
    *id = (struct blm_slice){size ? blm_take(rest, *size) : NULL, size ? *size : 0};
    return id->data;
}

enum blm_quic_kind blm_quic_take_packet(struct blm_slice *datagram, struct blm_initial *out) {
    const uint8_t *start = datagram->data;
    if (datagram->size && !(start[0] & BLM_QUIC_LONG_HEADER)) return BLM_QUIC_NOTHING;
    if (!blm_take(datagram, 5)) return BLM_QUIC_CUT;
    out->version = find_version(blm_big32(start + 1));
    const unsigned type = start[0] >> 4 & 3;
    if (!out->version || type == out->version->retry_type) return BLM_QUIC_NOTHING;

    const bool is_initial = type == out->version->initial_type;
    uint64_t token = 0, size = 0;
    const bool whole = take_id(datagram, &out->destination) && take_id(datagram, &out->source) &&
                       (!is_initial || blm_quic_take_number(datagram, &token)) &&
                       blm_take(datagram, token) && blm_quic_take_number(datagram, &size);
    if (out->destination.size > BLM_QUIC_LONGEST_ID) return BLM_QUIC_NOTHING;
    if (!whole) return is_initial ? BLM_QUIC_CUT : BLM_QUIC_NOTHING;
    out->header = (struct blm_slice){start, (size_t)(blm_front(datagram) - start)};
    out->sealed = blm_take_up_to(datagram, size);
    out->missing = size - out->sealed.size;
    return is_initial ? BLM_QUIC_INITIAL : out->missing ? BLM_QUIC_NOTHING : BLM_QUIC_OTHER;
}

/* ---- Protection ---- */

/* HKDF-Expand-Label of RFC 8446, for one block with no context. */
static void expand(struct hmac_sha256_ctx *secret, const char *label, size_t size, uint8_t *out) {
    const uint8_t before[] = {0, (uint8_t)size, (uint8_t)strlen(label)}, after[] = {0, 1};
    hmac_sha256_update(secret, sizeof before, before);
    hmac_sha256_update(secret, strlen(label), (const uint8_t *)label);
    hmac_sha256_update(secret, sizeof after, after);
    hmac_sha256_digest(secret, size, out);
}

struct blm_quic_keys blm_quic_derive_keys(const struct blm_quic_version *version,
                                          struct blm_slice id) {
    struct blm_quic_keys keys = {.version = version, .id_size = (uint8_t)id.size};
    memcpy(keys.id, id.data, id.size);
    struct hmac_sha256_ctx hmac;
    uint8_t secret[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hmac, 20, (const uint8_t *)version->salt);
    hmac_sha256_update(&hmac, id.size, id.data);
    hmac_sha256_digest(&hmac, sizeof secret, secret);
    hmac_sha256_set_key(&hmac, sizeof secret, secret);
    expand(&hmac, "tls13 client in", sizeof secret, secret);
    hmac_sha256_set_key(&hmac, sizeof secret, secret);
    expand(&hmac, version->key_label, sizeof keys.key, keys.key);
    expand(&hmac, version->iv_label, sizeof keys.iv, keys.iv);
    expand(&hmac, version->header_label, sizeof keys.header_key, keys.header_key);
    return keys;
}

/* Copies the header with its packet number to `room`, unmasked. Returns the number's size. */
static size_t unmask_header(const struct blm_initial *initial, const struct blm_quic_keys *keys,
                            uint8_t *room) {
    const uint8_t *number = initial->sealed.data;
    struct aes128_ctx aes;
    uint8_t mask[SAMPLE];
    aes128_set_encrypt_key(&aes, keys->header_key);
    aes128_encrypt(&aes, SAMPLE, mask, number + LONGEST_NUMBER);
    memcpy(room, initial->header.data, initial->header.size);
    room[0] = (uint8_t)(room[0] ^ (mask[0] & 0x0F));
    const size_t size = (size_t)(room[0] & 3) + 1;
    for (size_t i = 0; i < size; i++) room[initial->header.size + i] = number[i] ^ mask[1 + i];
    return size;
}

/* Once it has had an ACK, a sender leaves out the top of a number. The whole one is the nearest to
 * what was expected (RFC 9000, 17.1). */
static uint64_t whole_number(const uint8_t *bytes, size_t size, uint64_t expected) {
    const uint64_t span = UINT64_C(1) << 8 * size;
    const uint64_t lowest = expected < span / 2 ? 0 : expected - span / 2 + 1;
    uint64_t low = 0;
    for (size_t i = 0; i < size; i++) low = low << 8 | bytes[i];
    return lowest + ((low - lowest) & (span - 1));
}

struct blm_slice blm_quic_open(const struct blm_initial *initial, const struct blm_quic_keys *keys,
                               uint64_t *next_number, uint8_t *room) {
    struct blm_slice rest = initial->sealed;
    if (rest.size < LONGEST_NUMBER + SAMPLE ||
        initial->header.size + rest.size > BLM_QUIC_LONGEST_INITIAL)
        return BLM_NO_BYTES;
    const size_t number_size = unmask_header(initial, keys, room);
    uint8_t nonce[sizeof keys->iv];
    memcpy(nonce, keys->iv, sizeof nonce);
    const uint64_t number = whole_number(room + initial->header.size, number_size, *next_number);
    for (size_t i = 0; i < sizeof number; i++)
        nonce[sizeof nonce - 1 - i] ^= (uint8_t)(number >> 8 * i);

    struct gcm_aes128_ctx gcm;
    gcm_aes128_set_key(&gcm, keys->key);
    gcm_aes128_set_iv(&gcm, sizeof nonce, nonce);
    gcm_aes128_update(&gcm, initial->header.size + number_size, room);
    blm_take(&rest, number_size);
    const struct blm_slice text = blm_take_up_to(&rest, rest.size + initial->missing - TAG);
    gcm_aes128_decrypt(&gcm, text.size, room, text.data);
    uint8_t tag[TAG];
    gcm_aes128_digest(&gcm, sizeof tag, tag);
    if (!initial->missing) {
        if (memcmp(tag, rest.data, TAG) != 0) return BLM_NO_BYTES;
        *next_number = blm_max(*next_number, number + 1);
    }
    return (struct blm_slice){room, text.size};
}
