/* Finds the boxes near this rank's. Where ghosts are wider than a box, or a rank has no cells, they reach
 * past the next rank. */
#ifndef SLVI_WALK_H
#define SLVI_WALK_H

#include "pattern/grid.h"

/* Two ranks' owned cells, one of them this rank's, counted from this rank's first owned cell. */
typedef struct slvi_pair {
    slv_way way;
    int peer;
    slv_box sender, receiver;
    bool is_same_box; /* The sender and the receiver are both this rank, and not a periodic image of it. */
    bool sender_is_last[SLV_MAX_DIMS]; /* Its box ends where the grid does. */
} slvi_pair;

typedef slv_status slvi_pair_visitor(const slvi_pair *pair, void *data);

/* Visits, both ways, each box within `reach` cells of this rank's, itself and periodic images included. Two
 * ranks visit the pairs that they share in the same order. */
slv_status slvi_grid_walk(const slv_grid *grid, const int *reach, slvi_pair_visitor *visit, void *data);

#endif
