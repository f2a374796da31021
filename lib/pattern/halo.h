/* What the halos of a grid and of a domain share. */
#ifndef SLVI_HALO_H
#define SLVI_HALO_H

#include "comm/comm.h"
#include "pattern/walls.h"

#include <selvage/halo.h>

/* A user's spec, checked. */
typedef struct slvi_halo {
    slv_halo_spec spec;
    int depth[SLV_MAX_DIMS][2];
    int reach[SLV_MAX_DIMS]; /* How far from a box its ghosts' cells can be, on either side. */
    slvi_walls walls;
    slvi_uniform claim;
} slvi_halo;

/* Local. `ghost` has the layers that are stored along each axis. The halo must start as zero. */
slv_status slvi_halo_read(const slv_halo_spec *given, int ndims, const int *ghost, slvi_halo *halo);

/* A box, with all the ghosts that the halo may fill. */
static inline slv_box slvi_halo_around(const slvi_halo *halo, slv_box box)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        box.lo[axis] -= halo->depth[axis][SLV_LOW_SIDE];
        box.hi[axis] += halo->depth[axis][SLV_HIGH_SIDE];
    }
    return box;
}

#endif
