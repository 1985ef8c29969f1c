#!/usr/bin/env bash
# Estimates the steady-state loops of the Arm kernels with llvm-mca, which assumes that every load
# hits L1. Needs gcc-aarch64-linux-gnu and llvm-19. KEEP=folder keeps the assembly.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=${KEEP:-$(mktemp -d)}
[[ -n ${KEEP-} ]] || trap 'rm -rf "$folder"' EXIT

printf '%-8s %-9s %13s %10s %10s\n' kernel "u64 keys" instructions "N1 cycles" "V2 cycles"
for kernel in neon scalar; do
    for action in CONTAINS ADD; do
        loop=$folder/$kernel-$action.s
        aarch64-linux-gnu-gcc -O3 -fPIC -Iinclude -Isrc -S -xc -o - - <<END |
#include "$kernel/$kernel.c"
uint64_t steady(struct pipeline *pipe, void *keys, struct chunk *a, struct chunk *b, struct chunk *c) {
    const struct pipeline own = {pipe->bits, pipe->blocks, pipe->key_mask, true};
    return overlap(own, $action, keys, BLM_SHAPE_U64, a, b, c);
}
END
            sed -n '/^steady:/,/\.size/p' | sed -n '/^\.L[0-9]/,/^\tb\.\?ne/p' | grep -P '^\t[a-z]' >"$loop"
        cycles=()
        for cpu in neoverse-n1 neoverse-v2; do
            cycles+=("$(llvm-mca-19 -mtriple=aarch64 -mcpu=$cpu -iterations=100 "$loop" |
                awk '/^Total Cycles/ { printf "%.1f", $3 / 800 }')")
        done
        printf '%-8s %-9s %13s %10s %10s\n' $kernel "${action,,}" \
            "$(awk 'END { printf "%.1f", NR / 8 }' "$loop")" "${cycles[@]}"
    done
done
