# shellcheck shell=bash
# Checks of patterns and packing that the suite cannot make itself. test/run sources this.
# shellcheck disable=SC2154 # test/tally.sh sets tests and scratch.

spawn "the memory that a reversal takes" with SELVAGE_BACKEND=host OMP_NUM_THREADS=2 \
    on 1 test/selvage-test reversing_a_large_halo_takes_little_more_than_its_buffer

# A size of 32 bytes has the value of SLV_BYTES(2), so only the compiler can tell the two apart.
warns_about_a_size() {
    local program='slv_group group(slv_pattern *pattern) { return slv_group_of(pattern, TYPE, 1); }'
    local compile=("${MPICC:-mpicc}" -xc -fsyntax-only -Werror=deprecated-declarations -I"$tests/../include" -include selvage.h)
    "${compile[@]}" -DTYPE='SLV_BYTES(sizeof(double[4]))' - <<<"$program" &&
        ! "${compile[@]}" -DTYPE='sizeof(double[4])' - <<<"$program" 2>"$scratch/size-warning" &&
        grep -q 'write SLV_BYTES' "$scratch/size-warning"
}
spawn "a size in place of a type draws a warning" warns_about_a_size
