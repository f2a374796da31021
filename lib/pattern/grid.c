#include "pattern/grid.h"

#include "pattern/factor.h"

#define MAX_CELLS (INT64_C(1) << 40)

int64_t slvi_grid_start(const slv_grid *grid, int axis, int64_t coordinate)
{
    const int64_t procs = grid->info.procs[axis], cells = grid->info.cells[axis];
    int64_t place = (coordinate % procs + procs) % procs, periods = (coordinate - place) / procs;
    int64_t start = grid->starts[axis] ? grid->starts[axis][place]
                                       : place * (cells / procs) + slvi_min(place, cells % procs);
    return start + periods * cells;
}

bool slvi_box_intersect(slv_box *box, const slv_box *other)
{
    bool any = true;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        box->lo[axis] = slvi_max(box->lo[axis], other->lo[axis]);
        box->hi[axis] = slvi_min(box->hi[axis], other->hi[axis]);
        any = any && box->lo[axis] < box->hi[axis];
    }
    return any;
}

int slvi_box_peel(slv_box *interior, slv_order order, int64_t depth[SLV_MAX_DIMS][2], slv_box *boxes)
{
    int count = 0;
    for (int place = 0; place < SLV_MAX_DIMS; place++)
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++) {
            const int axis = order == SLV_X_FASTEST ? SLV_MAX_DIMS - 1 - place : place;
            const int64_t layers = slvi_min(depth[axis][side], interior->hi[axis] - interior->lo[axis]);
            slv_box peeled = *interior;
            if (side == SLV_LOW_SIDE)
                peeled.hi[axis] = interior->lo[axis] += layers;
            else
                peeled.lo[axis] = interior->hi[axis] -= layers;
            if (slvi_box_intersect(&peeled, &peeled))
                boxes[count++] = peeled;
        }
    return count;
}

static slv_status read_axes(const slv_grid_spec *spec, slv_grid_info *info)
{
    if (spec->ndims < 1 || spec->ndims > SLV_MAX_DIMS)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a grid has 1 to %d dimensions, not %d", SLV_MAX_DIMS,
                         spec->ndims);
    if (spec->rank_order != SLV_X_FASTEST && spec->rank_order != SLV_X_SLOWEST)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the rank order must be SLV_X_FASTEST or SLV_X_SLOWEST");
    if (spec->uncut_axes >> spec->ndims)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "`uncut_axes` names an axis that the grid lacks; use SLV_AXIS(axis)");
    info->ndims = spec->ndims;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        bool used = axis < spec->ndims;
        info->cells[axis] = used ? spec->cells[axis] : 1;
        info->ghost[axis] = used ? spec->ghost[axis] : 0;
        info->procs[axis] = used ? spec->procs[axis] : 1;
        info->periodic[axis] = used && spec->periodic[axis];
        if (info->cells[axis] < 1 || info->cells[axis] > MAX_CELLS)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "axis %d has %" PRId64 " cells; give 1 to 2^40", axis,
                             info->cells[axis]);
        if (info->ghost[axis] < 0 || info->ghost[axis] > SLVI_MAX_GHOST)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "axis %d has a ghost width of %d; give 0 to %d", axis,
                             info->ghost[axis], SLVI_MAX_GHOST);
        if (info->procs[axis] < 0)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "axis %d has %d ranks", axis, info->procs[axis]);
    }
    return SLV_OK;
}

static slv_status place_by_cartesian(slv_grid *grid, MPI_Comm cartesian)
{
    slv_grid_info *info = &grid->info;
    int procs[SLV_MAX_DIMS], periodic[SLV_MAX_DIMS];
    SLVI_TRY(slvi_cartesian_init(&grid->context->comm, cartesian, info->ndims, procs, periodic, info->coords,
                                 &grid->cartesian));
    for (int axis = 0; axis < info->ndims; axis++) {
        if ((info->procs[axis] && info->procs[axis] != procs[axis]) ||
            (info->periodic[axis] && !periodic[axis]))
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "`procs` or `periodic` contradicts `cartesian` along axis %d",
                             axis);
        info->procs[axis] = procs[axis];
        info->periodic[axis] = periodic[axis];
    }
    grid->rank_order = SLV_X_SLOWEST;
    return SLV_OK;
}

/* The axis that is `place`-th fastest in the rank. */
static int rank_axis(const slv_grid *grid, int place)
{
    return grid->rank_order == SLV_X_FASTEST ? place : SLV_MAX_DIMS - 1 - place;
}

static slv_status place_by_rank(slv_grid *grid, uint64_t uncut_axes)
{
    slv_grid_info *info = &grid->info;
    SLVI_TRY(slvi_grid_factor(grid->context->comm.size, uncut_axes, info));
    for (int place = 0, rest = grid->context->comm.rank; place < SLV_MAX_DIMS; place++) {
        int axis = rank_axis(grid, place);
        info->coords[axis] = rest % info->procs[axis];
        rest /= info->procs[axis];
    }
    return SLV_OK;
}

static slv_status read_split(slv_grid *grid, int axis, const int64_t *counts)
{
    const int procs = grid->info.procs[axis];
    SLVI_TRY(SLVI_NEW(grid->starts[axis], procs + 1));
    int64_t *starts = grid->starts[axis];
    for (int place = 0; place < procs; place++) {
        if (counts[place] < 0 || counts[place] > grid->info.cells[axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "split %d of axis %d has %" PRId64 " cells", place, axis,
                             counts[place]);
        starts[place + 1] = starts[place] + counts[place];
        grid->fingerprint = slvi_mix(grid->fingerprint, (uint64_t)(counts[place] * SLV_MAX_DIMS + axis));
    }
    if (starts[procs] != grid->info.cells[axis])
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the splits of axis %d add up to %" PRId64 " cells, not %" PRId64,
                         axis, starts[procs], grid->info.cells[axis]);
    return SLV_OK;
}

static void find_own_box(slv_grid *grid)
{
    slv_grid_info *info = &grid->info;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        info->first[axis] = slvi_grid_start(grid, axis, info->coords[axis]);
        info->owned[axis] = slvi_grid_start(grid, axis, info->coords[axis] + 1) - info->first[axis];
        info->padded[axis] = info->owned[axis] + 2 * (int64_t)info->ghost[axis];
        info->physical[axis][0] = !info->periodic[axis] && info->first[axis] == 0;
        info->physical[axis][1] =
            !info->periodic[axis] && info->first[axis] + info->owned[axis] == info->cells[axis];
    }
}

static void find_boundary(slv_grid_info *info)
{
    int64_t depth[SLV_MAX_DIMS][2];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++)
            depth[axis][side] = info->physical[axis][side] ? 0 : info->ghost[axis];
    memcpy(info->interior.hi, info->owned, sizeof info->owned);
    info->nboundary = slvi_box_peel(&info->interior, SLV_X_FASTEST, depth, info->boundary);
}

static slv_status lay_out(slv_grid *grid, const slv_grid_spec *given)
{
    slv_grid_spec spec;
    slv_grid_info *info = &grid->info;
    SLVI_TRY(slvi_read_sized(given, "slv_grid_spec", sizeof spec, &spec));
    SLVI_TRY(read_axes(&spec, info));
    bool cartesian = spec.cartesian != MPI_COMM_NULL;
    grid->rank_order = spec.rank_order;
    SLVI_TRY(cartesian ? place_by_cartesian(grid, spec.cartesian) : place_by_rank(grid, spec.uncut_axes));
    grid->fingerprint = slvi_mix(slvi_mix(cartesian, grid->rank_order), (uint64_t)info->ndims);
    for (int axis = 0; axis < info->ndims; axis++) {
        if (spec.splits[axis] && !spec.procs[axis] && !cartesian)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "axis %d has splits, so `procs` must say how many", axis);
        if (spec.splits[axis])
            SLVI_TRY(read_split(grid, axis, spec.splits[axis]));
        const int64_t facts[] = {info->cells[axis], info->ghost[axis], info->periodic[axis],
                                 info->procs[axis]};
        for (int i = 0; i < SLVI_COUNT(facts); i++)
            grid->fingerprint = slvi_mix(grid->fingerprint, (uint64_t)facts[i]);
    }
    find_own_box(grid);
    find_boundary(info);
    return SLV_OK;
}

slv_status slv_grid_create(slv_context *context, const slv_grid_spec *spec, slv_grid **grid)
{
    SLVI_NEED(context);
    slv_grid *made = NULL;
    slvi_uniform claim = {"the grid's cells, ghosts, periodicity, process grid or splits", 0, false};
    slv_status status = grid ? SLVI_NEW(made, 1) : SLVI_FAIL(SLV_ERR_ARGUMENT, "grid is NULL");
    if (status == SLV_OK) {
        made->context = slvi_context_retain(context);
        made->references = 1;
        status = lay_out(made, spec);
        claim.value = (int64_t)made->fingerprint;
    }
    status = slvi_agree_on(&context->comm, status, &claim, 1);
    if (status == SLV_OK)
        *grid = made;
    else
        slv_grid_destroy(made);
    return status;
}

const slv_grid_info *slv_grid_describe(const slv_grid *grid)
{
    return grid ? &grid->info : NULL;
}

slv_status slv_grid_neighbour(const slv_grid *grid, const int *step, int *rank)
{
    SLVI_NEED(grid);
    SLVI_NEED(step);
    SLVI_NEED(rank);
    const slv_grid_info *info = &grid->info;
    int64_t found = 0;
    for (int place = SLV_MAX_DIMS - 1; place >= 0; place--) {
        int axis = rank_axis(grid, place);
        int64_t procs = info->procs[axis],
                at = (int64_t)info->coords[axis] + (axis < info->ndims ? step[axis] : 0);
        if (!info->periodic[axis] && (at < 0 || at >= procs)) {
            *rank = MPI_PROC_NULL;
            return SLV_OK;
        }
        found = found * procs + (at % procs + procs) % procs;
    }
    if (grid->cartesian.given)
        return slvi_cartesian_translate(&grid->cartesian, (int)found, rank);
    *rank = (int)found;
    return SLV_OK;
}

void slv_grid_destroy(slv_grid *grid)
{
    if (!grid || --grid->references > 0)
        return;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        free(grid->starts[axis]);
    slvi_cartesian_free(&grid->cartesian);
    slvi_context_release(grid->context);
    free(grid);
}
