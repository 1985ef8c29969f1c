#include "build_quic.h"

#include <nettle/gcm.h>
#include <nettle/hmac.h>

enum { NUMBER_SIZE = 4, TAG = 16 };

static struct bytes quic_number(size_t value) {
    return value < 0x4000 ? number(0x4000 + value, 2, true) : number(0x80000000 + value, 4, true);
}

struct bytes crypto_frame(size_t offset, struct bytes data) {
    return JOIN(hex("06"), quic_number(offset), quic_number(data.size), data);
}

static struct bytes hmac(struct bytes key, struct bytes message, size_t size) {
    struct hmac_sha256_ctx context;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&context, key.size, key.data);
    hmac_sha256_update(&context, message.size, message.data);
    hmac_sha256_digest(&context, sizeof digest, digest);
    return JOIN((struct bytes){digest, size});
}

static struct bytes expand(struct bytes secret, const char *prefix, const char *label,
                           size_t size) {
    const struct bytes whole_label = JOIN(text("tls13 "), text(prefix), text(label));
    return hmac(secret, JOIN(number(size, 2, true), sized(1, whole_label), hex("00 01")), size);
}

static struct bytes masked(struct bytes bytes, size_t at, struct bytes mask) {
    for (size_t i = 0; i < mask.size; i++)
        bytes = patched(bytes, at + i, number(bytes.data[at + i] ^ mask.data[i], 1, true));
    return bytes;
}

struct bytes quic_shortened(uint32_t version, struct quic_ids ids, uint32_t packet_number,
                            size_t number_size, struct bytes frames) {
    const char *salt = version == QUIC_2          ? "0dede3def700a6db819381be6e269dcbf9bd2ed9"
                       : version == QUIC_DRAFT_29 ? "afbfec289993d24c9e9786f19c6111e04390a899"
                                                  : "38762cf7f55934b34d179ae6a4c80cadccbb7f0a";
    const char *prefix = version == QUIC_2 ? "quicv2 " : "quic ";
    const struct bytes secret = expand(hmac(hex(salt), ids.first, 32), "", "client in", 32);
    const struct bytes count = number(packet_number, NUMBER_SIZE, true);
    const struct bytes header =
        JOIN(number((version == QUIC_2 ? 0xD0 : 0xC0) + number_size - 1, 1, true),
             number(version, 4, true), sized(1, ids.destination), sized(1, ids.source), hex("00"),
             quic_number(number_size + frames.size + TAG),
             slice(count, NUMBER_SIZE - number_size, NUMBER_SIZE));

    const struct bytes sealed = filler(frames.size + TAG);
    uint8_t *to = (uint8_t *)sealed.data;
    struct gcm_aes128_ctx gcm;
    gcm_aes128_set_key(&gcm, expand(secret, prefix, "key", 16).data);
    gcm_aes128_set_iv(&gcm, 12, masked(expand(secret, prefix, "iv", 12), 8, count).data);
    gcm_aes128_update(&gcm, header.size, header.data);
    gcm_aes128_encrypt(&gcm, frames.size, to, frames.data);
    gcm_aes128_digest(&gcm, TAG, to + frames.size);

    struct aes128_ctx aes;
    uint8_t mask[AES_BLOCK_SIZE];
    aes128_set_encrypt_key(&aes, expand(secret, prefix, "hp", 16).data);
    aes128_encrypt(&aes, sizeof mask, mask, sealed.data + NUMBER_SIZE - number_size);
    return JOIN(masked(masked(header, 0, number(mask[0] & 15, 1, true)), header.size - number_size,
                       (struct bytes){mask + 1, number_size}),
                sealed);
}

struct bytes quic_sealed(uint32_t version, struct quic_ids ids, uint32_t packet_number,
                         struct bytes frames) {
    return quic_shortened(version, ids, packet_number, NUMBER_SIZE, frames);
}

struct bytes quic_initial(uint32_t version, struct bytes destination, uint32_t packet_number,
                          struct bytes frames) {
    const size_t size = 10 + destination.size + NUMBER_SIZE + frames.size + TAG;
    const struct quic_ids ids = {destination, destination, NOTHING};
    return quic_sealed(version, ids, packet_number,
                       JOIN(frames, filler(size < 1200 ? 1200 - size : 0)));
}
