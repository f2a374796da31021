#include "pattern/walk.h"

enum { MAX_STEPS = 1 << 16 };

/* How many places away, on either side, a box can be and still lie within reach. */
static int steps_to_cover(const slv_grid *grid, int axis, int reach)
{
    const slv_grid_info *info = &grid->info;
    int64_t lo = info->first[axis] - reach, hi = info->first[axis] + info->owned[axis] + reach;
    if (!info->periodic[axis]) {
        lo = slvi_max(lo, 0);
        hi = slvi_min(hi, info->cells[axis]);
    }
    int steps = 0;
    while (steps < MAX_STEPS && (slvi_grid_start(grid, axis, info->coords[axis] - steps) > lo ||
                                 slvi_grid_start(grid, axis, info->coords[axis] + steps + 1) < hi))
        steps++;
    return steps;
}

/* Finds the cells of the rank that lies `step` places from this one, and says whether it has any. */
static bool box_at(const slv_grid *grid, const int *step, slv_box *box)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        int64_t coordinate = grid->info.coords[axis] + step[axis];
        box->lo[axis] = slvi_grid_start(grid, axis, coordinate) - grid->info.first[axis];
        box->hi[axis] = slvi_grid_start(grid, axis, coordinate + 1) - grid->info.first[axis];
    }
    return slvi_box_intersect(box, box);
}

/* `gap` is the step from the receiver to the sender, so both of them reach this pair at the same turn. */
static slv_status visit_pair(const slv_grid *grid, slv_way way, const int *gap, slvi_pair_visitor *visit,
                             void *data)
{
    const slv_grid_info *info = &grid->info;
    const int here[SLV_MAX_DIMS] = {0};
    int there[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        there[axis] = way == SLV_RECV ? gap[axis] : -gap[axis];
    slvi_pair pair = {.way = way, .is_same_box = memcmp(there, here, sizeof here) == 0};
    SLVI_TRY(slv_grid_neighbour(grid, there, &pair.peer));
    if (pair.peer == MPI_PROC_NULL || !box_at(grid, way == SLV_SEND ? here : there, &pair.sender) ||
        !box_at(grid, way == SLV_SEND ? there : here, &pair.receiver))
        return SLV_OK;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        pair.sender_is_last[axis] =
            !info->periodic[axis] && info->first[axis] + pair.sender.hi[axis] == info->cells[axis];
    return visit(&pair, data);
}

slv_status slvi_grid_walk(const slv_grid *grid, const int *reach, slvi_pair_visitor *visit, void *data)
{
    int steps[SLV_MAX_DIMS];
    int64_t count = 1;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        steps[axis] = steps_to_cover(grid, axis, reach[axis]);
        count = slvi_times(count, 2 * steps[axis] + 1);
    }
    if (count > MAX_STEPS)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the ghosts are so wide that they reach more than %d boxes",
                         MAX_STEPS);
    for (int i = 0; i < count; i++) {
        int gap[SLV_MAX_DIMS];
        for (int axis = 0, rest = i; axis < SLV_MAX_DIMS; rest /= 2 * steps[axis++] + 1)
            gap[axis] = rest % (2 * steps[axis] + 1) - steps[axis];
        SLVI_TRY(visit_pair(grid, SLV_SEND, gap, visit, data));
        SLVI_TRY(visit_pair(grid, SLV_RECV, gap, visit, data));
    }
    return SLV_OK;
}
