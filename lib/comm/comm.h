/* The library's own communicator, and the collective steps that set-up is made of.
 *
 * Each step takes the caller's status so far and returns the one that all ranks agree on. A rank that has
 * failed therefore takes every step up to the next one, and none is left waiting. */
#ifndef SLVI_COMM_H
#define SLVI_COMM_H

#include "base/util.h"

#include <selvage/runtime.h>

typedef struct slvi_comm {
    MPI_Comm setup, data; /* Apart, so that set-up never matches an exchange in flight. */
    int rank, size;
    bool serial;           /* One rank, and no MPI. */
    int64_t message_bytes; /* MPI counts in `int`, so anything longer goes in parts. */
} slvi_comm;

slv_status slvi_mpi_status(int code, const char *call, const char *file, int line);
#define SLVI_MPI(call) slvi_mpi_status((call), #call, __FILE__, __LINE__)

const char *slvi_threading_name(int level);

/* Refuses to go on after MPI_Finalize. */
slv_status slvi_comm_check(const slvi_comm *comm);

/* Waits without keeping the core from other ranks. */
slv_status slvi_mpi_wait(int count, MPI_Request *requests);

slv_status slvi_comm_init(MPI_Comm users, slvi_comm *comm);
slvi_comm slvi_comm_serial(void);
void slvi_comm_free(slvi_comm *comm);

/* Refuses a user's rank that is not one. The message starts with `what`. */
slv_status slvi_comm_check_rank(const slvi_comm *comm, int rank, const char *what);

/* Local. Refuses a user's list that has an unknown rank, or one twice. Its entries are `stride` bytes apart.
 */
slv_status slvi_comm_check_ranks(const slvi_comm *comm, const int *ranks, int count, size_t stride);

/* Collective over the members alone. A serial communicator gives MPI_COMM_NULL. */
slv_status slvi_comm_subgroup(const slvi_comm *comm, const int *ranks, int count, MPI_Comm *members);

slv_status slvi_comm_allreduce(const slvi_comm *comm, int64_t *values, int count, MPI_Op op);

slv_status slvi_comm_first_failure(const slvi_comm *comm, slv_status status);

/* The status of the lowest rank that failed, with its message. */
static inline slv_status slvi_agree(const slvi_comm *comm, slv_status status)
{
    slv_status agreed = slvi_comm_first_failure(comm, status);
    return agreed != SLV_OK ? agreed : status;
}

/* A number that must be the same on every rank. */
typedef struct slvi_uniform {
    const char *what; /* As in "ranks disagree on ...". */
    int64_t value;
    bool worth_printing;
} slvi_uniform;

#define SLVI_MAX_UNIFORMS 72

slv_status slvi_comm_compare(const slvi_comm *comm, slv_status status, const slvi_uniform *uniforms,
                             int count);

/* Agrees on the status, and then on the uniforms. If all is well, that takes one reduction. */
static inline slv_status slvi_agree_on(const slvi_comm *comm, slv_status status, const slvi_uniform *uniforms,
                                       int count)
{
    slv_status agreed = slvi_comm_compare(comm, status, uniforms, count);
    return agreed != SLV_OK ? agreed : status;
}

#endif
