#include "machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "bloomline.h"
#include "support/bytes.h"

enum { LINE_ROOM = 256 };

#ifdef __clang__
#define COMPILER "Clang " __clang_version__
#else
#define COMPILER "GCC " __VERSION__
#endif

/* The value on the first line "NAME: VALUE" of a file, or with no name its first line; else "". */
static const char *read_field(char line[LINE_ROOM], const char *path, const char *name) {
    FILE *file = fopen(path, "r");
    const char *value = NULL;
    while (file && !value && fgets(line, LINE_ROOM, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (!name) {
            value = line;
        } else if (strncmp(line, name, strlen(name)) == 0) {
            const char *rest = line + strlen(name) + strspn(line + strlen(name), " \t");
            if (*rest == ':') value = rest + 1 + strspn(rest + 1, " \t");
        }
    }
    if (file) fclose(file);
    return value ? value : "";
}

static uint64_t read_number(const char *path, const char *name) {
    char line[LINE_ROOM];
    return strtoull(read_field(line, path, name), NULL, 0);
}

__attribute__((format(printf, 2, 3))) static void append(struct machine_fact *fact,
                                                         const char *format, ...) {
    const size_t used = strlen(fact->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fact->text + used, sizeof fact->text - used, format, arguments);
    va_end(arguments);
}

/* By x86's family and model, or by Arm's implementer and part. */
static const struct {
    unsigned family, first_model, last_model;
    const char *name;
} cores[] = {
    {6, 0x3F, 0x3F, "Haswell"},
    {6, 0x4F, 0x4F, "Broadwell"},
    {6, 0x55, 0x55, "Skylake or Cascade Lake"},
    {6, 0x6A, 0x6C, "Ice Lake"},
    {6, 0x8F, 0x8F, "Sapphire Rapids"},
    {6, 0xCF, 0xCF, "Emerald Rapids"},
    {6, 0xAD, 0xAE, "Granite Rapids"},
    {0x17, 0x00, 0x2F, "Zen"},
    {0x17, 0x30, 0xAF, "Zen 2"},
    {0x19, 0x00, 0x0F, "Zen 3"},
    {0x19, 0x10, 0x1F, "Zen 4"},
    {0x19, 0x20, 0x5F, "Zen 3"},
    {0x19, 0x60, 0xAF, "Zen 4"},
    {0x1A, 0x00, 0x2F, "Zen 5"},
    {0x41, 0xD08, 0xD08, "Cortex-A72"},
    {0x41, 0xD0B, 0xD0B, "Cortex-A76"},
    {0x41, 0xD0C, 0xD0C, "Neoverse N1"},
    {0x41, 0xD40, 0xD40, "Neoverse V1"},
    {0x41, 0xD49, 0xD49, "Neoverse N2"},
    {0x41, 0xD4F, 0xD4F, "Neoverse V2"},
};

static void name_cpu(struct machine_fact *cpu, struct machine_fact *core) {
    static const char info[] = "/proc/cpuinfo";
    const bool is_arm = read_number(info, "CPU implementer") != 0;
    const unsigned family = (unsigned)read_number(info, is_arm ? "CPU implementer" : "cpu family");
    const unsigned model = (unsigned)read_number(info, is_arm ? "CPU part" : "model");
    for (size_t i = 0; i < sizeof cores / sizeof *cores; i++)
        if (cores[i].family == family && cores[i].first_model <= model &&
            model <= cores[i].last_model)
            append(core, "%s", cores[i].name);
    if (!*core->text)
        append(core, is_arm ? "implementer %#x, part %#x" : "family %u, model %u", family, model);
    char line[LINE_ROOM];
    const char *name = read_field(line, info, "model name");
    append(cpu, "%s", *name ? name : core->text);
}

static void list_caches(struct machine_fact *caches) {
    static const char *const files[] = {"type", "level", "size"};
    for (unsigned index = 0; index < 8; index++) {
        char paths[3][80], line[LINE_ROOM];
        for (size_t i = 0; i < 3; i++)
            snprintf(paths[i], sizeof *paths, "/sys/devices/system/cpu/cpu0/cache/index%u/%s",
                     index, files[i]);
        const double kibibytes = (double)read_number(paths[2], NULL);
        if (kibibytes < 1 || strcmp(read_field(line, paths[0], NULL), "Instruction") == 0) continue;
        const bool is_large = kibibytes >= 1024;
        append(caches, "%sL%u %.4g %s", *caches->text ? ", " : "",
               (unsigned)read_number(paths[1], NULL), is_large ? kibibytes / 1024 : kibibytes,
               is_large ? "MiB" : "KiB");
    }
}

void describe_machine(struct machine *machine) {
    static const char *const names[FACT_COUNT] = {
        "cpu", "core", "cache_sizes", "kernels", "default_kernel", "bloomline", "compiler"};
    struct machine_fact *facts = machine->facts;
    for (size_t i = 0; i < FACT_COUNT; i++) facts[i] = (struct machine_fact){names[i], ""};
    name_cpu(&facts[FACT_CPU], &facts[FACT_CORE]);
    list_caches(&facts[FACT_CACHES]);
    const char *kernel;
    for (size_t i = 0; (kernel = bloomline_kernel_name(i)); i++)
        if (bloomline_kernel_supported(kernel))
            append(&facts[FACT_KERNELS], "%s%s", *facts[FACT_KERNELS].text ? " " : "", kernel);
    append(&facts[FACT_DEFAULT_KERNEL], "%s", bloomline_default_kernel());
    append(&facts[FACT_VERSION], "%s", bloomline_version());
    append(&facts[FACT_COMPILER], "%s", COMPILER);
}

uint64_t memory_to_spare(void) {
    struct rlimit space;
    const uint64_t limits[] = {1024 * read_number("/proc/meminfo", "MemAvailable"),
                               read_number("/sys/fs/cgroup/memory.max", NULL),
                               read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", NULL),
                               getrlimit(RLIMIT_AS, &space) == 0 ? space.rlim_cur : 0};
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (limits[i]) least = blm_min(least, limits[i]);
    return least / 2;
}
