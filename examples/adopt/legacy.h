/* Stands for an existing lattice Boltzmann code of LBPM's kind. It knows nothing of Selvage.
 *
 * Only fluid sites are stored, population q at q * Np + site, and D3Q19 streams in place with no ghost sites.
 * A scalar, the phase, is stored for every cell, with one layer of ghosts. The box is periodic. */
#ifndef LEGACY_H
#define LEGACY_H

#include <mpi.h>

#define GLOBAL_CELLS 12 /* Along each axis. */
#define NDIRECTIONS 19

extern const int velocity[NDIRECTIONS][3];

typedef struct legacy {
    int first[3], n[3]; /* Without the ghosts. */
    int stride[3], ncells;
    int *map; /* A cell's site, or -1 for a solid or a ghost. */
    int *cell_of_site;
    int Np;
    int *neighbour; /* Where population q is read on odd steps, at q * Np + site. */
    /* For each direction from 1: the rank there, our fluid cells beside it, and its own as our ghosts. */
    int rank[NDIRECTIONS];
    int *send_list[NDIRECTIONS], send_count[NDIRECTIONS];
    int *recv_list[NDIRECTIONS], recv_count[NDIRECTIONS];
} legacy;

legacy *legacy_create(MPI_Comm comm);
void legacy_destroy(legacy *code);

/* The kernels. The phase of a step comes from the site's place, and drives a force in the collision. */
void legacy_initialise(const legacy *code, double *dist);
void legacy_phase(const legacy *code, int step, double *phase);
void legacy_collide(const legacy *code, int step, const double *phase, double *dist);

/* The global index of a site's cell. */
int legacy_place(const legacy *code, int site);

#endif
