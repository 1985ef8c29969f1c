#include "scan/scanner.h"

#include <inttypes.h>

#include "common/report.h"
#include "common/stored.h"
#include "support/bitmap.h"

enum { BURST_WORDS = BLOOMLINE_BITMAP_WORDS(SCAN_BURST) };

static void log_packet(struct scanner *scanner, size_t index, const bloomline_packet_hit *hit) {
    const struct burst *burst = &scanner->burst;
    const struct run *run = &burst->run;
    const size_t place = 1 + (burst->narrowed ? burst->places[index] : index);
    const struct hit_line line = {
        .number = scanner->packets_read + place,
        .time = packet_time(run, index),
        .packet = run->packets[index],
        .size = run->sizes[index],
        .link = run->interface.link,
        .hit = hit,
        .list = scanner->list,
        .origin = scanner->names_origins ? burst->origin->name : NULL,
        .origin_number = burst->origin->packets + place,
    };
    if (!scanner->logged_flows || logged_flows_add(scanner->logged_flows, &line))
        pending_lines_add(burst->lines, &line);
}

static void on_hit(void *context, const bloomline_packet_hit *hit) {
    struct scanner *scanner = context;
    if (scanner->summarises)
        bloomline_counter_add(scanner->summary, hit->entry, scanner->packets + hit->index);
    if (scanner->format) log_packet(scanner, hit->index, hit);
}

/* Packets of an unknown link match nothing, so that the other interfaces are still scanned. */
static void pass_over(struct scanner *scanner, uint64_t *matched) {
    const struct run *run = &scanner->burst.run;
    if (!scanner->unsupported)
        warn("link type %" PRIu32 " is not supported, so its packets are not decoded",
             run->interface.link);
    scanner->unsupported += run->count;
    scanner->undecoded += run->count;
    blm_bitmap_clear(matched, run->count);
}

static bloomline_burst describe_burst(struct scanner *scanner) {
    const struct run *run = &scanner->burst.run;
    bloomline_burst burst = BLOOMLINE_BURST_INIT;
    burst.packets = run->packets;
    burst.sizes = run->sizes;
    burst.count = run->count;
    burst.link = run->interface.link;
    if (scanner->needs_times) {
        uint64_t *times = scanner->burst.times;
        for (size_t i = 0; i < run->count; i++) times[i] = packet_nanoseconds(run, i);
        burst.times = times;
    }
    if (run->has_cut_packets) {
        uint32_t *full_sizes = scanner->burst.full_sizes;
        for (size_t i = 0; i < run->count; i++) full_sizes[i] = packet_full_size(run, i);
        burst.full_sizes = full_sizes;
    }
    return burst;
}

static bool match(struct scanner *scanner, uint64_t *matched) {
    const bloomline_burst burst = describe_burst(scanner);
    uint64_t undecoded[BURST_WORDS], not_ip[BURST_WORDS];
    bloomline_match_options options = BLOOMLINE_MATCH_OPTIONS_INIT;
    options.fields = scanner->fields;
    options.tracker = scanner->tracker;
    options.undecoded = undecoded;
    options.not_ip = not_ip;
    if (!scanner->selection.invert && (scanner->format || scanner->summarises))
        options.on_hit = on_hit;
    options.context = scanner;
    const bloomline_status status = bloomline_match_burst(scanner->list, &burst, matched, &options);
    if (status) {
        fail_status("scan", status);
        return false;
    }
    scanner->undecoded += blm_bitmap_count(undecoded, burst.count);
    scanner->not_ip += blm_bitmap_count(not_ip, burst.count);
    return true;
}

static void select_the_others(struct scanner *scanner, uint64_t *selected) {
    const size_t count = scanner->burst.run.count;
    for (size_t word = 0; word < BLOOMLINE_BITMAP_WORDS(count); word++)
        selected[word] = ~selected[word];
    if (count % 64) selected[count / 64] &= (UINT64_C(1) << count % 64) - 1;
    for (size_t i = 0; scanner->format && i < count; i++)
        if (blm_bit(selected, i)) log_packet(scanner, i, NULL);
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

static bool take_burst(struct scanner *scanner) {
    struct burst *burst = &scanner->burst;
    const struct run *run = &burst->run;
    const bool supported = bloomline_link_supported(run->interface.link);
    burst->narrowed = supported && scanner->narrower.expression;
    if (burst->narrowed && !narrow_burst(burst, &scanner->narrower)) return false;
    uint64_t selected[BURST_WORDS];
    if (!supported)
        pass_over(scanner, selected);
    else if (!match(scanner, selected))
        return false;
    if (scanner->selection.invert) select_the_others(scanner, selected);
    if (scanner->capture.file) write_packets(scanner->capture.file, run, selected);
    scanner->selection.selected += blm_bitmap_count(selected, run->count);
    scanner->packets += run->count;
    return true;
}

static bool take_packets(struct scanner *scanner, struct origin *origin, const struct run *run) {
    struct burst *burst = &scanner->burst;
    burst->origin = origin;
    for (size_t first = 0; first < run->count; first += SCAN_BURST) {
        const size_t count = blm_min(run->count - first, SCAN_BURST);
        burst->run = *run;
        burst->run.packets += first;
        burst->run.sizes += first;
        burst->run.count = count;
        if (!take_burst(scanner)) return false;
        scanner->packets_read += count;
        origin->packets += count;
    }
    return true;
}

/* Outputs are made only when the first header comes, so that a wrong input destroys nothing. */
static bool take_record(struct scanner *scanner, const struct run *run) {
    struct output *capture = &scanner->capture;
    if (!output_open(&scanner->log) || !output_open(capture)) return false;
    if (!capture->file || write_record(capture->file, &scanner->writer, run)) return true;
    fail("%s: captures that go into one file must be all pcapng, or pcap with equal headers",
         capture->path);
    return false;
}

void scanner_match(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                   struct pending_lines *lines) {
    scanner->burst.lines = lines;
    bool fine = !scanner->failed;
    for (const struct run *run = chunk->runs; fine && run < chunk->runs + chunk->run_count; run++)
        fine =
            run_holds_packets(run) ? take_packets(scanner, origin, run) : take_record(scanner, run);
    if (fine && lines->out_of_memory) fail_status("scan", BLOOMLINE_ERROR_MEMORY);
    scanner->failed = !fine || lines->out_of_memory;
}

void scanner_check_outputs(struct scanner *scanner, bool flush) {
    if (!mapped_file_is_intact() || !output_check(&scanner->capture, flush) ||
        !output_check(&scanner->log, flush))
        scanner->failed = true;
}

void scanner_take(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                  bool flush) {
    scanner_match(scanner, origin, chunk, &scanner->lines);
    /* The capture goes first, so that a packet is in it by the time its line appears. */
    if (!output_check(&scanner->capture, flush)) scanner->failed = true;
    pending_lines_write(&scanner->lines, scanner->format, scanner->log.file);
    scanner_check_outputs(scanner, flush);
}
