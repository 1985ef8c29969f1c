#include "scan/matcher.h"

#include "common/report.h"
#include "scan/narrow.h"
#include "support/bitmap.h"

enum { BURST_WORDS = BLOOMLINE_BITMAP_WORDS(SCAN_BURST) };
enum { DEFAULT_MAX_FLOWS = 262144, DEFAULT_FLOW_TIMEOUT_MS = 120000 };

/* The part of a run that is being matched. */
struct burst {
    struct run run;
    uint64_t times[SCAN_BURST];
    uint32_t full_sizes[SCAN_BURST];

    /* With a BPF expression, `run` has only the packets that pass it. */
    bool narrowed;
    const void *packets[SCAN_BURST];
    uint32_t sizes[SCAN_BURST];
    uint16_t places[SCAN_BURST]; /* that they had before */
};

struct matcher {
    const struct criteria *criteria;
    struct narrower narrower;
    bloomline_tracker *tracker;
    bloomline_flow_table *logged_flows; /* when each was last seen; NULL for a line a packet */
    uint64_t idle_time, now;
    struct findings *findings;
    struct burst burst;
};

/* ---- Flows ---- */

/* Files and interfaces come in any order, so time can also jump back. */
static bool flow_is_alive(void *context, void *last_seen) {
    const struct matcher *matcher = context;
    const uint64_t then = *(const uint64_t *)last_seen;
    return blm_max(matcher->now, then) - blm_min(matcher->now, then) <= matcher->idle_time;
}

/* Notes the packet. One without an IP header always starts a flow. */
static bool starts_flow(struct matcher *matcher, const struct hit_line *line) {
    uint8_t tuple[BLOOMLINE_FLOW_IPV6_SIZE];
    const size_t size = bloomline_packet_flow(line->packet, line->size, line->link,
                                              BLOOMLINE_FLOW_BIDIRECTIONAL, tuple);
    if (!size) return true;
    matcher->now = line->time.seconds * NANOSECONDS + line->time.nanoseconds;
    bool is_new;
    uint64_t *last_seen = bloomline_flow_table_put(matcher->logged_flows, tuple, size, &is_new);
    is_new |= !flow_is_alive(matcher, last_seen);
    *last_seen = matcher->now;
    return is_new;
}

static bloomline_status make_tables(struct matcher *matcher) {
    const struct criteria *criteria = matcher->criteria;
    const uint64_t timeout =
        criteria->flow_timeout ? criteria->flow_timeout : DEFAULT_FLOW_TIMEOUT_MS;
    if (__builtin_mul_overflow(timeout, NANOSECONDS / 1000, &matcher->idle_time))
        matcher->idle_time = UINT64_MAX;
    bloomline_tracker_options tracking = BLOOMLINE_TRACKER_OPTIONS_INIT;
    tracking.flags = criteria->follows_flows ? BLOOMLINE_TRACK_FLOWS : 0;
    tracking.max_flows = criteria->max_flows ? criteria->max_flows : DEFAULT_MAX_FLOWS;
    tracking.max_hellos = criteria->max_messages;
    tracking.idle_time = criteria->follows_flows ? matcher->idle_time : 0;
    const bloomline_status status = bloomline_tracker_create(&matcher->tracker, &tracking);
    if (status || !criteria->line_a_flow) return status;
    const bloomline_flow_table_options logging = {.struct_size = sizeof logging,
                                                  .room = tracking.max_flows,
                                                  .value_size = sizeof matcher->now,
                                                  .on_forget = flow_is_alive,
                                                  .context = matcher};
    return bloomline_flow_table_create(&matcher->logged_flows, &logging);
}

struct matcher *matcher_new(const struct criteria *criteria) {
    struct matcher *matcher = calloc(1, sizeof *matcher);
    if (matcher) {
        matcher->criteria = criteria;
        matcher->narrower.expression = criteria->expression;
    }
    const bloomline_status status = matcher ? make_tables(matcher) : BLOOMLINE_ERROR_MEMORY;
    if (!status) return matcher;
    fail_status("the table of flows", status);
    matcher_free(matcher);
    return NULL;
}

void matcher_free(struct matcher *matcher) {
    if (!matcher) return;
    narrower_destroy(&matcher->narrower);
    bloomline_flow_table_free(matcher->logged_flows);
    bloomline_tracker_free(matcher->tracker);
    free(matcher);
}

void matcher_forget_flows(struct matcher *matcher) {
    bloomline_tracker_forget_flows(matcher->tracker);
    if (matcher->logged_flows) bloomline_flow_table_clear(matcher->logged_flows);
}

void matcher_add_forgotten(const struct matcher *matcher, struct forgotten *total) {
    forgotten_add(total, matcher->tracker);
    if (matcher->logged_flows)
        total->flows += bloomline_flow_table_forgotten(matcher->logged_flows);
}

/* ---- A burst ---- */

static size_t place_of(const struct burst *burst, size_t index) {
    return burst->narrowed ? burst->places[index] : index;
}

static void note_line(struct matcher *matcher, size_t index, const bloomline_packet_hit *hit) {
    const struct run *run = &matcher->burst.run;
    const struct hit_line line = {
        .number = matcher->findings->counts.read + place_of(&matcher->burst, index) + 1,
        .time = packet_time(run, index),
        .packet = run->packets[index],
        .size = run->sizes[index],
        .link = run->interface.link,
        .hit = hit,
        .list = matcher->criteria->list,
    };
    if (!matcher->logged_flows || starts_flow(matcher, &line))
        matcher->findings->out_of_memory |= !pending_lines_add(&matcher->findings->lines, &line);
}

static void on_hit(void *context, const bloomline_packet_hit *hit) {
    struct matcher *matcher = context;
    struct findings *findings = matcher->findings;
    if (matcher->criteria->notes_entries)
        findings->out_of_memory |=
            !blm_vector_append(&findings->entries, &hit->entry, sizeof hit->entry);
    if (matcher->criteria->makes_lines) note_line(matcher, hit->index, hit);
}

/* Packets of an unknown link match nothing, so that the other interfaces are still scanned. */
static void pass_over(struct findings *findings, const struct run *run, uint64_t *matched) {
    if (!findings->counts.unsupported) findings->unsupported_link = run->interface.link;
    findings->counts.unsupported += run->count;
    findings->counts.undecoded += run->count;
    blm_bitmap_clear(matched, run->count);
}

static bloomline_burst describe_burst(struct burst *ours) {
    const struct run *run = &ours->run;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = run->packets;
    burst.sizes = run->sizes;
    burst.count = run->count;
    burst.link = run->interface.link;
    run_nanoseconds(run, ours->times);
    burst.times = ours->times;
    if (run->has_cut_packets) {
        for (size_t i = 0; i < run->count; i++) ours->full_sizes[i] = packet_full_size(run, i);
        burst.full_sizes = ours->full_sizes;
    }
    return burst;
}

static bool match(struct matcher *matcher, uint64_t *matched) {
    const struct criteria *criteria = matcher->criteria;
    const bloomline_burst burst = describe_burst(&matcher->burst);
    uint64_t undecoded[BURST_WORDS], not_ip[BURST_WORDS];
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = criteria->fields;
    options.tracker = matcher->tracker;
    options.undecoded = undecoded;
    options.not_ip = not_ip;
    if (!criteria->invert && (criteria->makes_lines || criteria->notes_entries))
        options.on_hit = on_hit;
    options.context = matcher;
    const bloomline_status status =
        bloomline_match_burst(criteria->list, &burst, matched, &options);
    if (status) return !fail_status("scan", status);
    matcher->findings->counts.undecoded += blm_bitmap_count(undecoded, burst.count);
    matcher->findings->counts.not_ip += blm_bitmap_count(not_ip, burst.count);
    return true;
}

static void select_the_others(struct matcher *matcher, uint64_t *selected) {
    const size_t count = matcher->burst.run.count;
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++)
        selected[word] = ~selected[word];
    if (count % 64) selected[count / 64] &= (UINT64_C(1) << count % 64) - 1;
    if (!matcher->criteria->makes_lines) return;
    BLM_FOR_EACH_BIT(i, selected, count) note_line(matcher, i, NULL);
}

static bool narrow_burst(struct burst *burst, struct narrower *narrower) {
    struct run *run = &burst->run;
    if (!narrower_choose_link(narrower, run->interface.link)) return false;
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++) {
        burst->packets[kept] = run->packets[i];
        burst->sizes[kept] = run->sizes[i];
        burst->places[kept] = (uint16_t)i;
        kept += narrower_passes(narrower, run->packets[i], run->sizes[i], packet_full_size(run, i));
    }
    run->packets = burst->packets;
    run->sizes = burst->sizes;
    run->count = kept;
    return true;
}

/* Sets a bit of `selected` for each packet that the burst had before it was narrowed. */
static bool take_burst(struct matcher *matcher, uint64_t *selected) {
    struct burst *burst = &matcher->burst;
    struct counts *counts = &matcher->findings->counts;
    const struct run *run = &burst->run;
    const size_t read = run->count;
    const bool supported = bloomline_link_supported(run->interface.link);
    burst->narrowed = supported && matcher->narrower.expression;
    if (burst->narrowed && !narrow_burst(burst, &matcher->narrower)) return false;
    uint64_t of_narrowed[BURST_WORDS], *answers = burst->narrowed ? of_narrowed : selected;
    if (!supported)
        pass_over(matcher->findings, run, answers);
    else if (!match(matcher, answers))
        return false;
    if (matcher->criteria->invert) select_the_others(matcher, answers);
    counts->selected += blm_bitmap_count(answers, run->count);
    counts->packets += run->count;
    counts->read += read;
    if (!burst->narrowed) return true;
    blm_bitmap_clear(selected, read);
    BLM_FOR_EACH_BIT(i, answers, run->count) blm_set_bit_if(selected, burst->places[i], true);
    return true;
}

/* ---- A chunk ---- */

static bool take_run(struct matcher *matcher, const struct run *run) {
    struct findings *findings = matcher->findings;
    uint64_t *selected = blm_vector_extend(&findings->selected,
                                           BLOOMLINE_BITMAP_WORDS(run->count) * sizeof *selected);
    findings->out_of_memory |= !selected;
    for (size_t first = 0; selected && first < run->count; first += SCAN_BURST) {
        struct run *part = &matcher->burst.run;
        *part = *run;
        part->packets += first;
        part->sizes += first;
        part->count = blm_min(run->count - first, SCAN_BURST);
        if (!take_burst(matcher, selected + first / 64)) return false;
    }
    return !findings->out_of_memory || !fail_status("scan", BLOOMLINE_ERROR_MEMORY);
}

bool matcher_run(struct matcher *matcher, const struct chunk *chunk, struct findings *findings) {
    matcher->findings = findings;
    findings->run_count = findings->selected.size = findings->entries.size = 0;
    findings->counts = (struct counts){0};
    for (; findings->run_count < chunk->run_count; findings->run_count++)
        if (!take_run(matcher, chunk->runs + findings->run_count)) return false;
    return true;
}

void findings_destroy(struct findings *findings) {
    free(findings->selected.data);
    free(findings->entries.data);
    pending_lines_destroy(&findings->lines);
}
