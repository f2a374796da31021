/* Checks the buffers that the progress thread gives to MPI. That thread never synchronises with a stream: it
 * sends and receives on the strength of flags, so the memory must be coherent while kernels run.
 *
 * The suite has MPI_ functions of its own, which call the PMPI_ ones, so those are the ones replaced here. */
#include "internal.h"

#include <dlfcn.h>
#include <map>
#include <mpi.h>
#include <mutex>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

std::map<MPI_Request, const void *> send_buffers;
std::mutex send_buffers_lock;

} // namespace

/* A plan's sends and receives share one allocation, so it is enough to watch the sends. */
int PMPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    static const auto real = REAL(PMPI_Send_init);
    const int code = real(buf, count, datatype, dest, tag, comm, request);
    const std::lock_guard lock(send_buffers_lock);
    send_buffers[*request] = buf;
    return code;
}

int PMPI_Start(MPI_Request *request)
{
    static const auto real = REAL(PMPI_Start);
    if (!hip_on_cpu::thread_queues_work()) {
        const std::lock_guard lock(send_buffers_lock);
        const hip_on_cpu::allocation memory = hip_on_cpu::allocation_at(send_buffers[*request]);
        if (memory.begin && !memory.coherent)
            hip_on_cpu::broke_rule(
                "data that MPI reads on the strength of a flag must be in coherent memory");
    }
    return real(request);
}

/* MPI reuses a request's handle. */
int MPI_Request_free(MPI_Request *request)
{
    const std::lock_guard lock(send_buffers_lock);
    send_buffers.erase(*request);
    return PMPI_Request_free(request);
}
