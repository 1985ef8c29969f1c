# shellcheck shell=bash
# Includes point one way: cli -> net and adapters -> core -> kernels -> support.
set -euo pipefail

status=0
# forbid FOLDERS PATH...: nothing under the paths includes a header from those folders.
forbid() {
    if grep -rnE "^#include \"(\.\./)*($1)" "${@:2}"; then status=1; fi
}

above_core='common/|net/|redis/|leveldb/|parquet/|arrow/|text/'
above_core+='|bloomline/(arrow|blocklist|leveldb|packet|parquet|redis|search)'
above_kinds="$above_core|parallel/|slices/|static/|filter/"
above_kernels="$above_kinds|kinds/"
not_for_parts='common/|kinds/|parallel/|slices/|static/|filter/'
forbid "$not_for_parts|redis/" src/net src/leveldb src/parquet src/arrow
forbid "$not_for_parts|net/" src/redis src/leveldb src/parquet src/arrow
forbid "$not_for_parts|net/|redis/|leveldb/|parquet/|arrow/|kernel/" src/text
forbid 'redis/filter/' src/redis/transport
forbid "$above_core" src/filter src/parallel src/slices src/static
forbid "$above_kinds" src/kinds
forbid "$above_kernels" src/kernel src/scalar src/avx2 src/avx512 src/neon
forbid "$above_kernels|kernel/" src/keys
forbid "$above_kernels|kernel/|keys/" src/support
forbid 'filter/(filter|single)\.h' src/filter/batch.[ch] src/filter/hashing.[ch]
forbid 'filter/filter\.h' src/filter/single.[ch]
exit $status
