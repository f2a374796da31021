/* Finds out who owns a global index. Each index has a home rank, which alone keeps its entry. */
#ifndef SLVI_DIRECTORY_H
#define SLVI_DIRECTORY_H

#include "comm/sparse_exchange.h"

#include <selvage/ghosts.h>

typedef struct slvi_owner {
    int64_t rank;  /* -1 if there is none. */
    int64_t place; /* Its position among that rank's owned indices. */
} slvi_owner;

/* A collective step. Finds the owner of each of the spec's needed indices. */
slv_status slvi_directory_look_up(const slvi_comm *comm, slv_status status, const slv_ghosts_spec *spec,
                                  slvi_owner *owners);

#endif
