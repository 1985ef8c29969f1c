/* A command's options as one table, which also makes its --help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stores the value in *out and returns NULL, or returns what it expected ("a number"). */
typedef const char *option_parser(const char *text, void *out);

struct cli_option {
    char letter;            /* or 0 */
    const char *name;       /* NULL ends the table */
    const char *value_name; /* NULL for a flag */
    const char *help;
    option_parser *parse;
    void *out;
};

struct cli_usage {
    const char *command;   /* "build", "redis push" */
    const char *arguments; /* "-o FILTER [OPTIONS] [KEYS...]" */
    const char *about;     /* lines of at most 80 columns, without a final line end */
    size_t min_operands;
    size_t max_operands; /* SIZE_MAX for any number */
};

struct operands {
    char **items;
    size_t count;
};

/* argv[0] is the command's name. Exits after --help, or after a message for a bad command line. */
struct operands parse_command_line(int argc, char **argv, const struct cli_usage *usage,
                                   const struct cli_option *options);

/* Reports a bad command line with a pointer to --help, and returns EXIT_TROUBLE. */
int fail_usage(const struct cli_usage *usage, const char *problem);

option_parser parse_flag;     /* bool */
option_parser parse_text;     /* const char * */
option_parser parse_output;   /* const char *: a path, and not "-" */
option_parser parse_count;    /* uint64_t: 1000000, 1e6 or 1M; never COUNT_NOT_GIVEN */
option_parser parse_integer;  /* uint64_t: decimal, or hexadecimal after 0x */
option_parser parse_rate;     /* double: 0.01, 1e-2 or 1% */
option_parser parse_threads;  /* unsigned */
option_parser parse_duration; /* uint64_t milliseconds: 250ms, 30s, 10m, 2h, 1d; plain is seconds */

#define COUNT_NOT_GIVEN UINT64_MAX

#define THREADS_OPTION(out)                                                                        \
    { 'j', "threads", "N", "use N threads (default: all cores)", parse_threads, out }

#endif
