/* A user's layout, checked and with its defaults filled in: it turns cells into offsets. */
#ifndef SLVI_STORAGE_H
#define SLVI_STORAGE_H

#include "pattern/draft.h"
#include "pattern/walk.h"

/* Turns a cell index into the offsets of its components. */
typedef struct slvi_sites {
    slv_indices map; /* If this has no values, each cell is its own site. */
    int64_t count;
    int64_t stride, component_stride;
} slvi_sites;

/* `ncells` stands in for the number of sites where there is no map. Sets the draft's extent and naming. */
slv_status slvi_sites_init(const slv_layout *layout, int64_t ncells, int components, slvi_draft *draft,
                           slvi_sites *sites);

/* The offset of a cell's component is -1 if the cell is solid. */
slv_status slvi_sites_offset(const slvi_sites *sites, int64_t cell, int64_t component, int64_t *offset);

typedef struct slvi_storage {
    slvi_draft draft;
    slvi_box cells;               /* All the stored cells; in dense storage, with their components. */
    int64_t margin[SLV_MAX_DIMS]; /* The ghost layers that are stored on each side. */
    slvi_sites sites;
    int order[SLVI_BOX_DIMS]; /* The dimensions, starting with the one that runs fastest in a message. */
} slvi_storage;

/* Local. `extra` is NULL, or true for each axis that has one more entry than cells. */
slv_status slvi_storage_init(const slv_grid_info *info, const slv_layout *layout, const bool *extra,
                             int components, slvi_storage *storage);

/* Local. Checks and notes a spec's `free_padding`. */
slv_status slvi_storage_free_padding(slvi_storage *storage, int64_t padding);

/* Collective. Elements travel in the order in which they lie in memory, as far as the ranks lay them out
 * alike. `strides` has this rank's, without their signs. Pieces are lists on all ranks if `*listed` is set on
 * any. */
slv_status slvi_agree_on_order(const slvi_comm *comm, const int64_t *strides, bool *listed, int *order);

/* A collective step. Checks that all ranks give the same `claim`, and settles how elements are ordered on the
 * wire. */
slv_status slvi_storage_agree(const slv_grid *grid, slv_status status, slvi_uniform claim,
                              slvi_storage *storage);

/* Some components of a box of cells, counted from the first owned cell. */
typedef struct slvi_region {
    slv_box cells;
    int first_component, components;
    int64_t partner[SLV_MAX_DIMS]; /* A cell counts only if the cell this far from it is fluid too. */
    bool backwards[SLV_MAX_DIMS];  /* The cells are taken from high to low along this axis. */
    slvi_wall_tag wall;
} slvi_region;

/* Adds a region as one piece. `owned` has the strides of the cells, and the index of the first owned one. */
slv_status slvi_draft_region(slvi_draft *draft, const slvi_pair *pair, const slvi_region *region,
                             const slvi_box *owned, const slvi_sites *sites, const int *order);

/* The same for a grid's storage. */
slv_status slvi_storage_add(slvi_storage *storage, const slvi_pair *pair, const slvi_region *region);

#endif
