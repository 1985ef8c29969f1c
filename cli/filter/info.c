#include "commands.h"
#include "common/facts.h"
#include "common/report.h"
#include "filter/filters.h"
#ifdef BLOOMLINE_HAS_BLOCKLIST
#include "blocklist/describe.h"
#endif

static const struct cli_usage usage = {
    "info", "[OPTIONS] FILE",
    "Verifies a filter file, and prints its parameters and an estimate of its fill.\n"
    "For a blocklist it prints the number of entries of each sort, and their lists.",
    1, 1};

static void print_filter_info(const bloomline_filter *filter, bool json) {
    const bloomline_info info = info_of(filter);
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    bloomline_estimate(filter, &fill);
    const uint64_t keys =
        blm_max(info.capacity, kind_has(info.kind, BLOOMLINE_KIND_GROWS, 0) ? fill.keys : 0);
    struct facts facts;
    facts_begin(&facts, json);
    fact_text(&facts, "kind", bloomline_kind_name(info.kind));
    fact_count(&facts, "capacity", info.capacity);
    fact_significant(&facts, "fpr", info.fpr, 15);
    fact_count(&facts, "seed", info.seed);
    fact_count(&facts, "bytes", info.bytes);
    fact_decimals(&facts, "bits_per_key", 8 * (double)info.bytes / (double)blm_max(keys, 1), 2);
    fact_count(&facts, "probes", info.probes);
    fact_count(&facts, "stages", info.stages);
    fact_count(&facts, "window", info.window);
    fact_count(&facts, "estimated_keys", fill.keys);
    fact_significant(&facts, "current_fpr", fill.fpr, 4);
    fact_bool(&facts, "overfilled", fill.overfilled);
    if (info.key_type != BLOOMLINE_KEY_UNTYPED)
        fact_text(&facts, "key_type", bloomline_key_type_name(info.key_type));
    if (info.columns[0]) fact_text(&facts, "columns", info.columns);
    if (info.clock != BLOOMLINE_CLOCK_UNKNOWN)
        fact_text(&facts, "clock", info.clock == BLOOMLINE_CLOCK_OWN ? "own" : "system");
    if (!kind_has(info.kind, BLOOMLINE_KIND_ADDS, 0))
        fact_count(&facts, "fingerprint_bits", info.fingerprint_bits);
    facts_end(&facts);
}

int info_main(int argc, char **argv) {
    bool json = false;
    const struct cli_option table[] = {
        {0, "json", NULL, "print one JSON object", parse_flag, &json},
        {0},
    };
    const char *path = parse_command_line(argc, argv, &usage, table).items[0];
#ifdef BLOOMLINE_HAS_BLOCKLIST
    if (is_blocklist_file(path)) {
        bloomline_blocklist *blocklist = open_blocklist_file(path, HOLD_BRIEFLY);
        if (!blocklist) return EXIT_TROUBLE;
        print_blocklist_info(blocklist, json);
        bloomline_blocklist_free(blocklist);
        return EXIT_DONE;
    }
#endif
    bloomline_filter *filter = open_filter(path, HOLD_BRIEFLY);
    if (!filter) return EXIT_TROUBLE;
    print_filter_info(filter, json);
    bloomline_free(filter);
    return EXIT_DONE;
}
