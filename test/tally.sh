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

# skip REASON: ends a check that cannot run here, so that it counts as skipped.
skip() {
    echo "$1"
    exit 77
}

# check NAME COMMAND...
# Shows the command's output only if it fails. It counts as one test, unless it prints a line such as
# "12 tests passed" or "12 tests passed, 3 skipped". A command that ends with status 77 counts as skipped.
check() {
    local name=$1 start=$SECONDS status=0 passed skipped
    shift
    ("$@") >"$scratch/log" 2>&1 || status=$?
    case $status in
    0)
        read -r passed skipped < <(sed -En 's/^([0-9]+) tests passed(, ([0-9]+) skipped)?$/\1 \3/p' "$scratch/log" | tail -n 1)
        echo "${passed:-1} 0 ${skipped:-0}" >>"$tally"
        echo "ok      $name (${passed:+$passed passed, ${skipped:-0} skipped, }$((SECONDS - start)) s)"
        ;;
    77)
        echo "0 0 1" >>"$tally"
        echo "skipped $name ($(tail -n 1 "$scratch/log"))"
        ;;
    *)
        echo "0 1 0" >>"$tally"
        printf 'FAILED  %s\n%s\n' "$name" "$(tail -n 40 "$scratch/log" | sed 's/^/    /')"
        return 1
        ;;
    esac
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

# Prints the closing line. It fails if any check failed or never reported, or if none passed.
conclude() {
    wait
    awk -v started=$started '{ passed += $1; failed += $2; skipped += $3 }
        END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
              exit failed || !passed || NR < started }' "$tally"
}
