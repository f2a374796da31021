/* Whether MPI takes device pointers. It cannot be tried: the wrong answer is a segmentation fault. */
#ifndef SLVI_AWARENESS_H
#define SLVI_AWARENESS_H

typedef enum slvi_awareness {
    SLVI_UNAWARE,
    SLVI_PERHAPS_AWARE, /* Enough for a user who asks for `direct`, but not for `auto`. */
    SLVI_AWARE
} slvi_awareness;

/* `vendor` is "amd" or "nvidia". The reason is in static storage. */
slvi_awareness slvi_mpi_awareness(const char *vendor, const char **reason);

#endif
