/* Linked into a copy of selvage-check, this stands for an MPI that crashes on a device pointer. */
#include <mpi.h>
#include <signal.h>

int MPI_Start(MPI_Request *request) /* NOLINT(readability-non-const-parameter): MPI's signature */
{
    (void)request;
    return raise(SIGSEGV);
}
