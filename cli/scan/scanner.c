#include "scan/scanner.h"

#include <inttypes.h>

#include "common/report.h"
#include "common/stored.h"

void scanner_match(struct scanner *scanner, size_t matcher, const struct chunk *chunk,
                   struct findings *findings) {
    static const struct chunk empty;
    if (!matcher_run(scanner->matchers[matcher], scanner->failed ? &empty : chunk, findings))
        scanner->failed = true;
}

/* Outputs are made only when the first header comes, so that a wrong input destroys nothing. */
static bool write_header(struct scanner *scanner, const struct run *run) {
    struct output *capture = &scanner->capture;
    if (!output_open(&scanner->log) || !output_open(capture)) return false;
    if (!capture->file || write_record(capture->file, &scanner->writer, run)) return true;
    fail("%s: captures that go into one file must be all pcapng, or pcap with equal headers",
         capture->path);
    return false;
}

static bool write_runs(struct scanner *scanner, const struct chunk *chunk,
                       const struct findings *findings) {
    const uint64_t *selected = findings->selected.data;
    for (const struct run *run = chunk->runs; run < chunk->runs + findings->run_count; run++) {
        if (!run_holds_packets(run) && !write_header(scanner, run)) return false;
        if (scanner->capture.file) write_packets(scanner->capture.file, run, selected);
        selected += BLOOMLINE_BITMAP_WORDS(run->count);
    }
    return true;
}

static void count(struct scanner *scanner, const struct findings *findings) {
    struct counts *total = &scanner->counts;
    const struct counts *more = &findings->counts;
    if (more->unsupported && !total->unsupported)
        warn("link type %" PRIu32 " is not supported, so its packets are not decoded",
             findings->unsupported_link);
    const bloomline_entry_id *entries = findings->entries.data;
    for (size_t i = 0; i < findings->entries.size / sizeof *entries; i++)
        bloomline_counter_add(scanner->summary, entries[i], total->selected + i);
    total->read += more->read;
    total->packets += more->packets;
    total->selected += more->selected;
    total->not_ip += more->not_ip;
    total->undecoded += more->undecoded;
    total->unsupported += more->unsupported;
}

void scanner_record(struct scanner *scanner, struct origin *origin, const struct chunk *chunk,
                    struct findings *findings) {
    struct pending_lines *lines = &findings->lines;
    if (!write_runs(scanner, chunk, findings)) {
        scanner->failed = true;
        pending_lines_write(lines, scanner->format, NULL);
        return;
    }
    lines->packets_before = scanner->counts.read;
    lines->origin = scanner->names_origins ? origin->name : NULL;
    lines->origin_packets_before = origin->packets;
    origin->packets += findings->counts.read;
    count(scanner, findings);
}

void scanner_check_outputs(struct scanner *scanner, bool flush) {
    if (!mapped_file_is_intact() || !output_check(&scanner->capture, flush) ||
        !output_check(&scanner->log, flush))
        scanner->failed = true;
}

void scanner_log(struct scanner *scanner, struct findings *findings, bool flush) {
    /* The capture goes first, so that a packet is in it by the time its line appears. */
    if (!output_check(&scanner->capture, flush)) scanner->failed = true;
    pending_lines_write(&findings->lines, scanner->format, scanner->log.file);
    scanner_check_outputs(scanner, flush);
}
