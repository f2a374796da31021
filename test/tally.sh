# shellcheck shell=bash
# What the test scripts share. They run in the build folder.
set -u -o pipefail
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=test/launcher.sh
. "$tests/launcher.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0 failed=0

# on RANKS COMMAND...
on() {
    # shellcheck disable=SC2086
    timeout -k 5 "${TEST_SECONDS:-240}" ${MPIEXEC:-mpiexec} -n "$@" </dev/null
}

# check NAME COMMAND...
# Shows the command's output only if it fails. It counts as one test, unless it reports more.
check() {
    local name=$1 start=$SECONDS count
    shift
    if ("$@") >"$scratch/log" 2>&1; then
        count=$(sed -n 's/^\([0-9]*\) tests passed$/\1/p' "$scratch/log")
        passed=$((passed + ${count:-1}))
        echo "ok      $name (${count:+$count tests, }$((SECONDS - start)) s)"
    else
        failed=$((failed + 1))
        echo "FAILED  $name"
        tail -n 40 "$scratch/log" | sed 's/^/    /'
    fi
}

# Prints the closing line, and fails if any check did.
conclude() {
    echo "$passed passed, $failed failed"
    [ "$failed" = 0 ] && [ "$passed" -gt 0 ]
}
