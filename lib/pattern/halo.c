#include "pattern/storage.h"

#include <selvage/halo.h>

typedef struct halo {
    slv_halo_spec spec;
    const slv_grid_info *grid;
    slvi_storage storage;
} halo;

/* Adds the part of `wanted` that the sender owns. */
static slv_status add_wanted(halo *builder, const slvi_pair *pair, slv_box wanted)
{
    slvi_region region = {.cells = pair->sender, .components = builder->spec.components};
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        region.cells.hi[axis] += builder->spec.face_centred[axis] && pair->sender_is_last[axis];
    return slvi_box_intersect(&region.cells, &wanted) ? slvi_storage_add(&builder->storage, pair, &region)
                                                      : SLV_OK;
}

static slv_status add_pair(const slvi_pair *pair, void *data)
{
    halo *builder = data;
    slv_box core = pair->receiver, padded;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        core.hi[axis] += builder->spec.face_centred[axis];
        padded.lo[axis] = core.lo[axis] - builder->grid->ghost[axis];
        padded.hi[axis] = core.hi[axis] + builder->grid->ghost[axis];
    }
    if (builder->spec.stencil == SLV_BOX_STENCIL)
        return add_wanted(builder, pair, padded);

    SLVI_TRY(add_wanted(builder, pair, core)); /* Its last faces are the next rank's. */
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        slv_box below = core, above = core;
        below.lo[axis] = padded.lo[axis];
        below.hi[axis] = core.lo[axis];
        above.lo[axis] = core.hi[axis];
        above.hi[axis] = padded.hi[axis];
        SLVI_TRY(add_wanted(builder, pair, below));
        SLVI_TRY(add_wanted(builder, pair, above));
    }
    return SLV_OK;
}

static slv_status read_spec(const slv_grid *grid, const slv_halo_spec *given, halo *builder)
{
    slv_halo_spec *spec = &builder->spec;
    SLVI_TRY(slvi_read_sized(given, "slv_halo_spec", sizeof *spec, spec));
    if (spec->stencil != SLV_STAR_STENCIL && spec->stencil != SLV_BOX_STENCIL)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the stencil must be SLV_STAR_STENCIL or SLV_BOX_STENCIL");
    if (spec->components < 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a cell has at least one component, not %d", spec->components);
    if (spec->layout.no_ghosts)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a halo needs ghost cells to fill, but the layout has no_ghosts");
    for (int axis = grid->info.ndims; axis < SLV_MAX_DIMS; axis++)
        if (spec->face_centred[axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "the field is face-centred on axis %d, which the grid lacks",
                             axis);
    return slvi_storage_init(grid, &spec->layout, spec->face_centred, spec->components, &builder->storage);
}

slv_status slv_pattern_halo(slv_grid *grid, const slv_halo_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(grid);
    halo builder = {.grid = &grid->info, .storage.draft.context = grid->context};
    slv_status status = read_spec(grid, spec, &builder);

    int reach[SLV_MAX_DIMS];
    uint64_t shape = slvi_mix(slvi_mix(0, builder.spec.stencil), (uint64_t)builder.spec.components);
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        reach[axis] = grid->info.ghost[axis] + builder.spec.face_centred[axis];
        shape = slvi_mix(shape, builder.spec.face_centred[axis]);
    }
    slvi_uniform claim = {"the halo's stencil, components or centring", (int64_t)shape, false};
    SLVI_TRY(slvi_storage_agree(grid, status, claim, &builder.storage));
    status = slvi_grid_walk(grid, reach, add_pair, &builder);
    return slvi_draft_finish(&builder.storage.draft, status, pattern);
}
