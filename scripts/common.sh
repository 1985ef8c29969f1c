# shellcheck shell=bash disable=SC2034
# Packages and builds, for ./dev and its scripts. They run in the root of the project.

root=$PWD
build_packages=(gcc libc6-dev cmake ninja-build pkg-config libxxhash-dev libsimde-dev
    libpcap-dev libhiredis-dev libssl-dev libleveldb-dev libjansson-dev
    zlib1g-dev libzstd-dev liblzma-dev libbz2-dev nettle-dev libunistring-dev)
guard_packages=(clang libbpf-dev libmnl-dev)
test_packages=("${guard_packages[@]}" g++ python3-dev python3-numpy
    redis-server openssl iproute2 zstd xz-utils bzip2 acl nftables ipset iptables
    bind9-utils bind9-dnsutils dnsmasq-base curl)
if [[ -d ../shared/data || -n ${CI-} ]]; then test_packages+=(tshark); fi # the judge for captures

need() {
    if ! command -v apt-get >/dev/null; then
        echo "Without apt, make sure that you have the likes of: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    if ((${#missing[@]} == 0)); then return; fi
    echo "Installing missing packages: ${missing[*]}"
    if ((EUID != 0)); then as_root=(sudo); fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure NAME [CMAKE OPTION...] and build NAME [TARGET...] work in build/NAME.
configure() { cmake -G Ninja --log-level=WARNING -S . -B "build/$1" "${@:2}" >/dev/null; }

build() {
    echo "Building in build/$1"
    NINJA_STATUS='progress ' ninja -j "$(nproc)" -C "build/$1" "${@:2}" |
        { grep -Ev '^(progress |ninja: (Entering|no work))' || true; }
}

# from_conda FOLDER PACKAGE...: what Debian lacks, into build/FOLDER, if micromamba is at hand.
from_conda() {
    if [[ -d build/$1 ]] || ! command -v micromamba >/dev/null; then return; fi
    echo "Installing ${*:2} from conda-forge into build/$1"
    micromamba create -q -y -p "$PWD/build/$1" -c conda-forge "${@:2}" || echo "Going on without"
}

report() { PYTHONPATH=$root/bench /usr/bin/python3 -B -m report "$@"; }

heading() { printf '\n== %s\n' "$*"; }
