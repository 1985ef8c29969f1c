#include <errno.h>
#include <string.h>

#include "commands.h"
#include "common/files.h"
#include "common/report.h"
#include "results.h"
#include "screen.h"
#include "workloads/cpu.h"

static const struct cli_usage usage = {
    "bench", "[-o FILE.json] | --compare A.json B.json",
    "Times each kernel of this CPU, in under a minute, after checking its answers.\n"
    "Unless a row says otherwise, it looks up large batches of absent keys on one\n"
    "thread, in a full filter of the given size with a rate of 1%.",
    0, 2};

static int save_results(const char *path, const struct run *run, const struct machine *machine) {
    FILE *file = open_output(path, "w");
    if (!file) return EXIT_TROUBLE;
    write_results(file, run, machine);
    const bool failed = ferror(file);
    return fclose(file) != 0 || failed ? fail("%s: %s", path, strerror(errno)) : EXIT_DONE;
}

static int measure(const char *path, enum bench_depth depth) {
    if (!bloomline_default_kernel()) return fail_status("bench", BLOOMLINE_ERROR_KERNEL);
    /* A bad path fails at once, while an earlier result lasts until there is a new one. */
    FILE *trial = path ? open_output(path, "a") : NULL;
    if (path && !trial) return EXIT_TROUBLE;
    struct machine machine;
    describe_machine(&machine);
    register_cpu_workloads(depth);
    const struct run *run = run_groups(depth);
    print_screen(run, &machine);
    if (!path) return EXIT_DONE;
    fflush(stdout);
    const int status = save_results(path, run, &machine);
    fclose(trial);
    return status;
}

int bench_main(int argc, char **argv) {
    const char *path = NULL;
    bool compares = false, is_smoke = false;
    const struct cli_option table[] = {
        {'o', "output", "FILE", "also write the results as JSON", parse_output, &path},
        {0, "compare", NULL, "set two such files side by side", parse_flag, &compares},
        {0, "smoke", NULL, "only show, in a second, that it runs and answers rightly", parse_flag,
         &is_smoke},
        {0},
    };
    const struct operands files = parse_command_line(argc, argv, &usage, table);
    if (files.count != (compares ? 2 : 0))
        return fail_usage(&usage,
                          compares ? "--compare takes two files" : "a file needs -o or --compare");
    if (!compares) return measure(path, is_smoke ? BENCH_SMOKE : BENCH_QUICK);
    if (path || is_smoke) return fail_usage(&usage, "--compare takes no other option");
    return compare_results(files.items[0], files.items[1]);
}
