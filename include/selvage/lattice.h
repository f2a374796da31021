/** @file
 * Patterns for lattice Boltzmann streaming. One field is one distribution, with a component for each
 * velocity. A population travels only if its link, from `x` to `x + c[q]`, leaves the rank's box and
 * has fluid at both ends.
 */
#ifndef SELVAGE_LATTICE_H
#define SELVAGE_LATTICE_H

#include <selvage/layout.h>
#include <selvage/lists.h>

SLV_BEGIN_DECLS

/** Velocities come in this order, as far as the lattice has them: rest; +x, -x, +y, -y, +z, -z;
 * (+,+), (-,-), (+,-), (-,+) in the planes xy, xz, yz; (+,+,+), (-,-,-), (+,+,-), (-,-,+), (+,-,+),
 * (-,+,-), (-,+,+), (+,-,-). */
typedef enum slv_lattice { SLV_D2Q5, SLV_D2Q9, SLV_D3Q7, SLV_D3Q15, SLV_D3Q19, SLV_D3Q27 } slv_lattice;

/** What an exchange does for the link from `x` to `x + c[q]`. */
typedef enum slv_streaming {
    SLV_PULL,    /**< Slot `q` of `x` goes to the neighbour's ghost of `x`. Exchange, then stream. */
    SLV_PUSH,    /**< Slot `q` of the ghost `x + c[q]` goes to its owner. Stream, then exchange. */
    SLV_IN_PLACE /**< Slot `q` of `x` goes to slot `opposite(q)` of `x + c[q]`. No ghosts are needed. */
} slv_streaming;

typedef struct slv_velocities {
    int count, ndims;
    const int *c; /**< Velocity `q` along an axis is `c[q * ndims + axis]`. */
} slv_velocities;

/** A built-in lattice's velocities, in static storage. An unknown lattice has none. */
slv_velocities slv_lattice_velocities(slv_lattice lattice);

typedef struct slv_lattice_spec {
    size_t size;
    slv_velocities velocities; /**< Replace them with your own, in any order and of any reach. */
    slv_streaming streaming;
    slv_layout layout;
    int64_t free_padding; /**< As in slv_halo_spec. */
} slv_lattice_spec;

/** A spec for a built-in lattice. For SLV_IN_PLACE it sets `layout.no_ghosts`. */
static inline slv_lattice_spec slv_lattice_spec_for(slv_lattice lattice, slv_streaming streaming)
{
    slv_lattice_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.velocities = slv_lattice_velocities(lattice);
    spec.streaming = streaming;
    spec.layout.no_ghosts = streaming == SLV_IN_PLACE;
    return spec;
}

/** Collective. */
slv_status slv_pattern_lattice(slv_grid *grid, const slv_lattice_spec *spec, slv_pattern **pattern);

/** A face, edge or corner of a code's own subdomain, as that code lists it. */
typedef struct slv_side {
    int direction[SLV_MAX_DIMS]; /**< Outwards: -1, 0 or 1 along each axis. */
    int peer;                    /**< The rank beyond it, or `MPI_PROC_NULL`. */
    slv_indices border;          /**< This rank's cells along the side. Solids may be left out. */
    slv_indices ghost;           /**< The cells beyond, in the order of the peer's opposite `border`. */
} slv_side;

/** Works out the populations from a code's own per-direction lists, without a grid. Collective.
 *
 * The lists hold cell indices below `ncells`, ghosts included. `layout.site_of_cell` turns them into
 * sites; without a map they are the sites. `layout.stride` gives the step in cell index along each
 * axis. SLV_PULL can do without it, and then also sends the few populations that graze the side's rim.
 * Velocities reach one cell at most.
 */
slv_status slv_pattern_sides(slv_context *context, const slv_lattice_spec *spec, const slv_side *sides,
                             int nsides, int64_t ncells, slv_pattern **pattern);

SLV_END_DECLS

#endif
