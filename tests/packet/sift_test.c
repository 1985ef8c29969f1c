/* The sift on bursts of damaged packets. Lanes have no branches for a fuzzer to steer by, so the
 * damage is aimed here: at the headers and the start of the payload, with the bytes that matter. */
#include <string.h>

#include "check.h"
#include "samples.h"
#include "sifters.h"

enum { MOST = 70, LONGEST = 128, DAMAGED = 112 };

static uint8_t telling_byte(void) {
    static const char bytes[] = "\0\1\3\4\5\6\x08\x09\x11\x14\x15\x16\x1d\x20\x35\x40\x45\x50\x60"
                                "\x80\x81\x86\xc0\xcf\xdd\xf0\xff\r\n-_AGQZ";
    return random_below(4) ? (uint8_t)bytes[random_below(sizeof bytes - 1)] : (uint8_t)random64();
}

static struct bytes plain_packet(const struct sample *samples, size_t sample_count) {
    const struct bytes sample = samples[random_below(sample_count)].packet;
    if (random_below(3) == 0) return sample;
    static const uint16_t ports[] = {443, 443, 443, 80, 53, 5355, 4789, 3544, 51820};
    uint8_t bytes[64];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = telling_byte();
    const struct bytes data = {bytes, random_below(2) ? random_below(sizeof bytes) : 0};
    const uint16_t ends[] = {40000, ports[random_below(COUNT_OF(ports))]};
    const size_t turn = random_below(2);
    const uint8_t protocol = random_below(2) ? TCP : UDP;
    const struct bytes body = protocol == TCP
                                  ? tcp(ends[turn], ends[!turn], 1, telling_byte(), data)
                                  : udp(ends[turn], ends[!turn], data);
    const uint16_t type = random_below(2) ? TYPE_IPV4 : TYPE_IPV6;
    const struct bytes ip =
        type == TYPE_IPV6
            ? ipv6(CLIENT6, SERVER6, protocol, body)
            : ipv4(turn ? SERVER : CLIENT, random_below(2) ? SERVER : CLIENT, protocol, body);
    return JOIN(random_below(2) ? ethernet(type, ip)
                                : ethernet(0x8100, JOIN(hex("0064"), number(type, 2, true), ip)),
                filler(random_below(20)));
}

TEST(every_width_agrees_with_the_decoder_and_reads_nothing_past_a_packet) {
    uint8_t *ends[MOST];
    for (size_t i = 0; i < MOST; i++) ends[i] = (uint8_t *)test_alloc_guarded(LONGEST) + LONGEST;
    size_t plain = 0, all = 0;
    for (int round = 0; round < 100; round++, build_forget()) {
        size_t sample_count;
        const struct sample *samples = make_samples(&sample_count);
        for (int burst = 0; burst < 50; burst++) {
            const void *packets[MOST];
            uint32_t sizes[MOST];
            const size_t count = 1 + random_below(MOST);
            for (size_t i = 0; i < count; i++) {
                const struct bytes whole = plain_packet(samples, sample_count);
                const size_t most = random_below(4) ? LONGEST : random_below(LONGEST);
                sizes[i] = (uint32_t)(whole.size < most ? whole.size : most);
                uint8_t *packet = memcpy(ends[i] - sizes[i], whole.data, sizes[i]);
                for (size_t left = random_below(4); left; left--) {
                    const size_t at = random_below(DAMAGED);
                    if (at < sizes[i]) packet[at] = telling_byte();
                }
                packets[i] = packet;
            }
            plain += check_sifters(packets, sizes, count);
            all += count;
        }
    }
    CHECK_THAT(plain > all / 3, "only %zu of %zu were plain", plain, all);
}
