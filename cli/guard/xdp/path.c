/* --xdp. The program is attached through BPF links, which end with the process however it ends. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "guard/guard.h"
#include "guard/privileges.h"
#include "guard/xdp/rules.h"

enum { WATCH_EVERY_MS = 1000, EVENTS_AT_ONCE = 1 << 14 };

struct attachment {
    const char *name;
    enum xdp_framing framing;
    bool native;
    int link; /* or -1 */
};

static struct {
    struct guard *guard;
    struct xdp_policy policy;
    struct bpf_object *program; /* it changes under the guard's lock */
    struct xdp_rules *rules;    /* NULL without --control */
    struct attachment *attachments;
    size_t count;
    uint64_t watch_at;
    struct ring_buffer *events;
    size_t events_left;
    const bloomline_blocklist *next_list; /* during a swap */
} xdp;

/* ---- Interfaces ---- */

/* Returns NULL, or what is wrong. */
static const char *find_framing(struct attachment *attachment) {
    struct ifreq request = {0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", attachment->name);
    const int any_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (any_socket < 0) return strerror(errno);
    struct ifreq flags = request;
    const bool found = ioctl(any_socket, SIOCGIFHWADDR, &request) == 0 &&
                       ioctl(any_socket, SIOCGIFFLAGS, &flags) == 0;
    close(any_socket);
    if (!found) return "there is no such interface";
    switch (request.ifr_hwaddr.sa_family) {
    case ARPHRD_ETHER:
    case ARPHRD_LOOPBACK:
        attachment->framing = XDP_ETHERNET;
        return NULL;
    case ARPHRD_NONE: /* tun and WireGuard are point to point, and xfrm is not */
        attachment->framing = flags.ifr_flags & IFF_POINTOPOINT ? XDP_BARE_IP : XDP_DECRYPTED;
        return NULL;
    case ARPHRD_PPP:
    case ARPHRD_RAWIP:
        attachment->framing = XDP_BARE_IP;
        return NULL;
    default:
        return "--xdp reads only Ethernet and bare IP; use --queue for this interface";
    }
}

static bool try_mode(struct attachment *attachment, unsigned index, bool native) {
    struct bpf_link_create_opts options;
    memset(&options, 0, sizeof options); /* libbpf checks the padding too */
    options.sz = sizeof options;
    options.flags = native ? XDP_FLAGS_DRV_MODE : XDP_FLAGS_SKB_MODE;
    const int entry = xdp_program_entry(xdp.program, attachment->framing);
    const int link = bpf_link_create(entry, (int)index, BPF_XDP, &options);
    attachment->link = link < 0 ? -1 : link;
    attachment->native = native;
    return link >= 0;
}

static bool is_taken(int cause) {
    return cause == EBUSY || cause == EEXIST;
}

/* Returns NULL, or what is wrong. */
static const char *attach(struct attachment *attachment) {
    const unsigned index = if_nametoindex(attachment->name);
    const char *problem = index ? find_framing(attachment) : "there is no such interface";
    if (problem) return problem;
    if (try_mode(attachment, index, true)) return NULL;
    if (!is_taken(errno) && try_mode(attachment, index, false)) return NULL;
    if (is_taken(errno)) return "another XDP program is attached to it";
    return errno == EINVAL ? "the kernel has no BPF links for XDP, which came with Linux 5.9"
                           : strerror(errno);
}

static void detach(struct attachment *attachment) {
    if (attachment->link >= 0) close(attachment->link);
    attachment->link = -1;
}

static void announce_attachment(const struct attachment *attachment) {
    fprintf(stderr, "guarding %s with XDP in %s mode\n", attachment->name,
            attachment->native ? "native" : "generic");
}

static bool has_lost_its_interface(const struct attachment *attachment) {
    struct bpf_link_info info;
    memset(&info, 0, sizeof info);
    uint32_t size = sizeof info;
    return attachment->link >= 0 && bpf_obj_get_info_by_fd(attachment->link, &info, &size) == 0 &&
           !info.xdp.ifindex;
}

/* The interface of a VPN or of PPP is made anew with each connection. */
static void watch_interfaces(void) {
    for (size_t i = 0; i < xdp.count; i++) {
        struct attachment *attachment = &xdp.attachments[i];
        if (has_lost_its_interface(attachment)) {
            warn("%s is gone; it will be guarded again if it comes back", attachment->name);
            detach(attachment);
        }
        if (attachment->link < 0 && !attach(attachment)) announce_attachment(attachment);
    }
}

/* ---- Events ---- */

static void log_hit(void *context, const bloomline_packet_hit *hit) {
    const struct xdp_event *event = context;
    hit_log_add(xdp.guard->log, event->packet, event->size, BLOOMLINE_LINK_RAW, hit);
}

/* The program knows ranges and not entries, so the library names the entry. */
static bool explain(struct xdp_event *event, const bloomline_blocklist *list) {
    const void *packet = event->packet;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = &packet;
    burst.sizes = &event->size;
    burst.count = 1;
    burst.link = BLOOMLINE_LINK_RAW;
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = xdp.policy.sides;
    options.on_hit = log_hit;
    options.context = event;
    options.overrides = xdp.guard->overrides;
    uint64_t matched;
    return bloomline_match_burst(list, &burst, &matched, &options) == BLOOMLINE_OK && matched;
}

/* An error ends the reading, so that a flood of events cannot keep a signal waiting. */
static int take_event(void *context, void *event, size_t size) {
    (void)context, (void)size;
    pthread_mutex_lock(&xdp.guard->lock);
    if (!explain(event, xdp.guard->list.blocklist) && xdp.next_list) explain(event, xdp.next_list);
    pthread_mutex_unlock(&xdp.guard->lock);
    return --xdp.events_left ? 0 : -EINTR;
}

static void take_events(void) {
    xdp.events_left = EVENTS_AT_ONCE;
    if (xdp.events) ring_buffer__consume(xdp.events);
}

/* ---- The path ---- */

static struct xdp_policy policy_for(const struct guard_settings *settings) {
    _Static_assert(XDP_SOURCE == (int)BLOOMLINE_FIELD_SOURCE &&
                       XDP_DESTINATION == (int)BLOOMLINE_FIELD_DESTINATION,
                   "sides are fields");
    const uint64_t fields = settings->fields ? settings->fields : UINT64_MAX;
    return (struct xdp_policy){
        .drops = (settings->dry_run ? 0 : 1U << XDP_LISTED) |
                 (settings->drop_undecoded ? 1U << XDP_UNDECODED : 0),
        .sides = (uint32_t)(fields & BLOOMLINE_FIELDS_ADDRESSES),
        .most_events = (uint32_t)blm_min(settings->log.rate, UINT32_MAX),
    };
}

static const char *load_problem(int cause) {
    switch (cause) {
    case EPERM:
    case EACCES:
        return "the kernel does not let this process load BPF programs; that takes CAP_BPF, "
               "CAP_PERFMON and CAP_NET_ADMIN outside any user namespace";
    case ENOSYS:
        return "the kernel lacks the bpf system call (CONFIG_BPF_SYSCALL)";
    case EINVAL:
        return "the kernel refused the BPF program, which needs Linux 5.9 or later";
    default:
        return strerror(cause);
    }
}

static void warn_if_without_addresses(const bloomline_blocklist *list) {
    bloomline_blocklist_info info = BLOOMLINE_BLOCKLIST_INFO_INIT;
    bloomline_blocklist_describe(list, &info);
    if (!xdp.guard->settings->queues.size && !xdp.rules &&
        !(info.ipv4_addresses + info.ipv4_ranges + info.ipv6_addresses + info.ipv6_ranges))
        warn("the list holds no addresses, so --xdp blocks nothing; names need --queue");
}

static struct bpf_object *load(const struct loaded_list *list) {
    _Static_assert((int)XDP_SLOTS == LIST_SLOTS && (int)XDP_BAN_SLOT == RULES_SLOT, "as lists.h");
    const uint16_t *slots = xdp.guard->settings->control_path ? list->slots : NULL;
    struct bpf_object *program = xdp_program_load(list->blocklist, slots, xdp.policy, xdp.program);
    if (!program) fail("--xdp: %s", load_problem(errno));
    return program;
}

static bool set_rule(const struct rule *rule, bool in_force) {
    return xdp_rules_set(xdp.rules, rule, in_force);
}

static bool take_rules(const struct rules *rules) {
    bool taken = (xdp.rules = xdp_rules_open(xdp.program));
    for (size_t i = 0; taken && i < rules_count(rules); i++)
        taken = set_rule(rules_at(rules, i), true);
    return taken || !fail("--xdp: %s", strerror(errno));
}

static bool start(struct guard *guard) {
    if (!has_privileges("--xdp", NEEDS_NET_ADMIN | NEEDS_BPF | NEEDS_PERFMON)) return false;
    libbpf_set_print(NULL);
    xdp.guard = guard;
    xdp.policy = policy_for(guard->settings);
    xdp.program = load(&guard->list);
    if (!xdp.program || (guard->settings->control_path && !take_rules(&guard->rules))) return false;
    const char *const *names = guard->settings->interfaces.data;
    const size_t count = guard->settings->interfaces.size / sizeof *names;
    xdp.events = ring_buffer__new(xdp_program_events(xdp.program), take_event, NULL, NULL);
    xdp.attachments = xdp.events ? calloc(count, sizeof *xdp.attachments) : NULL;
    if (!xdp.attachments) return !fail("--xdp: %s", strerror(errno));
    for (; xdp.count < count; xdp.count++) {
        struct attachment *attachment = &xdp.attachments[xdp.count];
        attachment->name = names[xdp.count];
        const char *problem = attach(attachment);
        if (problem) return !fail("%s: %s", attachment->name, problem);
    }
    warn_if_without_addresses(guard->list.blocklist);
    return true;
}

static void announce(void) {
    fputs("XDP sees the outer addresses of received packets: no names, nothing inside a tunnel, "
          "and nothing that an interface sends\n",
          stderr);
    for (size_t i = 0; i < xdp.count; i++) announce_attachment(&xdp.attachments[i]);
}

static int descriptor(void) {
    return ring_buffer__epoll_fd(xdp.events);
}

static void tend(void) {
    take_events();
    if (milliseconds_now() < xdp.watch_at) return;
    xdp.watch_at = milliseconds_now() + WATCH_EVERY_MS;
    watch_interfaces();
}

static bool point_at(const struct attachment *attachment, const struct bpf_object *program) {
    const int entry = xdp_program_entry(program, attachment->framing);
    return attachment->link < 0 || bpf_link_update(attachment->link, entry, NULL) == 0 ||
           errno == ENOLINK;
}

static bool swap(const struct loaded_list *list) {
    struct bpf_object *program = load(list), *old = xdp.program;
    if (!program) return false;
    size_t moved = 0;
    while (moved < xdp.count && point_at(&xdp.attachments[moved], program)) moved++;
    if (moved < xdp.count) {
        fail("%s: %s", xdp.attachments[moved].name, strerror(errno));
        while (moved) point_at(&xdp.attachments[--moved], xdp.program);
        bpf_object__close(program);
        return false;
    }
    xdp.next_list = list->blocklist;
    take_events();
    xdp.next_list = NULL;
    pthread_mutex_lock(&xdp.guard->lock);
    xdp.program = program;
    pthread_mutex_unlock(&xdp.guard->lock);
    bpf_object__close(old);
    warn_if_without_addresses(list->blocklist);
    return true;
}

static bool stop(void) {
    for (size_t i = 0; i < xdp.count; i++) detach(&xdp.attachments[i]);
    take_events();
    return true;
}

static void count(struct guard_counts *counts) {
    uint64_t outcomes[XDP_OUTCOMES];
    if (!xdp_program_count(xdp.program, outcomes))
        warn("the counters of XDP cannot be read: %s", strerror(errno));
    for (size_t i = 0; i < XDP_OUTCOMES; i++) counts->packets += outcomes[i];
    counts->hits = outcomes[XDP_LISTED];
    counts->not_ip = outcomes[XDP_NOT_IP];
    counts->undecoded = outcomes[XDP_UNDECODED];
}

static void count_list(size_t slot, uint64_t hits[FIELD_COLUMNS]) {
    struct xdp_hits counted;
    xdp_program_count_hits(xdp.program, (uint32_t)slot, &counted);
    hits[column_of(BLOOMLINE_FIELD_SOURCE)] = counted.by_side[0];
    hits[column_of(BLOOMLINE_FIELD_DESTINATION)] = counted.by_side[1];
}

static void destroy(void) {
    xdp_rules_close(xdp.rules);
    ring_buffer__free(xdp.events);
    bpf_object__close(xdp.program);
    free(xdp.attachments);
}

const struct guard_path xdp_path = {
    .name = "xdp",
    .columns = BLOOMLINE_FIELDS_ADDRESSES << 1,
    .start = start,
    .announce = announce,
    .descriptor = descriptor,
    .tend = tend,
    .swap = swap,
    .stop = stop,
    .destroy = destroy,
    .set_rule = set_rule,
    .count = count,
    .count_list = count_list,
};
