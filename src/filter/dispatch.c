/* Choosing a kernel that this CPU can run. */
#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/kernel.h"
#include "keys/view.h"

#if defined(__x86_64__)
/* The compiler's checks also ask whether the system saves the wide registers. Each list covers all
 * the flags that its kernel is compiled with. */
static bool has_avx2(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

static bool has_avx512bw(void) {
    return has_avx2() && __builtin_cpu_supports("fma") && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
}

static bool has_avx512(void) {
    return has_avx512bw() && __builtin_cpu_supports("avx512vbmi");
}
#endif

static bool always(void) {
    return true;
}

static const struct {
    const struct blm_kernel *kernel;
    bool (*is_supported)(void);
} kernels[] = {
#if defined(__x86_64__)
    {&blm_kernel_avx512, has_avx512},
    {&blm_kernel_avx512bw, has_avx512bw},
    {&blm_kernel_avx2, has_avx2},
#elif defined(__aarch64__)
    {&blm_kernel_neon, always},
#endif
    {&blm_kernel_scalar, always},
};

enum { KERNEL_COUNT = sizeof kernels / sizeof kernels[0] };

const struct blm_kernel *blm_find_kernel(const char *name) {
    if (!name) name = getenv("BLOOMLINE_KERNEL");
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        const bool wanted = !name || !*name || strcmp(name, kernels[i].kernel->name) == 0;
        if (wanted && kernels[i].is_supported()) return kernels[i].kernel;
    }
    return NULL;
}

const char *bloomline_kernel_name(size_t index) {
    return index < KERNEL_COUNT ? kernels[index].kernel->name : NULL;
}

bool bloomline_kernel_supported(const char *name) {
    return name && *name && blm_find_kernel(name);
}

const char *bloomline_default_kernel(void) {
    const struct blm_kernel *kernel = blm_find_kernel(NULL);
    return kernel ? kernel->name : NULL;
}

const struct blm_kernel *blm_remembered_kernel(void) {
    static const struct blm_kernel *_Atomic remembered;
    const struct blm_kernel *kernel = remembered;
    if (!kernel) remembered = kernel = blm_find_kernel(NULL);
    return kernel;
}

bloomline_status bloomline_private_hash_batch(const bloomline_keys *keys, uint64_t seed,
                                              uint64_t *hashes) {
    const bloomline_status status = blm_check_keys(keys, seed);
    if (status != BLOOMLINE_OK || keys->count == 0) return status;
    if (!hashes) return BLOOMLINE_ERROR_ARGUMENT;
    if (keys->form >= BLOOMLINE_FORM_LIGHT) return BLOOMLINE_ERROR_MISMATCH;
    const struct blm_kernel *kernel = blm_remembered_kernel();
    if (!kernel) return BLOOMLINE_ERROR_KERNEL;
    kernel->hash(keys, 0, keys->count, seed, hashes);
    return BLOOMLINE_OK;
}
