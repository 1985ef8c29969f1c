/* Two result files side by side. */
#include <math.h>
#include <string.h>

#include "common/report.h"
#include "results.h"
#include "screen.h"
#include "support/bytes.h"

/* Two runs on one machine can differ by so much. */
#define LEVEL_WITHIN 1.05

static const struct timing *find_timing(const struct results *results, const char *group) {
    for (size_t i = 0; i < results->count; i++)
        if (strcmp(results->timings[i].group, group) == 0) return &results->timings[i];
    return NULL;
}

static void print_machine(char letter, const struct results *results) {
    char line[4 * NAME_ROOM];
    snprintf(line, sizeof line, *results->cpu ? "%c: %s (%s), %s kernel" : "%c: no CPU is named",
             letter, results->cpu, results->core, results->kernel);
    write_escaped(stdout, line, strlen(line));
    puts(results->is_noisy ? "; too noisy to trust" : "");
}

static void print_conclusion(double mean, double least, double most, size_t rows) {
    if (mean < LEVEL_WITHIN && 1 / mean < LEVEL_WITHIN)
        printf("A and B are level");
    else
        printf("%c is faster", mean > 1 ? 'B' : 'A');
    printf(": over %zu rows, B is %.2f times as fast as A (from %.2f to %.2f).\n", rows, mean,
           least, most);
}

static int print_comparison(const struct results *a, const struct results *b) {
    size_t width = 0, rows = 0;
    for (size_t i = 0; i < a->count; i++)
        if (find_timing(b, a->timings[i].group))
            width = blm_max(width, blm_max(strlen(short_name(a->timings[i].group)), 30));
    if (!width) return fail("the two files have no workload in common");
    print_machine('A', a);
    print_machine('B', b);
    printf("%-*s %9s %9s  B, times as fast\n", (int)width, "nanoseconds a key or a packet", "A",
           "B");
    double logarithms = 0, least = INFINITY, most = 0;
    for (const struct timing *in_a = a->timings; in_a < a->timings + a->count; in_a++) {
        const struct timing *in_b = find_timing(b, in_a->group);
        if (!in_b) continue;
        const double ratio = in_a->nanoseconds / in_b->nanoseconds;
        const char *name = short_name(in_a->group);
        write_escaped(stdout, name, strlen(name));
        printf("%*s %9.2f %9.2f %17.2f\n", (int)(width - strlen(name)), "", in_a->nanoseconds,
               in_b->nanoseconds, ratio);
        logarithms += log(ratio);
        least = fmin(least, ratio);
        most = fmax(most, ratio);
        rows++;
    }
    if (a->count + b->count > 2 * rows)
        printf("Workloads that only one of the files has: %zu\n", a->count + b->count - 2 * rows);
    print_conclusion(exp(logarithms / (double)rows), least, most, rows);
    return EXIT_DONE;
}

int compare_results(const char *path_a, const char *path_b) {
    struct results *a = read_results(path_a), *b = a ? read_results(path_b) : NULL;
    const int status = b ? print_comparison(a, b) : EXIT_TROUBLE;
    free(a);
    free(b);
    return status;
}
