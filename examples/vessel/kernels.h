#ifndef VESSEL_KERNELS_H
#define VESSEL_KERNELS_H

#include "cli/each.h"

/* Every box is a cube of WIDTH cells, with one layer of ghosts. */
enum {
    WIDTH = 8,
    PADDED = WIDTH + 2,
    BOX_CELLS = WIDTH * WIDTH * WIDTH,
    PADDED_CELLS = PADDED * PADDED * PADDED
};

typedef struct diffusion {
    /* Device arrays, with a pointer to each species of each box. */
    double *const *now, *const *next;
    int nspecies;
} diffusion;

/* One explicit step for one species in one cell. Each species diffuses half as fast as the one before. The
 * rates are powers of two, so a fused multiply-add gives the same bits as two operations, unless the product
 * underflows. */
SLV_INLINE void diffuse(const diffusion *work, int64_t i)
{
    const int64_t field = i / BOX_CELLS;
    const int cell = (int)(i % BOX_CELLS);
    const int at =
        ((cell / WIDTH / WIDTH + 1) * PADDED + cell / WIDTH % WIDTH + 1) * PADDED + cell % WIDTH + 1;
    const double *c = work->now[field] + at, rate = 1.0 / (8 << field % work->nspecies);
    const int strides[] = {1, PADDED, PADDED * PADDED};
    double inflow = 0;
    for (int axis = 0; axis < 3; axis++)
        inflow += (c[-strides[axis]] - *c) + (c[strides[axis]] - *c);
    work->next[field][at] = *c + rate * inflow;
}
EACH(diffuse, diffusion)

#endif
