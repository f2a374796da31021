/** @file
 * Patterns that fill the ghost cells of a grid.
 */
#ifndef SELVAGE_HALO_H
#define SELVAGE_HALO_H

#include <selvage/layout.h>
#include <selvage/pattern.h>
#include <selvage/walls.h>

SLV_BEGIN_DECLS

typedef enum slv_stencil {
    SLV_STAR_STENCIL, /**< The ghosts behind each side. */
    SLV_BOX_STENCIL   /**< Edges and corners too. */
} slv_stencil;

typedef struct slv_halo_spec {
    size_t size;
    slv_stencil stencil;
    int components; /**< Values per cell; 1 by default. */
    /** The field lies on the faces across this axis. It has one more entry along it, and entry `i` is
     * the low face of cell `i`. A face between two ranks is the upper rank's; the lower one receives it. */
    bool face_centred[SLV_MAX_DIMS];
    slv_layout layout;
    /** For SLV_LOW_SIDE and SLV_HIGH_SIDE: NULL to fill all of the grid's ghost layers on that side, or how
     * many to fill along each axis, from 0 up. The array keeps its shape, and the outer layers are left
     * alone. */
    const int *depth[2];
    const slv_wall *walls; /**< Conditions for the physical sides. They are the same on every rank. */
    int64_t nwalls;
    /** The number of elements before and after each contiguous row of cells (ghosts included) that an
     * exchange may overwrite with any value. A GPU then writes whole 32-byte memory sectors at the ends of
     * the rows, which is faster than writing part of one. It does so where the owned cells of every row start
     * and end on a sector of the field. The layout's strides and origin must leave that much room. */
    int64_t free_padding;
} slv_halo_spec;

static inline slv_halo_spec slv_halo_spec_for(slv_stencil stencil)
{
    slv_halo_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.stencil = stencil;
    spec.components = 1;
    return spec;
}

/** Collective. Ghosts beyond a physical side are left alone, unless the side has a wall. */
slv_status slv_pattern_halo(slv_grid *grid, const slv_halo_spec *spec, slv_pattern **pattern);

SLV_END_DECLS

#endif
