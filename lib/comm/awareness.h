/* Finds out whether MPI accepts device pointers. That cannot simply be tried, because an MPI that does not
 * accept them answers with a segmentation fault. */
#ifndef SLVI_AWARENESS_H
#define SLVI_AWARENESS_H

#include <stdbool.h>

typedef enum slvi_awareness {
    SLVI_UNAWARE,
    SLVI_PERHAPS_AWARE, /* This is enough for a user who asks for `direct`, but not for `auto`. */
    SLVI_AWARE
} slvi_awareness;

/* `vendor` is "amd" or "nvidia". The reason is in static storage. */
slvi_awareness slvi_mpi_awareness(const char *vendor, const char **reason);

typedef enum slvi_answer { SLVI_NO_ANSWER, SLVI_SAYS_NO, SLVI_SAYS_YES } slvi_answer;

/* What the libraries in this process say about the memory of one vendor's GPUs. */
typedef struct slvi_mpi_claims {
    const char *version; /* The text of MPI_Get_library_version. */
    bool cray_enabled;   /* MPICH_GPU_SUPPORT_ENABLED is 1. */
    slvi_answer mpich, open_mpi, ucx;
} slvi_mpi_claims;

/* The judgement that slvi_mpi_awareness passes on the claims that it has gathered. */
slvi_awareness slvi_awareness_of(const slvi_mpi_claims *claims, const char **reason);

#endif
