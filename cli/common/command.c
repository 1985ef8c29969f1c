#include "common/command.h"

#include <string.h>

#include "common/report.h"

static void list_commands(FILE *to, const char *program, const char *about,
                          const struct command *commands) {
    fprintf(to, "Usage: %s COMMAND [ARGUMENTS]\n\n%s\n\nCommands:\n", program, about);
    for (; commands->name; commands++)
        fprintf(to, "  %-9s %s\n", commands->name, commands->summary);
    fprintf(to, "\n'%s COMMAND --help' describes a command.\n", program);
}

int run_command(const char *program, const char *about, const struct command *commands, int argc,
                char **argv) {
    if (argc < 2) {
        list_commands(stderr, program, about, commands);
        return EXIT_TROUBLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        list_commands(stdout, program, about, commands);
        return EXIT_DONE;
    }
    for (; commands->name; commands++)
        if (strcmp(argv[1], commands->name) == 0) return commands->run(argc - 1, argv + 1);
    return fail("unknown command '%s'; see '%s --help'", showable(argv[1]), program);
}
