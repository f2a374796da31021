# shellcheck shell=bash
# Checks of patterns and packing that need a process to themselves. test/run sources this.

spawn "the memory that a reversal takes" with SELVAGE_BACKEND=host OMP_NUM_THREADS=2 \
    on 1 test/selvage-test reversing_a_large_halo_takes_little_more_than_its_buffer
