/* The walls of a domain: its ghosts that lie in no box, and the cells that they are set from. */
#ifndef SLVI_DOMAIN_WALLS_H
#define SLVI_DOMAIN_WALLS_H

#include "domain/batches.h"
#include "pattern/halo.h"

/* Adds the wall ghosts of this rank's boxes, and the images that it holds of any rank's. */
slv_status slvi_domain_add_walls(const slv_domain *domain, const slvi_halo *halo, slvi_batches *batches);

#endif
