/* Choosing a command by its name. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

/* argv[0] is the command's name. Returns the exit status; main flushes and checks the output. */
typedef int command_main(int argc, char **argv);

struct command {
    const char *name; /* NULL ends a table */
    const char *summary;
    command_main *run;
};

/* Runs the command that argv[1] names, or lists them all for --help. `program` is what the user
 * typed before it, such as "bloomline redis". */
int run_command(const char *program, const char *about, const struct command *commands, int argc,
                char **argv);

#endif
