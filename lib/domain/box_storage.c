#include "domain/box_storage.h"

/* The layout applies to each box as it would to a grid's. `stored` gets the number of elements of the field
 * that this box has, ghosts included. */
static slv_status add_box(const slv_domain_info *domain, const slv_local_box *box, const slv_layout *layout,
                          slvi_box_storage *storage, int64_t *stored)
{
    slv_grid_info as_grid = {.ndims = domain->ndims};
    memcpy(as_grid.ghost, domain->ghost, sizeof as_grid.ghost);
    memcpy(as_grid.first, box->first, sizeof as_grid.first);
    memcpy(as_grid.owned, box->owned, sizeof as_grid.owned);
    slvi_storage alone = {0};
    SLVI_TRY(slvi_storage_init(&as_grid, layout, NULL, storage->components, &alone));
    int64_t least, most = -1;
    if (slvi_box_count(&alone.cells) > 0)
        slvi_box_span(&alone.cells, &least, &most);
    const int64_t start = storage->starts[storage->nboxes];
    if (start + most >= SLVI_MAX_BYTES)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the layout spans 2^56 elements or more");
    storage->starts[storage->nboxes + 1] = start + most + 1;
    storage->sites = alone.sites;
    if (storage->sparse || domain->nlocal == 1)
        storage->naming = alone.draft.naming;
    storage->extent = storage->sparse ? alone.draft.extent[SLV_SEND] : start + most + 1;
    *stored = slvi_box_count(storage->sparse ? &alone.draft.naming.field : &alone.cells);

    slvi_box *owned = &storage->owned[storage->nboxes++];
    *owned = alone.cells;
    owned->first = start + slvi_cell_in_box(&alone.cells, alone.margin);
    memcpy(owned->extent, box->owned, sizeof box->owned);
    owned->extent[SLVI_COMPONENT] = storage->components;
    owned->stride[SLVI_COMPONENT] = alone.sites.component_stride;
    return SLV_OK;
}

slv_status slvi_box_storage_init(const slv_domain_info *domain, const slv_local_box *boxes,
                                 const slv_layout *layout, int components, slvi_box_storage *storage)
{
    if (components < 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a cell has at least one component, not %d", components);
    storage->components = components;
    storage->sparse = layout->site_of_cell || layout->site_of_cell64;
    SLVI_TRY(SLVI_NEW(storage->owned, domain->nlocal));
    SLVI_TRY(SLVI_NEW(storage->starts, domain->nlocal + 1));
    int64_t elements = 0;
    for (int64_t local = 0; local < domain->nlocal; local++) {
        int64_t stored;
        SLVI_TRY(add_box(domain, &boxes[local], layout, storage, &stored));
        elements = storage->sparse ? stored : elements + stored; /* Sparse boxes share the sites. */
    }
    storage->dense = elements == storage->extent;
    storage->sites.map.count = storage->starts[storage->nboxes];
    return SLV_OK;
}

void slvi_box_storage_free(slvi_box_storage *storage)
{
    free(storage->starts);
    free(storage->owned);
}
