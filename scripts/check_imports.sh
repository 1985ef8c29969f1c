# shellcheck shell=bash
# Includes point one way: cli -> net and adapters -> core -> kernels -> support.
set -euo pipefail

status=0
# forbid FOLDERS PATH...: nothing under the paths includes a header from those folders.
forbid() {
    if grep -rnE "^#include \"(\.\./)*($1)" "${@:2}"; then status=1; fi
}

above_core='common/|net/|redis/|leveldb/|bloomline/'
above_kernels="$above_core|kinds/|parallel/|filter\.h|batch\.h|format\.h"
forbid 'common/|kinds/|parallel/|filter\.h|redis/' src/net src/leveldb
forbid 'common/|kinds/|parallel/|filter\.h|net/' src/redis
forbid "$above_core" src/*.[ch] src/parallel
forbid "$above_core|parallel/|filter\.h|batch\.h|format\.h" src/kinds
forbid "$above_kernels" src/kernel src/scalar src/avx2 src/avx512 src/neon
forbid "$above_kernels|kernel/" src/keys
forbid "$above_kernels|kernel/|keys/" src/support
exit $status
