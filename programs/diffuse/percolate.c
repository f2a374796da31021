/* Floods the pores from the inlet. Each rank fills what it can, and the halo carries the flood on. */
#include "rock.h"

#include <stdlib.h>

enum { CLOSED, DRY, WET };

typedef struct flood {
    const rock *sample;
    uint8_t *state; /* A ghost is never DRY, so the flood stays among the owned cells. */
    int64_t *stack, depth;
    int spread, arrived;
} flood;

static void wet(flood *water, int64_t cell)
{
    if (water->state[cell] != DRY)
        return;
    water->state[cell] = WET;
    water->stack[water->depth++] = cell;
    water->spread = 1;
}

static void spread(flood *water)
{
    const rock *sample = water->sample;
    while (water->depth > 0) {
        int64_t cell = water->stack[--water->depth];
        water->arrived |=
            rock_coordinate(sample, cell, sample->axis) == sample->part->cells[sample->axis] - 1;
        for (int axis = 0; axis < 3; axis++) {
            wet(water, cell - sample->stride[axis]);
            wet(water, cell + sample->stride[axis]);
        }
    }
}

static void take_in_from_ghosts(flood *water)
{
    const rock *sample = water->sample;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            slv_box ghosts = rock_owned(sample);
            ghosts.lo[axis] = side ? ghosts.hi[axis] : -1;
            ghosts.hi[axis] = ghosts.lo[axis] + 1;
            bool inlet = axis == sample->axis && side == 0 && sample->part->physical[axis][0];
            FOR_EACH_CELL (at, ghosts) {
                int64_t cell = rock_cell(sample, at);
                if (inlet || water->state[cell] == WET)
                    wet(water, cell + (side ? -1 : 1) * sample->stride[axis]);
            }
        }
}

static void close_dry_ghosts(flood *water)
{
    const rock *sample = water->sample;
    const int64_t *owned = sample->part->owned;
    const slv_box padded = {{-1, -1, -1}, {owned[0] + 1, owned[1] + 1, owned[2] + 1}};
    FOR_EACH_CELL (at, padded) {
        bool ghost = false;
        for (int axis = 0; axis < 3; axis++)
            ghost = ghost || at[axis] < 0 || at[axis] == owned[axis];
        if (ghost && water->state[rock_cell(sample, at)] == DRY)
            water->state[rock_cell(sample, at)] = CLOSED;
    }
}

bool rock_percolates(const rock *sample)
{
    int64_t npores = 0;
    flood water = {.sample = sample, .state = cli_calloc(sample->ncells, 1)};
    for (int64_t cell = 0; cell < sample->ncells; cell++) {
        water.state[cell] = sample->pore[cell] ? DRY : CLOSED;
        npores += sample->pore[cell];
    }
    water.stack = cli_calloc(npores, sizeof *water.stack);
    do {
        water.spread = 0;
        close_dry_ghosts(&water);
        take_in_from_ghosts(&water);
        spread(&water);
        SLV_CHECK(slv_exchange(sample->halo, slv_field(water.state), NULL));
        cli_reduce(&water.spread, 1, MPI_INT, MPI_MAX);
        cli_reduce(&water.arrived, 1, MPI_INT, MPI_MAX);
    } while (water.spread && !water.arrived);
    free(water.stack);
    free(water.state);
    return water.arrived;
}
