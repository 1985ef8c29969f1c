/* `bloomline guard --queue` against loops that accept every packet unread. Traffic goes over
 * loopback, where the queue is a larger share of the cost than on any real link. Each contender's
 * sockets have a mark, by which the firewall picks its queue. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guard/queue/netlink.h"
#include "guard/setting.h"

enum lane { OURS = 1, IN_BURSTS, ONE_BY_ONE, UNQUEUED, LANES };

enum { WINDOW = 512, QUESTIONS = 1 << 14, SEGMENT = 32 << 10, DNS_PORT = 53, WEB_PORT = 443 };

struct parameters {
    bench_turn *turn;
    size_t addresses;
};

struct question {
    size_t size;
    uint8_t bytes[64];
};

struct sockets {
    int asking, answering; /* UDP */
    int writing, reading;  /* TCP */
    const struct question *questions;
    size_t next;
};

/* ---- Traffic ---- */

static struct question question_about(uint64_t number, const char *domain) {
    struct question question = {12, {[2] = 1, [5] = 1}};
    char *name = (char *)question.bytes + question.size;
    question.size +=
        (size_t)sprintf(name, "\003www\020%016llx%s", (unsigned long long)number, domain);
    memcpy(question.bytes + question.size, "\0\0\1\0\1", 5);
    question.size += 5;
    return question;
}

static void exchange(struct sockets *sockets, size_t count) {
    struct mmsghdr messages[WINDOW];
    struct iovec pieces[WINDOW];
    uint8_t ignored[sizeof(struct question)];
    for (size_t i = 0; i < count; i++) {
        const struct question *question = &sockets->questions[sockets->next++ % QUESTIONS];
        pieces[i] = (struct iovec){(void *)question->bytes, question->size};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &pieces[i], .msg_iovlen = 1}};
    }
    BENCH_REQUIRE(sendmmsg(sockets->asking, messages, (unsigned)count, 0) == (int)count);
    for (size_t i = 0; i < count; i++) pieces[i] = (struct iovec){ignored, sizeof ignored};
    BENCH_REQUIRE(recvmmsg(sockets->answering, messages, (unsigned)count, 0, NULL) == (int)count);
}

static size_t many_questions(void *sockets) {
    enum { WINDOWS = 4 };
    for (size_t i = 0; i < WINDOWS; i++) exchange(sockets, WINDOW);
    return WINDOWS * WINDOW;
}

/* The time over that of "no-queue" is the added latency. */
static size_t lone_questions(void *sockets) {
    enum { COUNT = 64 };
    for (size_t i = 0; i < COUNT; i++) exchange(sockets, 1);
    return COUNT;
}

/* An item is a KiB. The flow stays in the queue, as it would without --mark. */
static size_t bulk_data(void *state) {
    enum { WRITES = 4, ROUNDS = 16 };
    static const uint8_t record[SEGMENT] = {0x17, 3, 3, 0x40};
    static uint8_t ignored[WRITES * SEGMENT];
    const struct sockets *sockets = state;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < WRITES; i++)
            BENCH_REQUIRE(write(sockets->writing, record, SEGMENT) == SEGMENT);
        BENCH_REQUIRE(recv(sockets->reading, ignored, sizeof ignored, MSG_WAITALL) ==
                      sizeof ignored);
    }
    return ROUNDS * sizeof ignored / 1024;
}

/* A contender has slept through the others' turns, and its CPU may have too. */
static void wake_up(void *sockets) {
    exchange(sockets, WINDOW);
}

static int marked_socket(int type, int mark) {
    const int made = socket(AF_INET, type | SOCK_CLOEXEC, 0), room = 1 << 20;
    const struct timeval patience = {.tv_sec = 60};
    BENCH_REQUIRE(!setsockopt(made, SOL_SOCKET, SO_MARK, &mark, sizeof mark) &&
                  !setsockopt(made, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof room) &&
                  !setsockopt(made, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room) &&
                  !setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience));
    return made;
}

/* Returns the server's socket. */
static int join(int *client, int type, uint16_t port, enum lane lane) {
    const struct sockaddr_in place = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK + lane)}, {0}};
    const int server = marked_socket(type, (int)lane);
    *client = marked_socket(type, (int)lane);
    BENCH_REQUIRE(!bind(server, (const struct sockaddr *)&place, sizeof place) &&
                  (type == SOCK_DGRAM || !listen(server, 1)) &&
                  !connect(*client, (const struct sockaddr *)&place, sizeof place));
    return server;
}

static void open_sockets(struct sockets *sockets, enum lane lane) {
    const int on = 1;
    sockets->answering = join(&sockets->asking, SOCK_DGRAM, DNS_PORT, lane);
    const int listener = join(&sockets->writing, SOCK_STREAM, WEB_PORT, lane);
    BENCH_REQUIRE((sockets->reading = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 &&
                  !setsockopt(sockets->writing, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
    close(listener);
}

static void close_sockets(const struct sockets *sockets) {
    close(sockets->asking);
    close(sockets->answering);
    close(sockets->writing);
    close(sockets->reading);
}

/* ---- The peers ---- */

/* A process of its own, as the command is, on the command's own code for the queue. */
static pid_t start_accepter(enum lane lane, size_t most) {
    struct queue *queue = queue_open((uint16_t)lane, true);
    BENCH_REQUIRE(queue);
    const pid_t child = fork_helper();
    if (child == 0) {
        struct queue_burst burst;
        while (queue_receive(queue, &burst, most) && queue_give_verdicts(queue, &burst)) continue;
        _exit(EXIT_FAILURE);
    }
    queue_close(queue);
    return child;
}

static void stop_accepter(pid_t accepter) {
    BENCH_REQUIRE(kill(accepter, SIGKILL) == 0 && waitpid(accepter, NULL, 0) == accepter);
}

/* ---- The comparison ---- */

/* Returns whether the firewall took them. */
static bool add_rules(void) {
    FILE *rules = fopen(bench_path("rules"), "w");
    BENCH_REQUIRE(rules);
    fputs("*mangle\n", rules);
    for (int lane = OURS; lane < UNQUEUED; lane++)
        fprintf(rules, "-A OUTPUT -m mark --mark %d -j NFQUEUE --queue-num %d\n", lane, lane);
    BENCH_REQUIRE(fputs("COMMIT\n", rules) >= 0 && fclose(rules) == 0);
    bench_run((const char *const[]){"sh", "-c", "iptables-restore && echo || true", NULL},
              bench_path("rules"), bench_path("taken"));
    return bench_count_lines(bench_path("taken"));
}

/* The addresses, and a tenth as many names. */
static void save_list(size_t addresses, const char *path) {
    char *names = bench_alloc(64 * addresses), *end = names;
    for (size_t i = 0; i < addresses / 10; i++)
        end += sprintf(end, "*.%016llx.example\n", (unsigned long long)bench_random(i));
    bloomline_blocklist *list = build_list(addresses, names);
    BENCH_REQUIRE(!bloomline_blocklist_save(list, path));
    bloomline_blocklist_free(list);
    free(names);
}

static void require_blocking(const struct sockets *ours) {
    struct question listed = question_about(bench_random(0), "\007example");
    BENCH_REQUIRE(write(ours->asking, listed.bytes, listed.size) > 0 &&
                  read(ours->asking, listed.bytes, sizeof listed.bytes) > 0 &&
                  (listed.bytes[3] & 15) == DNS_NXDOMAIN);
}

static void race(bench_group *group, bench_turn *turn) {
    static const char *const names[LANES] = {
        [OURS] = "bloomline",
        [IN_BURSTS] = "accept-all-in-bursts",
        [ONE_BY_ONE] = "accept-all-one-by-one",
        [UNQUEUED] = "no-queue",
    };
    struct question *questions = bench_alloc(QUESTIONS * sizeof *questions);
    for (size_t i = 0; i < QUESTIONS; i++)
        questions[i] = question_about(bench_random(~i), "\007example");
    const pid_t in_bursts = start_accepter(IN_BURSTS, QUEUE_BURST);
    const pid_t one_by_one = start_accepter(ONE_BY_ONE, 1);
    struct sockets sockets[LANES];
    for (enum lane lane = OURS; lane < LANES; lane++) {
        sockets[lane] = (struct sockets){.questions = questions};
        open_sockets(&sockets[lane], lane);
        bench_contender(group, names[lane], turn, wake_up, &sockets[lane]);
    }
    require_blocking(&sockets[OURS]);
    bench_measure(group);
    for (enum lane lane = OURS; lane < LANES; lane++) close_sockets(&sockets[lane]);
    stop_accepter(in_bursts);
    stop_accepter(one_by_one);
    free(questions);
}

static void compare(bench_group *group, const void *given) {
    const struct parameters *parameters = given;
    const int way_back = enter_new_network(group);
    if (way_back < 0) return;
    save_list(parameters->addresses, bench_path("list"));
    struct running_guard guard;
    if (add_rules() &&
        start_guard(&guard, bench_path("list"), (const char *const[]){"--queue", "1", NULL})) {
        race(group, parameters->turn);
        stop_guard(&guard);
    } else {
        bench_skip(group, "all", "needs iptables and NFQUEUE");
    }
    leave_network(way_back);
}

BENCH_SUITE(guard_queue) {
    struct parameters parameters = {many_questions, depth == BENCH_SMOKE ? 2000 : 1000000};
    bench_register("guard/queue/dns-questions", compare, &parameters, sizeof parameters);
    parameters.turn = bulk_data;
    bench_register("guard/queue/tcp-kibibytes", compare, &parameters, sizeof parameters);
    parameters.turn = lone_questions;
    bench_register("guard/queue/latency", compare, &parameters, sizeof parameters);
}
