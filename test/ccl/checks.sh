# shellcheck shell=bash
# shellcheck disable=SC2154
# The suite has test/ccl's tests. These add to them, and test/ccl/run adds the test double.
# shellcheck source=test/ccl/tests.sh
. "$tests/ccl/tests.sh"

if [[ $BACKENDS == *strict* ]]; then
    for seed in 0 5; do
        spawn "strict's ccl under the tests of every transport, seed $seed" on 3 env SELVAGE_BACKEND=strict \
            SELVAGE_STRICT_SEED=$seed TEST_TRANSPORT=ccl REPLAYS=50 test/selvage-test "${for_any_transport[@]}"
    done
    spawn "failures while ccl and tuning are set up" on 2 env SELVAGE_BACKEND=strict test/selvage-test \
        each_call_of_ccls_set_up_fails_in_turn each_call_of_tuning_fails_in_turn
    spawn "a ccl plan is destroyed after MPI_Finalize" \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=ccl test/selvage-lifetime
    spawn "selvage-check on strict's ccl" says '^ok +D3Q19 .* on (self\+)?ccl$' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=ccl bench/selvage-check
    spawn "selvage-check gives a tuned plan's timings" says '^transport: .* \(tuned: .*staged [0-9.]+ us; SELVAGE_TRANSPORT=' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=tune bench/selvage-check --size 8
fi
