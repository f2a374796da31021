/* The halo of a grid. A ghost is filled from the cell at the same place or, beyond a wall, from its image. */
#include "pattern/halo.h"

#include "pattern/storage.h"

typedef struct builder {
    slvi_halo read;
    const slv_grid_info *grid;
    slvi_storage storage;
} builder;

static bool crosses(int sides, int axis, int side)
{
    return sides & SLVI_SIDE_BIT(axis, side);
}

/* Reflects a box in some of the grid's sides. Doing so twice gives the box back. */
static slv_box reflect(const builder *halo, slv_box box, int sides)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++) {
            if (!crosses(sides, axis, side))
                continue;
            const int64_t face = side * halo->grid->cells[axis] - halo->grid->first[axis];
            const int64_t sum = 2 * face + halo->read.spec.face_centred[axis], lo = box.lo[axis];
            box.lo[axis] = sum - box.hi[axis];
            box.hi[axis] = sum - lo;
        }
    return box;
}

/* Narrows `ghosts` to those beyond all of `sides`, and says whether any are left. */
static bool keep_beyond(const builder *halo, slv_box *ghosts, int sides)
{
    slv_box beyond = *ghosts;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        if (crosses(sides, axis, SLV_LOW_SIDE))
            beyond.hi[axis] = -halo->grid->first[axis];
        if (crosses(sides, axis, SLV_HIGH_SIDE))
            beyond.lo[axis] =
                halo->grid->cells[axis] + halo->read.spec.face_centred[axis] - halo->grid->first[axis];
    }
    return slvi_box_intersect(ghosts, &beyond);
}

/* Adds those of `ghosts` that lie beyond exactly `sides`, and whose images the sender owns. */
static slv_status add_beyond(builder *halo, const slvi_pair *pair, slv_box ghosts, int sides)
{
    slv_box images = pair->sender;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        images.hi[axis] += halo->read.spec.face_centred[axis] && pair->sender_is_last[axis];
    if (!keep_beyond(halo, &ghosts, sides))
        return SLV_OK;
    const slv_box wanted = reflect(halo, ghosts, sides);
    if (!slvi_box_intersect(&images, &wanted))
        return SLV_OK;

    const bool sending = pair->way == SLV_SEND;
    slvi_region region = {.cells = sending ? images : reflect(halo, images, sides)};
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        region.backwards[axis] =
            sending && (crosses(sides, axis, SLV_LOW_SIDE) || crosses(sides, axis, SLV_HIGH_SIDE));
    const slvi_walls *walls = &halo->storage.draft.walls;
    for (int first = 0, end; first < halo->read.spec.components; first = end) {
        end = sides ? slvi_walls_component_end(walls, first, halo->read.spec.components)
                    : halo->read.spec.components;
        region.first_component = first;
        region.components = end - first;
        region.wall = (slvi_wall_tag){sides, first};
        if (slvi_walls_cover(walls, region.wall))
            SLVI_TRY(slvi_storage_add(&halo->storage, pair, &region));
    }
    return SLV_OK;
}

/* Adds those of `ghosts` that the sender fills, for each set of physical sides that they may lie beyond. */
static slv_status add_ghosts(builder *halo, const slvi_pair *pair, slv_box ghosts)
{
    int physical = 0;
    for (int axis = 0; halo->read.spec.nwalls > 0 && axis < halo->grid->ndims; axis++)
        if (!halo->grid->periodic[axis])
            physical |= SLVI_SIDE_BIT(axis, SLV_LOW_SIDE) | SLVI_SIDE_BIT(axis, SLV_HIGH_SIDE);
    for (int sides = pair->is_same_box ? 1 : 0; sides <= physical; sides++)
        if ((sides & physical) == sides)
            SLVI_TRY(add_beyond(halo, pair, ghosts, sides));
    return SLV_OK;
}

static slv_status add_pair(const slvi_pair *pair, void *data)
{
    builder *halo = data;
    slv_box core = pair->receiver, padded;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        core.hi[axis] += halo->read.spec.face_centred[axis];
        padded.lo[axis] = core.lo[axis] - halo->read.depth[axis][SLV_LOW_SIDE];
        padded.hi[axis] = core.hi[axis] + halo->read.depth[axis][SLV_HIGH_SIDE];
    }
    if (halo->read.spec.stencil == SLV_BOX_STENCIL)
        return add_ghosts(halo, pair, padded);

    SLVI_TRY(add_ghosts(halo, pair, core)); /* A face-centred field's last faces are the next rank's. */
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        slv_box below = core, above = core;
        below.lo[axis] = padded.lo[axis];
        below.hi[axis] = core.lo[axis];
        above.lo[axis] = core.hi[axis];
        above.hi[axis] = padded.hi[axis];
        SLVI_TRY(add_ghosts(halo, pair, below));
        SLVI_TRY(add_ghosts(halo, pair, above));
    }
    return SLV_OK;
}

static slv_status check_walls(builder *halo)
{
    const slv_grid_info *grid = halo->grid;
    const slv_halo_spec *spec = &halo->read.spec;
    for (int64_t w = 0; w < spec->nwalls; w++) {
        const slv_wall *wall = &spec->walls[w];
        for (int axis = 0; wall->kind != SLV_WALL_NONE && axis < grid->ndims; axis++) {
            if (wall->axis == axis && grid->periodic[axis])
                return SLVI_FAIL(SLV_ERR_ARGUMENT, "wall %" PRId64 " is on axis %d, which is periodic", w,
                                 axis);
            const int *depths = halo->read.depth[axis];
            const int64_t depth =
                wall->side == SLV_EVERY ? slvi_max(depths[0], depths[1]) : depths[wall->side];
            if ((wall->axis == axis || wall->axis == SLV_EVERY) && !grid->periodic[axis] &&
                depth > grid->cells[axis])
                return SLVI_FAIL(SLV_ERR_ARGUMENT,
                                 "wall %" PRId64 " needs images for %" PRId64
                                 " ghost layers, but axis %d has only %" PRId64 " cells",
                                 w, depth, axis, grid->cells[axis]);
        }
    }
    return SLV_OK;
}

static slv_status read_depths(slvi_halo *halo, int ndims, const int *ghost)
{
    for (int axis = 0; axis < ndims; axis++) {
        int *depths = halo->depth[axis];
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++) {
            depths[side] = halo->spec.depth[side] ? halo->spec.depth[side][axis] : ghost[axis];
            if (depths[side] < 0 || depths[side] > ghost[axis])
                return SLVI_FAIL(
                    SLV_ERR_ARGUMENT,
                    "the depth on the %s side of axis %d is %d, but the grid has %d ghost layers there",
                    side == SLV_LOW_SIDE ? "low" : "high", axis, depths[side], ghost[axis]);
        }
        halo->reach[axis] = (int)slvi_max(depths[0], depths[1]) + halo->spec.face_centred[axis];
    }
    return SLV_OK;
}

slv_status slvi_halo_read(const slv_halo_spec *given, int ndims, const int *ghost, slvi_halo *halo)
{
    slv_halo_spec *spec = &halo->spec;
    SLVI_TRY(slvi_read_sized(given, "slv_halo_spec", sizeof *spec, spec));
    if (spec->stencil != SLV_STAR_STENCIL && spec->stencil != SLV_BOX_STENCIL)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the stencil must be SLV_STAR_STENCIL or SLV_BOX_STENCIL");
    if (spec->components < 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a cell has at least one component, not %d", spec->components);
    if (spec->layout.no_ghosts)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a halo needs ghost cells to fill, but the layout has no_ghosts");
    for (int axis = ndims; axis < SLV_MAX_DIMS; axis++)
        if (spec->face_centred[axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "the field is face-centred on axis %d, which the grid lacks",
                             axis);
    SLVI_TRY(read_depths(halo, ndims, ghost));
    SLVI_TRY(slvi_walls_read(spec->walls, spec->nwalls, ndims, spec->components, &halo->walls));
    uint64_t hash = slvi_mix(slvi_mix(halo->walls.hash, spec->stencil), (uint64_t)spec->components);
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        hash = slvi_mix(hash, spec->face_centred[axis]);
        hash = slvi_mix(slvi_mix(hash, (uint64_t)halo->depth[axis][0]), (uint64_t)halo->depth[axis][1]);
    }
    halo->claim =
        (slvi_uniform){"the halo's stencil, components, centring, depth or walls", (int64_t)hash, false};
    return SLV_OK;
}

static slv_status read_spec(const slv_halo_spec *given, builder *halo)
{
    const slv_halo_spec *spec = &halo->read.spec;
    SLVI_TRY(slvi_halo_read(given, halo->grid->ndims, halo->grid->ghost, &halo->read));
    SLVI_TRY(check_walls(halo));
    halo->storage.draft.walls = halo->read.walls;
    SLVI_TRY(
        slvi_storage_init(halo->grid, &spec->layout, spec->face_centred, spec->components, &halo->storage));
    return slvi_storage_free_padding(&halo->storage, spec->free_padding);
}

slv_status slv_pattern_halo(slv_grid *grid, const slv_halo_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(grid);
    builder halo = {.grid = &grid->info, .storage.draft.context = grid->context};
    slv_status status = read_spec(spec, &halo);
    SLVI_TRY(slvi_storage_agree(grid, status, halo.read.claim, &halo.storage));
    status = slvi_grid_walk(grid, halo.read.reach, add_pair, &halo);
    return slvi_draft_finish(&halo.storage.draft, status, pattern);
}
