# shellcheck shell=bash
# check_python.sh BUILD_FOLDER [bench [OPTION...]]: builds a wheel, installs it outside the
# checkout, and tests it with pyarrow, Polars, pandas, DuckDB and Dask, or else runs the benchmark
# on it. The build folder supplies the command and libbloomline.so, to compare with.
set -euo pipefail

root=$PWD
built=$(realpath "$1")
environment=${BLOOMLINE_CONDA:-$root/build/conda}
python=$environment/bin/python

packages=('python=3.13' pip numpy pandas 'pyarrow>=25' polars python-duckdb dask-core distributed
    scikit-build-core)
if ! command -v micromamba >/dev/null && [[ ! -x $python ]]; then
    echo "Skipped: pyarrow, Polars, DuckDB and Dask come from conda-forge, which needs micromamba"
    exit 77
elif [[ ! -x $python ]]; then
    echo "Installing Python and its packages from conda-forge into $environment"
    micromamba create -q -y -p "$environment" -c conda-forge "${packages[@]}"
elif ! "$python" -c 'import distributed' 2>/dev/null; then
    micromamba install -q -y -p "$environment" -c conda-forge "${packages[@]}"
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
pip() { "$python" -m pip --quiet --disable-pip-version-check --no-cache-dir "$@"; }

echo "Building a wheel in build/wheel"
pip wheel --no-index --no-deps --no-build-isolation --wheel-dir "$folder" \
    --config-settings build-dir=build/wheel .
pip install --no-index --no-deps --root-user-action ignore --target "$folder/site" \
    "$folder"/bloomline-*-cp311-abi3-*.whl
export PYTHONPATH=$folder/site

benchmark=("$python" -B "$root/bench/python/columns.py" --library "$built/libbloomline.so")
if [[ ${2-} == bench ]]; then
    "${benchmark[@]}" "${@:3}"
    exit
fi

package=$folder/site/bloomline
[[ -f $package/py.typed && -f $package/_native.pyi ]]
if readelf -d "$package/_native.abi3.so" | grep -E 'NEEDED.*(bloomline|python)'; then
    echo "The extension needs a library that it should not"
    exit 1
fi
version=$("$python" -c 'import bloomline; print(bloomline.__version__)')
if [[ ! -d $folder/site/bloomline-$version.dist-info ]]; then
    echo "pyproject.toml does not have the library's version, $version"
    exit 1
fi

cp -r tests/python "$folder/tests"
cd "$folder/tests"
export BLOOMLINE=$built/bloomline GOLDEN=$root/tests/golden TEST_DATA=$root/../shared/data

# One wheel serves every Python from 3.11 on, so it is tested on another than built it.
other=/usr/bin/python3
release='import sys; print("%d.%d" % sys.version_info[:2])'
if [[ $("$other" -c "$release") == "$("$python" -c "$release")" ]]; then
    echo "Skipped: the wheel on a second version of Python, since $other is the one that built it"
else
    echo "Testing the wheel of Python $("$python" -c "$release") on $("$other" -c "$release")"
    "$other" -m unittest test_filters test_keys test_threads
fi

"$python" -m unittest discover
MANUAL=$root/docs/python.md "$python" run_manual.py
MANUAL=$root/docs/dask.md "$python" run_manual.py
"${benchmark[@]}" --smoke >/dev/null
echo "The wheel is in order"
