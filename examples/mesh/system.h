/* One implicit step of diffusion on a triangle mesh, for `b` species that push each other: a block-sparse
 * matrix, and a right-hand side that is made from a known solution. All of it is on the host. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include "cli/cli.h"

typedef struct linear_system {
    int b;
    int32_t nrows, nghosts;
    int64_t *owned, *needed;   /* The vertices' global numbers, which follow no order. */
    int32_t *starts, *columns; /* Columns from `nrows` on are ghosts. */
    double *blocks, *inverse_diagonal;
    double *rhs, *solution;

    int32_t *by_reach; /* The rows; first come the `ninterior` that have no ghost. */
    int32_t ninterior;
    int32_t *by_level, *level_starts; /* No two rows of a level are coupled. */
    int32_t nlevels;
} linear_system;

/* Collective. */
void system_assemble(int32_t vertices_along_side, int b, linear_system *made);
void system_free(linear_system *done);

#endif
