#include "pattern/storage.h"

static bool is_sparse(const slv_layout *layout)
{
    return layout->site_of_cell || layout->site_of_cell64;
}

static bool too_large(int64_t value)
{
    return value <= -SLVI_MAX_BYTES || value >= SLVI_MAX_BYTES;
}

/* Refuses strides under which two elements could share an offset, and gives the field's extent. */
static slv_status check_box(const slvi_box *box, int64_t *extent)
{
    bool overflows = too_large(box->first);
    for (int d = 0; d < SLVI_BOX_DIMS; d++)
        overflows = overflows || too_large(box->stride[d]) ||
                    too_large(slvi_times(llabs(box->stride[d]), box->extent[d]));
    if (overflows)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the layout spans 2^56 elements or more");
    *extent = 0;
    if (slvi_box_count(box) == 0)
        return SLV_OK;
    for (int d = 0; d < SLVI_BOX_DIMS; d++) {
        int64_t inner = 0;
        for (int other = 0; other < SLVI_BOX_DIMS; other++)
            if (other != d && llabs(box->stride[other]) <= llabs(box->stride[d]))
                inner += llabs(box->stride[other]) * (box->extent[other] - 1);
        if (box->extent[d] > 1 && llabs(box->stride[d]) <= inner)
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "the layout overlaps itself: its %s of %" PRId64 " must be at least %" PRId64,
                             d == SLVI_COMPONENT ? "component stride" : "stride", box->stride[d], inner + 1);
    }
    int64_t least, most;
    slvi_box_span(box, &least, &most);
    if (least < 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the layout reaches offset %" PRId64 "; raise its origin", least);
    *extent = most + 1;
    return SLV_OK;
}

static slv_status describe_field(const slvi_box *field, slvi_draft *draft)
{
    draft->naming.field = *field;
    SLVI_TRY(check_box(field, &draft->extent[SLV_SEND]));
    draft->extent[SLV_RECV] = draft->extent[SLV_SEND];
    return SLV_OK;
}

slv_status slvi_sites_init(const slv_layout *layout, int64_t ncells, int components, slvi_draft *draft,
                           slvi_sites *sites)
{
    if (layout->site_of_cell && layout->site_of_cell64)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the layout has both site_of_cell and site_of_cell64");
    sites->map = layout->site_of_cell64 ? slv_indices64(layout->site_of_cell64, ncells)
                                        : slv_indices32(layout->site_of_cell, ncells);
    sites->count = is_sparse(layout) ? layout->nsites : ncells;
    if (sites->count < 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the layout has %" PRId64 " sites", sites->count);
    sites->stride = layout->components_inside ? components : 1;
    sites->component_stride = layout->component_stride    ? layout->component_stride
                              : layout->components_inside ? 1
                                                          : sites->count;
    draft->naming.sites = true;
    slvi_box field = {
        0, {sites->count, 1, 1, 1, components}, {sites->stride, 0, 0, 0, sites->component_stride}};
    return describe_field(&field, draft);
}

slv_status slvi_sites_offset(const slvi_sites *sites, int64_t cell, int64_t component, int64_t *offset)
{
    int64_t site = sites->map.values ? slvi_index_at(sites->map, cell) : cell;
    if (site >= sites->count)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "site_of_cell[%" PRId64 "] is %" PRId64 ", but nsites is %" PRId64,
                         cell, site, sites->count);
    *offset = site < 0 ? -1 : site * sites->stride + component * sites->component_stride;
    return SLV_OK;
}

static void fill_in_strides(const slv_layout *layout, int ndims, slvi_box *cells)
{
    bool given = false;
    for (int axis = 0; axis < ndims; axis++)
        given = given || layout->stride[axis] != 0;
    int64_t packed = layout->components_inside ? cells->extent[SLVI_COMPONENT] : 1, size = 0;
    for (int place = 0; place < ndims; place++) {
        int axis = layout->order == SLV_X_FASTEST ? place : ndims - 1 - place;
        cells->stride[axis] = given ? slvi_max(layout->stride[axis], -SLVI_MAX_BYTES) : packed;
        packed = slvi_times(llabs(cells->stride[axis]), cells->extent[axis]);
        size = slvi_max(size, packed);
    }
    if (!is_sparse(layout))
        cells->stride[SLVI_COMPONENT] = layout->component_stride    ? layout->component_stride
                                        : layout->components_inside ? 1
                                                                    : size;
}

slv_status slvi_storage_init(const slv_grid_info *info, const slv_layout *layout, const bool *extra,
                             int components, slvi_storage *storage)
{
    if (layout->order != SLV_X_FASTEST && layout->order != SLV_X_SLOWEST)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the layout's order must be SLV_X_FASTEST or SLV_X_SLOWEST");
    slvi_draft *draft = &storage->draft;
    slvi_box *cells = &storage->cells;
    cells->first = layout->origin;
    cells->extent[SLVI_COMPONENT] = is_sparse(layout) ? 1 : components;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        storage->margin[axis] = layout->no_ghosts ? 0 : info->ghost[axis];
        cells->extent[axis] = info->owned[axis] + 2 * storage->margin[axis] + (extra && extra[axis]);
        draft->naming.margin[axis] = storage->margin[axis];
        draft->naming.owned[axis] = info->owned[axis];
        for (int side = SLV_LOW_SIDE; side <= SLV_HIGH_SIDE; side++)
            draft->naming.rim[axis][side] =
                info->physical[axis][side] ? 0 : info->ghost[axis] + (extra && extra[axis]);
        draft->naming.first[axis] = is_sparse(layout) ? 0 : info->first[axis] - storage->margin[axis];
    }
    fill_in_strides(layout, info->ndims, cells);
    draft->naming.ndims = info->ndims;
    draft->listed = is_sparse(layout);
    SLVI_TRY(describe_field(cells, draft));
    if (is_sparse(layout))
        return slvi_sites_init(layout, draft->extent[SLV_SEND], components, draft, &storage->sites);
    /* If another rank is sparse, this one's boxes must become lists too, and these sites then describe it. */
    storage->sites =
        (slvi_sites){.count = INT64_MAX, .stride = 1, .component_stride = cells->stride[SLVI_COMPONENT]};
    return SLV_OK;
}

/* The axis along which cells are adjacent in memory, or -1. */
static int contiguous_axis(const slvi_storage *storage)
{
    for (int axis = 0; axis < storage->draft.naming.ndims; axis++)
        if (storage->cells.stride[axis] == 1 && storage->cells.extent[axis] > 1)
            return axis;
    return -1;
}

slv_status slvi_storage_free_padding(slvi_storage *storage, int64_t padding)
{
    if (padding < 0 || too_large(padding))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a row cannot have %" PRId64 " elements of free padding", padding);
    if (padding == 0 || slvi_box_count(&storage->cells) == 0)
        return SLV_OK;
    const int axis = contiguous_axis(storage);
    if (axis < 0 || storage->draft.listed)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "free_padding needs a dense layout in which an axis has a stride of 1");
    /* One row's padding after it may be the next row's padding before it. */
    slvi_box padded = storage->cells;
    padded.first -= padding;
    padded.extent[axis] += padding;
    int64_t extent;
    if (check_box(&padded, &extent) != SLV_OK)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the layout's origin and strides do not leave %" PRId64
                         " elements of free_padding before and after each row",
                         padding);
    storage->draft.free_padding = padding;
    storage->draft.extent[SLV_SEND] = storage->draft.extent[SLV_RECV] = extent + padding;
    return SLV_OK;
}

slv_status slvi_agree_on_order(const slvi_comm *comm, const int64_t *strides, bool *listed, int *order)
{
    int64_t largest[SLVI_BOX_DIMS + 1];
    memcpy(largest, strides, SLV_MAX_DIMS * sizeof *strides);
    largest[SLVI_COMPONENT] = (uint64_t)strides[SLVI_COMPONENT] <= 1 ? 0 : INT64_MAX;
    largest[SLVI_BOX_DIMS] = *listed;
    SLVI_TRY(slvi_comm_allreduce(comm, largest, SLVI_COUNT(largest), MPI_MAX));
    *listed = largest[SLVI_BOX_DIMS];
    for (int d = 0; d < SLVI_BOX_DIMS; d++) {
        int place = 0;
        for (int other = 0; other < SLVI_BOX_DIMS; other++)
            place += largest[other] < largest[d] || (largest[other] == largest[d] && other < d);
        order[place] = d;
    }
    return SLV_OK;
}

slv_status slvi_storage_agree(const slv_grid *grid, slv_status status, slvi_uniform claim,
                              slvi_storage *storage)
{
    const slvi_comm *comm = &grid->context->comm;
    const slvi_uniform uniforms[] = {{"the grid", (int64_t)grid->fingerprint, false}, claim};
    SLVI_TRY(slvi_agree_on(comm, status, uniforms, SLVI_COUNT(uniforms)));

    int64_t strides[SLVI_BOX_DIMS];
    for (int d = 0; d < SLV_MAX_DIMS; d++)
        strides[d] = llabs(storage->cells.stride[d]);
    strides[SLVI_COMPONENT] = storage->sites.component_stride;
    return slvi_agree_on_order(comm, strides, &storage->draft.listed, storage->order);
}

/* `cells` and `components` step through cell indices and through components in the same order. */
static slv_status list_offsets(const slvi_sites *sites, const slvi_box *cells, const slvi_box *components,
                               int64_t to_partner, int64_t *offsets)
{
    int64_t index[SLVI_BOX_DIMS] = {0}, cell = cells->first, component = components->first;
    for (int d = 0; d < SLVI_BOX_DIMS; offsets++) {
        int64_t partner;
        SLVI_TRY(slvi_sites_offset(sites, cell, component, offsets));
        SLVI_TRY(slvi_sites_offset(sites, cell + to_partner, component, &partner));
        if (partner < 0)
            *offsets = -1;
        for (d = 0; d < SLVI_BOX_DIMS; d++) {
            int64_t step = ++index[d] < cells->extent[d] ? 1 : 1 - cells->extent[d];
            cell += step * cells->stride[d];
            component += step * components->stride[d];
            if (step == 1)
                break;
            index[d] = 0;
        }
    }
    return SLV_OK;
}

/* A region has padded rows if they are the ghosts at one end of the field's rows, and travel row by row. */
static slvi_padded_rows find_padded_rows(const slvi_storage *storage, const slvi_region *region)
{
    int place = 0;
    while (place < SLV_MAX_DIMS && storage->cells.extent[storage->order[place]] == 1)
        place++;
    const int axis = storage->order[place];
    if (storage->draft.free_padding == 0 || axis != contiguous_axis(storage))
        return (slvi_padded_rows){0};
    const int64_t margin = storage->margin[axis], lo = region->cells.lo[axis] + margin;
    if (region->cells.hi[axis] - region->cells.lo[axis] != margin ||
        (lo != 0 && lo + margin != storage->cells.extent[axis]))
        return (slvi_padded_rows){0};
    return (slvi_padded_rows){(int16_t)margin, lo == 0 ? -1 : 1};
}

slv_status slvi_draft_region(slvi_draft *draft, const slvi_pair *pair, const slvi_region *region,
                             const slvi_box *owned, const slvi_sites *sites, const int *order)
{
    slvi_box cells = {.first = owned->first}, components = {.first = region->first_component};
    int64_t to_partner = 0;
    for (int place = 0; place < SLVI_BOX_DIMS; place++) {
        int d = order[place];
        if (d == SLVI_COMPONENT) {
            cells.extent[place] = region->components;
            components.stride[place] = 1;
            continue;
        }
        const int64_t start = region->backwards[d] ? region->cells.hi[d] - 1 : region->cells.lo[d];
        cells.first += start * owned->stride[d];
        cells.extent[place] = region->cells.hi[d] - region->cells.lo[d];
        cells.stride[place] = region->backwards[d] ? -owned->stride[d] : owned->stride[d];
        to_partner += region->partner[d] * owned->stride[d];
    }
    /* The key puts the ghosts beyond walls after all the others in a message. */
    const slvi_address address = {pair->way, pair->peer, region->wall.sides, region->wall};
    if (draft->listed) {
        int64_t *offsets;
        SLVI_TRY(slvi_draft_list(draft, address, slvi_box_count(&cells), &offsets));
        return list_offsets(sites, &cells, &components, to_partner, offsets);
    }
    cells.first += components.first * sites->component_stride;
    for (int place = 0; place < SLVI_BOX_DIMS; place++)
        cells.stride[place] += components.stride[place] * sites->component_stride;
    return slvi_draft_box(draft, address, &cells);
}

slv_status slvi_storage_add(slvi_storage *storage, const slvi_pair *pair, const slvi_region *region)
{
    slvi_box owned = storage->cells;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        owned.first += storage->margin[axis] * owned.stride[axis];
    SLVI_TRY(slvi_draft_region(&storage->draft, pair, region, &owned, &storage->sites, storage->order));
    if (pair->way == SLV_RECV && !storage->draft.listed)
        storage->draft.pieces[storage->draft.npieces - 1].padded = find_padded_rows(storage, region);
    return SLV_OK;
}
