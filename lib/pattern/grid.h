/* A grid, and where its ranks' boxes lie. */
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
    int64_t
        *starts[SLV_MAX_DIMS]; /* Each coordinate's first cell, and then the end; NULL for an even split. */
    uint64_t fingerprint;      /* A hash of the whole decomposition, the same on every rank. */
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

/* Moves the cells within `depth[axis][side]` of each side of `interior` into boxes of their own, and returns
 * how many. The sides across the contiguous axis come last, which keeps the other boxes' rows long. */
int slvi_box_peel(slv_box *interior, slv_order order, int64_t depth[SLV_MAX_DIMS][2], slv_box *boxes);

/* Narrows `box` to its part inside `other`, and says whether any is left. */
bool slvi_box_intersect(slv_box *box, const slv_box *other);

#endif
