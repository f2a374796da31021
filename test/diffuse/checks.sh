# shellcheck shell=bash
# How selvage-diffuse takes images. test/run includes this.
# shellcheck disable=SC2154

# draw FILE X,Y,Z,NX,NY,NZ EXPRESSION: a raw image whose values are an expression in x, y and z.
draw() {
    local x y z x0 y0 z0 nx ny nz row value
    IFS=, read -r x0 y0 z0 nx ny nz <<<"$2"
    for ((z = z0; z < z0 + nz; z++)); do
        for ((y = y0; y < y0 + ny; y++)); do
            row=
            for ((x = x0; x < x0 + nx; x++)); do
                printf -v value '\\0%o' $(($3))
                row+=$value
            done
            printf %b "$row"
        done
    done >"$scratch/$1"
}

maze='(x * x + 3 * y * z + x * y + z) % 5 > 0'

# result_of RANKS FILE OPTION...
result_of() {
    on "$1" "$diffuse" --image "$scratch/$2" --steps 30 "${@:3}" | grep '^checksum'
}

a_crop_is_that_part_of_the_image() {
    local expected
    draw whole.raw 0,0,0,37,21,9 "$maze" && draw part.raw 5,3,2,30,17,6 "$maze" &&
        expected=$(result_of 1 part.raw --size 30,17,6) &&
        says "$expected" result_of 3 whole.raw --size 37,21,9 --crop 5,3,2,30,17,6 &&
        refuses '7 cells from 3 along z, where the image has 0 to 8' \
            on 2 "$diffuse" --image "$scratch/whole.raw" --size 37,21,9 --crop 0,0,3,9,9,7
}

every_kind_of_tiff_gives_what_the_raw_bytes_do() {
    local expected
    draw whole.raw 0,0,0,37,21,9 "$maze" &&
        expected=$(result_of 1 whole.raw --size 37,21,9 --crop 5,3,2,30,17,6) || return
    for style in plain lzw tiles 16-bit 1-bit; do
        test/selvage-stack "$scratch/whole.raw" 37 21 9 $style "$scratch/stack.tif" &&
            says "$expected" result_of 4 stack.tif --crop 5,3,2,30,17,6 || return
    done
}

a_bad_tiff_is_explained() {
    local stack=$scratch/stack.tif
    draw whole.raw 0,0,0,37,21,9 "$maze"
    write() { test/selvage-stack "$scratch/whole.raw" 37 21 9 "$1" "$stack"; }
    write colour && refuses 'page 1 of .* is in colour' on 2 "$diffuse" --image "$stack" &&
        write imagej && refuses 'lists 9 of its 9999 slices' on 2 "$diffuse" --image "$stack" &&
        write series && refuses 'a series of stacks in time' on 2 "$diffuse" --image "$stack" &&
        write 16-bit && refuses 'values: 0 \(.*%\), 1000 \(' on 2 "$diffuse" --image "$stack" --pore 1 &&
        write plain && refuses 'has 37,21,9 cells' on 2 "$diffuse" --image "$stack" --size 9,9,9 &&
        truncate -s 4000 "$stack" && refuses 'cut short or damaged after page 4' on 2 "$diffuse" --image "$stack"
}

the_values_that_were_found_are_named() {
    local run=(on 2 "$diffuse" --image "$scratch/a.raw" --size "16,8,2")
    draw a.raw 0,0,0,16,8,2 '1 + (x < 4)' &&
        refuses 'pore 0 matches none of the image.s values: 1 \(75%\), 2 \(25%\)$' "${run[@]}" --pore 0 &&
        refuses 'pore must say which .*: 1 \(75%\), 2 \(25%\)$' "${run[@]}" &&
        draw a.raw 0,0,0,16,8,2 '7 + x + 16 * y' &&
        refuses 'not segmented: it has 128 different values, from 7 to 134' "${run[@]}" &&
        gzip -c "$scratch/a.raw" >"$scratch/a.gz" &&
        refuses 'compressed with gzip' on 2 "$diffuse" --image "$scratch/a.gz" --size 16,8,2
}

# Equal boxes would give the fullest rank 4 times its share in the first, and twice in the second.
ranks_get_equal_numbers_of_pores() {
    for pores in 'x < 8 && y < 8' '(x < 16) == (y < 16)'; do
        draw a.raw 0,0,0,32,32,2 "$pores" &&
            says 'the fullest has 1.00 times' on 4 "$diffuse" --image "$scratch/a.raw" --size 32,32,2 --steps 3 || return
    done
}

check_images() {
    spawn "--crop" a_crop_is_that_part_of_the_image
    spawn "an image's values are named" the_values_that_were_found_are_named
    spawn "ranks get equal numbers of pores" ranks_get_equal_numbers_of_pores
    if [ -x test/selvage-stack ]; then
        spawn "TIFF stacks" every_kind_of_tiff_gives_what_the_raw_bytes_do
        spawn "a bad TIFF stack is explained" a_bad_tiff_is_explained
    else
        echo "skipped TIFF stacks: built without libtiff"
    fi
}

the_thread_and_graphs_change_no_result() {
    local run=("$diffuse" --size "24,20,17" --species 2 --steps 31) expected
    expected=$(on 2 "${run[@]}" --no-graphs | grep checksum) &&
        SELVAGE_TRANSPORT=peer says "$expected" on 2 "${run[@]}" &&
        SELVAGE_TRANSPORT=peer,staged SELVAGE_TEST_NODE_SIZE=2 SELVAGE_PROGRESS_THREAD=1 says "$expected" on 3 "${run[@]}"
}

each_species_matches_the_analytic_slab() {
    local diffusivities=0.05,0.08,0.1,0.125,0.15,0.2,0.25,0.3
    bytes $((64 * 3 * 2)) 1 >"$scratch/slab.raw"
    on 3 $diffuse --image "$scratch/slab.raw" --size 64,3,2 --diffusivity $diffusivities --steps 1500 \
        --output "$scratch/slab.vti" || return
    # shellcheck disable=SC2086
    test/selvage-slab "$scratch/slab.vti" 1500 ${diffusivities//,/ }
}

# One layer of pores in four: straight channels, whose formation factor is one over the porosity.
channels_have_the_formation_factor_four() {
    { bytes 144 0 && bytes 432 377; } >"$scratch/channels.raw"
    for axis in x y; do
        says '^formation factor: 4.000' \
            on 2 $diffuse --image "$scratch/channels.raw" --size 12,12,4 --pore 0 --axis $axis --steady || return
    done
    refuses 'do not connect the two ends along z' \
        on 2 $diffuse --image "$scratch/channels.raw" --size 12,12,4 --pore 0 --axis z --steady
}

bad_input_is_named_once() {
    local image=$scratch/image.raw
    bytes 1000 1 >"$image"
    refuses 'has 1000 bytes, but --size 10,10,11 needs 1100' on 2 $diffuse --image "$image" --size 10,10,11 &&
        refuses 'cannot open .*No such file' on 2 $diffuse --image "$image.gz" --size 10,10,10 &&
        refuses 'needs --size' on 2 $diffuse --image "$image" &&
        refuses 'the choices are x, y, z' on 2 $diffuse --axis w &&
        refuses '2 values for 3 species' on 2 $diffuse --species 3 --diffusivity 0.1,0.2 &&
        refuses 'cannot .* /no/such/folder' on 2 $diffuse --size 24,24,24 --output /no/such/folder/a.vti &&
        SELVAGE_BACKEND=cuda refuses 'cuda.*host' on 2 $diffuse
}

for backend in $BACKENDS; do
    export SELVAGE_BACKEND=$backend
    on_backend="$backend,"
    spawn "$on_backend selvage-diffuse is the same on any ranks" \
        results_do_not_depend_on_ranks_or_transport $diffuse --size 24,20,17 --species 3 --steps 40
    spawn "$on_backend selvage-diffuse --steady is the same on any ranks" \
        results_do_not_depend_on_ranks_or_transport $diffuse --size 20,20,20 --axis y --steady
    spawn "$on_backend selvage-diffuse is the same with the thread and with graphs" the_thread_and_graphs_change_no_result
    spawn "$on_backend selvage-diffuse matches the slab" each_species_matches_the_analytic_slab
    spawn "$on_backend selvage-diffuse solves channels" channels_have_the_formation_factor_four
done
export SELVAGE_BACKEND=host
spawn "bad input is named, once" bad_input_is_named_once
check_images
