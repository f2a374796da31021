/* The steady state between an inlet at 1 and an outlet at 0, by conjugate gradients. */
#ifndef STEADY_H
#define STEADY_H

#include "connect.h"

typedef struct steady_spec {
    int axis;
    double tolerance;
    int64_t max_steps;
    bool graphs;
} steady_spec;

typedef struct steady_state {
    int64_t steps;
    bool converged; /* If not, and there were steps to spare, rounding was in the way. */
    /* The true formation factor is at least this one, and at most 1 + error times it. The error is infinite
     * while nothing bounds it. */
    double formation_factor, error;
    double mass;
    double seconds; /* For all the steps, without the set-up. */
    double bytes;   /* What one step moves, over all ranks. */

    const rock *sample;
    const connections *pores;
    int64_t *row_starts;
    double *values; /* Of the owned cells that are connected to both ends. */
} steady_state;

/* Collective. Some pores must be connected to both ends. */
void steady_solve(const rock *sample, const connections *pores, const steady_spec *spec, steady_state *state);

/* Local. The concentrations in a row of owned cells. A pore that is connected to the inlet alone has 1.
 * Solid, and pores that the inlet cannot reach, have 0. */
void steady_read_row(const steady_state *state, int64_t row, double *values);

void steady_free(steady_state *state);

#endif
