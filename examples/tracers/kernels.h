#ifndef TRACERS_KERNELS_H
#define TRACERS_KERNELS_H

#include "cli/each.h"

typedef struct sampling {
    const double *flow; /* Two components for each cell, and one layer of ghosts. */
    int64_t first[2], row;
    const float *position, *velocity;
    float *force;
} sampling;

/* The flow is interpolated between the cells' centres. A cell is one unit wide. */
SLV_INLINE void drag(const sampling *work, int64_t p)
{
    int64_t cell[2];
    double weight[2];
    for (int axis = 0; axis < 2; axis++) {
        const double from_ghost_centre = work->position[2 * p + axis] + 0.5;
        weight[axis] = from_ghost_centre - (double)(int64_t)from_ghost_centre;
        cell[axis] = (int64_t)from_ghost_centre - work->first[axis];
    }
    for (int c = 0; c < 2; c++) {
        const double *low = &work->flow[2 * (cell[1] * work->row + cell[0]) + c], *high = low + 2 * work->row;
        const double flow = (1 - weight[1]) * ((1 - weight[0]) * low[0] + weight[0] * low[2]) +
                            weight[1] * ((1 - weight[0]) * high[0] + weight[0] * high[2]);
        work->force[2 * p + c] = (float)(flow - work->velocity[2 * p + c]);
    }
}
EACH(drag, sampling)

#endif
