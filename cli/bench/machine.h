/* What a result file says of the machine and the build. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include <stdint.h>

enum {
    FACT_CPU,  /* as the CPU names itself */
    FACT_CORE, /* its design, such as "Zen 4", which a virtual machine's name often hides */
    FACT_CACHES,
    FACT_KERNELS, /* those that the CPU can run */
    FACT_DEFAULT_KERNEL,
    FACT_VERSION,
    FACT_COMPILER,
    FACT_COUNT
};

struct machine_fact {
    const char *name; /* in the file's "context" */
    char text[128];
};

struct machine {
    struct machine_fact facts[FACT_COUNT];
};

void describe_machine(struct machine *machine);

/* The bytes that a workload may take: half of what is free, within this process's limits. */
uint64_t memory_to_spare(void);

#endif
