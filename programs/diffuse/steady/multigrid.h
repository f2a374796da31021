/* The preconditioner: algebraic multigrid by aggregation, in a W-cycle. It follows the links, so pores that
 * lie side by side with rock between them are never merged. Every function is collective. */
#ifndef MULTIGRID_H
#define MULTIGRID_H

#include "arrays.h"

typedef struct multigrid multigrid;

/* The cycle will take `residual` to `correction`, which is roughly A^-1 times it. The caller keeps the
 * matrix, its plan and both vectors. */
multigrid *multigrid_create(const executor *on, const matrix *a, slv_plan *halo, const double *residual,
                            double *correction, bool graphs);

/* Queues one cycle. It is a symmetric, positive definite operator, and needs no reduction. */
void multigrid_apply(const multigrid *solver);

/* Local. About how many bytes a cycle reads and writes on this rank. */
double multigrid_bytes(const multigrid *solver);

void multigrid_destroy(multigrid *solver);

#endif
