/* write_capture OUT.pcap: writes a few made-up packets, some of which demo-list.txt matches. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { TCP = 6, UDP = 17 };

#define CLIENT 0xC0000201U /* 192.0.2.1 */
#define SERVER 0xC6336402U /* 198.51.100.2 */
#define LISTED 0xCB007142U /* 203.0.113.66 */

struct buffer {
    size_t size;
    uint8_t bytes[512];
};

static void put(struct buffer *to, const void *data, size_t size) {
    memcpy(to->bytes + to->size, data, size);
    to->size += size;
}

/* Big-endian, as networks are; a capture file may be too. */
static void put_number(struct buffer *to, size_t value, size_t size) {
    for (; size; size--) to->bytes[to->size++] = size > 4 ? 0 : (uint8_t)(value >> 8 * (size - 1));
}

static struct buffer dns_query(const char *name) {
    struct buffer query = {12, {0x12, 0x34, 1, 0, 0, 1}};
    while (*name) {
        const size_t label = strcspn(name, ".");
        put_number(&query, label, 1);
        put(&query, name, label);
        name += label + (name[label] == '.');
    }
    put_number(&query, 0x00010001, 5); /* the root, type A, class IN */
    return query;
}

static struct buffer client_hello(const char *name) {
    const size_t size = strlen(name);
    struct buffer hello = {3, {22, 3, 1}};
    put_number(&hello, size + 56, 2);
    put_number(&hello, 0x01000000 + size + 52, 4);
    put_number(&hello, 0x0303, 2);
    put_number(&hello, 0, 33);         /* the random bytes, and no session */
    put_number(&hello, 0x0002C02F, 4); /* one cipher */
    put_number(&hello, 0x0100, 2);     /* no compression */
    put_number(&hello, size + 9, 2);
    put_number(&hello, size + 5, 4); /* extension 0, the server name */
    put_number(&hello, size + 3, 2);
    put_number(&hello, size, 3);
    put(&hello, name, size);
    return hello;
}

static struct buffer http_request(const char *host, const char *path) {
    struct buffer request = {0};
    request.size = (size_t)snprintf((char *)request.bytes, sizeof request.bytes,
                                    "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, host);
    return request;
}

/* The checksums are left at 0, as they are in captures made before offloading. */
static void write_packet(FILE *file, uint32_t server, uint8_t protocol, uint16_t port,
                         struct buffer payload) {
    static size_t count;
    const size_t transport_size = (protocol == TCP ? 20 : 8) + payload.size;
    struct buffer record = {0};
    put_number(&record, 1700000000 + ++count, 4);
    put_number(&record, 0, 4);
    put_number(&record, 34 + transport_size, 4);
    put_number(&record, 34 + transport_size, 4);

    put_number(&record, 0x0800, 14);
    put_number(&record, 0x45000000 + 20 + transport_size, 4);
    put_number(&record, 0x4000U + protocol, 6);
    put_number(&record, 0, 2);
    put_number(&record, CLIENT, 4);
    put_number(&record, server, 4);

    put_number(&record, 40000 + count, 2);
    put_number(&record, port, 2);
    if (protocol == TCP) {
        put_number(&record, 0x5018FFFF, 12);
        put_number(&record, 0, 4);
    } else {
        put_number(&record, transport_size << 16, 4);
    }
    put(&record, payload.bytes, payload.size);
    fwrite(record.bytes, 1, record.size, file);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: write_capture OUT.pcap\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "wb");
    if (!file) {
        perror(argv[1]);
        return 2;
    }
    const uint8_t header[24] = {0xA1, 0xB2, 0xC3, 0xD4, 0, 2, 0, 4, [17] = 4, [23] = 1};
    fwrite(header, 1, sizeof header, file);

    const struct buffer nothing = {0};
    write_packet(file, SERVER, UDP, 53, dns_query("www.example.com"));
    write_packet(file, SERVER, UDP, 53, dns_query("tracker.example.com"));
    write_packet(file, SERVER, TCP, 443, client_hello("www.example.com"));
    write_packet(file, SERVER, TCP, 443, client_hello("eu.ads.example.net"));
    write_packet(file, SERVER, TCP, 443, client_hello("status.ads.example.net"));
    write_packet(file, SERVER, TCP, 80, http_request("files.example.org", "/downloads/manual.pdf"));
    write_packet(file, SERVER, TCP, 80, http_request("files.example.org", "/downloads/bad/x.exe"));
    write_packet(file, SERVER, TCP, 22, nothing);
    write_packet(file, LISTED, TCP, 22, nothing);
    write_packet(file, SERVER, UDP, 9, nothing);

    if (fclose(file) == 0) return 0;
    perror(argv[1]);
    return 2;
}
