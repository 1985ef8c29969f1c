/* `bloomline scan -i` beside tcpdump, on minimum-size packets that come through a veth pair.
 *
 * One sender cannot outrun either program. So each is stopped while its buffers fill, and is timed
 * as it works them off. The figures come from another run, in which it reads while we send. */
#include <fcntl.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guard/setting.h"
#include "packets/bare.h"

struct parameters {
    uint32_t listed;
    size_t packets;
};

struct capture {
    const struct parameters *parameters;
    const char *const *argv;
    int wire;
    const char *ready;        /* the start of a line */
    size_t last_line;         /* of those after it: the one that shows that all was read */
    const char *exact_counts; /* the start of a later line */
    size_t flushing_packets;  /* sent after the others, so that the kernel hands those over */
};

/* The one capture that runs. */
static struct {
    const struct capture *capture;
    pid_t process;
    FILE *output; /* and its messages */
} running;

static int make_wire(void) {
    static const char *const commands[][10] = {
        {"ip", "link", "add", "near", "type", "veth", "peer", "name", "far"},
        {"ip", "link", "set", "near", "addrgenmode", "none"}, /* so that it sends nothing itself */
        {"ip", "link", "set", "far", "addrgenmode", "none"},
        {"ip", "link", "set", "near", "up"},
        {"ip", "link", "set", "far", "up"}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        bench_run(commands[i], NULL, NULL);
    const struct sockaddr_ll end = {.sll_family = AF_PACKET,
                                    .sll_ifindex = (int)if_nametoindex("far")};
    if (!end.sll_ifindex) return -1;
    const int wire = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    BENCH_REQUIRE(wire >= 0 && bind(wire, (const struct sockaddr *)&end, sizeof end) == 0);
    BENCH_REQUIRE(!setsockopt(wire, SOL_PACKET, PACKET_QDISC_BYPASS, &(int){1}, sizeof(int)));
    return wire;
}

static void send_packets(const struct capture *capture) {
    enum { BATCH = 100 };
    uint8_t packets[BATCH][PACKET_SIZE];
    struct iovec parts[BATCH];
    struct mmsghdr messages[BATCH];
    for (size_t first = 0; first < capture->parameters->packets + capture->flushing_packets;
         first += BATCH) {
        for (size_t i = 0; i < BATCH; i++) {
            write_packet(packets[i], first + i, capture->parameters->listed);
            parts[i] = (struct iovec){packets[i], PACKET_SIZE};
            messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = parts + i, .msg_iovlen = 1}};
        }
        BENCH_REQUIRE(sendmmsg(capture->wire, messages, BATCH, 0) == BATCH);
    }
}

static bool read_up_to(const char *start) {
    for (char line[256]; fgets(line, sizeof line, running.output);)
        if (strncmp(line, start, strlen(start)) == 0) return true;
    return false;
}

static void stop(void) {
    if (!running.capture) return;
    kill(running.process, SIGTERM);
    BENCH_REQUIRE(read_up_to(running.capture->exact_counts));
    BENCH_REQUIRE(waitpid(running.process, NULL, 0) > 0);
    fclose(running.output);
    running.capture = NULL;
}

static void start(const struct capture *capture) {
    int ends[2];
    stop();
    BENCH_REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20); /* for the lines that come while we send */
    running.capture = capture;
    if ((running.process = fork_helper()) == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execvp(capture->argv[0], (char *const *)capture->argv);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    BENCH_REQUIRE((running.output = fdopen(ends[0], "r")) && read_up_to(capture->ready));
}

static void fill_buffers(void *capture) {
    enum { UNTIL_THE_LAST_BATCH_US = 220000 };
    start(capture);
    BENCH_REQUIRE(!kill(running.process, SIGSTOP) && waitpid(running.process, NULL, WUNTRACED) > 0);
    send_packets(capture);
    usleep(UNTIL_THE_LAST_BATCH_US);
}

static size_t work_off(void *state) {
    const struct capture *capture = state;
    BENCH_REQUIRE(kill(running.process, SIGCONT) == 0);
    for (size_t i = 0; i < capture->last_line; i++) BENCH_REQUIRE(read_up_to(""));
    return capture->parameters->packets;
}

static double nanoseconds_on(clockid_t clock) {
    struct timespec now;
    BENCH_REQUIRE(clock_gettime(clock, &now) == 0);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void enter(bench_group *group, const char *name, struct capture *capture) {
    const double packets = (double)capture->parameters->packets;
    clockid_t its_cpu;
    start(capture);
    BENCH_REQUIRE(clock_getcpuclockid(running.process, &its_cpu) == 0);
    const double cpu_before = nanoseconds_on(its_cpu), before = nanoseconds_on(CLOCK_MONOTONIC);
    send_packets(capture);
    const double sending = nanoseconds_on(CLOCK_MONOTONIC) - before;
    work_off(capture);
    bench_contender(group, name, work_off, fill_buffers, capture);
    bench_figure(group, "cpu_ns_a_packet", (nanoseconds_on(its_cpu) - cpu_before) / packets);
    bench_figure(group, "offered_mpps", packets / sending * 1e3);
}

static void race(bench_group *group, const struct parameters *parameters, int wire) {
    size_t matches = 0;
    for (size_t i = 0; i < parameters->packets; i++) matches += should_match(i);
    char count[24], counts[128];
    snprintf(count, sizeof count, "%zu", parameters->packets);
    snprintf(counts, sizeof counts, "%s packets, %zu selected, 0 not IP, 0 undecoded, 0 dropped",
             count, matches);
    const char *list = write_list(parameters->listed), *ours = bench_command();
    const char *const one[] = {ours, "scan", list, "-i", "near", "--buffer-size", "64M", NULL};
    const char *const two[] = {ours,  "scan", list, "-i", "near", "--buffer-size",
                               "64M", "-j2",  NULL};
    const char *const tcpdump[] = {"tcpdump", "-ni", "near", "-B", "62500",     "-c",
                                   count,     "-Z",  "root", "-w", "/dev/null", NULL};
    struct capture captures[] = {
        {parameters, one, wire, "listening", matches, counts, 0},
        {parameters, two, wire, "listening", matches, counts, 0},
        {parameters, tcpdump, wire, "tcpdump: listening", 1, "0 packets dropped by kernel", 3000}};
    enter(group, "bloomline scan -i, 1 thread", &captures[0]);
    enter(group, "bloomline scan -i, 2 threads", &captures[1]);
    if (bench_has_program("tcpdump"))
        enter(group, "tcpdump -w /dev/null, matching nothing", &captures[2]);
    else
        bench_skip(group, "tcpdump", "not installed");
    bench_measure(group);
    stop();
}

static void compare(bench_group *group, const void *parameters) {
    const int way_back = enter_new_network(group);
    if (way_back < 0) return;
    const int wire = make_wire();
    if (wire >= 0) {
        race(group, parameters, wire);
        close(wire);
    } else {
        bench_skip(group, "all", "cannot make a veth pair");
    }
    leave_network(way_back);
}

BENCH_SUITE(scan_live) {
    const bool smoke = depth == BENCH_SMOKE;
    const struct parameters parameters = {smoke ? 10000 : 1000000, smoke ? 2000 : 300000};
    char name[96];
    snprintf(name, sizeof name, "packets/scan-live/list=%u/packets=%zu", parameters.listed,
             parameters.packets);
    bench_register(name, compare, &parameters, sizeof parameters);
}
