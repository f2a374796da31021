/* This rank's part of the image. Every function is collective. */
#ifndef ROCK_H
#define ROCK_H

#include "cli/cli.h"

typedef struct rock {
    slv_grid *grid;
    const slv_grid_info *part;
    slv_plan *halo; /* For a byte a cell, on the host. */
    int axis;       /* From the inlet to the outlet. */
    int64_t ncells; /* With the ghosts. */
    int64_t stride[3];
    uint8_t *pore;      /* 1 or 0 for each cell, and 0 beyond the image. */
    int64_t npores;     /* In the whole image. */
    int64_t most_pores; /* On any one rank. */
} rock;

/* A rock with no pores yet. Mark those that this rank owns, and then share them. */
void rock_init(slv_context *context, const slv_grid_spec *box, rock *sample);
void rock_share(rock *sample);

/* Nothing but pores, on the caller's own grid. */
void rock_all_pores(slv_context *context, const slv_grid_spec *box, rock *sample);

void rock_free(rock *sample);

/* Whether pores lead from the inlet to the outlet. */
bool rock_percolates(const rock *sample);

/* Coordinates count from the first owned cell. */
static inline int64_t rock_cell(const rock *sample, const int64_t *at)
{
    return (at[0] + 1) * sample->stride[0] + (at[1] + 1) * sample->stride[1] +
           (at[2] + 1) * sample->stride[2];
}

/* The global coordinate of a cell. */
static inline int64_t rock_coordinate(const rock *sample, int64_t cell, int axis)
{
    return sample->part->first[axis] + cell / sample->stride[axis] % sample->part->padded[axis] - 1;
}

static inline slv_box rock_owned(const rock *sample)
{
    const int64_t *owned = sample->part->owned;
    return (slv_box){{0}, {owned[0], owned[1], owned[2]}};
}

/* Steps `int64_t at[3]` through a box, x fastest. */
#define FOR_EACH_CELL(at, box) \
    for (int64_t(at)[3] = {0, 0, (box).lo[2]}; (at)[2] < (box).hi[2]; (at)[2]++) \
        for ((at)[1] = (box).lo[1]; (at)[1] < (box).hi[1]; (at)[1]++) \
            for ((at)[0] = (box).lo[0]; (at)[0] < (box).hi[0]; (at)[0]++)

#endif
