#include "every_kernel.h"

#include "check.h"
#include "filter/single.h"

extern const struct blm_kernel emulated_avx2, emulated_avx512, emulated_avx512bw, emulated_neon;

const char *use_kernel(bloomline_filter *filter, size_t index) {
    static const struct {
        const char *name;
        const struct blm_kernel *kernel;
    } unlisted[] = {{"atomic", &blm_kernel_atomic},
                    {"emulated avx2", &emulated_avx2},
                    {"emulated avx512", &emulated_avx512},
                    {"emulated avx512bw", &emulated_avx512bw},
                    {"emulated neon", &emulated_neon}};
    for (size_t i = 0; bloomline_kernel_name(i); i++) {
        const char *name = bloomline_kernel_name(i);
        if (!bloomline_kernel_supported(name) || index-- > 0) continue;
        CHECK_OK(bloomline_set_kernel(filter, name));
        return name;
    }
    if (index >= COUNT_OF(unlisted)) return NULL;
    blm_use_kernel(filter, unlisted[index].kernel);
    return unlisted[index].name;
}
