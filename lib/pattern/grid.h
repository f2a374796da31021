#ifndef SLVI_GRID_H
#define SLVI_GRID_H

#include "comm/cartesian.h"
#include "context/context.h"

#include <selvage/grid.h>
#include <selvage/pattern.h>

#define SLVI_MAX_GHOST 1024

struct slv_grid {
    slv_context *context;
    slv_grid_info info;
    slv_order rank_order;
    slvi_cartesian cartesian;
    int64_t *starts[SLV_MAX_DIMS]; /* Of each coordinate's cells, and the end; NULL for an even split. */
    uint64_t fingerprint;          /* Of the whole decomposition, the same on every rank. */
    int64_t references;
};

static inline slv_grid *slvi_grid_retain(slv_grid *grid)
{
    grid->references++;
    return grid;
}

/* The coordinate, in the process grid, that has a cell. */
static inline int64_t slvi_grid_coordinate(const slv_grid *grid, int axis, int64_t cell)
{
    const slv_grid_info *info = &grid->info;
    if (cell >= info->first[axis] && cell < info->first[axis] + info->owned[axis])
        return info->coords[axis];
    if (grid->starts[axis])
        return slvi_last_at_or_below(grid->starts[axis], info->procs[axis], cell);
    const int64_t each = info->cells[axis] / info->procs[axis],
                  longer = info->cells[axis] % info->procs[axis];
    return cell < longer * (each + 1) ? cell / (each + 1) : (cell - longer) / each;
}

/* The first cell at a coordinate. Beyond a periodic end, coordinates and cells just keep counting. */
int64_t slvi_grid_start(const slv_grid *grid, int axis, int64_t coordinate);

/* Fills in the zeros of `procs` (factor.c). */
slv_status slvi_grid_factor(int nranks, int ndims, const int64_t *cells, const bool *periodic, int *procs);

/* Two ranks' owned cells, one of them this rank's, counted from this rank's first owned cell. */
typedef struct slvi_pair {
    slv_way way;
    int peer;
    slv_box sender, receiver;
    bool sender_is_last[SLV_MAX_DIMS]; /* Its box ends where the grid does. */
} slvi_pair;

typedef slv_status slvi_pair_visitor(const slvi_pair *pair, void *data);

/* Visits, both ways, each box within `reach` cells of this rank's, periodic images included. Two ranks
 * visit the pairs that they share in the same order (walk.c). */
slv_status slvi_grid_walk(const slv_grid *grid, const int *reach, slvi_pair_visitor *visit, void *data);

/* Narrows `box` to its part inside `other`, and says whether any is left. */
bool slvi_box_intersect(slv_box *box, const slv_box *other);

#endif
