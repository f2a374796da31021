/* What the files of the hip backend share. */
#ifndef SLVI_HIP_RUNTIME_H
#define SLVI_HIP_RUNTIME_H

#include "device/backend.h"

#include <hip/hip_runtime.h>

/* HIP also remembers a failure, and the caller's next check of a launch would find it: so forget it. */
static inline int slvi_hip_forget(hipError_t code)
{
    if (code != hipSuccess)
        (void)hipGetLastError();
    return (int)code;
}

#define SLVI_HIP(call) slv_status_of_hip(slvi_hip_forget(call), #call, __FILE__, __LINE__)

/* Makes a device current for one scope, whatever the calling thread has chosen. */
class slvi_hip_scope {
  public:
    explicit slvi_hip_scope(const slv_device *device) : ours(device->info.ordinal), theirs(ours)
    {
        slvi_hip_forget(hipGetDevice(&theirs));
        if (theirs != ours)
            slvi_hip_forget(hipSetDevice(ours));
    }
    ~slvi_hip_scope()
    {
        if (theirs != ours)
            slvi_hip_forget(hipSetDevice(theirs));
    }

  private:
    int ours, theirs;
};

/* A device's state. */
struct slvi_hip {
    double ticks_per_second;
};

/* Kernels (copy.hip). */
slv_status slvi_hip_load_kernels();
slv_status slvi_hip_run(const slvi_launch *launch, slv_stream *stream);

/* Where the vendors differ (vendor.hip). */
void slvi_hip_describe_vendor(slv_device *device);
bool slvi_hip_thread_has_context();
slv_status slvi_hip_alloc_coherent(size_t bytes, void **pointer);
slv_status slvi_hip_memory_of(slv_device *device, const void *pointer, slv_memory *kind);

#endif
