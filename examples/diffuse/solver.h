/* Diffusion through a rock's pores. Every function is collective. */
#ifndef SOLVER_H
#define SOLVER_H

#include "rock.h"
#include "step.h"

typedef struct solver {
    const rock *sample;
    slv_context *context;
    slv_device *device;
    slv_stream *stream;
    void (*launch)(const step *, slv_stream *);
    int nspecies;

    /* Sites are the pores: first the interior's, then the boundary's, then the ghosts. */
    int32_t *site_of_cell;
    int64_t ninterior, nowned;
    int64_t nsites; /* With some padding. */

    slv_plan *halo;
    double *f, *next; /* On the device, as are the next two. */
    int32_t *upstream;
    rates *rates;
    double *staging; /* Pinned: one species. */
} solver;

/* The pores start empty, or for `linear` with a straight profile from the inlet to the outlet. */
void solver_init(slv_context *context, const rock *sample, int nspecies, const double *diffusivity,
                 bool linear, solver *state);
void solver_free(solver *state);

/* Queues time steps. */
void solver_advance(solver *state, int64_t steps);

/* One species at each owned site, valid until the next call. */
const double *solver_concentrations(solver *state, int species);

/* Advances to the steady state (steady.c). Its result, and the step that it stops at, are the same on any
 * number of ranks. `report` is called now and then with the steps taken and the error left. */
double solver_formation_factor(solver *state, double diffusivity, void (*report)(int64_t steps, double error),
                               int64_t *steps);

/* The diffusivity that gets there soonest. */
double solver_fastest_diffusivity(const rock *sample);

/* A VTK image file (output.c). It is opened before the run, so that a bad path costs nothing. */
MPI_File output_open(const char *path);
void output_write(MPI_File file, const char *path, solver *state);

#endif
