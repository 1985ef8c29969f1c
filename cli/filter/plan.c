#include <inttypes.h>
#include <limits.h>

#include "bench/ranking.h"
#include "commands.h"
#include "common/json.h"
#include "common/report.h"
#include "filter/filters.h"

static const struct cli_usage usage = {
    "plan", "-n COUNT [OPTIONS]",
    "Prints the size of each kind of filter for COUNT keys, beside the textbook's\n"
    "m bits and k probes. Fails if the rate is out of reach for the chosen kind.\n"
    "With --measure, it also ranks the kinds by their lookups on this machine.",
    0, 0};

static const char advice[] =
    "\nTake blocked, unless one of these matters more: speed on integers and keys of up\n"
    "to 40 bytes, at a rate of 0.001 or more (register); size, for a fixed set\n"
    "(static); removal (cuckoo); an unknown count (scalable); or expiry (rotating).\n";

static bloomline_status plan_kind(bloomline_sizing *sizing, struct need need, bloomline_kind kind) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = kind;
    *sizing = (bloomline_sizing)BLOOMLINE_SIZING_INIT;
    return bloomline_plan(sizing, need.capacity, need.rate, &options);
}

static double per_key(struct need need, uint64_t bits) {
    return (double)bits / (double)(need.capacity ? need.capacity : 1);
}

static void print_table(struct need need, bloomline_sizing sizing) {
    printf("%" PRIu64 " keys at a false-positive rate of %g\n", need.capacity, need.rate);
    printf("textbook: m = %" PRIu64 " bits, k = %" PRIu32 " (%.2f bits a key)\n\n",
           sizing.textbook_bits, sizing.textbook_probes, per_key(need, sizing.textbook_bits));
    printf("%-8s %12s %8s %6s %9s\n", "kind", "bytes", "bits/key", "probes", "rate");
    for (bloomline_kind kind = need.first; kind <= need.last; kind++) {
        printf("%-8s ", bloomline_kind_name(kind));
        const bloomline_status status = plan_kind(&sizing, need, kind);
        if (status == BLOOMLINE_OK)
            printf("%12" PRIu64 " %8.2f %6" PRIu32 " %9.3g  %s\n", sizing.bytes,
                   per_key(need, 8 * sizing.bytes), sizing.probes, sizing.expected_fpr,
                   bloomline_kind_summary(kind));
        else
            puts(status == BLOOMLINE_ERROR_WASTEFUL ? "wasteful at this rate; take blocked"
                                                    : "out of reach");
    }
}

static void print_ranking(struct need need, const struct ranking *ranking) {
    printf("\nMeasured here, on one thread: batches of %zu-byte keys, %u%% of them hits.\n",
           need.key_size, need.hit_percent);
    if (ranking->keys < need.capacity)
        printf("For time and memory, each filter held %" PRIu64 " keys; larger ones are slower.\n",
               ranking->keys);
    printf("\n%-4s %-8s %12s %8s\n", "rank", "kind", "ns a lookup", "bits/key");
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranked ranked = ranking->kinds[i];
        bloomline_sizing sizing;
        plan_kind(&sizing, need, ranked.kind);
        printf("%-4zu %-8s %12.2f %8.2f\n", i + 1, bloomline_kind_name(ranked.kind),
               ranked.nanoseconds, per_key(need, 8 * sizing.bytes));
    }
    if (ranking->noise) printf("Too noisy to trust: %s.\n", ranking->noise);
}

static void put_ranking(struct json_line *json, struct need need, const struct ranking *ranking) {
    json_open_object(json, "measured");
    json_put_unsigned(json, "keys", ranking->keys);
    json_put_unsigned(json, "key_size", need.key_size);
    json_put_decimals(json, "hits", need.hit_percent / 100.0, 2);
    json_put_bool(json, "noisy", ranking->noise != NULL);
    json_open_array(json, "ranking");
    for (size_t i = 0; i < ranking->count; i++) {
        json_open_object(json, NULL);
        json_put_text(json, "kind", bloomline_kind_name(ranking->kinds[i].kind));
        json_put_significant(json, "lookup_ns", ranking->kinds[i].nanoseconds, 4);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void put_kind(struct json_line *json, struct need need, bloomline_kind kind) {
    bloomline_sizing sizing;
    if (plan_kind(&sizing, need, kind) != BLOOMLINE_OK) {
        json_put_null(json, bloomline_kind_name(kind));
        return;
    }
    json_open_object(json, bloomline_kind_name(kind));
    json_put_unsigned(json, "bytes", sizing.bytes);
    json_put_decimals(json, "bits_per_key", per_key(need, 8 * sizing.bytes), 2);
    json_put_unsigned(json, "probes", sizing.probes);
    json_put_significant(json, "expected_fpr", sizing.expected_fpr, 4);
    json_close_object(json);
}

static void print_json(struct need need, bloomline_sizing sizing, const struct ranking *ranking) {
    struct json_line json;
    json_begin(&json, stdout, JSON_SPACED);
    json_put_unsigned(&json, "capacity", need.capacity);
    json_put_significant(&json, "fpr", need.rate, 15);
    json_put_unsigned(&json, "textbook_bits", sizing.textbook_bits);
    json_put_unsigned(&json, "textbook_probes", sizing.textbook_probes);
    json_open_object(&json, "kinds");
    for (bloomline_kind kind = need.first; kind <= need.last; kind++) put_kind(&json, need, kind);
    json_close_object(&json);
    if (ranking->count) put_ranking(&json, need, ranking);
    json_end(&json);
}

static const char *parse_only_kind(const char *text, void *out) {
    struct need *need = out;
    const char *expected = parse_kind(text, &need->first);
    need->last = need->first;
    return expected;
}

int plan_main(int argc, char **argv) {
    struct need need = {.capacity = COUNT_NOT_GIVEN, .rate = DEFAULT_RATE, .hit_percent = UINT_MAX};
    while (bloomline_kind_name(need.last + 1)) need.last++;
    bool json = false, measures = false;
    const struct cli_option table[] = {
        {'n', "capacity", "COUNT", "the number of keys", parse_count, &need.capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 0.01)", parse_rate, &need.rate},
        {0, "kind", "KIND", "plan only this kind", parse_only_kind, &need},
        {0, "measure", NULL, "time each kind's lookups on this machine", parse_flag, &measures},
        {0, "key-size", "BYTES", "with --measure: the size of a key (default: 8)", parse_key_size,
         &need.key_size},
        {0, "hits", "SHARE", "with --measure: the share of lookups that hit (default: 0)",
         parse_hits, &need.hit_percent},
        {0, "json", NULL, "print one JSON object", parse_flag, &json},
        {0},
    };
    parse_command_line(argc, argv, &usage, table);
    if (need.capacity == COUNT_NOT_GIVEN)
        return fail_usage(&usage, "give the number of keys with -n");
    if (!measures && (need.key_size || need.hit_percent != UINT_MAX))
        return fail_usage(&usage, "--key-size and --hits need --measure");
    if (measures && !bloomline_default_kernel()) return fail_status("plan", BLOOMLINE_ERROR_KERNEL);
    if (!need.key_size) need.key_size = sizeof(uint64_t);
    if (need.hit_percent == UINT_MAX) need.hit_percent = 0;

    bloomline_sizing sizing;
    const bloomline_status status = plan_kind(&sizing, need, need.first);
    if (status != BLOOMLINE_OK)
        return fail("%" PRIu64 " keys at %g: %s", need.capacity, need.rate,
                    bloomline_status_text(status));
    const struct ranking ranking = measures ? rank_kinds(need) : (struct ranking){0};
    if (json) {
        print_json(need, sizing, &ranking);
        return EXIT_DONE;
    }
    print_table(need, sizing);
    if (measures) print_ranking(need, &ranking);
    if (need.first != need.last) fputs(advice, stdout);
    return EXIT_DONE;
}
