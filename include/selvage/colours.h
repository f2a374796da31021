/** @file
 * What a kernel needs to work on red and black blocks: see blocks.h. It needs no MPI, and compiles as C, HIP
 * and CUDA.
 */
#ifndef SELVAGE_COLOURS_H
#define SELVAGE_COLOURS_H

#include <selvage/kernel.h>
#include <selvage/pattern.h>

SLV_BEGIN_DECLS

/** A block is red if the sum of its coordinates, among all the grid's blocks, is even. */
typedef enum slv_selection { SLV_ALL_SITES, SLV_RED, SLV_BLACK } slv_selection;

/** A piece of an operator, which writes the `output` sites from the `input` ones. */
typedef struct slv_piece {
    slv_selection output, input;
    bool cut; /**< Couplings between different blocks are left out. */
} slv_piece;

/** A cell, counted from this rank's first owned one. Ghosts lie below 0 and beyond the owned cells. */
typedef struct slv_site {
    int32_t at[SLV_MAX_DIMS];
} slv_site;

/** All that the functions below need to know about the grid, its blocks and the layout. It comes from
 * slv_blocks_describe(), and is passed to kernels by value. An unused axis has one cell. */
typedef struct slv_colouring {
    int32_t cells[SLV_MAX_DIMS], block[SLV_MAX_DIMS];
    int32_t first[SLV_MAX_DIMS]; /**< This rank's first owned cell. */
    bool periodic[SLV_MAX_DIMS];
    int64_t origin, stride[SLV_MAX_DIMS];
    int64_t odd_start;   /**< In even-odd storage, the first odd site; else 0. */
    int64_t site_stride; /**< In even-odd storage, the elements from one site to the next. */
    int64_t component_stride;
} slv_colouring;

/** The site that is `hop` away. */
SLV_INLINE slv_site slv_site_after(slv_site site, slv_site hop)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        site.at[axis] += hop.at[axis];
    return site;
}

/** The coordinate of the site's block along an axis; or -1 beyond an end of the grid. */
SLV_INLINE int32_t slv_block_coordinate(const slv_colouring *colouring, slv_site site, int axis)
{
    const int32_t cells = colouring->cells[axis];
    int32_t cell = colouring->first[axis] + site.at[axis];
    if (cell < 0 || cell >= cells) {
        if (!colouring->periodic[axis])
            return -1;
        cell = (cell % cells + cells) % cells;
    }
    return cell / colouring->block[axis];
}

/** Whether the site, owned or ghost, is in the grid and in the selection. */
SLV_INLINE bool slv_site_is_active(const slv_colouring *colouring, slv_selection selection, slv_site site)
{
    int32_t parity = 0;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        const int32_t block = slv_block_coordinate(colouring, site, axis);
        if (block < 0)
            return false;
        parity ^= block & 1;
    }
    return selection == SLV_ALL_SITES || parity == (selection == SLV_BLACK);
}

/** Whether the piece writes `site` from the site that is `hop` away. A hop of zero is the diagonal. */
SLV_INLINE bool slv_hop_counts(const slv_colouring *colouring, slv_piece piece, slv_site site, slv_site hop)
{
    const slv_site source = slv_site_after(site, hop);
    for (int axis = 0; piece.cut && axis < SLV_MAX_DIMS; axis++)
        if (slv_block_coordinate(colouring, site, axis) != slv_block_coordinate(colouring, source, axis))
            return false;
    return slv_site_is_active(colouring, piece.output, site) &&
           slv_site_is_active(colouring, piece.input, source);
}

/** The offset of the site's first component; the others follow at `component_stride`. If your layout has a
 * `site_of_cell`, the result is an index into that map instead. */
SLV_INLINE int64_t slv_site_offset(const slv_colouring *colouring, slv_site site)
{
    int64_t cell = colouring->origin;
    int32_t parity = 0;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        cell += site.at[axis] * colouring->stride[axis];
        parity ^= (colouring->first[axis] + site.at[axis]) & 1;
    }
    return colouring->odd_start ? (parity * colouring->odd_start + cell / 2) * colouring->site_stride : cell;
}

SLV_END_DECLS

#endif
