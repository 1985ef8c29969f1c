/* Scans an interface through libpcap. Its packets are valid only during a callback, so they are
 * copied into a chunk, as the records of a pcap file. */
#include <errno.h>
#include <pcap/pcap.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "scan/reader.h"
#include "scan/scanner.h"

enum { SNAP_LENGTH = 262144, DEFAULT_BUFFER_SIZE = 32 << 20 };

/* The kernel hands over a part-filled batch after this long, at worst after twice that. */
enum { FLUSH_MILLISECONDS = 100, DRAIN_MILLISECONDS = 250 };

struct capture {
    struct scanner *scanner;
    const char *name;
    pcap_t *pcap;
    struct interface interface;
    struct chunk chunk;
    size_t used;          /* of the chunk's buffer */
    uint64_t copied;      /* bytes, since the start */
    uint64_t buffer_size; /* the kernel's */
    bool failed;
};

static bool open_interface(struct capture *capture, const struct live_options *options) {
    char problem[PCAP_ERRBUF_SIZE] = "";
    pcap_t *pcap = capture->pcap = pcap_create(capture->name, problem);
    if (!pcap) {
        fail("%s: %s", capture->name, problem);
        return false;
    }
    pcap_set_snaplen(pcap, SNAP_LENGTH);
    pcap_set_promisc(pcap, !options->not_promiscuous && strcmp(capture->name, "any") != 0);
    pcap_set_timeout(pcap, FLUSH_MILLISECONDS);
    pcap_set_buffer_size(pcap, (int)capture->buffer_size);
    pcap_set_tstamp_precision(pcap, PCAP_TSTAMP_PRECISION_NANO);
    const int status = pcap_activate(pcap);
    if (status) {
        const char *cause = *pcap_geterr(pcap) ? pcap_geterr(pcap) : pcap_statustostr(status);
        if (status < 0) {
            fail("%s: %s%s", capture->name, cause,
                 status == PCAP_ERROR_PERM_DENIED ? "; capturing needs CAP_NET_RAW" : "");
            return false;
        }
        warn("%s: %s", capture->name, cause);
    }
    const int link = pcap_datalink(pcap);
    capture->interface.link = link == DLT_RAW ? BLOOMLINE_LINK_RAW : (uint32_t)link;
    capture->interface.ticks_a_second = NANOSECONDS;
    if (!bloomline_link_supported(capture->interface.link))
        fail("%s: link type %d is not supported", capture->name, link);
    else if (pcap_setnonblock(pcap, 1, problem) != 0)
        fail("%s: %s", capture->name, problem);
    else
        return true;
    return false;
}

static void hand_over(struct capture *capture) {
    capture->failed = capture->failed || !scanner_take(capture->scanner, &capture->chunk, true);
    chunk_clear(&capture->chunk);
    chunk_start_run(&capture->chunk, PCAP_PACKET, false)->interface = capture->interface;
    capture->used = 0;
}

static void hand_over_file_header(struct capture *capture) {
    const uint32_t version_2_4 = 0x00040002;
    const uint32_t header[] = {
        PCAP_NANOSECOND_MAGIC, version_2_4, 0, 0, SNAP_LENGTH, capture->interface.link,
    };
    chunk_start_run(&capture->chunk, PCAP_FILE_HEADER, false)->record =
        (struct span){(const uint8_t *)header, sizeof header};
    hand_over(capture);
}

static void copy_packet(u_char *context, const struct pcap_pkthdr *about, const u_char *packet) {
    struct capture *capture = (struct capture *)context;
    const bool in_nanoseconds =
        pcap_get_tstamp_precision(capture->pcap) == PCAP_TSTAMP_PRECISION_NANO;
    const uint32_t size = (uint32_t)blm_min(about->caplen, SNAP_LENGTH);
    const uint32_t header[] = {
        (uint32_t)about->ts.tv_sec,
        (uint32_t)about->ts.tv_usec * (in_nanoseconds ? 1 : 1000),
        size,
        about->len,
    };
    if (capture->used + sizeof header + size > capture->chunk.size) hand_over(capture);
    uint8_t *record = capture->chunk.buffer + capture->used;
    memcpy(record, header, sizeof header);
    memcpy(record + sizeof header, packet, size);
    chunk_add_packet(&capture->chunk, record + sizeof header, size);
    capture->used += sizeof header + size;
    capture->copied += sizeof header + size;
}

/* Returns whether there were any. */
static bool scan_waiting_packets(struct capture *capture) {
    const int count = pcap_dispatch(capture->pcap, SCAN_BURST, copy_packet, (u_char *)capture);
    hand_over(capture);
    if (count == PCAP_ERROR) {
        fail("%s: %s", capture->name, pcap_geterr(capture->pcap));
        capture->failed = true;
    }
    return count > 0;
}

/* Under traffic that never pauses the buffer never empties, so this takes one buffer's worth. */
static void scan_backlog(struct capture *capture) {
    const uint64_t end = capture->copied + capture->buffer_size;
    while (!capture->failed && capture->copied < end && scan_waiting_packets(capture)) {
    }
}

/* Signals come through a descriptor, so that none is lost between two waits. */
static int open_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Returns whether to stop. */
static bool obey_signal(struct scanner *scanner, int signals) {
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal) return false;
    if (signal.ssi_signo != SIGHUP) return true;
    scanner_reload(scanner);
    return false;
}

/* After a signal to stop it goes on until the kernel has handed over what it held by then. */
static void run_until_stopped(struct capture *capture, int signals) {
    struct pollfd waits[] = {
        {pcap_get_selectable_fd(capture->pcap), POLLIN, 0},
        {signals, POLLIN, 0},
    };
    for (uint64_t deadline = UINT64_MAX; !capture->failed && milliseconds_now() < deadline;) {
        poll(waits, 2, FLUSH_MILLISECONDS);
        scan_waiting_packets(capture);
        if (waits[1].revents && obey_signal(capture->scanner, signals) && deadline == UINT64_MAX)
            deadline = milliseconds_now() + DRAIN_MILLISECONDS;
    }
    scan_backlog(capture);
}

static bool scan_interface(struct capture *capture) {
    const int signals = open_signals();
    if (signals < 0 || !chunk_init(&capture->chunk, CHUNK_SIZE)) {
        fail("%s: %s", capture->name, strerror(errno));
        capture->failed = true;
    } else {
        hand_over_file_header(capture);
    }
    if (!capture->failed) {
        capture->scanner->live = true;
        fprintf(stderr, "listening on %s\n", capture->name);
        run_until_stopped(capture, signals);
        struct pcap_stat counts;
        if (pcap_stats(capture->pcap, &counts) == 0)
            capture->scanner->dropped = (uint64_t)counts.ps_drop + counts.ps_ifdrop;
    }
    if (signals >= 0) close(signals);
    chunk_destroy(&capture->chunk);
    return !capture->failed;
}

bool scan_live(struct scanner *scanner, const struct live_options *options) {
    struct capture capture = {
        .scanner = scanner,
        .name = options->interface,
        .buffer_size = options->buffer_size ? options->buffer_size : DEFAULT_BUFFER_SIZE,
    };
    const bool done = open_interface(&capture, options) && scan_interface(&capture);
    if (capture.pcap) pcap_close(capture.pcap);
    return done;
}
