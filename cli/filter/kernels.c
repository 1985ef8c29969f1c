#include <string.h>

#include "commands.h"
#include "common/options.h"
#include "common/report.h"

static const struct cli_usage usage = {
    "kernels", "",
    "Lists the kernels in this build, fastest first, each as selected, supported or\n"
    "unsupported on this CPU. The environment variable BLOOMLINE_KERNEL forces one.",
    0, 0};

int kernels_main(int argc, char **argv) {
    parse_command_line(argc, argv, &usage, (const struct cli_option[]){{0}});
    const char *selected = bloomline_default_kernel();
    for (size_t i = 0; bloomline_kernel_name(i); i++) {
        const char *name = bloomline_kernel_name(i);
        const char *state = bloomline_kernel_supported(name) ? "supported" : "unsupported";
        printf("%s\t%s\n", name, selected && strcmp(name, selected) == 0 ? "selected" : state);
    }
    return selected ? EXIT_DONE : fail_status("BLOOMLINE_KERNEL", BLOOMLINE_ERROR_KERNEL);
}
