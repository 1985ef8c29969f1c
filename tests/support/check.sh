# shellcheck shell=bash
# The harness for tests of the command. A script sources this, defines test_* functions and ends
# with run_tests. Each test runs in an empty folder of its own and stops at its first failure.
# CTest sets BLOOMLINE (the command), GOLDEN (tests/golden) and TEST_DATA (public files, if any).
set -u -o pipefail

bloomline() { "$BLOOMLINE" "$@"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "  SKIPPED: $*"
    exit 77
}

expect_equal() { [[ $1 == "$2" ]] || fail "got '$1', not '$2'"; }

# expect_exit STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
expect_exit() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == expected)) || fail "'$*' exited $status, not $expected: $(cat stderr)"
}

expect_text() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"; }

# expect_error TEXT COMMAND...: the command exits 2 with a message that holds TEXT.
expect_error() {
    expect_exit 2 "${@:2}"
    expect_text stderr "$1"
}

run_tests() {
    local name folder status passed=0 failed=0 skipped=0
    for name in $(compgen -A function test_); do
        echo "$name"
        folder=$(mktemp -d)
        (
            set -eE
            trap 'echo "FAILED: line $LINENO: $BASH_COMMAND" >&2' ERR
            cd "$folder"
            "$name"
        )
        status=$?
        rm -rf "$folder"
        case $status in
        0) passed=$((passed + 1)) ;;
        77) skipped=$((skipped + 1)) ;;
        *) failed=$((failed + 1)) ;;
        esac
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0 && passed + skipped > 0)) || exit 1
    ((skipped == 0)) || exit 77
}
