/* What the commands on local filters share. Each function reports its own failure. */
#ifndef CLI_FILTERS_H
#define CLI_FILTERS_H

#include "common/lines.h"
#include "common/stored.h"

#define DEFAULT_RATE 0.01
#define KIND_NOT_GIVEN ((bloomline_kind)-1)

option_parser parse_kind;     /* bloomline_kind */
option_parser parse_key_type; /* bloomline_key_type */
option_parser parse_clock;    /* bloomline_clock */

#define KEYS_OPTION(out)                                                                           \
    {                                                                                              \
        0, "keys", "TYPE", "text, nocase, hex, int or uuid; the filter records it",                \
            parse_key_type, out                                                                    \
    }
#define EXPECTED_KEYS_OPTION(out)                                                                  \
    { 0, "keys", "TYPE", "fail unless the filter has this key type", parse_key_type, out }

#define CLOCK_OPTION(out)                                                                          \
    { 0, "clock", "WHOSE", "system or own, for a window that does not record it", parse_clock, out }

/* Whether the kind has all the traits in `wanted` and none of those in `unwanted`. */
bool kind_has(bloomline_kind kind, uint32_t wanted, uint32_t unwanted);

/* Those kinds, as "a, b or c". The text lasts until the next call. */
const char *list_kinds(uint32_t wanted, uint32_t unwanted);

/* Sets options->kind to that of --kind, or else of --window. Returns what is wrong, or NULL. */
const char *settle_kind(bloomline_options *options, bloomline_kind given);

/* Sets options->key_type for columns that go together. Returns what is wrong, or NULL. */
const char *settle_key_type(bloomline_options *options, const struct columns *columns);

/* NULL after a failure. */
bloomline_filter *create_filter(uint64_t capacity, double rate, const bloomline_options *options,
                                const struct columns *columns);

/* What a new filter records of its columns. */
const char *columns_to_record(const struct columns *columns);

bloomline_info info_of(const bloomline_filter *filter);

void warn_overfilled(const char *name, const bloomline_fill *fill, uint64_t capacity, double rate);

/* Returns whether it warned. */
bool warn_if_overfilled(const bloomline_filter *filter, const char *name);

/* Warns if the filter is overfilled, and returns the exit status. */
int save_filter(const bloomline_filter *filter, const char *path);

/* Whether a filter has the key type that --keys asked for; any has BLOOMLINE_KEY_UNTYPED. */
bool check_key_type(const char *path, bloomline_key_type actual, bloomline_key_type expected);

/* The same, and whether it takes keys of so many columns of text. */
bool check_keys(const char *path, const bloomline_info *info, bloomline_key_type expected,
                const struct columns *columns);

/* Finds whether the filter's window follows the system's clock, and so is ours to advance. `given`
 * is from --clock. If the filter is to be saved, this records the clock, or fails for doubt. */
bool settle_clock(bool *is_ours, const char *path, bloomline_filter *filter, bloomline_clock given,
                  bool is_saved);

/* Reads the files with the job's columns and threads, hashes the keys on all threads as the filter
 * does, and passes them to `step` in input order. */
bool run_hashed_lines(struct operands files, struct line_job job, const bloomline_filter *filter,
                      line_step *step, void *context);

/* Adds every key of the files. */
bool add_keys(bloomline_filter *filter, struct operands files, const struct line_job *job);

/* Explains a failed add, after `stored` keys went in. */
void fail_adding(const char *file, bloomline_status status, uint64_t stored);

#endif
