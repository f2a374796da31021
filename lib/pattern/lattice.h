/* What the lattices of a grid and of a domain share. */
#ifndef SLVI_LATTICE_H
#define SLVI_LATTICE_H

#include "pattern/storage.h"
#include "pattern/velocities.h"

/* Finds where this rank keeps the populations that velocity `q` takes from a pair's sender to its receiver.
 * Returns false if there are none. */
bool slvi_lattice_links(const slvi_lattice *lattice, const slvi_pair *pair, int q, slvi_region *links);

#endif
