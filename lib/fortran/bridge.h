/* What the Fortran module cannot do for itself. These are exported, but no C program needs them. */
#ifndef SLVI_BRIDGE_H
#define SLVI_BRIDGE_H

#include <selvage/grid.h>
#include <selvage/plan.h>

typedef struct slv_fortran_array {
    void *base;
    slv_type type;
    int64_t shape[15];
    int rank;
    bool contiguous;
} slv_fortran_array;

slv_status slv_fortran_context(MPI_Fint comm, const slv_context_options *options, slv_context **context);

/* The spec ends before `cartesian`, whose type depends on the MPI. The communicator may be NULL. */
slv_status slv_fortran_grid(slv_context *context, const slv_grid_spec *spec, const MPI_Fint *cartesian,
                            slv_grid **grid);

/* Fails with this message unless it is empty. Collective, if there is a context. */
slv_status slv_fortran_refuse(slv_context *context, const char *fault);

/* Checks that there is an array for each group, and that it is that group's fields. */
slv_status slv_fortran_fields(slv_plan *plan, const slv_fortran_array *arrays, int narrays, slv_way way,
                              slv_fields *fields);

#endif
