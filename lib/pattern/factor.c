/* Chooses a process grid. Unlike MPI_Dims_create, it knows the shape of the box. */
#include "pattern/grid.h"

#include <math.h>

typedef struct search {
    int ndims;
    const int64_t *cells;
    const bool *periodic;
    const int *given;
    int trial[SLV_MAX_DIMS], best[SLV_MAX_DIMS];
    double best_cost;
} search;

/* The area cut, as a share of the volume. Leaving ranks without cells is worse than any area. */
static double cost_of(const search *state)
{
    double cost = 0;
    for (int axis = 0; axis < state->ndims; axis++) {
        int procs = state->trial[axis];
        int cuts = procs > 1 && state->periodic[axis] ? procs : procs - 1;
        cost += cuts / (double)state->cells[axis] + (procs > state->cells[axis] ? SLV_MAX_DIMS : 0);
    }
    return cost;
}

/* Fewer ranks are tried first along the faster axes, and win ties: their faces are the slowest to pack. */
static void try_from(search *state, int axis, int nranks) /* NOLINT(misc-no-recursion): four deep at most */
{
    if (axis == state->ndims) {
        if (nranks == 1 && cost_of(state) < state->best_cost * (1 - 1e-12)) {
            state->best_cost = cost_of(state);
            memcpy(state->best, state->trial, sizeof state->best);
        }
        return;
    }
    for (int procs = axis + 1 < state->ndims ? 1 : nranks; procs <= nranks; procs++)
        if (nranks % procs == 0 && (!state->given[axis] || state->given[axis] == procs)) {
            state->trial[axis] = procs;
            try_from(state, axis + 1, nranks / procs);
        }
}

slv_status slvi_grid_factor(int nranks, int ndims, const int64_t *cells, const bool *periodic, int *procs)
{
    search state = {
        .ndims = ndims, .cells = cells, .periodic = periodic, .given = procs, .best_cost = INFINITY};
    try_from(&state, 0, nranks);
    if (state.best[0] == 0) {
        char shape[64] = "";
        for (int axis = 0; axis < ndims; axis++)
            slvi_append(shape, sizeof shape, axis ? " x %d" : "%d", procs[axis]);
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a process grid of %s (0 is free) cannot be made of %d ranks",
                         shape, nranks);
    }
    memcpy(procs, state.best, (size_t)ndims * sizeof *procs);
    return SLV_OK;
}
