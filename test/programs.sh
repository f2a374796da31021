# shellcheck shell=bash
# The programs, run as users run them. test/run includes this.
# shellcheck disable=SC2154
diffuse=programs/selvage-diffuse

# says PATTERN COMMAND...: the command succeeds and prints the pattern.
says() {
    "${@:2}" 2>&1 | tee "$scratch/said" && grep -Eq -- "$1" "$scratch/said"
}

# refuses PATTERN COMMAND...: the command ends with status 1, having printed the pattern once.
refuses() {
    "${@:2}" 2>&1 | tee "$scratch/said"
    [ "${PIPESTATUS[0]}" = 1 ] && [ "$(grep -Ec -- "$1" "$scratch/said")" = 1 ]
}

# bytes COUNT OCTAL
bytes() {
    head -c "$1" /dev/zero | tr '\0' "\\$2"
}

results_do_not_depend_on_ranks_or_transport() {
    local results=$scratch/results
    : >"$results"
    for way in 1:auto 2:staged 3:peer 4:auto; do
        SELVAGE_TEST_NODE_SIZE=3 SELVAGE_TRANSPORT=${way#*:} on "${way%:*}" "$@" |
            grep -E '^(checksum|steps|formation|mass)' | paste -s >>"$results" || return
    done
    cat "$results"
    grep -q checksum "$results" && [ "$(sort -u "$results" | wc -l)" = 1 ]
}

# The examples check themselves, and fail if they are wrong.
on_any_ranks() {
    for ranks in 1 2 3 8; do
        says "$1" on $ranks "${@:2}" || return
    done
}

selvage_check_passes_and_names_the_transport() {
    says '^[1-9][0-9]* passed, 0 failed$' on 3 bench/selvage-check --soak 1 &&
        grep -E '^transport: (peer|direct|staged) \(.+\)$' "$scratch/said"
}

check_programs_on_backend() {
    local on_backend="$SELVAGE_BACKEND,"
    spawn "$on_backend selvage-tracers" on_any_ranks '^mean drift: [1-9]' examples/selvage-tracers
    spawn "$on_backend selvage-schwarz" on_any_ranks '^messages in block solves: 0$' examples/selvage-schwarz
    spawn "$on_backend selvage-mesh" on_any_ranks '^species: 7, iterations' examples/selvage-mesh --size 12
    spawn "$on_backend selvage-check" selvage_check_passes_and_names_the_transport
    spawn "$on_backend selvage-bench" says '^D3Q7,8,2,f32,0.500,2,' \
        on 2 bench/selvage-bench --lattice D3Q7 --size 8 --fields 2 --type f32,f64-as-f32 --porosity 0.5,1 --seconds 0.001 --csv
    spawn "$on_backend selvage-bench --mode collectives" says '^reproducible sum,' \
        on 2 bench/selvage-bench --mode collectives --count 1e5 --seconds 0.001 --csv
    spawn "$on_backend selvage-bench --mode particles" says '^round trip to a root,' \
        on 3 bench/selvage-bench --mode particles --count 1e3 --seconds 0.001 --csv
    spawn "$on_backend selvage-bench --mode step" says '^8,2,f32,2,' \
        on 2 bench/selvage-bench --mode step --size 8 --fields 2 --type f64,f64-as-f32 --seconds 0.001 --csv
}

a_crash_in_mpi_is_explained() {
    SELVAGE_BACKEND=strict SELVAGE_GPU_AWARE=1 SELVAGE_TRANSPORT=direct \
        on 2 test/selvage-check-crashing | tee "$scratch/said"
    [ "${PIPESTATUS[0]}" = 1 ] && tail -n 6 "$scratch/said" | grep -q 'claims to be GPU-aware, but crashed' &&
        grep -q SELVAGE_GPU_AWARE=0 "$scratch/said"
}

the_peer_transport_shares_memory_that_has_no_name() {
    # shellcheck disable=SC2016
    SELVAGE_BACKEND=host SELVAGE_TRANSPORT=peer on 2 sh -c 'echo $$ >>"$0"; exec "$@"' "$scratch/ranks" \
        $diffuse --size 16,16,16 --steps 1e9 &
    local pid=
    for _ in {1..200}; do
        pid=$(head -n 1 "$scratch/ranks") && grep -s selvage "/proc/$pid/maps" | grep ' rw-s ' >"$scratch/shared" && break
        sleep 0.1
    done
    xargs kill -9 <"$scratch/ranks"
    wait
    cat "$scratch/shared"
    [ -s "$scratch/shared" ] && ! grep -v '(deleted)$' "$scratch/shared"
}

# Each rank sends one population from each of 4 x 4 cells at each of 10 steps.
statistics_are_printed_at_the_end() {
    bytes 256 1 >"$scratch/box.raw"
    SELVAGE_STATS=1 SELVAGE_TRANSPORT=staged says '^selvage: +staged bytes +1280 +1280 +1280$' \
        on 2 $diffuse --image "$scratch/box.raw" --size 16,4,4 --steps 10
}

every_setting_is_documented() {
    diff <(grep -o '^ *{"SELVAGE_[A-Z_]*' "$tests/../lib/base/settings.c" | tr -d ' {"' | sort) \
        <(grep -o '^| .SELVAGE_[A-Z_]*' "$tests/../docs/settings.md" | cut -c 4- | sort)
}

every_option_is_in_its_man_page() {
    for program in $diffuse bench/selvage-{check,bench}; do
        diff <(on 1 "$program" --help | grep -oP '^  --\K[a-z-]+' | sort) \
            <(sed 's/\\-/-/g' "$tests/../man/${program#*/}.1" | grep -A 1 '^\.TP' | grep -oP ' "?--\K[a-z-]+' | sort) || return
    done
}

each_program_speaks_once() {
    for program in $diffuse bench/selvage-{check,bench,compare} examples/selvage-{adopt,tracers,schwarz,mesh}; do
        [ "$(on 2 "$program" --help | grep -c '^Usage: ')" = 1 ] &&
            [ "$(on 2 "$program" --version | grep -c "^${program#*/} [0-9]")" = 1 ] &&
            refuses 'cannot make sense of --nonsense' on 2 "$program" --nonsense || return
    done
}

check_programs() {
    export SELVAGE_BACKEND=host
    spawn "selvage-adopt is the same on any ranks" results_do_not_depend_on_ranks_or_transport examples/selvage-adopt
    spawn "selvage-compare" says '^d3q19-32,2,host,mpi-datatype,[0-9]' on 2 bench/selvage-compare --case d3q19-32 --quick --csv
    spawn "selvage-compare, irregular" says '^mesh-1k-reverse,2,host,selvage,[0-9]' \
        on 2 bench/selvage-compare --case mesh-1k --quick --csv
    spawn "--help, --version and a bad option" each_program_speaks_once
    spawn "every option is in its man page" every_option_is_in_its_man_page
    spawn "selvage-check explains a crash in MPI" a_crash_in_mpi_is_explained
    spawn "a killed job leaves no shared memory" the_peer_transport_shares_memory_that_has_no_name
    spawn "SELVAGE_STATS" statistics_are_printed_at_the_end
    spawn "every setting is documented" every_setting_is_documented
}
