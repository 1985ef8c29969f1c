/* bloomline redis: one filter shared through Redis or Valkey. */
#include "commands.h"

#include <inttypes.h>
#include <string.h>

#include "common/facts.h"
#include "common/files.h"
#include "common/report.h"
#include "filter/filters.h"
#include "keys.h"
#include "target.h"

enum { FIRST_STAGE = 1 << 20 };

static int create_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis create", "--url URL NAME -n COUNT [OPTIONS]",
        "Makes an empty shared filter. If NAME already has these parameters, it is kept.\n"
        "With --kind scalable it grows past COUNT. With --window it forgets keys by the\n"
        "server's clock, and COUNT is the most distinct keys in one window.",
        1, 1};
    struct target target = TARGET_INIT;
    bloomline_options filter = BLOOMLINE_OPTIONS_INIT;
    uint64_t capacity = COUNT_NOT_GIVEN;
    double fpr = BLOOMLINE_REDIS_DEFAULT_RATE;
    struct columns columns = {0};
    bloomline_kind kind = KIND_NOT_GIVEN;
    const struct cli_option options[] = {
        URL_OPTION(target),
        {'n', "capacity", "COUNT", "the number of keys to make room for", parse_count, &capacity},
        {'p', "rate", "RATE", "the false-positive rate (default: 1e-6)", parse_rate, &fpr},
        {0, "kind", "KIND", "blocked (the default) or scalable", parse_kind, &kind},
        {0, "window", "DURATION", "remember a key for 1 to 2 times this (30s, 2h)", parse_duration,
         &filter.window},
        KEYS_OPTION(&filter.key_type),
        {0, "columns", "A,B", "a key is so many columns together", parse_columns, &columns.choice},
        {0, "seed", "N", "the seed of the hash (default: 0)", parse_integer, &filter.seed},
        SHARD_SIZE_OPTION(target),
        WAIT_OPTION(target),
        CONNECTION_OPTIONS(target),
        {0}};
    target_open(&target, argc, argv, &usage, options);
    const char *problem = settle_kind(&filter, kind);
    if (!problem) problem = settle_key_type(&filter, &columns);
    if (capacity == COUNT_NOT_GIVEN && filter.kind == BLOOMLINE_SCALABLE) capacity = FIRST_STAGE;
    if (capacity == COUNT_NOT_GIVEN) problem = "give the capacity with -n";
    if (problem) {
        fail_usage(&usage, problem);
        return target_close(&target, false);
    }
    bloomline_status status = bloomline_redis_create(target.redis, capacity, fpr, &filter, NULL);
    if (!status) status = learn_columns(&target, &columns);
    return target_close(&target, target_check(&target, status));
}

static int push_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis push", "--url URL NAME FILTER [OPTIONS]",
        "Publishes the file FILTER as NAME. The old filter serves until the new one is\n"
        "whole, and is then dropped with all that was added to it.",
        2, 2};
    struct target target = TARGET_INIT;
    const struct cli_option options[] = {URL_OPTION(target),
                                         SHARD_SIZE_OPTION(target),
                                         WAIT_OPTION(target),
                                         CONNECTION_OPTIONS(target),
                                         {0}};
    const char *path = target_open(&target, argc, argv, &usage, options).items[0];
    const bloomline_status status = bloomline_redis_push_file(target.redis, path);
    return target_close(&target, target_check(&target, status));
}

static int pull_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis pull", "--url URL NAME FILTER [OPTIONS]",
        "Saves a shared filter as the file FILTER, which may also follow -o.", 1, 2};
    struct target target = TARGET_INIT;
    const char *path = NULL;
    const struct cli_option options[] = {
        URL_OPTION(target),
        {'o', "output", "FILTER", "the file to write", parse_output, &path},
        CONNECTION_OPTIONS(target),
        {0}};
    const struct operands files = target_open(&target, argc, argv, &usage, options);
    if (files.count + (path != NULL) != 1) {
        fail_usage(&usage, "name one file to write");
        return target_close(&target, false);
    }
    if (!path) path = files.items[0];
    if (is_standard(path)) {
        fail_usage(&usage, "FILTER must be a file, not -");
        return target_close(&target, false);
    }
    /* Locking first keeps a pull that waited from saving an older copy over a newer one. */
    bloomline_filter *filter = NULL;
    const bool saved = lock_file(path) &&
                       target_check(&target, bloomline_redis_pull(target.redis, &filter, NULL)) &&
                       save_filter_file(filter, path);
    bloomline_free(filter);
    return target_close(&target, saved);
}

static void print_info(const bloomline_redis_info *info, const bloomline_fill *fill, bool json) {
    char generation[sizeof "0123456789abcdef"];
    snprintf(generation, sizeof generation, "%016" PRIx64, info->generation);
    struct facts facts;
    facts_begin(&facts, json);
    fact_count(&facts, "capacity", info->capacity);
    fact_significant(&facts, "fpr", info->fpr, 15);
    fact_count(&facts, "seed", info->seed);
    fact_count(&facts, "bytes", info->bytes);
    fact_count(&facts, "probes", info->probes);
    fact_count(&facts, "shards", info->shards);
    fact_count(&facts, "shard_size", info->shard_size);
    fact_text(&facts, "generation", generation);
    fact_count(&facts, "estimated_keys", fill->keys);
    fact_significant(&facts, "current_fpr", fill->fpr, 4);
    fact_bool(&facts, "overfilled", fill->overfilled);
    fact_text(&facts, "kind", bloomline_kind_name(info->kind));
    if (info->kind != BLOOMLINE_BLOCKED) fact_count(&facts, "stages", info->stages);
    if (info->window) fact_count(&facts, "window", info->window);
    if (info->key_type != BLOOMLINE_KEY_UNTYPED)
        fact_text(&facts, "key_type", bloomline_key_type_name(info->key_type));
    if (*info->columns) fact_text(&facts, "columns", info->columns);
    facts_end(&facts);
}

static int describe_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis info", "--url URL NAME [OPTIONS]",
        "Checks that every shard is in place, and prints the parameters and the fill.", 1, 1};
    struct target target = TARGET_INIT;
    bool json = false;
    const struct cli_option options[] = {
        URL_OPTION(target),
        {0, "json", NULL, "print one JSON object", parse_flag, &json},
        CONNECTION_OPTIONS(target),
        {0}};
    target_open(&target, argc, argv, &usage, options);
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    if (!target_check(&target, bloomline_redis_describe(target.redis, &info)) ||
        !target_check(&target, bloomline_redis_estimate(target.redis, &fill)))
        return target_close(&target, false);
    print_info(&info, &fill, json);
    return target_close(&target, true);
}

static int drop_shared(int argc, char **argv) {
    static const struct cli_usage usage = {
        "redis drop", "--url URL NAME [OPTIONS]",
        "Deletes a shared filter, and any keys that earlier ones of this name left on the\n"
        "server after an eviction or an interrupted push.",
        1, 1};
    struct target target = TARGET_INIT;
    const struct cli_option options[] = {URL_OPTION(target), CONNECTION_OPTIONS(target), {0}};
    target_open(&target, argc, argv, &usage, options);
    return target_close(&target, target_check(&target, bloomline_redis_drop(target.redis)));
}

int redis_main(int argc, char **argv) {
    static const struct command commands[] = {
        {"create", "make an empty shared filter", create_shared},
        {"add", "add keys", add_shared},
        {"query", "print the lines that may be members", query_shared},
        {"push", "publish a local filter, in place of the old one", push_shared},
        {"pull", "save a local copy", pull_shared},
        {"info", "check the shards and print the parameters", describe_shared},
        {"drop", "delete a shared filter", drop_shared},
        {0}};
    /* The message for an unknown command would quote the URL, password and all. */
    if (argc > 1 && strstr(argv[1], "://"))
        return fail("the command comes before the URL; see 'bloomline redis --help'");
    return run_command("bloomline redis",
                       "Shares one filter through Redis, Valkey or their clusters. A URL is\n"
                       "redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], rediss://... for TLS, or\n"
                       "unix:///PATH. BLOOMLINE_REDIS_PASSWORD keeps the password out of it.",
                       commands, argc, argv);
}
