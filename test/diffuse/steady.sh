# shellcheck shell=bash
# selvage-diffuse --steady.
# shellcheck disable=SC2154

# steady RANKS OPTION...
steady() {
    on "$1" "$diffuse" --steady --json "$scratch/out.json" "${@:2}"
}

# One layer of pores in four: straight channels, whose formation factor is one over the porosity.
channels_have_the_formation_factor_four() {
    { bytes 144 0 && bytes 432 377; } >"$scratch/channels.raw"
    for axis in x y; do
        says '^formation factor: 4.000' \
            on 2 "$diffuse" --image "$scratch/channels.raw" --size 12,12,4 --pore 0 --axis $axis --steady || return
    done
    refuses 'do not connect the two ends along z' \
        on 2 "$diffuse" --image "$scratch/channels.raw" --size 12,12,4 --pore 0 --axis z --steady
}

# Each has three phases, cells that are not cubes, and perhaps periodic sides or an axis of one cell.
random_rocks_match_gaussian_elimination() {
    local seed options factors porosities
    for seed; do
        { read -ra options && read -r factors && read -r porosities; } < <(test/selvage-reference "$seed" "$scratch/a.raw") &&
            steady $((1 + seed % 3)) --image "$scratch/a.raw" --axis all --max-steps 100 "${options[@]}" &&
            near 1e-6 "$(in_json formation_factor)" "$factors" &&
            near 1e-15 "$(in_json connected_porosity)" "$porosities" || return
    done
}

# One path winds through 31 columns of 61 cells. The right value is from a direct solver.
a_winding_pore_is_solved_to_the_tolerance() {
    local run=(--image "$scratch/a.raw" --size "61,61,1") right=1800.732051
    draw a.raw 0,0,0,61,61,1 'x % 2 == 0 || y == (x % 4 == 1 ? 60 : 0)' &&
        steady 2 "${run[@]}" --max-steps 100 && near 1e-6 "$(in_json formation_factor)" $right &&
        steady 1 "${run[@]}" --tolerance 0.01 && near 0.01 "$(in_json formation_factor)" $right &&
        near "$(in_json error_bound)" "$(in_json formation_factor)" $right &&
        refuses 'did not converge along x .* in 2 steps' steady 2 "${run[@]}" --max-steps 2 &&
        ! grep '^formation factor' "$scratch/said" && [ "$(in_json converged) $(in_json tortuosity)" = 'false null' ] &&
        refuses 'warning: the steady state along y was not reached' steady 1 "${run[@]}" --max-steps 2 --axis all
}

# One straight channel, with a chamber behind a throat, a closed pore, and a pore that is open to the inlet alone.
dead_ends_and_closed_pores_change_nothing() {
    local channel='y == 1 && z == 1' throat='x == 5 && y > 1 && y < 6 && z == 1' chamber='x > 1 && x < 22 && y > 5 && z < 18'
    draw a.raw 0,0,0,24,24,24 "$channel || $throat || $chamber || z > 19 && x != 12 && x < 20" &&
        says '^tortuosity: 347.1667$' steady 2 --image "$scratch/a.raw" --size 24,24,24 --max-steps 40 &&
        near 1e-6 "$(in_json formation_factor)" 576 &&
        near 1e-12 "$(in_json connected_porosity)" "$(awk 'BEGIN { printf "%.17g", (24 + 4 + 20 * 18 * 18) / 24 ^ 3 }')" &&
        near 1e-5 "$(in_json mass)" "$(awk 'BEGIN { printf "%.17g", 12 + (4 + 20 * 18 * 18) * 18.5 / 24 + 12 * 24 * 4 }')"
}

# Layers of equal thickness conduct in series along x, and side by side along y. Solid lies across z.
layers_of_two_phases_have_the_textbook_means() {
    draw a.raw 0,0,0,8,6,2 'z ? 0 : 1 + x % 2' &&
        says '^effective diffusivity: 4.000000e-10$' steady 2 --image "$scratch/a.raw" --size 8,6,2 --phase 2=1/4 \
            --axis all --diffusivity 2e-9 --output "$scratch/a.vti" &&
        near 1e-6 "$(in_json formation_factor)" '5 3.2 null' && near 1e-6 "$(in_json tortuosity)" '1.5625 1 null' &&
        near 1e-6 "$(in_json effective_diffusivity | tr -d '[]')" '4e-10 6.25e-10 0' &&
        [ -s "$scratch/a-x.vti" ] && [ -s "$scratch/a-y.vti" ]
}

# Layers in series, with the greatest contrast and the longest cells that are allowed. Rounding is at its worst here.
the_error_bound_survives_the_greatest_contrast() {
    local run=(--image "$scratch/a.raw" --phase "1=1e-9" --phase "2=1000" --spacing "1000,1,1")
    draw a.raw 0,0,0,700,3,1 '1 + (x % 7 < 3)' &&
        steady 2 "${run[@]}" --size 700,3,1 --tolerance 1e-8 && near 1e-8 "$(in_json formation_factor)" 571428571.429 &&
        draw a.raw 0,0,0,700,3,2 '(x * x + 3 * y * z + x * y + z) % 11 ? 1 + (x % 7 < 3) : 0' &&
        refuses 'did not converge .* rounding allows no better' steady 1 "${run[@]}" --size 700,3,2 --tolerance 1e-12
}

the_printed_digits_show_the_tolerance() {
    draw a.raw 0,0,0,2,7,1 'y < 3' &&
        says '^formation factor: 2.333333333$' steady 1 --image "$scratch/a.raw" --size 2,7,1 --tolerance 1e-9 &&
        says '^formation factor: 0.002333333$' steady 1 --image "$scratch/a.raw" --size 2,7,1 --phase 1=1000
}

the_steady_profile_is_written() {
    bytes $((16 * 3 * 2)) 1 >"$scratch/slab.raw"
    steady 3 --image "$scratch/slab.raw" --size 16,3,2 --species 2 --output "$scratch/slab.vti" &&
        test/selvage-slab "$scratch/slab.vti" 1e9 1 1
}

# The rock is large enough for a coarse level that is spread over the ranks.
the_steady_state_is_the_same_on_any_ranks() {
    local run=(--size "52,48,44" --axis y --max-steps 30) expected
    steady 1 "${run[@]}" && expected="$(in_json formation_factor) $(in_json mass)" || return
    for way in 2:staged 3:peer 4:auto; do
        SELVAGE_TEST_NODE_SIZE=3 SELVAGE_TRANSPORT=${way#*:} steady "${way%:*}" "${run[@]}" &&
            near 1e-6 "$(in_json formation_factor) $(in_json mass)" "$expected" || return
    done
}

seed=0
for backend in $BACKENDS; do
    export SELVAGE_BACKEND=$backend
    spawn "$backend, selvage-diffuse --steady is the same on any ranks" the_steady_state_is_the_same_on_any_ranks
    spawn "$backend, selvage-diffuse solves channels" channels_have_the_formation_factor_four
    # shellcheck disable=SC2046
    spawn "$backend, selvage-diffuse solves random rocks" random_rocks_match_gaussian_elimination $(seq $((seed + 1)) $((seed + 6)))
    seed=$((seed + 6))
done
export SELVAGE_BACKEND=host
spawn "selvage-diffuse solves a winding pore" a_winding_pore_is_solved_to_the_tolerance
spawn "selvage-diffuse solves dead ends" dead_ends_and_closed_pores_change_nothing
spawn "selvage-diffuse solves layers of two phases" layers_of_two_phases_have_the_textbook_means
spawn "selvage-diffuse bounds its error at any contrast" the_error_bound_survives_the_greatest_contrast
spawn "selvage-diffuse prints digits to its tolerance" the_printed_digits_show_the_tolerance
spawn "selvage-diffuse writes the steady profile" the_steady_profile_is_written
