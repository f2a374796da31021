# shellcheck shell=bash
# The vessel, and the benchmark of many boxes. test/run sources this.
# shellcheck disable=SC2154 # test/tally.sh sets scratch.

# vessel RANKS OPTION...: prints the results.
vessel() {
    on "$1" examples/selvage-vessel "${@:2}" | grep -E '^(mass|checksum)'
}

vessel_goes_on_with_other_ranks() {
    vessel 1 --steps 12 --save "$scratch/whole.npy" >"$scratch/whole" &&
        vessel 3 --steps 9 --save "$scratch/parts.npy" >"$scratch/early" &&
        vessel 2 --steps 3 --load "$scratch/parts.npy" --save "$scratch/parts.npy" >"$scratch/parts" &&
        grep '^checksum: ' "$scratch/whole" && diff "$scratch/whole" "$scratch/parts" &&
        cmp "$scratch/whole.npy" "$scratch/parts.npy" && ! cmp "$scratch/whole" "$scratch/early" &&
        refuses 'has the shape \(3, 32, 128, 192\)' on 2 examples/selvage-vessel --species 2 --load "$scratch/whole.npy"
}

# The inlet has 12 blocks of 64 cells. In the first step each of those takes in 2 (s + 1) / (8 * 2^s) of species s,
# and nothing comes in anywhere else.
vessel_takes_in_only_at_its_inlet() {
    vessel 2 --steps 1 | tee "$scratch/said" &&
        [ "$(sed -En 's/^mass[^:]*: ([^,]*),.*/\1/p' "$scratch/said" | paste -s -d ' ')" = "192 192 144" ]
}

a_killed_save_leaves_the_previous_file() {
    echo old >"$scratch/field.npy"
    examples/selvage-vessel --steps 0 --species 16 --save "$scratch/field.npy" &
    local saver=$!
    until compgen -G "$scratch/field.npy.*.partial" || ! kill -0 $saver; do :; done
    kill -KILL $saver
    wait $saver
    compgen -G "$scratch/field.npy.*.partial" || skip "the save was over before it could be killed"
    [ "$(cat "$scratch/field.npy")" = old ]
}

for backend in $BACKENDS; do
    spawn "$backend, selvage-vessel goes on with other ranks" with SELVAGE_BACKEND="$backend" vessel_goes_on_with_other_ranks
done
spawn "selvage-vessel takes in only at its inlet" with SELVAGE_BACKEND=host vessel_takes_in_only_at_its_inlet
spawn "selvage-vessel is killed while it saves" with SELVAGE_BACKEND=host a_killed_save_leaves_the_previous_file
spawn "selvage-boxes" with SELVAGE_BACKEND=host says '^halo, random owners' on 2 bench/selvage-boxes --time set-up --boxes 2500
