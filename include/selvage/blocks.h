/** @file
 * Red-black domain decomposition, as in a Schwarz preconditioner. Blocks of a given size tile a grid from its
 * first cell, whatever ranks they fall on, and the last along an axis may be smaller. They are coloured like
 * a chessboard.
 *
 * A *piece* of a stencil operator D writes the sites of one colour from those of another, as D_rb writes red
 * from black. colours.h has the functions with which your kernels tell which couplings belong to a piece.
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
    int block[SLV_MAX_DIMS]; /**< The cells of a block along each axis. */
    /** The stencil: the steps from a site to the sites that it reads, which may not reach beyond the ghosts.
     * With no hops, it is the nearest site on each side along each axis. */
    const slv_site *hops;
    int nhops;
    int components; /**< Values per cell; 1 by default. */
    /** The even sites are stored first, and then the odd ones. Cells are numbered x fastest, with the ghosts,
     * and with rows padded to an even length. A cell's site is half its number, among the even sites or, if
     * the sum of its global coordinates is odd, among the odd ones that follow. The layout may then only set
     * `components_inside` and `component_stride`.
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

/** This rank's colouring and field size, which the blocks own. */
const slv_blocks_info *slv_blocks_describe(const slv_blocks *blocks);

/** A selection's owned sites, block by block. If a block straddles ranks, only this rank's part is listed.
 * Solids are left out. Blocks, and the sites in each, come x fastest. */
typedef struct slv_site_list {
    int64_t nsites, nblocks;
    const slv_site *sites;       /**< Both arrays are in device memory. */
    const int64_t *block_starts; /**< Each block's first site, and then `nsites`. */
} slv_site_list;

/** Local. Gives a selection's sites. The blocks own the list, which is made when it is first asked for. */
slv_status slv_blocks_sites(slv_blocks *blocks, slv_selection selection, const slv_site_list **list);

/** Local. Queues one launch that zeroes a device field at the owned sites outside the selection. A NULL
 * stream is the default one. */
slv_status slv_blocks_zero_others(slv_blocks *blocks, slv_selection selection, slv_type type, void *field,
                                  slv_stream *stream);

/** Collective. Makes a pattern that fills the ghosts that the piece reads, and no others. If it reads none,
 * an exchange makes no MPI call and no launch. */
slv_status slv_pattern_piece(slv_blocks *blocks, slv_piece piece, slv_pattern **pattern);

/** Local. It waits for the work that the blocks have queued. No work of yours, and no graph, may still use
 * their lists. */
void slv_blocks_destroy(slv_blocks *blocks);

SLV_END_DECLS

#endif
