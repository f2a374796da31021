/* A caller's Cartesian communicator, read once so that it need not outlive the grid. */
#ifndef SLVI_CARTESIAN_H
#define SLVI_CARTESIAN_H

#include "comm/comm.h"

typedef struct slvi_cartesian {
    bool given;
    MPI_Group theirs, ours;
} slvi_cartesian;

/* Local. Gives the ranks and the periodicity along each dimension, and this rank's coordinates. */
slv_status slvi_cartesian_init(const slvi_comm *comm, MPI_Comm users, int ndims, int *procs, int *periodic,
                               int *coords, slvi_cartesian *cartesian);
void slvi_cartesian_free(slvi_cartesian *cartesian);

/* Turns a rank of the caller's communicator, which may have been reordered, into the context's. */
slv_status slvi_cartesian_translate(const slvi_cartesian *cartesian, int theirs, int *ours);

#endif
