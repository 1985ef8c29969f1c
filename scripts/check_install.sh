# shellcheck shell=bash
# check_install.sh BUILD_FOLDER: uses each kind of installation from outside the checkout.
set -euo pipefail

source_folder=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp -r tests/install "$folder/consumer"
awk '/^```$/ { inside = 0 } inside; /^```c$/ { inside = 1 }' README.md >"$folder/consumer/readme.c"
cd "$folder"

# use_cmake NAME COMPILER [CMAKE OPTION...]
use_cmake() {
    cmake -G Ninja -S consumer -B "$1" -DCMAKE_C_COMPILER="$2" "${@:3}" >/dev/null
    ninja --quiet -C "$1"
    for program in "$1"/use_*; do "$program" >/dev/null; done
    if grep '"command".*consumer/' "$1/compile_commands.json" | grep -E ' -(m|f|W|D|std)'; then
        echo "A compiler flag reached a consumer"
        exit 1
    fi
}

use_pkg_config() {
    local libraries all=(bloomline-{net,redis,leveldb,parquet,arrow}) flags
    libraries=$(dirname "$(find "$1" -name libbloomline.so)")
    local -x PKG_CONFIG_PATH=$libraries/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs "${all[@]}")
    for program in readme net parts; do
        $2 -Wall -Wextra -Werror consumer/$program.c "${flags[@]}" -o shared
        LD_LIBRARY_PATH=$libraries ./shared >/dev/null
    done
    read -ra flags < <(pkg-config --static --cflags --libs bloomline)
    $2 -static consumer/readme.c "${flags[@]}" -o static 2>/dev/null # libgomp warns of dlopen
    ./static >/dev/null
    read -ra flags < <(pkg-config --static --cflags --libs bloomline-net)
    $2 -static consumer/net.c "${flags[@]}" -o static 2>/dev/null
    ./static
    read -ra flags < <(pkg-config --static --cflags --libs "${all[@]}")
    $2 consumer/parts.c -Wl,--whole-archive "$libraries"/libbloomline*.a -Wl,--no-whole-archive \
        "${flags[@]}" -o whole
    LD_LIBRARY_PATH=$libraries ./whole
}

use_prefix() {
    echo "Using $1"
    seq 1 1000 | "$1/bin/bloomline" build -o filter
    [[ $(seq 1 1000 | "$1/bin/bloomline" query -c filter) == 1000 ]]
    [[ -f $1/share/man/man1/bloomline.1 && -f $1/share/doc/bloomline/LICENSE ]]
    for compiler in gcc clang; do
        use_cmake "${1%%/*}-$compiler" $compiler -DCMAKE_PREFIX_PATH="$folder/$1"
        use_pkg_config "$folder/$1" $compiler
    done
}

cmake --install "$1" --prefix "$folder/installed" >/dev/null
use_prefix installed

cpack --config "$1/CPackConfig.cmake" -B "$folder/packages" >/dev/null
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components 1
use_prefix tarball
dpkg-deb --extract packages/*.deb deb
use_prefix deb/usr

echo "Using FetchContent, core only"
use_cmake fetched clang -DBLOOMLINE_URL="file://$source_folder" \
    -DBLOOMLINE_TAG="$(git -C "$source_folder" rev-parse HEAD)" -DBLOOMLINE_CORE_ONLY=ON
if grep -E '^BLOOMLINE_\w+_LIBRARY' fetched/CMakeCache.txt; then
    echo "The core looked for another part's dependency"
    exit 1
fi

echo "Using the vendored core"
python3 "$source_folder/scripts/vendor.py" vendored >/dev/null
make --silent -C vendored -j "$(nproc)" CFLAGS=-O1
cc -Ivendored consumer/readme.c vendored/libbloomline.a -lm -fopenmp -o use_vendored
[[ $(./use_vendored | xargs) == "maybe no maybe" ]]
