#include "ccl.h"

#include "device/stamps.h"

namespace {

constexpr int THREADS = 32;

/* The transport's trial is its first launch, so it is loaded before any exchange needs it. */
__global__ void run_stamps(const slvi_stamps stamps)
{
    slvi_run_stamps(&stamps, int(threadIdx.x), THREADS);
}

slv_status launch_stamps(const slvi_stamps *stamps, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    void *arguments[] = {const_cast<slvi_stamps *>(stamps)};
    return SLVI_HIP(hipLaunchKernel(reinterpret_cast<const void *>(run_stamps), dim3(1), dim3(THREADS),
                                    arguments, 0, native(stream)));
}

} // namespace

void slvi_hip_add_ccl_calls(slvi_backend *table)
{
#ifdef __CUDACC__
    table->ccl_library = "libnccl.so.2";
#else
    table->ccl_library = "librccl.so.1";
#endif
    table->stamp = launch_stamps;
}
