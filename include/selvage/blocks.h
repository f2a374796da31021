/** @file
 * Red-black domain decomposition. Blocks of a given size tile a grid from its first cell, whatever ranks they
 * fall on; the last along an axis may be smaller. Selections of output and input give the pieces D_rr, D_rb,
 * D_br and D_bb of a stencil. colours.h has the predicates for your kernels.
 */
#ifndef SELVAGE_BLOCKS_H
#define SELVAGE_BLOCKS_H

#include <selvage/colours.h>
#include <selvage/fields.h>
#include <selvage/layout.h>

SLV_BEGIN_DECLS

typedef struct slv_blocks slv_blocks;

typedef struct slv_blocks_spec {
    size_t size;
    int block[SLV_MAX_DIMS];
    /** From a site to those that it reads, within the ghosts. None means the nearest on each side of each
     * axis. */
    const slv_site *hops;
    int nhops;
    int components; /**< Values per cell; 1 by default. */
    /** Checkerboard storage. Cells are numbered x fastest, with the ghosts, and with rows padded to an even
     * length. A cell's site is half its number, among the even sites or, if the sum of its global coordinates
     * is odd, among the odd ones that follow. Of the layout, only what concerns components may then be set.
     */
    bool even_odd;
    slv_layout layout;
} slv_blocks_spec;

/** A spec for blocks of `block[axis]` cells along each of `ndims` axes. */
static inline slv_blocks_spec slv_blocks_spec_for(int ndims, const int *block)
{
    slv_blocks_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.components = 1;
    for (int axis = 0; axis < ndims && axis < SLV_MAX_DIMS; axis++)
        spec.block[axis] = block[axis];
    return spec;
}

/** Collective. A periodic axis must have one block or an even number, and no axis more than 2^30 cells. */
slv_status slv_blocks_create(slv_grid *grid, const slv_blocks_spec *spec, slv_blocks **blocks);

typedef struct slv_blocks_info {
    slv_colouring colouring;
    int64_t extent; /**< Elements in a field. */
} slv_blocks_info;

/** This rank's view, which the blocks own. */
const slv_blocks_info *slv_blocks_describe(const slv_blocks *blocks);

/** A selection's owned sites, block by block; of a block that straddles ranks, this rank's part. Solids are
 * left out. Blocks, and the sites in each, come x fastest. */
typedef struct slv_site_list {
    int64_t nsites, nblocks;
    const slv_site *sites;       /**< In device memory, as is the next. */
    const int64_t *block_starts; /**< Each block's first site, and then `nsites`. */
} slv_site_list;

/** Local. The blocks own the list, which is made when it is first asked for. */
slv_status slv_blocks_sites(slv_blocks *blocks, slv_selection selection, const slv_site_list **list);

/** Local. Queues one launch that zeroes a device field at the owned sites outside the selection. A NULL
 * stream is the default one. */
slv_status slv_blocks_zero_others(slv_blocks *blocks, slv_selection selection, slv_type type, void *field,
                                  slv_stream *stream);

/** Collective. Fills the ghosts that the piece reads, and no others. If it reads none, an exchange makes no
 * MPI call and no launch. */
slv_status slv_pattern_piece(slv_blocks *blocks, slv_piece piece, slv_pattern **pattern);

/** Local. Waits for its own queued work. None of yours, and no graph, may still need it. */
void slv_blocks_destroy(slv_blocks *blocks);

SLV_END_DECLS

#endif
