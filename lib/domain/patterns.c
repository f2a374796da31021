/* The halo and the lattice of a domain. */
#include "domain/walls.h"
#include "pattern/lattice.h"

typedef struct builder {
    slv_domain *domain;
    slvi_box_storage storage;
    slvi_batches batches;
    union {
        slvi_halo halo;
        slvi_lattice lattice;
    };
} builder;

static slv_status read_layout(builder *state, const slv_layout *layout, int components, int64_t free_padding)
{
    if (free_padding != 0)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "a pattern on a domain takes no free_padding");
    state->batches.storage[SLV_SEND] = state->batches.storage[SLV_RECV] = &state->storage;
    return slvi_box_storage_init(&state->domain->info, state->domain->local, layout, components,
                                 &state->storage);
}

static slv_status agree(builder *state, slv_status status, slvi_uniform claim)
{
    const slvi_uniform claims[] = {{"the domain", (int64_t)state->domain->fingerprint, false}, claim};
    return slvi_batches_agree(&state->batches, status, claims, SLVI_COUNT(claims));
}

/* Adds those of `ghosts` that the sender owns. */
static slv_status add_ghosts(builder *state, const slvi_box_pair *boxes, slv_box ghosts)
{
    if (!slvi_box_intersect(&ghosts, &boxes->pair.sender))
        return SLV_OK;
    const slvi_region region = {.cells = ghosts, .components = state->halo.spec.components};
    return slvi_batches_add(&state->batches, boxes, &region);
}

static slv_status add_halo_pair(const slvi_box_pair *boxes, void *data)
{
    builder *state = data;
    const slv_box core = boxes->pair.receiver, padded = slvi_halo_around(&state->halo, core);
    if (state->halo.spec.stencil == SLV_BOX_STENCIL)
        return add_ghosts(state, boxes, padded);
    /* The sender has none of the receiver's own cells, so it can be behind only one of its sides. */
    for (int axis = 0; axis < state->domain->info.ndims; axis++) {
        slv_box column = core;
        column.lo[axis] = padded.lo[axis];
        column.hi[axis] = padded.hi[axis];
        SLVI_TRY(add_ghosts(state, boxes, column));
    }
    return SLV_OK;
}

/* Such a wall would hold nowhere. One for every side still holds wherever the boxes end. */
static slv_status refuse_periodic_ends(const slv_domain_info *info, const slvi_walls *walls)
{
    for (int64_t w = 0; w < walls->count; w++) {
        const slv_wall *wall = &walls->items[w];
        if (wall->kind != SLV_WALL_NONE && wall->side != SLV_EVERY && wall->axis != SLV_EVERY &&
            info->periodic[wall->axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "wall %" PRId64 " is at an end of axis %d, which is periodic",
                             w, wall->axis);
    }
    return SLV_OK;
}

static slv_status read_halo(builder *state, const slv_halo_spec *given)
{
    const slv_domain_info *info = &state->domain->info;
    const slv_halo_spec *spec = &state->halo.spec;
    SLVI_TRY(slvi_halo_read(given, info->ndims, info->ghost, &state->halo));
    for (int axis = 0; axis < info->ndims; axis++)
        if (spec->face_centred[axis])
            return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "a field on a domain cannot be face-centred");
    SLVI_TRY(refuse_periodic_ends(info, &state->halo.walls));
    state->batches.draft.walls = state->halo.walls;
    return read_layout(state, &spec->layout, spec->components, spec->free_padding);
}

slv_status slv_pattern_domain_halo(slv_domain *domain, const slv_halo_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(domain);
    builder state = {domain, .batches.draft.context = domain->context, .halo = {{0}}};
    slv_status status = read_halo(&state, spec);
    status = agree(&state, status, state.halo.claim);
    if (status == SLV_OK) {
        status = slvi_domain_walk(domain, state.halo.reach, add_halo_pair, &state);
        if (status == SLV_OK && state.halo.walls.count > 0)
            status = slvi_domain_add_walls(domain, &state.halo, &state.batches);
        status = slvi_batches_finish(&state.batches, status, pattern);
    }
    slvi_box_storage_free(&state.storage);
    return status;
}

/* Most velocities lead nowhere near a given neighbour, and this is much quicker than finding their links. */
static bool leads_to_receiver(const slvi_lattice *lattice, const slvi_pair *pair, int q)
{
    for (int axis = 0; axis < lattice->spec.velocities.ndims; axis++) {
        const int c = slvi_velocity(lattice, q, axis);
        if (pair->sender.hi[axis] + c <= pair->receiver.lo[axis] ||
            pair->sender.lo[axis] + c >= pair->receiver.hi[axis])
            return false;
    }
    return true;
}

static slv_status add_lattice_pair(const slvi_box_pair *boxes, void *data)
{
    builder *state = data;
    for (int q = 0; q < state->lattice.spec.velocities.count; q++) {
        slvi_region region;
        if (leads_to_receiver(&state->lattice, &boxes->pair, q) &&
            slvi_lattice_links(&state->lattice, &boxes->pair, q, &region))
            SLVI_TRY(slvi_batches_add(&state->batches, boxes, &region));
    }
    return SLV_OK;
}

static slv_status read_lattice(builder *state, const slv_lattice_spec *given)
{
    const slv_domain_info *info = &state->domain->info;
    const slv_lattice_spec *spec = &state->lattice.spec;
    SLVI_TRY(slvi_lattice_read(given, &state->lattice));
    if (spec->velocities.ndims != info->ndims)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the lattice has %d dimensions and the domain has %d",
                         spec->velocities.ndims, info->ndims);
    for (int axis = 0; axis < info->ndims && spec->streaming != SLV_IN_PLACE; axis++) {
        const int layers = spec->layout.no_ghosts ? 0 : info->ghost[axis];
        if (state->lattice.reach[axis] > layers)
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "pull and push need %d ghost layers along axis %d, but the layout has %d",
                             state->lattice.reach[axis], axis, layers);
    }
    state->batches.draft.overlapping = spec->streaming == SLV_IN_PLACE;
    return read_layout(state, &spec->layout, spec->velocities.count, spec->free_padding);
}

slv_status slv_pattern_domain_lattice(slv_domain *domain, const slv_lattice_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(domain);
    builder state = {domain, .batches.draft.context = domain->context, .lattice = {{0}}};
    slv_status status = read_lattice(&state, spec);
    status = agree(&state, status, state.lattice.claim);
    if (status == SLV_OK) {
        status = slvi_domain_walk(domain, state.lattice.reach, add_lattice_pair, &state);
        status = slvi_batches_finish(&state.batches, status, pattern);
    }
    slvi_box_storage_free(&state.storage);
    return status;
}
