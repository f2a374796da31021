/** @file
 * Starting and stopping MPI. Both are optional: a program may as well do so itself.
 */
#ifndef SELVAGE_RUNTIME_H
#define SELVAGE_RUNTIME_H

#include <mpi.h>
#include <selvage/status.h>

SLV_BEGIN_DECLS

typedef struct slv_runtime slv_runtime;

/** Collective over `MPI_COMM_WORLD`. Starts MPI unless it is running, and fails unless it has the thread
 * level `threading`, such as `MPI_THREAD_FUNNELED`. Unless `OMP_NUM_THREADS` is set, it also lowers OpenMP's
 * number of threads to this rank's share of the node's cores. `argc` and `argv` may be NULL. */
slv_status slv_runtime_start(int *argc, char ***argv, int threading, slv_runtime **runtime);

/** Frees the runtime, and finalises MPI if slv_runtime_start() started it when it made this runtime. */
slv_status slv_runtime_stop(slv_runtime *runtime);

/** Whether MPI has been started and not yet finalised. */
bool slv_mpi_is_running(void);

SLV_END_DECLS

#endif
