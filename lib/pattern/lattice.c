/* Pull, push and in-place streaming move the same links, from a cell `x` of the sender's to a cell `x + c`
 * of the receiver's. They differ only in which end of the link each rank keeps the population at. */
#include "pattern/lattice.h"

typedef struct builder {
    slvi_lattice lattice;
    slvi_storage storage;
} builder;

bool slvi_lattice_links(const slvi_lattice *lattice, const slvi_pair *pair, int q, slvi_region *links)
{
    const bool sending = pair->way == SLV_SEND;
    const bool kept_at_head =
        sending ? lattice->spec.streaming == SLV_PUSH : lattice->spec.streaming != SLV_PULL;
    slvi_region region = {.cells = pair->receiver, .components = 1};
    region.first_component = sending ? q : lattice->arrives_in[q];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        region.cells.lo[axis] -= slvi_velocity(lattice, q, axis);
        region.cells.hi[axis] -= slvi_velocity(lattice, q, axis);
    }
    if (!slvi_box_intersect(&region.cells, &pair->sender))
        return false;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        int c = slvi_velocity(lattice, q, axis), kept = kept_at_head ? c : 0, owned = sending ? 0 : c;
        region.cells.lo[axis] += kept;
        region.cells.hi[axis] += kept;
        region.partner[axis] = owned - kept;
    }
    *links = region;
    return true;
}

static slv_status add_pair(const slvi_pair *pair, void *data)
{
    builder *state = data;
    slvi_region links;
    for (int q = 0; !pair->is_same_box && q < state->lattice.spec.velocities.count; q++)
        if (slvi_lattice_links(&state->lattice, pair, q, &links))
            SLVI_TRY(slvi_storage_add(&state->storage, pair, &links));
    return SLV_OK;
}

static slv_status read_spec(const slv_grid *grid, const slv_lattice_spec *given, builder *state)
{
    const slv_lattice_spec *spec = &state->lattice.spec;
    SLVI_TRY(slvi_lattice_read(given, &state->lattice));
    if (spec->velocities.ndims != grid->info.ndims)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the lattice has %d dimensions and the grid has %d",
                         spec->velocities.ndims, grid->info.ndims);
    SLVI_TRY(slvi_storage_init(&grid->info, &spec->layout, NULL, spec->velocities.count, &state->storage));
    for (int axis = 0; axis < grid->info.ndims && spec->streaming != SLV_IN_PLACE; axis++) {
        bool crossed = grid->info.procs[axis] > 1 || grid->info.periodic[axis];
        if (crossed && state->lattice.reach[axis] > state->storage.margin[axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "pull and push need %d ghost layers along axis %d, but the layout has %" PRId64,
                             state->lattice.reach[axis], axis, state->storage.margin[axis]);
    }
    SLVI_TRY(slvi_storage_free_padding(&state->storage, spec->free_padding));
    /* Streaming in place needs no ghosts, so its links may reach further than the grid's ghost width. */
    for (int axis = 0; axis < grid->info.ndims; axis++)
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++) {
            int64_t *rim = &state->storage.draft.naming.rim[axis][side];
            *rim = grid->info.physical[axis][side] ? 0 : slvi_max(*rim, state->lattice.reach[axis]);
        }
    state->storage.draft.velocities = spec->velocities;
    state->storage.draft.overlapping = spec->streaming == SLV_IN_PLACE;
    return SLV_OK;
}

slv_status slv_pattern_lattice(slv_grid *grid, const slv_lattice_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(grid);
    builder state = {.storage.draft.context = grid->context};
    slv_status status = read_spec(grid, spec, &state);
    SLVI_TRY(slvi_storage_agree(grid, status, state.lattice.claim, &state.storage));
    status = slvi_grid_walk(grid, state.lattice.reach, add_pair, &state);
    return slvi_draft_finish(&state.storage.draft, status, pattern);
}
