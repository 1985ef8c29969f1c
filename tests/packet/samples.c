#include "samples.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "build_quic.h"

#define V4 "src=" CLIENT " dst=" SERVER " "
#define V6 "src=" CLIENT6 " dst=" SERVER6 " "
#define OUTER "src=203.0.113.1 dst=203.0.113.2 "
#define NAME "dns=a.example "

static struct sample samples[256];
static size_t sample_count;

static void add(struct sample sample) {
    if (sample_count == sizeof samples / sizeof *samples) abort();
    samples[sample_count++] = sample;
}

static void on_link(const char *name, uint32_t link, struct bytes packet, const char *fields) {
    add((struct sample){name, packet, link,
                        *fields ? BLOOMLINE_PACKET_DECODED : BLOOMLINE_PACKET_NOT_IP, fields,
                        false});
}

static void sound(const char *name, struct bytes packet, const char *fields) {
    on_link(name, BLOOMLINE_LINK_ETHERNET, packet, fields);
}

static void broken(const char *name, struct bytes packet, const char *fields) {
    add((struct sample){name, packet, BLOOMLINE_LINK_ETHERNET, BLOOMLINE_PACKET_UNDECODED, fields,
                        false});
}

/* Marks the last sample. */
static void hides_cuts(void) {
    samples[sample_count - 1].hides_cuts = true;
}

static struct bytes query(void) {
    return udp(40000, 53, dns_query("a.example"));
}

static struct bytes query4(void) {
    return ipv4(CLIENT, SERVER, UDP, query());
}

static struct bytes query6(void) {
    return ipv6(CLIENT6, SERVER6, UDP, query());
}

static void tagged(const char *name, uint16_t type, const char *tags) {
    sound(name, ethernet(type, JOIN(hex(tags), query4())), V4 NAME);
}

static void add_links(void) {
    sound("IPv4", ethernet(TYPE_IPV4, query4()), V4 NAME);
    sound("IPv6", ethernet(TYPE_IPV6, query6()), V6 NAME);
    sound("ARP", ethernet(TYPE_ARP, filler(28)), "");
    sound("spanning tree", ethernet(38, JOIN(hex("424203"), filler(35))), "");
    tagged("SNAP", 100, "aaaa03 000000 0800");
    tagged("VLAN", 0x8100, "0001 0800");
    tagged("three VLAN tags", 0x88A8, "0001 9100 0002 8100 0003 0800");
    tagged("VN-Tag", 0x8926, "80000001 8100 0001 0800");
    tagged("MPLS", 0x8847, "00010040 00020140");
    tagged("PPPoE in a VLAN", 0x8100, "0001 8864 1100 0001 0040 0021");
    sound("PPPoE with IPv6", ethernet(0x8864, JOIN(hex("1100 0001 0040 0057"), query6())), V6 NAME);
    sound("PPPoE control", ethernet(0x8864, hex("1100 0001 0006 c021 09010004")), "");
    sound("pseudowire", ethernet(0x8847, JOIN(hex("00020140 00000000"), outbound(UDP, query()))),
          V4 NAME);
    on_link("SLL", BLOOMLINE_LINK_SLL, JOIN(filler(14), hex("0800"), query4()), V4 NAME);
    on_link("SLL2", BLOOMLINE_LINK_SLL2, JOIN(hex("86dd"), filler(18), query6()), V6 NAME);
    on_link("raw IPv4", BLOOMLINE_LINK_RAW, query4(), V4 NAME);
    on_link("raw IPv6", BLOOMLINE_LINK_RAW, query6(), V6 NAME);
    on_link("IPv4 link", BLOOMLINE_LINK_IPV4, query4(), V4 NAME);
    on_link("IPv6 link", BLOOMLINE_LINK_IPV6, query6(), V6 NAME);
    on_link("loopback", BLOOMLINE_LINK_NULL, JOIN(hex("1e000000"), query6()), V6 NAME);
    on_link("big-endian loopback", BLOOMLINE_LINK_LOOP, JOIN(hex("00000002"), query4()), V4 NAME);
    on_link("PPP", BLOOMLINE_LINK_PPP, JOIN(hex("ff03 0021"), query4()), V4 NAME);
    add((struct sample){"unknown link", query4(), 147, BLOOMLINE_PACKET_UNDECODED, "", false});
    tagged("802.1ah", 0x88E7, "00000001 020000000002 020000000001 8100 0001 0800");
    tagged("FabricPath", 0x8903, "0020 020000000002 020000000001 0800");
    tagged("pseudowire to 00:", 0x8847, "00020140 005056aabbcc 005056112233 0800");
    hides_cuts();
    tagged("pseudowire to 45:", 0x8847, "00020140 455056aabbcc 005056112233 8100 0001 0800");
    hides_cuts();
    tagged("pseudowire to 60:", 0x8847, "00020140 605056aabbcc 005056112233 0800");
    hides_cuts();
    sound("MPLS from what looks like an EtherType",
          ethernet(0x8847, JOIN(hex("00020140"),
                                patched(ipv4("8.0.69.0", SERVER, UDP, query()), 10, hex("0381")))),
          "src=8.0.69.0 dst=" SERVER " " NAME);
    hides_cuts();
    on_link("NFLOG", BLOOMLINE_LINK_NFLOG,
            JOIN(hex("02000000 0500 0a00 00000000 3b00 0900"), query4()), V4 NAME);
    on_link("big-endian NFLOG", BLOOMLINE_LINK_NFLOG,
            JOIN(hex("0a000000 0008 0001 86dd0100 004f 0009"), query6()), V6 NAME);
    broken("MACsec", ethernet(0x88E5, filler(60)), "");
    broken("no bytes", NOTHING, "");
    broken("endless labels", ethernet(0x8847, filler(400)), "");
}

/* `extra` follows the three addresses and the sequence number. */
static struct bytes wireless(const char *control, const char *extra) {
    return JOIN(hex(control), filler(22), hex(extra), hex("aaaa03 000000 0800"), query4());
}

static void add_wireless(void) {
    const uint32_t link = BLOOMLINE_LINK_IEEE802_11;
    on_link("802.11", link, wireless("0801", ""), V4 NAME);
    on_link("radiotap", BLOOMLINE_LINK_RADIOTAP,
            JOIN(hex("0000 0900 02000000 00"), wireless("8802", "0000")), V4 NAME);
    on_link("padded 802.11", link, wireless("8801", "0000 0000"), V4 NAME);
    on_link("four addresses and HT", link, wireless("8883", "020000000001 0000 00000000"), V4 NAME);
    on_link("mesh", link, wireless("8803", "020000000001 0001 001f00000001"), V4 NAME);
    on_link("A-MSDU of one", link, wireless("8801", "8000 020000000002 020000000001 003f"),
            V4 NAME);
    on_link("beacon", link, JOIN(hex("8000"), filler(60)), "");
    on_link("acknowledgement", link, JOIN(hex("d400"), filler(8)), "");
    add((struct sample){"A-MSDU of two",
                        JOIN(wireless("8801", "8000 020000000002 020000000001 003f"), filler(60)),
                        link, BLOOMLINE_PACKET_UNDECODED, V4 NAME, false});
    add((struct sample){"protected 802.11", JOIN(hex("0841"), filler(80)), link,
                        BLOOMLINE_PACKET_UNDECODED, "", false});
}

static void over_ipv4(const char *name, struct bytes packet, const char *fields) {
    sound(name, ethernet(TYPE_IPV4, packet), fields);
}

static void extended(const char *name, uint8_t first, const char *headers, const char *fields) {
    sound(name, ethernet(TYPE_IPV6, ipv6(CLIENT6, SERVER6, first, JOIN(hex(headers), query()))),
          fields);
}

static void add_ip(void) {
    over_ipv4("options", ipv4_with_options(query4(), hex("94040000")), V4 NAME);
    over_ipv4("option of no length", ipv4_with_options(query4(), hex("07000000")), V4 NAME);
    over_ipv4("source route", ipv4_with_options(query4(), hex("01 830704 cb007109")),
              V4 "dst=203.0.113.9 " NAME);
    over_ipv4("finished route", ipv4_with_options(query4(), hex("01 830708 cb007109")), V4 NAME);
    over_ipv4("length 0 from offload", patched(query4(), 2, hex("0000")), V4 NAME);
    hides_cuts();
    over_ipv4("snapped", patched(query4(), 2, hex("05dc")), V4 NAME);
    over_ipv4("first fragment", ipv4_fragment(query4(), 7, MORE_FRAGMENTS), V4 NAME);
    over_ipv4("later fragment", ipv4_fragment(query4(), 7, 185), V4);
    sound("AH", outbound(51, JOIN(hex("1101 0000"), filler(8), query())), V4 NAME);
    sound("quoted in ICMP", outbound(ICMP, JOIN(hex("0303 0000 00000000"), query4())), V4);
    sound("padding", JOIN(outbound(TCP, tcp(1, 80, 0, ACK, NOTHING)), http_get("a.example", "/")),
          V4);
    extended("extension chain", 0,
             "3c00 000000000000  2b00 000000000000  3300 000000000000  1101 00000000000000000000",
             V6 NAME);
    extended("first IPv6 fragment", 44, "1100 0001 00000007", V6 NAME);
    extended("later IPv6 fragment", 44, "1100 05a8 00000007", V6);
    sound("IPv6 length 0", ethernet(TYPE_IPV6, patched(query6(), 4, hex("0000"))), V6 NAME);
    hides_cuts();
    broken("cut IPv4", ethernet(TYPE_IPV4, slice(query4(), 0, 19)), "");
    broken("header length 4", ethernet(TYPE_IPV4, patched(query4(), 0, hex("44"))), V4);
    broken("total length 10", ethernet(TYPE_IPV4, patched(query4(), 2, hex("000a"))), V4);
    broken("cut TCP", outbound(TCP, filler(19)), V4);
    broken("long extension",
           ethernet(TYPE_IPV6, ipv6(CLIENT6, SERVER6, 0, hex("11ff000000000000"))), V6);
}

static struct bytes wrapped(uint8_t protocol, struct bytes payload) {
    return ethernet(TYPE_IPV4, ipv4("203.0.113.1", "203.0.113.2", protocol, payload));
}

static void in_gre(const char *name, const char *header, struct bytes inner) {
    sound(name, wrapped(GRE, JOIN(hex(header), inner)), OUTER V4 NAME);
}

static void in_udp(const char *name, uint16_t port, const char *header, struct bytes inner) {
    sound(name, wrapped(UDP, udp(50000, port, JOIN(hex(header), inner))), OUTER V4 NAME);
}

static void add_tunnels(void) {
    const struct bytes frame = outbound(UDP, query());
    sound("IP in IP", wrapped(4, query4()), OUTER V4 NAME);
    sound("6in4", wrapped(41, query6()), OUTER V6 NAME);
    sound("4in6", ethernet(TYPE_IPV6, ipv6(CLIENT6, SERVER6, 4, query4())), V6 V4 NAME);
    in_gre("GRE", "0000 0800", query4());
    in_gre("GRE with all options", "b000 0800 00000000 00000001 00000002", query4());
    in_gre("bridged GRE", "2000 6558 00000001", frame);
    in_gre("PPTP", "3081 880b 00400001 00000001 00000001 21", query4());
    in_gre("ERSPAN I", "0000 88be", frame);
    in_gre("ERSPAN II", "1000 88be 00000001 10010001 00000000", frame);
    in_gre("ERSPAN III", "1000 22eb 00000001 20010001 00000000 00000000", frame);
    in_gre("longer ERSPAN III", "0000 22eb 20010001 00000000 00000001 0c00000000000000", frame);
    in_udp("VXLAN", 4789, "08000000 00000100", frame);
    in_udp("Linux VXLAN", 8472, "08000000 00000100", frame);
    in_udp("Geneve", 6081, "0200 6558 00000100 01020301 00000000", frame);
    in_udp("Geneve with bare IP", 6081, "0000 0800 00000100", query4());
    in_udp("GTP-U", 2152, "30ff 0040 00000001", query4());
    in_udp("GTP-U with a sequence", 2152, "32ff 0040 00000001 00010085", query4());
    in_udp("GTP-U extensions", 2152, "34ff 0040 00000001 00000085 01100985 01100900", query4());
    sound("GTP-U through NAT", wrapped(UDP, udp(2152, 9, JOIN(hex("30ff004000000001"), query4()))),
          OUTER V4 NAME);
    sound("GTP echo", wrapped(UDP, udp(2152, 2152, hex("3201 0004 00000000 00010000"))), OUTER);
    sound("DNS from a tunnel's port", outbound(UDP, udp(6081, 53, dns_query("a.example"))),
          V4 NAME);
    in_udp("GRE in UDP", 4754, "2000 0800 00000001", query4());
    in_udp("CAPWAP", 5247, "00100200 00000000", frame);
    in_udp("CAPWAP with 802.11", 5247, "00200320 00000000 04000000 00000000", wireless("0801", ""));
    in_udp("CAPWAP with swapped 802.11", 5247, "00100300 00000000", wireless("0108", ""));
    sound("CAPWAP keep-alive", wrapped(UDP, udp(9, 5247, JOIN(hex("00100008"), filler(26)))),
          OUTER);
    sound("EtherIP", wrapped(97, JOIN(hex("3000"), frame)), OUTER V4 NAME);
    sound("Teredo", wrapped(UDP, udp(9, 3544, query6())), OUTER V6 NAME);
    sound("Teredo from a server",
          wrapped(UDP, udp(3544, 9, JOIN(hex("0001 0100"), filler(18), query6()))), OUTER V6 NAME);
    sound("Teredo through a relay",
          wrapped(UDP, udp(9, 10, ipv6("2001::1", SERVER6, UDP, query()))),
          OUTER "src=2001::1 dst=" SERVER6 " " NAME);
    hides_cuts();
    sound("a tunnel from the mDNS port",
          wrapped(UDP, udp(5353, 6081, JOIN(hex("0000 6558 00000100"), frame))), OUTER V4 NAME);
    sound("DNS to a tunnel's port",
          inbound(UDP, udp(53, 6081, patched(dns_query("a.example"), 0, hex("3f00 8180")))),
          "src=" SERVER " dst=" CLIENT " " NAME);
    sound("L2TP control", wrapped(UDP, udp(1701, 1701, JOIN(hex("c802"), filler(40)))), OUTER);
    sound("IKE", wrapped(UDP, udp(4500, 4500, filler(60))), OUTER);
    broken("L2TP", wrapped(UDP, udp(1701, 1701, JOIN(hex("0002 0001 0001 ff03 0021"), query4()))),
           OUTER);
    broken("VXLAN-GPE", wrapped(UDP, udp(9, 4790, JOIN(hex("0c000001 00000100"), query4()))),
           OUTER);
    broken("MPLS in UDP", wrapped(UDP, udp(9, 6635, JOIN(hex("00020140"), query4()))), OUTER);
    broken("CAPWAP in DTLS", wrapped(UDP, udp(9, 5247, JOIN(hex("01000000"), filler(40)))), OUTER);
    broken("WCCP", wrapped(GRE, JOIN(hex("0000 883e 00000000"), query4())), OUTER);
    broken("ESP", wrapped(50, filler(60)), OUTER);
    broken("empty GTP-U extension",
           wrapped(UDP, udp(1, 2152, hex("34ff 0040 00000001 00000085 00000085"))), OUTER);
    broken("cut inner packet", wrapped(4, slice(query4(), 0, 10)), OUTER);

    struct bytes nest = query4();
    for (int depth = 1; depth < BLOOMLINE_MAX_IP_HEADERS; depth++)
        nest = ipv4(CLIENT, SERVER, 4, nest);
    over_ipv4("the deepest nest", nest, V4 V4 V4 V4 V4 V4 V4 V4 NAME);
    broken("too deep", outbound(4, nest), V4 V4 V4 V4 V4 V4 V4 V4);
}

static void datagram(const char *name, uint16_t port, struct bytes payload, const char *fields) {
    sound(name, outbound(UDP, udp(40000, port, payload)), fields);
}

static void segment(const char *name, uint16_t port, struct bytes payload, const char *fields) {
    sound(name, outbound(TCP, tcp(40000, port, 1, ACK, payload)), fields);
}

static void add_dns(void) {
    const struct bytes one = dns_query("a.example");
    const struct bytes two = patched(one, 4, hex("0002"));
    const char *label = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijk";
    const struct bytes part = sized(1, text(label));
    datagram("mDNS", 5353, dns_query("_ipp._tcp.local"), V4 "dns=_ipp._tcp.local ");
    datagram("LLMNR", 5355, dns_query("WPAD"), V4 "dns=WPAD ");
    datagram("not the DNS port", 54, one, V4);
    datagram("the root", 53, dns_query(""), V4);
    datagram("compressed", 53, JOIN(two, hex("0162 c00e 0001 0001")), V4 NAME "dns=b.example ");
    datagram("pointer loop", 53, JOIN(two, hex("c01b 0001 0001")), V4 NAME);
    datagram("pointer past the end", 53, JOIN(two, hex("cfff 0001 0001")), V4 NAME);
    datagram("too long a name", 53,
             JOIN(slice(one, 0, 12), part, part, part, part, part, filler(5)), V4);
    datagram("cut name", 53, slice(one, 0, 22), V4);
    sound("answer", outbound(UDP, udp(53, 40000, patched(one, 2, hex("8180")))), V4 NAME);
    const struct bytes records =
        JOIN(patched(one, 2, hex("8180 0001 0002 0001 0001")),
             hex("c00c 0005 0001 0000003c 0004 0162 c00e"),
             hex("c027 0001 0001 0000003c 0004 cb007109"), hex("c00e 0002 0001 0000003c 0002 c00c"),
             hex("0163 c00e 001c 0001 0000003c 0010 20010db8000000000000000000000009"));
    datagram("records", 53, records, V4 NAME "answer=b.example answer=203.0.113.9 ");
    const struct bytes service =
        JOIN(patched(one, 2, hex("8180 0001 0002")), hex("c00c 0041 0001 0000003c"),
             sized(2, hex("0000 0162 076578616d706c65 00")), hex("c00c 0040 0001 0000003c"),
             sized(2, hex("0001 00 0001 0003 026832 0004 0008 cb007109 cb00710a"
                          "0006 0010 20010db8000000000000000000000009")));
    datagram("service records", 53, service,
             V4 NAME "answer=b.example answer=203.0.113.9 answer=203.0.113.10 answer=2001:db8::9 ");
    datagram("DNS after a PROXY block", 53,
             JOIN(hex("0d0a0d0a000d0a515549540a 21 12"), sized(2, filler(12)), one), V4 NAME);
    segment("DNS over TCP", 53, JOIN(sized(2, one), sized(2, dns_query("b.example"))),
            V4 NAME "dns=b.example ");
    segment("start of a long message", 53, JOIN(hex("0800"), one), V4 NAME);
    segment("length sent apart", 53, one, V4 NAME);
}

static void add_tls(void) {
    const struct bytes message = hello_message("a.example", 1700);
    const struct bytes hello = tls_record(message);
    segment("ClientHello", 443, hello, V4 "sni=a.example ");
    segment("TLS on the DNS port", 53, hello, V4 "sni=a.example ");
    segment("no server name", 443, tls_record(hello_message(NULL, 0)), V4);
    segment("name cut short", 443, slice(hello, 0, hello.size - 8), V4);
    broken("snapped before the name", slice(outbound(TCP, tcp(1, 443, 1, ACK, hello)), 0, 1500),
           V4);
    broken(
        "a fragment before the name",
        ethernet(TYPE_IPV4, ipv4_fragment(ipv4(CLIENT, SERVER, TCP, tcp(1, 443, 1, ACK, NOTHING)),
                                          1, MORE_FRAGMENTS)),
        V4);
    sound("snapped data",
          slice(outbound(TCP, tcp(1, 443, 1, ACK, patched(hello, 0, hex("17")))), 0, 96), V4);
    segment("ServerHello", 443, patched(hello, 5, hex("02")), V4);
    segment("after ChangeCipherSpec", 443, JOIN(hex("140303000101"), hello), V4 "sni=a.example ");
    segment("name in two records", 8443,
            JOIN(tls_record(slice(message, 0, message.size - 10)),
                 tls_record(slice(message, message.size - 10, message.size))),
            V4 "sni=a.example ");
}

static void add_quic(void) {
    const struct bytes id = hex("0102030405060708"), hello = hello_message("a.example", 0);
    const struct bytes whole = quic_initial(QUIC_1, id, 0, crypto_frame(0, hello));
    const struct quic_ids ids = {id, id, id};
    datagram("QUIC", 443, whole, V4 "sni=a.example ");
    sound("QUIC from a tunnel's port", outbound(UDP, udp(4789, 443, whole)), V4 "sni=a.example ");
    datagram("two Initials of QUIC 2", 853,
             JOIN(quic_sealed(QUIC_2, ids, 0, crypto_frame(50, slice(hello, 50, hello.size))),
                  quic_sealed(QUIC_2, ids, 1, crypto_frame(0, slice(hello, 0, 50))), filler(30)),
             V4 "sni=a.example ");
    datagram("a forged Initial", 443, patched(whole, 24, filler(8)), V4);
    datagram("QUIC data", 443, patched(whole, 0, hex("43")), V4);
    datagram("version negotiation", 443, patched(whole, 1, filler(4)), V4);
    datagram("not QUIC", 9, patched(whole, 1, hex("12345678 03")), V4);
    broken("an unknown QUIC version", outbound(UDP, udp(1, 9, patched(whole, 1, hex("12345678")))),
           V4);
    broken("Google's QUIC",
           outbound(UDP, udp(1, 9, patched(whole, 0, JOIN(hex("0d"), id, text("Q043"))))), V4);
}

static void request(const char *name, const char *payload, const char *fields) {
    segment(name, 8080, text(payload), fields);
}

static void add_http(void) {
    segment("GET", 80, http_get("a.example:80", "/x?y"), V4 "http=a.example:80/x?y ");
    request("loose spelling", "\r\nM-SEARCH /x HTTP/1.0\nhOsT:\t a.example \n\n",
            V4 "http=a.example/x ");
    request("to a proxy", "GET http://u:p@a.example/x HTTP/1.1\r\nHost: a.example\r\n\r\n",
            V4 "http=a.example/x ");
    request("two hosts", "GET http://a.example HTTP/1.1\r\nHost: b.example\r\n\r\n",
            V4 "http=a.example/ http=b.example/ ");
    hides_cuts();
    request("CONNECT", "CONNECT a.example:443 HTTP/1.1\r\n\r\n", V4 "http=a.example:443 ");
    request("OPTIONS", "OPTIONS * HTTP/1.1\r\nHost: a.example\r\n\r\n", V4 "http=a.example ");
    request("headers go on", "GET / HTTP/1.1\r\nHost: a.example\r\nCook", V4 "http=a.example/ ");
    request("host cut short", "GET / HTTP/1.1\r\nHost: a.example", V4);
    request("host in the body", "PUT / HTTP/1.1\r\nX-Host: a.example\r\n\r\nHost: a.example\n", V4);
    request("pipelined",
            "POST /1 HTTP/1.1\r\nHost: a.example\r\nContent-Length: 3\r\n\r\nabc"
            "GET /2 HTTP/1.1\r\nHost: b.example\r\n\r\n",
            V4 "http=a.example/1 http=b.example/2 ");
    hides_cuts();
    request("response", "HTTP/1.1 200 OK\r\nHost: a.example\r\n\r\n", V4);
    request("mail", "HELO a.example please\r\nHost: a.example\r\n", V4);
}

const struct sample *make_samples(size_t *count) {
    sample_count = 0;
    add_links();
    add_wireless();
    add_quic();
    add_ip();
    add_tunnels();
    add_dns();
    add_tls();
    add_http();
    *count = sample_count;
    return samples;
}

void print_field(FILE *to, const bloomline_field *field) {
    static const char *const words[] = {"src", "dst", "dns", "sni", "http", "answer"};
    char address[INET6_ADDRSTRLEN];
    fprintf(to, "%s=", words[__builtin_ctz(field->kind)]);
    if (field->is_address)
        fputs(
            inet_ntop(field->size == 4 ? AF_INET : AF_INET6, field->data, address, sizeof address),
            to);
    else
        fwrite(field->data, 1, field->size, to);
    if (field->path_size) fwrite(field->path, 1, field->path_size, to);
}
