/* Makes the next level of the multigrid hierarchy. Both functions are collective. */
#ifndef COARSEN_H
#define COARSEN_H

#include "arrays.h"
#include "coarsen_kernels.h"

/* How many times fewer nodes a level should have than the one before. Only a matrix that is spread over the
 * ranks may fall short of the second. */
#define WANTED_SHRINKAGE 3.5
#define LEAST_SHRINKAGE 1.5

typedef struct coarsening {
    grouping groups; /* No group has nodes of two ranks. */
    matrix coarse;
    numbering numbers; /* Of the coarse nodes. */
    double shrinkage;  /* How many times fewer they are, over all ranks. */
} coarsening;

/* Pairs the nodes, then the pairs, and so on, until they are WANTED_SHRINKAGE times fewer. `halo` is NULL for
 * a matrix that each rank has whole. */
coarsening coarsen(const executor *on, const matrix *fine, slv_plan *halo);

void grouping_free(const executor *on, grouping *groups);

#endif
