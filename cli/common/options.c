#include "common/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "common/report.h"

enum { MAX_OPTIONS = 32, FIRST_LONG_ONLY = 256 };

static void print_option(const struct cli_option *option) {
    char forms[64];
    snprintf(forms, sizeof forms, "%c%c%c --%s %s", option->letter ? '-' : ' ',
             option->letter ? option->letter : ' ', option->letter ? ',' : ' ', option->name,
             option->value_name ? option->value_name : "");
    printf("  %-24s %s\n", forms, option->help);
}

static _Noreturn void exit_with_help(const struct cli_usage *usage,
                                     const struct cli_option *options) {
    printf("Usage: bloomline %s %s\n\n%s\n\nOptions:\n", usage->command, usage->arguments,
           usage->about);
    for (; options->name; options++) print_option(options);
    print_option(&(struct cli_option){'h', "help", NULL, "print this text", NULL, NULL});
    exit(EXIT_DONE);
}

int fail_usage(const struct cli_usage *usage, const char *problem) {
    return fail("%s; see 'bloomline %s --help'", problem, usage->command);
}

static int option_code(const struct cli_option *options, size_t index) {
    return options[index].letter ? options[index].letter : FIRST_LONG_ONLY + (int)index;
}

static void make_getopt_tables(const struct cli_option *options, struct option *names,
                               char *letters) {
    letters = stpcpy(letters, ":h");
    *names++ = (struct option){"help", no_argument, NULL, 'h'};
    for (size_t i = 0; options[i].name && i < MAX_OPTIONS; i++) {
        *names++ = (struct option){options[i].name,
                                   options[i].value_name ? required_argument : no_argument, NULL,
                                   option_code(options, i)};
        if (options[i].letter) *letters++ = options[i].letter;
        if (options[i].letter && options[i].value_name) *letters++ = ':';
    }
}

/* getopt takes any unambiguous prefix, which a later option could make ambiguous. Scripts must
 * keep working, so only whole names count. */
static bool is_abbreviated(char **argv, const char *name) {
    const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    return strcspn(word + 2, "=") != strlen(name);
}

static const struct cli_option *find_option(const struct cli_option *options, int code) {
    for (size_t i = 0; options[i].name; i++)
        if (option_code(options, i) == code) return options + i;
    return NULL;
}

/* Names the option but never its value, which may hold a password. */
static _Noreturn void exit_unknown_option(char **argv, const struct cli_usage *usage) {
    const char *word = argv[optind - 1];
    if (optopt && strncmp(word, "--", 2) != 0)
        exit(fail("unknown option '-%c'; see 'bloomline %s --help'", optopt, usage->command));
    exit(fail("unknown option, or one that takes no value: '%.*s'; see 'bloomline %s --help'",
              (int)strcspn(word, "="), word, usage->command));
}

struct operands parse_command_line(int argc, char **argv, const struct cli_usage *usage,
                                   const struct cli_option *options) {
    struct option names[MAX_OPTIONS + 2] = {{0}};
    char letters[2 * MAX_OPTIONS + 3] = {0};
    make_getopt_tables(options, names, letters);
    for (;;) {
        int long_index = -1;
        const int code = getopt_long(argc, argv, letters, names, &long_index);
        if (code == -1) break;
        if (code == 'h') exit_with_help(usage, options);
        if (code == ':') exit(fail("option '%s' needs a value", argv[optind - 1]));
        const struct cli_option *option = find_option(options, code);
        if (!option) exit_unknown_option(argv, usage);
        if (long_index >= 0 && is_abbreviated(argv, option->name))
            exit(fail("write the option '--%s' in full", option->name));
        const char *expected = option->parse(optarg, option->out);
        if (expected) exit(fail("--%s: '%s' is not %s", option->name, showable(optarg), expected));
    }
    const struct operands operands = {argv + optind, (size_t)(argc - optind)};
    if (operands.count < usage->min_operands || operands.count > usage->max_operands)
        exit(fail("too %s arguments; usage: bloomline %s %s",
                  operands.count < usage->min_operands ? "few" : "many", usage->command,
                  usage->arguments));
    return operands;
}
