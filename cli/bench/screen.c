#include "screen.h"

#include <stdio.h>
#include <string.h>

#include "bloomline.h"
#include "common/cores.h"
#include "workloads/cpu.h"

enum { NAME_WIDTH = 31, CELL_WIDTH = 10 };

const char *short_name(const char *group) {
    return group + (strncmp(group, CPU_GROUPS, strlen(CPU_GROUPS)) == 0 ? strlen(CPU_GROUPS) : 0);
}

static void print_row(const bench_group *group) {
    printf("%-*s", NAME_WIDTH, short_name(group->name));
    if (!group->count) {
        printf("  skipped: %s\n", group->skipped);
        return;
    }
    const char *kernel;
    for (size_t i = 0; (kernel = bloomline_kernel_name(i)); i++) {
        if (!bloomline_kernel_supported(kernel)) continue;
        const bool is_default = strcmp(kernel, bloomline_default_kernel()) == 0;
        const struct contender *contender =
            is_default ? group->contenders : find_contender(group, kernel);
        if (contender)
            printf("%*.2f", CELL_WIDTH, contender->summary.nanoseconds);
        else
            printf("%*s", CELL_WIDTH, "-");
    }
    puts(is_unsteady(group) ? "  noisy" : "");
}

void print_screen(const struct run *run, const struct machine *machine) {
    const struct machine_fact *facts = machine->facts;
    printf("%s (%s)\n%-*s", facts[FACT_CPU].text, facts[FACT_CORE].text, NAME_WIDTH,
           "nanoseconds a key or a packet");
    const char *kernel;
    for (size_t i = 0; (kernel = bloomline_kernel_name(i)); i++)
        if (bloomline_kernel_supported(kernel)) printf("%*s", CELL_WIDTH, kernel);
    putchar('\n');
    const struct contender *alone = NULL;
    for (size_t i = 0; i < run->count; i++) {
        print_row(&run->groups[i]);
        if (!alone) alone = find_contender(&run->groups[i], ONE_THREAD);
    }
    printf("The kernel in use is %s. ", facts[FACT_DEFAULT_KERNEL].text);
    if (alone && usable_cores() > 1)
        printf("%u threads are %.1f times as fast as one.\n", usable_cores(), alone->summary.ratio);
    else
        puts("There is only one core to use.");
    const char *noise = noise_in(run);
    if (noise)
        printf("Too noisy to trust: %s.\n", noise);
    else
        puts("The machine was steady enough to trust these figures.");
}
