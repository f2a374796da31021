/* The library's own communicator, and the collective steps that set-up is made of.
 *
 * Each step takes the caller's status so far and returns the one that all ranks agree on. A rank that has
 * failed therefore takes every step up to the next one, and none is left waiting. */
#ifndef SLVI_COMM_H
#define SLVI_COMM_H

#include "base/util.h"

#include <mpi.h>

typedef struct slvi_comm {
    MPI_Comm setup, data; /* Apart, so that set-up never matches an exchange in flight. */
    int rank, size;
} slvi_comm;

slv_status slvi_mpi_status(int code, const char *call, const char *file, int line);
#define SLVI_MPI(call) slvi_mpi_status((call), #call, __FILE__, __LINE__)

bool slvi_mpi_running(void);

/* Waits without keeping the core from other ranks. */
slv_status slvi_mpi_wait(int count, MPI_Request *requests);

slv_status slvi_comm_init(MPI_Comm users, slvi_comm *comm);
void slvi_comm_free(slvi_comm *comm);

slv_status slvi_comm_allreduce(const slvi_comm *comm, int64_t *values, int count, MPI_Op op);

slv_status slvi_comm_first_failure(const slvi_comm *comm, slv_status status);

/* The status of the lowest rank that failed, with its message. */
static inline slv_status slvi_agree(const slvi_comm *comm, slv_status status)
{
    slv_status agreed = slvi_comm_first_failure(comm, status);
    return agreed != SLV_OK ? agreed : status;
}

/* A number that must be the same on every rank. */
typedef struct slvi_claim {
    const char *what; /* As in "ranks disagree on ...". */
    int64_t value;
    bool worth_printing;
} slvi_claim;

#define SLVI_MAX_CLAIMS 72

slv_status slvi_comm_compare(const slvi_comm *comm, const slvi_claim *claims, int count);

/* Agrees on the status, and then on the claims. */
static inline slv_status slvi_agree_on(const slvi_comm *comm, slv_status status, const slvi_claim *claims,
                                       int count)
{
    SLVI_TRY(slvi_agree(comm, status));
    return slvi_comm_compare(comm, claims, count);
}

#endif
