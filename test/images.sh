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
