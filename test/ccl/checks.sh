# shellcheck shell=bash
# The suite has test/ccl's tests. These show the same features through the programs. test/ccl/run has the test double.
if [[ $BACKENDS == *strict* ]]; then
    spawn "selvage-check on strict's ccl" says '^ok +D3Q19 .* on (self\+)?ccl$' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=ccl bench/selvage-check
    spawn "selvage-check gives a tuned plan's timings" says '^transport: .* \(tuned: .*staged [0-9.]+ us; SELVAGE_TRANSPORT=' \
        on 2 env SELVAGE_BACKEND=strict SELVAGE_TRANSPORT=tune bench/selvage-check --size 8
fi
