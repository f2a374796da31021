# shellcheck shell=bash
# selvage-diffuse's time steps, and the short solver in examples/diffuse.
# shellcheck disable=SC2154

the_thread_and_graphs_change_no_result() {
    local run=("$diffuse" --size "24,20,17" --species 2 --steps 31) expected
    expected=$(on 2 "${run[@]}" --no-graphs | grep checksum) &&
        SELVAGE_TRANSPORT=peer says "$expected" on 2 "${run[@]}" &&
        SELVAGE_TRANSPORT=peer,staged SELVAGE_TEST_NODE_SIZE=2 SELVAGE_PROGRESS_THREAD=1 says "$expected" on 3 "${run[@]}"
}

each_species_matches_the_analytic_slab() {
    local diffusivities=0.05,0.08,0.1,0.125,0.15,0.2,0.25,0.3
    bytes $((64 * 3 * 2)) 1 >"$scratch/slab.raw"
    on 3 "$diffuse" --image "$scratch/slab.raw" --size 64,3,2 --diffusivity $diffusivities --steps 1500 \
        --output "$scratch/slab.vti" || return
    # shellcheck disable=SC2086
    test/selvage-slab "$scratch/slab.vti" 1500 ${diffusivities//,/ }
}

# Each rank has over 2^19 updates in a step.
long_steps_on_two_streams_change_no_result() {
    local run=(on 2 "$diffuse" --image "$scratch/a.raw" --size "34,64,64" --axis y --periodic --species 16 --steps 5) expected
    bytes $((34 * 64 * 64)) 1 >"$scratch/a.raw"
    expected=$(SELVAGE_TRANSPORT=staged "${run[@]}" | grep checksum) && SELVAGE_TRANSPORT=peer says "$expected" "${run[@]}"
}

# Release 0.1.0 gave this mass. A checksum would depend on whether the compiler fuses multiplications and additions.
time_steps_give_what_they_always_have() {
    on 2 "$diffuse" --size 24,20,17 --diffusivity 1/4,1 --steps 101 --axis z --json "$scratch/out.json" &&
        near 1e-12 "$(in_json mass)" 2198.3664525670633
}

a_large_diffusivity_matches_the_slab() {
    bytes 256 1 >"$scratch/slab.raw"
    says '^substeps: ' on 1 "$diffuse" --image "$scratch/slab.raw" --size 256,1,1 --diffusivity 100,50/3 --steps 60 \
        --output "$scratch/slab.vti" && ! grep warning "$scratch/said" &&
        test/selvage-slab "$scratch/slab.vti" 60 100 16.66667
}

a_run_that_is_too_short_says_so() {
    says 'warning: a diffusivity of 0.001 spreads less than a cell' on 1 "$diffuse" --size 24,8,8 --diffusivity 1e-3 --steps 9 &&
        draw a.raw 0,0,0,3,1,1 'x == 0' &&
        says 'warning: some concentrations are up to .* outside 0 to 1' \
            on 1 "$diffuse" --image "$scratch/a.raw" --size 3,1,1 --diffusivity 1/2 --steps 4
}

# The only way from the inlet to the outlet leads out through one side and in through the other.
time_steps_cross_periodic_sides() {
    draw a.raw 0,0,0,4,3,1 'y == 0 && x < 3 || y == 2 && x > 1' &&
        on 2 "$diffuse" --image "$scratch/a.raw" --size 4,3,1 --periodic --steps 2000 --json "$scratch/out.json" &&
        near 1e-9 "$(in_json mass)" 2.5
}

for backend in $BACKENDS; do
    export SELVAGE_BACKEND=$backend
    spawn "$backend, selvage-diffuse is the same on any ranks" \
        results_do_not_depend_on_ranks_or_transport "$diffuse" --size 24,20,17 --species 3 --steps 40
    spawn "$backend, selvage-diffuse is the same with the thread and with graphs" the_thread_and_graphs_change_no_result
    spawn "$backend, selvage-diffuse matches the slab" each_species_matches_the_analytic_slab
    spawn "$backend, selvage-diffuse keeps its results" time_steps_give_what_they_always_have
    [ "$backend" = host ] || spawn "$backend, selvage-diffuse is the same on two streams" long_steps_on_two_streams_change_no_result
    spawn "$backend, selvage-short-diffuse" says '^largest error: 0.00' on 3 examples/selvage-short-diffuse
done
export SELVAGE_BACKEND=host
spawn "selvage-diffuse matches the slab with a large diffusivity" a_large_diffusivity_matches_the_slab
spawn "selvage-diffuse warns of too short a run" a_run_that_is_too_short_says_so
spawn "selvage-diffuse steps across periodic sides" time_steps_cross_periodic_sides
