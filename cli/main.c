#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "common/stored.h"

static const struct command commands[] = {
    {"plan", "compare the sizes of filters for a count and an error rate", plan_main},
    {"build", "make a filter from lines, or from a column of CSV or JSON", build_main},
    {"query", "print the lines that may be in a filter", query_main},
    {"add", "add keys to a filter", add_main},
    {"remove", "remove keys from a counting or cuckoo filter", remove_main},
    {"merge", "make the union or the intersection of filters", merge_main},
    {"info", "verify and describe a filter or a blocklist", info_main},
    {"dedup", "print each line the first time it is seen", dedup_main},
    {"kernels", "list the kernels, and those that this CPU can run", kernels_main},
    {"bench", "time this CPU, or compare the results of two", bench_main},
#ifdef BLOOMLINE_HAS_BLOCKLIST
    {"compile", "make a blocklist from published lists", compile_main},
    {"check", "print the addresses, names and URLs that are on a blocklist", check_main},
#endif
#ifdef BLOOMLINE_HAS_SEARCH
    {"search", "print the log lines that hold a listed address, name or URL", search_main},
#endif
#ifdef BLOOMLINE_HAS_EXPORT
    {"export", "write a blocklist's entries as text, or for nft, ipset or BIND", export_main},
#endif
#ifdef BLOOMLINE_HAS_SCAN
    {"scan", "select the packets that match a blocklist", scan_main},
#endif
#ifdef BLOOMLINE_HAS_GUARD
    {"guard", "block the traffic that matches a blocklist", guard_main},
    {"control", "ban, allow or read the metrics of a running guard", control_main},
#endif
#ifdef BLOOMLINE_HAS_REDIS
    {"redis", "work with a filter that is shared through Redis", redis_main},
#endif
    {0},
};

int main(int argc, char **argv) {
    if (!hold_standard_descriptors()) return EXIT_TROUBLE;
    static char output_buffer[1 << 16];
    if (!isatty(STDOUT_FILENO)) setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    signal(SIGXFSZ, SIG_IGN); /* so that a save past `ulimit -f` fails and cleans up */

    int status = EXIT_DONE;
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        printf("bloomline %s\n", bloomline_version());
    else
        status =
            run_command("bloomline",
                        "Tests whole batches of keys for membership in a set.\n"
                        "Exit status: 0 for success or a match, 1 for no match, 2 for an error.\n"
                        "'bloomline --version' prints the version.",
                        commands, argc, argv);
    progress_clear();
    if (!mapped_file_is_intact()) status = EXIT_TROUBLE;
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_TROUBLE)
        return fail("standard output: %s", strerror(errno));
    return status;
}
