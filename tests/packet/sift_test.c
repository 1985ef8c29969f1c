/* The sift on bursts of damaged packets. Lanes have no branches for a fuzzer to steer by, so the
 * damage is aimed here: at the headers and the start of the payload, with the bytes that matter. */
#include <string.h>

#include "check.h"
#include "net/packet/names/header_lines.h"
#include "samples.h"
#include "sifters.h"

enum { MOST = 70, LONGEST = 128, DAMAGED = 112, LENGTH_AT = 16, FRAGMENT_END = 21 };

static uint8_t telling_byte(void) {
    static const char bytes[] = "\0\1\3\4\5\6\x08\x09\x11\x14\x15\x16\x1d\x20\x35\x40\x45\x50\x60"
                                "\x80\x81\x86\xc0\xcf\xdd\xf0\xff\r\n-_AGQZ";
    return random_below(4) ? (uint8_t)bytes[random_below(sizeof bytes - 1)] : (uint8_t)random64();
}

static struct bytes plain_packet(const struct sample *samples, size_t sample_count, bool is_ipv4) {
    const struct bytes sample = samples[random_below(sample_count)].packet;
    if (!is_ipv4 && random_below(3) == 0) return sample;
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
    const uint16_t type = is_ipv4 || random_below(2) ? TYPE_IPV4 : TYPE_IPV6;
    const struct bytes ip =
        type == TYPE_IPV6
            ? ipv6(CLIENT6, SERVER6, protocol, body)
            : ipv4(turn ? SERVER : CLIENT, random_below(2) ? SERVER : CLIENT, protocol, body);
    return JOIN(is_ipv4 || random_below(2)
                    ? ethernet(type, ip)
                    : ethernet(0x8100, JOIN(hex("0064"), number(type, 2, true), ip)),
                filler(is_ipv4 ? 8 : random_below(20)));
}

static struct bytes on_link(uint32_t link, struct bytes frame) {
    if (link == BLOOMLINE_LINK_SLL) return JOIN(filler(2), frame);
    return link == BLOOMLINE_LINK_RAW && frame.size > 14 ? slice(frame, 14, frame.size) : frame;
}

TEST(every_width_agrees_with_the_decoder_and_reads_nothing_past_a_packet) {
    uint8_t *ends[MOST];
    for (size_t i = 0; i < MOST; i++) ends[i] = (uint8_t *)test_alloc_guarded(LONGEST) + LONGEST;
    size_t plain = 0, all = 0;
    for (int round = 0; round < 30; round++, build_forget()) {
        size_t sample_count;
        const struct sample *samples = make_samples(&sample_count);
        for (int burst = 0; burst < 50; burst++) {
            const void *packets[MOST];
            uint32_t sizes[MOST];
            const uint32_t link = burst % 4 > 1 ? BLOOMLINE_LINK_ETHERNET
                                  : burst % 4   ? BLOOMLINE_LINK_RAW
                                                : BLOOMLINE_LINK_SLL;
            const bool all_ipv4 = burst % 4 == 3;
            const size_t count = all_ipv4 ? 32 : 1 + random_below(MOST);
            for (size_t i = 0; i < count; i++) {
                const struct bytes whole =
                    on_link(link, plain_packet(samples, sample_count, all_ipv4));
                const size_t most = all_ipv4 || random_below(4) ? LONGEST : random_below(LONGEST);
                sizes[i] = (uint32_t)(whole.size < most ? whole.size : most);
                uint8_t *packet = memcpy(ends[i] - sizes[i], whole.data, sizes[i]);
                for (size_t left = random_below(4); left; left--) {
                    const size_t at = random_below(DAMAGED);
                    if (at < sizes[i] &&
                        (!all_ipv4 || at > FRAGMENT_END || at / 2 == LENGTH_AT / 2))
                        packet[at] = telling_byte();
                }
                packets[i] = packet;
            }
            plain += check_sifters(packets, sizes, count, link);
            all += count;
        }
    }
    CHECK_THAT(plain > all / 4, "only %zu of %zu were plain", plain, all);
}

static bool is_notable(struct blm_text line) {
    return blm_is_one_of(line.at[0], " \t\r\n") || blm_starts_with(line, "host:") ||
           blm_starts_with(line, "content-length:") || blm_starts_with(line, "transfer-encoding:");
}

TEST(no_width_passes_over_a_header_line_that_counts) {
    static const char *const starts[] = {
        "Accept: ", "Cookie: ",         "Cookie: ",          "X", "X", "hOST:", "", " ",
        "\r",       "Content-Length: ", "TRANSFER-ENCODING:"};
    enum { ROOM = 1024 };
    char *end = (char *)test_alloc_guarded(ROOM) + ROOM;
    size_t passed = 0;
    for (int round = 0; round < 20000; round++) {
        char head[ROOM] = "GET\n", *at = head + 4;
        for (size_t left = 1 + random_below(8); left; left--)
            at += sprintf(at, "%s%*s\n", starts[random_below(COUNT_OF(starts))],
                          (int)(random_below(2) * random_below(90)), "");
        const size_t size = 4 + random_below((size_t)(at - head) - 3);
        const struct blm_text text = {memcpy(end - size, head, size), size};
        for (enum blm_isa isa = BLM_ISA_NEON; isa <= blm_default_isa() || isa == BLM_ISA_NEON;
             isa++) {
            const size_t found = blm_header_line_finder_for(isa)(text, 4);
            CHECK(found >= 4 && found <= size && text.at[found - 1] == '\n');
            for (size_t line = 4; line < found;
                 line += blm_find(blm_from(text, line), '\n') + 1, passed++)
                CHECK(!is_notable(blm_from(text, line)));
        }
    }
    CHECK(passed > 1000);
}
