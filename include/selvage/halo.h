/** @file
 * Patterns that fill the ghost cells of a grid.
 */
#ifndef SELVAGE_HALO_H
#define SELVAGE_HALO_H

#include <selvage/layout.h>
#include <selvage/pattern.h>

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

/** Collective. Ghosts beyond a physical boundary are left alone. */
slv_status slv_pattern_halo(slv_grid *grid, const slv_halo_spec *spec, slv_pattern **pattern);

SLV_END_DECLS

#endif
