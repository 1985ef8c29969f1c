#include "scan/tap.h"

#include <errno.h>
#include <linux/if_packet.h>
#include <pcap/pcap.h>
#include <sys/socket.h>
#include <time.h>

#include "common/report.h"
#include "scan/narrow.h"

/* The kernel hands over a part-filled batch after this long, at worst after twice that. */
enum { FLUSH_MILLISECONDS = 100 };

/* ---- Opening ---- */

static bool activate(struct tap *tap, const struct live_options *options) {
    const char *name = tap->name;
    pcap_t *pcap = tap->pcap;
    pcap_set_snaplen(pcap, SNAP_LENGTH);
    pcap_set_promisc(pcap, !options->not_promiscuous && strcmp(name, "any") != 0);
    pcap_set_timeout(pcap, FLUSH_MILLISECONDS);
    pcap_set_buffer_size(pcap, (int)options->buffer_size);
    pcap_set_tstamp_precision(pcap, PCAP_TSTAMP_PRECISION_NANO);
    const int status = pcap_activate(pcap);
    const char *cause = *pcap_geterr(pcap) ? pcap_geterr(pcap) : pcap_statustostr(status);
    if (status < 0)
        fail("%s: %s%s", name, cause,
             status == PCAP_ERROR_PERM_DENIED ? "; capturing needs CAP_NET_RAW" : "");
    else if (status > 0 && !tap->is_secondary)
        warn("%s: %s", name, cause);
    return status >= 0;
}

static bool open_tap(struct tap *tap, const struct live_options *options) {
    const char *name = tap->name;
    char problem[PCAP_ERRBUF_SIZE] = "";
    if (!(tap->pcap = pcap_create(name, problem))) return !fail("%s: %s", name, problem);
    if (!activate(tap, options)) return false;
    const int link = pcap_datalink(tap->pcap);
    tap->link = link == DLT_RAW ? BLOOMLINE_LINK_RAW : (uint32_t)link;
    tap->nanoseconds_a_tick =
        pcap_get_tstamp_precision(tap->pcap) == PCAP_TSTAMP_PRECISION_NANO ? 1 : 1000;
    if (!bloomline_link_supported(tap->link))
        return !fail("%s: link type %d is not supported", name, link);
    if (pcap_setnonblock(tap->pcap, 1, problem) != 0) return !fail("%s: %s", name, problem);
    return !options->expression || narrow_interface(tap->pcap, name, options->expression);
}

/* The first tap has the kernel choose a group that no other program is in. Fragments are not put
 * together, since packets must be counted and written as they came. */
static bool join_group(const struct tap *tap, uint32_t *group) {
    const int socket = pcap_fileno(tap->pcap);
    const uint32_t mode =
        PACKET_FANOUT_HASH | (tap->is_secondary ? 0 : PACKET_FANOUT_FLAG_UNIQUEID);
    const uint32_t request = mode << 16 | (*group & 0xFFFF);
    if (setsockopt(socket, SOL_PACKET, PACKET_FANOUT, &request, sizeof request) == 0 &&
        getsockopt(socket, SOL_PACKET, PACKET_FANOUT, group, &(socklen_t){sizeof *group}) == 0)
        return true;
    return !fail("%s: its packets cannot be shared between threads: %s", tap->name,
                 strerror(errno));
}

static uint64_t unix_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

/* Until it has joined the group a tap gets every packet, so the capture begins when all have. The
 * time to skip has a start too, in case the clock is set back. */
bool taps_open(struct tap *const *taps, size_t count, const struct live_options *options) {
    const uint64_t before = unix_nanoseconds() - NANOSECONDS;
    uint32_t group = 0;
    for (size_t i = 0; i < count; i++) {
        taps[i]->is_secondary = i > 0;
        if (!open_tap(taps[i], options) || (count > 1 && !join_group(taps[i], &group)))
            return false;
    }
    const uint64_t start = unix_nanoseconds();
    for (size_t i = 0; count > 1 && i < count; i++) {
        taps[i]->skip_from = before;
        taps[i]->skip_until = start;
        tap_new_drops(taps[i]);
    }
    return true;
}

void tap_close(struct tap *tap) {
    if (tap->pcap) pcap_close(tap->pcap);
    tap->pcap = NULL;
}

/* ---- Reading ---- */

int tap_descriptor(const struct tap *tap) {
    return pcap_get_selectable_fd(tap->pcap);
}

struct reading {
    struct tap *tap;
    packet_taker *take;
    void *context;
};

static void pass_on(u_char *context, const struct pcap_pkthdr *about, const u_char *bytes) {
    const struct reading *reading = (struct reading *)context;
    struct tap *tap = reading->tap;
    const struct live_packet packet = {
        .interface_id = tap->interface_id,
        .link = tap->link,
        .time = {(uint64_t)about->ts.tv_sec, (uint64_t)about->ts.tv_usec * tap->nanoseconds_a_tick},
        .bytes = {bytes, blm_min(about->caplen, SNAP_LENGTH)},
        .full_size = about->len,
    };
    if (tap->skip_until) {
        const uint64_t time = packet.time.seconds * NANOSECONDS + packet.time.nanoseconds;
        if (time >= tap->skip_from && time < tap->skip_until) return;
        tap->skip_until = 0;
    }
    reading->take(reading->context, &packet);
}

int tap_read(struct tap *tap, packet_taker *take, void *context) {
    struct reading reading = {tap, take, context};
    const int count = pcap_dispatch(tap->pcap, SCAN_BURST, pass_on, (u_char *)&reading);
    return count < 0 ? -1 : count;
}

const char *tap_problem(const struct tap *tap) {
    return pcap_geterr(tap->pcap);
}

/* The interface's own counter reads as 0 once the interface is gone, which is no wrap. */
uint64_t tap_new_drops(struct tap *tap) {
    struct pcap_stat now;
    if (!tap->pcap || pcap_stats(tap->pcap, &now) != 0) return 0;
    const uint32_t by_kernel = now.ps_drop - tap->kernel_drops;
    const uint32_t by_interface = now.ps_ifdrop - tap->interface_drops;
    tap->kernel_drops = now.ps_drop;
    tap->interface_drops = now.ps_ifdrop;
    return (uint64_t)by_kernel + (tap->is_secondary || by_interface > INT32_MAX ? 0 : by_interface);
}
