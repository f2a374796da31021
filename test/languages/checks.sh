# shellcheck shell=bash
# Fortran and C++. test/run includes this.
for backend in $BACKENDS; do
    export SELVAGE_BACKEND=$backend
    on_backend="$backend,"
    if [ -x test/selvage-fortran ]; then
        spawn "$on_backend Fortran, ranks: 1" on 1 test/selvage-fortran
        spawn "$on_backend Fortran, ranks: 4" on 4 test/selvage-fortran
        spawn "$on_backend selvage-heat" says '^largest error' on 3 examples/selvage-heat
    fi
done
export SELVAGE_BACKEND=host
