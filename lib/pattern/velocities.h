/* A user's lattice, checked, as both lattice builders need it. */
#ifndef SLVI_VELOCITIES_H
#define SLVI_VELOCITIES_H

#include "comm/comm.h"

#include <selvage/lattice.h>

#define SLVI_MAX_VELOCITIES 1024

typedef struct slvi_lattice {
    slv_lattice_spec spec;
    int reach[SLV_MAX_DIMS];             /* The most cells that a velocity moves along each axis. */
    int arrives_in[SLVI_MAX_VELOCITIES]; /* The slot that a population is written to. */
    slvi_uniform claim;                  /* A hash that every rank must agree on. */
} slvi_lattice;

slv_status slvi_lattice_read(const slv_lattice_spec *given, slvi_lattice *lattice);

static inline int slvi_velocity(const slvi_lattice *lattice, int q, int axis)
{
    const slv_velocities *velocities = &lattice->spec.velocities;
    return axis < velocities->ndims ? velocities->c[q * velocities->ndims + axis] : 0;
}

#endif
