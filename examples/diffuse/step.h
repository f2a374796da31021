/* One time step of D3Q7 diffusion: pull the populations from the neighbours, then relax them. The CPU and the
 * GPU run the same function. */
#ifndef DIFFUSE_STEP_H
#define DIFFUSE_STEP_H

#include "cli/each.h"

/* The populations are at rest, and then move along +x, -x, +y, -y, +z and -z. */
enum { Q = 7, SPECIES = 3 };

typedef struct step {
    int64_t owned[3], stride[3];
    int64_t ncells;     /* With the ghosts. */
    const double *from; /* Population q of species k in a cell is at (k * Q + q) * ncells + cell. */
    double *to;
    double diffusivity[SPECIES];
} step;

SLV_INLINE double weight(int q)
{
    return q == 0 ? 0.25 : 0.125;
}

/* Where the owned cell `i` is stored. There is one layer of ghosts on each side. */
SLV_INLINE int64_t cell_of(const step *work, int64_t i)
{
    const int64_t x = i % work->owned[0], y = i / work->owned[0] % work->owned[1];
    const int64_t z = i / work->owned[0] / work->owned[1];
    return (x + 1) * work->stride[0] + (y + 1) * work->stride[1] + (z + 1) * work->stride[2];
}

SLV_INLINE void pull_and_collide(const step *work, int64_t i)
{
    const int64_t cell = cell_of(work, i);
    for (int64_t k = 0; k < SPECIES; k++) {
        double f[Q], concentration = 0;
        for (int q = 0; q < Q; q++) {
            const int64_t velocity = q == 0 ? 0 : (q % 2 ? 1 : -1) * work->stride[(q - 1) / 2];
            f[q] = work->from[(k * Q + q) * work->ncells + cell - velocity];
            concentration += f[q];
        }
        const double rate = 1 / (0.5 + 4 * work->diffusivity[k]);
        for (int q = 0; q < Q; q++)
            work->to[(k * Q + q) * work->ncells + cell] = f[q] + rate * (weight(q) * concentration - f[q]);
    }
}
EACH(pull_and_collide, step)

#endif
