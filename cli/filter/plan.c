#include <inttypes.h>

#include "commands.h"
#include "common/report.h"
#include "filter/filters.h"

static const struct cli_usage usage = {
    "plan", "-n COUNT [OPTIONS]",
    "Prints the size of each kind of filter for COUNT keys, beside the textbook's\n"
    "m bits and k probes. Fails if the rate is out of reach for the chosen kind.",
    0, 0};

static const char *const strengths[] = {
    [BLOOMLINE_BLOCKED] = "the fastest",
    [BLOOMLINE_CLASSIC] = "the textbook filter",
    [BLOOMLINE_COUNTING] = "removes keys, never refuses one",
    [BLOOMLINE_CUCKOO] = "removes keys in less space",
    [BLOOMLINE_SCALABLE] = "grows; this is its first stage",
    [BLOOMLINE_ROTATING] = "keeps the latest COUNT keys",
};

struct need {
    uint64_t capacity;
    double rate;
};

static bloomline_status plan_kind(bloomline_sizing *sizing, struct need need, bloomline_kind kind) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = kind;
    *sizing = (bloomline_sizing)BLOOMLINE_SIZING_INIT;
    return bloomline_plan(sizing, need.capacity, need.rate, &options);
}

static double per_key(struct need need, uint64_t bits) {
    return (double)bits / (double)(need.capacity ? need.capacity : 1);
}

static void print_kind(struct need need, bloomline_kind kind, bool json, bool first) {
    const char *name = bloomline_kind_name(kind);
    bloomline_sizing sizing;
    const bool reachable = plan_kind(&sizing, need, kind) == BLOOMLINE_OK;
    const double bits_per_key = per_key(need, 8 * sizing.bytes);
    if (json) printf("%s\"%s\": ", first ? "" : ", ", name);
    if (json && reachable)
        printf("{\"bytes\": %" PRIu64 ", \"bits_per_key\": %.2f, \"probes\": %" PRIu32
               ", \"expected_fpr\": %.4g}",
               sizing.bytes, bits_per_key, sizing.probes, sizing.expected_fpr);
    else if (json)
        printf("null");
    else if (reachable)
        printf("%-8s %12" PRIu64 " %8.2f %6" PRIu32 " %9.3g  %s\n", name, sizing.bytes,
               bits_per_key, sizing.probes, sizing.expected_fpr, strengths[kind]);
    else
        printf("%-8s out of reach\n", name);
}

static void print_heading(struct need need, const bloomline_sizing *sizing, bool json) {
    if (json) {
        printf("{\"capacity\": %" PRIu64 ", \"fpr\": %.15g, \"textbook_bits\": %" PRIu64
               ", \"textbook_probes\": %" PRIu32 ", \"kinds\": {",
               need.capacity, need.rate, sizing->textbook_bits, sizing->textbook_probes);
        return;
    }
    printf("%" PRIu64 " keys at a false-positive rate of %g\n", need.capacity, need.rate);
    printf("textbook: m = %" PRIu64 " bits, k = %" PRIu32 " (%.2f bits a key)\n\n",
           sizing->textbook_bits, sizing->textbook_probes, per_key(need, sizing->textbook_bits));
    printf("%-8s %12s %8s %6s %9s\n", "kind", "bytes", "bits/key", "probes", "rate");
}

int plan_main(int argc, char **argv) {
    const bloomline_kind every_kind = (bloomline_kind)(sizeof strengths / sizeof *strengths);
    struct need need = {COUNT_NOT_GIVEN, DEFAULT_RATE};
    bloomline_kind only = every_kind;
    bool json = false;
    const struct cli_option table[] = {
        {'n', "capacity", "COUNT", "the number of keys", parse_count, &need.capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 0.01)", parse_rate, &need.rate},
        {0, "kind", "KIND", "plan only this kind", parse_kind, &only},
        {0, "json", NULL, "print one JSON object", parse_flag, &json},
        {0},
    };
    parse_command_line(argc, argv, &usage, table);
    if (need.capacity == COUNT_NOT_GIVEN)
        return fail_usage(&usage, "give the number of keys with -n");

    const bloomline_kind first = only == every_kind ? BLOOMLINE_BLOCKED : only;
    bloomline_sizing sizing;
    const bloomline_status status = plan_kind(&sizing, need, first);
    if (status != BLOOMLINE_OK)
        return fail("%" PRIu64 " keys at %g: %s", need.capacity, need.rate,
                    bloomline_status_text(status));
    print_heading(need, &sizing, json);
    for (bloomline_kind kind = first; kind < every_kind && kind <= only; kind++)
        print_kind(need, kind, json, kind == first);
    if (json) puts("}}");
    return EXIT_DONE;
}
