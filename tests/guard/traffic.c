/* The traffic that no stock program makes for the gateway's tests. Addresses are IPv4. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "build_quic.h"

enum { DISCARD_PORT = 9, BIG_PAGE = 32 << 20 };

static void require(int condition, const char *what) {
    if (condition) return;
    perror(what);
    exit(EXIT_FAILURE);
}

static int bound_socket(int type, uint16_t port) {
    const struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    const int bound = socket(AF_INET6, type, 0);
    require(bind(bound, (const struct sockaddr *)&any, sizeof any) == 0, "bind");
    return bound;
}

/* ---- HTTP ---- */

static void answer_requests(int connection) {
    static const char zeros[1 << 16];
    FILE *requests = fdopen(connection, "r");
    for (char first[4096], line[4096]; fgets(first, sizeof first, requests);) {
        do {
            if (!fgets(line, sizeof line, requests)) return;
        } while (*line != '\r');
        dprintf(STDOUT_FILENO, "%s", first);
        const int size = strstr(first, " /big ") ? BIG_PAGE : 0;
        dprintf(connection, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", size ? size : 5,
                size ? "" : "hello");
        for (size_t sent = 0; sent < (size_t)size; sent += sizeof zeros)
            if (write(connection, zeros, sizeof zeros) < 0) return;
    }
}

/* Prints each request's first line. */
static _Noreturn void serve_web(void) {
    const int listener = bound_socket(SOCK_STREAM, 80);
    require(listen(listener, 16) == 0, "listen");
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        const int connection = accept(listener, NULL, NULL);
        if (connection >= 0 && fork() == 0) {
            answer_requests(connection);
            _exit(0);
        }
        close(connection);
    }
}

/* ---- Datagrams ---- */

static void send_datagram(int sender, const char *address, char kind) {
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(DISCARD_PORT)};
    require(inet_pton(AF_INET, address, &to.sin_addr) == 1, address);
    require(sendto(sender, &kind, 1, 0, (const struct sockaddr *)&to, sizeof to) == 1, "sendto");
}

/* A socket whose datagrams wait in a queue soon may send no more, so each serves only a few. */
static void send_many(const char *address, long count) {
    enum { EACH = 50 };
    while (count > 0) {
        const int sender = socket(AF_INET, SOCK_DGRAM, 0);
        for (int i = 0; i < EACH && count > 0; i++, count--) send_datagram(sender, address, 'x');
        close(sender);
    }
}

/* Sends to both addresses until standard input ends, and prints how many each got. `server` is the
 * namespace file of their host. It fails if a clean datagram is lost or a listed one arrives. */
static void keep_loaded(const char *server, const char *clean, const char *listed) {
    enum { WINDOW = 32, MOST = 5000000, PATIENCE_MS = 60000 };
    const int sender = socket(AF_INET, SOCK_DGRAM, 0);
    require(setns(open(server, O_RDONLY), CLONE_NEWNET) == 0, server);
    struct pollfd sink = {bound_socket(SOCK_DGRAM, DISCARD_PORT), POLLIN, 0};
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    long sent = 0;
    do {
        for (int i = 0; i < WINDOW; i++) {
            send_datagram(sender, listed, 'l');
            send_datagram(sender, clean, 'c');
        }
        for (int i = 0; i < WINDOW; i++) {
            char kind;
            require(poll(&sink, 1, PATIENCE_MS) == 1, "a clean datagram was lost");
            require(recv(sink.fd, &kind, 1, 0) == 1 && kind == 'c', "a listed datagram arrived");
        }
        if (!sent) fputs("under load\n", stderr);
        sent += WINDOW;
    } while (sent < MOST && poll(&input, 1, 0) == 0);
    printf("%ld\n", sent);
}

/* One of the two datagrams of a QUIC hello, whose name is in the second. */
static void print_initial(const char *name, bool is_second) {
    enum { SPLIT = 900 };
    const struct bytes hello = hello_message(name, 1000);
    const struct bytes frame = is_second ? crypto_frame(SPLIT, slice(hello, SPLIT, hello.size))
                                         : crypto_frame(0, slice(hello, 0, SPLIT));
    const struct bytes datagram = quic_initial(QUIC_1, hex("0123456789ABCDEF"), is_second, frame);
    fwrite(datagram.data, 1, datagram.size, stdout);
    build_forget();
}

/* ---- Hellos ---- */

/* Each step is taken on all connections before the next. The piece that completes a hello has PSH
 * set, and is sent again as if it had been lost. */
static void send_hellos(long count, bool reordered) {
    enum { SPLIT = 200, PSH = 0x08, STEPS = 3 };
    const int raw = socket(AF_INET, SOCK_RAW, IPPROTO_RAW);
    const struct sockaddr_in to = {AF_INET, 0, {inet_addr("10.2.0.2")}, {0}};
    for (int step = 0; step < STEPS; step++) {
        for (long i = 0; i < count; i++) {
            const struct bytes hello = tls_record(hello_message("bad.example", SPLIT));
            const size_t from = (step == 1) == reordered ? SPLIT : 0;
            const struct bytes piece = slice(hello, from, from ? hello.size : SPLIT);
            const uint16_t port = (uint16_t)(10000 + i);
            const struct bytes packet =
                ipv4("10.1.0.2", "10.2.0.2", TCP,
                     step ? tcp(port, 443, 1 + (uint32_t)from, step > 1 ? ACK | PSH : ACK, piece)
                          : tcp(port, 443, 0, SYN, NOTHING));
            for (int times = step > 1 ? 2 : 1; times; times--)
                require(sendto(raw, packet.data, packet.size, 0, (const struct sockaddr *)&to,
                               sizeof to) > 0,
                        "sendto");
            build_forget();
        }
    }
}

/* ---- Unix sockets ---- */

static int unix_socket(int type, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    const struct sockaddr *at = (const struct sockaddr *)&address;
    const int made = socket(AF_UNIX, type, 0);
    require(
        !(type == SOCK_DGRAM ? bind(made, at, sizeof address) : connect(made, at, sizeof address)),
        path);
    return made;
}

/* Prints each datagram as a line, in a service manager's place. */
static _Noreturn void print_news(const char *path) {
    const int manager = unix_socket(SOCK_DGRAM, path);
    for (char news[256];;)
        dprintf(STDOUT_FILENO, "%.*s\n", (int)read(manager, news, sizeof news), news);
}

/* Sends broken requests to a control socket, reads no answer, and leaves many connections open. */
static void pester(const char *path) {
    static const char *const requests[] = {"",
                                           "\n",
                                           "ban 10.2.0.2",
                                           "ban\n",
                                           "ban 10.2.0.2 0\n",
                                           "ban 10.2.0.2 -1\n",
                                           "ban 10.2.0.2 18446744073709551615\n",
                                           "ban 10.2.0.2 1000 more\n",
                                           "\xFF\xFE\n",
                                           "metrics\n",
                                           NULL};
    static const char long_one[1 << 14] = "ban 10.2.0.2\0\n";
    for (size_t i = 0; i < 600; i++) {
        const int connection = unix_socket(SOCK_STREAM, path);
        const char *request = requests[i % (sizeof requests / sizeof *requests)];
        send(connection, request ? request : long_one, request ? strlen(request) : sizeof long_one,
             MSG_NOSIGNAL);
        if (i % 3 == 0) close(connection);
    }
    dprintf(STDOUT_FILENO, "done\n");
    pause();
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "web") == 0) serve_web();
    if (argc == 3 && strcmp(argv[1], "listen") == 0) print_news(argv[2]);
    if (argc == 3 && strcmp(argv[1], "pester") == 0)
        pester(argv[2]);
    else if (argc == 4 && strcmp(argv[1], "hellos") == 0)
        send_hellos(strtol(argv[2], NULL, 10), strcmp(argv[3], "reordered") == 0);
    else if (argc == 4 && strcmp(argv[1], "initial") == 0)
        print_initial(argv[2], *argv[3] == '2');
    else if (argc == 4 && strcmp(argv[1], "send") == 0)
        send_many(argv[2], strtol(argv[3], NULL, 10));
    else if (argc == 5 && strcmp(argv[1], "load") == 0)
        keep_loaded(argv[2], argv[3], argv[4]);
    else
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
