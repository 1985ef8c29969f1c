# shellcheck shell=bash
# check.sh [PART...]: the checks that need other compilers, builds or CPUs than `./dev test`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source scripts/common.sh

# Exit status 77 from a step means that it cannot run here.
skipped=()
or_skip() {
    local status=0
    "${@:2}" || status=$?
    if ((status == 77)); then skipped+=("$1"); else return $status; fi
}

files() { git ls-files --cached --others --exclude-standard "$@"; }

# Older sanitizers crash under the address randomisation of newer kernels.
test_sanitized() { setarch -R ctest --test-dir "build/$1" --output-on-failure "${@:2}"; }

check_lint() {
    need "${test_packages[@]}" libdpdk-dev clang-format clang-tidy libomp-dev libbenchmark-dev \
        libbloom-dev shellcheck mypy flake8 groff-base python3-matplotlib
    files '*.[ch]' '*.cpp' | xargs clang-format --dry-run -Werror
    files '*.sh' dev .ci/run | xargs shellcheck -x
    files '*.py' '*.pyi' | xargs /usr/bin/flake8 --max-line-length 100
    files '*.py' '*.pyi' ':!tests' |
        xargs /usr/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy
    groff -man -ww -z docs/bloomline.1 2>&1 | (! grep .)
    bash scripts/check_imports.sh

    configure strict -DBLOOMLINE_WERROR=ON -DBLOOMLINE_BUILD_BENCH=ON -DBLOOMLINE_BUILD_PYTHON=ON
    build strict
    ctest --test-dir build/strict --output-on-failure -R bench_smoke
    report --out build/strict/report build/strict/smoke.json
    report --check
    echo "Running clang-tidy"
    mkdir -p build/tidy # with the commands less the flags that only GCC has
    sed 's/ -fsched[a-z-]*//g' build/strict/compile_commands.json >build/tidy/compile_commands.json
    files '*.c' '*.cpp' ':!*/neon.c' ':!tests/install' | xargs -P "$(nproc)" -n 8 \
        clang-tidy --quiet -p build/tidy --extra-arg=-Wno-unknown-warning-option 2>&1 |
        { grep -v ' generated\.$' || true; }
    files '*/neon.c' 'tests/install/*.c' |
        xargs -I{} clang-tidy --quiet {} -- -Iinclude -Isrc -D_GNU_SOURCE -DBLM_EMULATED_SYMBOL=neon
}

check_sanitize() {
    need "${test_packages[@]}" clang libclang-rt-dev libomp-dev
    configure address -DCMAKE_C_COMPILER=clang -DBLOOMLINE_WERROR=ON -DBLOOMLINE_BUILD_FUZZERS=ON \
        -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_FLAGS="-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
    build address
    LSAN_OPTIONS=suppressions=$PWD/tests/known_leaks.txt:print_suppressions=0 \
        test_sanitized address -j 2 -E 'parallel_OMP'
}

# Also the build without OpenMP, whose run-time library ThreadSanitizer cannot see into.
check_threads() {
    need "${test_packages[@]}"
    configure thread -DBLOOMLINE_OPENMP=OFF -DBLOOMLINE_WERROR=ON -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_FLAGS="-O1 -fsanitize=thread"
    build thread test_concurrent test_faults packet_pipeline bloomline_cli scan_fixtures \
        write_capture guard_traffic
    test_sanitized thread -j 2 -R \
        '^(concurrent|faults|example_packet_pipeline|command_lines|scan|scan_live|guard_(queue|control))$'
}

run_as_cpu() {
    local qemu=(qemu-x86_64 -cpu "$1,check=off")
    echo "As $1, expecting the $2 kernel"
    "${qemu[@]}" build/release/bloomline kernels | grep -qx "$2"$'\tselected'
    "${qemu[@]}" build/release/tests/core/test_interface | tail -1
    "${qemu[@]}" build/release/tests/kernels/test_kernels every_shape_with_one_to_four_blocks_a_key |
        tail -1
    "${qemu[@]}" build/release/tests/packet/test_packet_match | tail -1
}

check_emulate() {
    if [[ $(uname -m) != x86_64 ]]; then
        echo "Skipped: it emulates older x86-64 CPUs and Arm, from x86-64"
        skipped+=(emulate)
        return
    fi
    need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    configure release
    build release bloomline_cli test_interface test_kernels test_packet_match
    run_as_cpu Nehalem scalar
    run_as_cpu Haswell,-xsave scalar # the system does not save AVX registers
    run_as_cpu Haswell avx2
    configure arm --toolchain cmake/aarch64-qemu.cmake -DBLOOMLINE_WERROR=ON \
        -DBLOOMLINE_BUILD_{CLI,NET,REDIS,LEVELDB}=OFF
    build arm
    ctest --test-dir build/arm --output-on-failure -j 2 -E 'parallel|sizing'
}

check_install() {
    need g++ clang dpkg-dev file make python3
    configure release
    build release
    bash scripts/check_symbols.sh build/release
    bash scripts/check_install.sh "$PWD/build/release"
}

check_python() {
    need "${test_packages[@]}"
    configure release
    build release bloomline_cli bloomline_shared
    or_skip python bash scripts/check_python.sh build/release
}

need git "${build_packages[@]}"
(($#)) || set -- lint sanitize threads emulate install python
for part; do
    heading "$part"
    "check_$part"
done
if ((${#skipped[@]})); then
    echo "${GITHUB_ACTIONS:+::warning::}These checks were skipped: ${skipped[*]}"
fi
