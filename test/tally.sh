# shellcheck shell=bash
# What the test scripts share. They run in the build folder.
set -u -o pipefail
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=test/launcher.sh
. "$tests/launcher.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tally=$scratch/tally
started=0

# on RANKS COMMAND...
on() {
    # shellcheck disable=SC2086
    TMPDIR=$scratch timeout -k 5 "${TEST_SECONDS:-240}" ${MPIEXEC:-mpiexec} -n "$@" </dev/null
}

# check NAME COMMAND...
# Shows the command's output only if it fails. It counts as one test, unless it reports more.
check() {
    local name=$1 start=$SECONDS count
    shift
    if ("$@") >"$scratch/log" 2>&1; then
        count=$(sed -n 's/^\([0-9]*\) tests passed$/\1/p' "$scratch/log" | tail -n 1)
        echo "${count:-1} 0" >>"$tally"
        echo "ok      $name (${count:+$count tests, }$((SECONDS - start)) s)"
    else
        echo "0 1" >>"$tally"
        printf 'FAILED  %s\n%s\n' "$name" "$(tail -n 40 "$scratch/log" | sed 's/^/    /')"
        return 1
    fi
}

# The same in the background, with a scratch folder of its own, once fewer than TEST_JOBS others are running.
# ONLY is a regular expression that the name must match.
spawn() {
    [[ $1 =~ ${ONLY-} ]] || return 0
    while [ "$(jobs -pr | wc -l)" -ge "${TEST_JOBS:-1}" ]; do
        wait -n
    done
    mkdir "$scratch/$((++started))"
    scratch=$scratch/$started check "$@" &
}

# Prints the closing line, and fails if any check did.
conclude() {
    wait
    awk -v started=$started '{ passed += $1; failed += $2 }
        END { print passed + 0 " passed, " failed + 0 " failed"; exit failed || !passed || NR < started }' "$tally"
}
