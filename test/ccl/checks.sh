# shellcheck shell=bash
# shellcheck disable=SC2154
# The suite has test/ccl's tests. These add to them, and test/ccl/run adds the test double.
# shellcheck source=test/ccl/tests.sh
. "$tests/ccl/tests.sh"

if [[ $BACKENDS == *strict* ]]; then
    on_ccl=(env SELVAGE_BACKEND=strict TEST_TRANSPORT=ccl REPLAYS=50)
    spawn "strict's ccl under the tests of every transport" \
        on 2 "${on_ccl[@]}" test/selvage-test "${for_any_transport[@]}"
    spawn "strict's ccl in a random order" on 3 "${on_ccl[@]}" SELVAGE_STRICT_SEED=5 test/selvage-test \
        ccl ccl_faults a_late_rank_is_still_reading_its_ghosts fused_kernels_are_slow_on_each_rank_in_turn
    spawn "failures while ccl and tuning are set up" on 2 env SELVAGE_BACKEND=strict test/selvage-test \
        each_call_of_ccls_set_up_fails_in_turn each_call_of_tuning_fails_in_turn
    spawn "a ccl plan is destroyed after MPI_Finalize" \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=ccl test/selvage-lifetime
    spawn "selvage-check on strict's ccl" says '^ok +D3Q19 .* on (self\+)?ccl$' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=ccl bench/selvage-check
    spawn "selvage-check gives a tuned plan's timings" says '^transport: .* \(tuned: .*staged [0-9.]+ us; SELVAGE_TRANSPORT=' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=tune bench/selvage-check --size 8
fi
