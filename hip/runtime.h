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

static inline hipStream_t native(const slv_stream *stream)
{
    return static_cast<hipStream_t>(stream->handle);
}

/* A device's state. */
struct slvi_hip {
    double ticks_per_second;
    struct slvi_hip_graph_cache *graph_cache; /* NULL where graphs start no sooner than kernels. */
};

/* Kernels (copy.hip). */
slv_status slvi_hip_load_kernels();
slv_status slvi_hip_run(const slvi_launch *launch, slv_stream *stream);
/* The call that runs a launch. It points to `arguments`, and they to the launch. */
hipKernelNodeParams slvi_hip_call_for(const slvi_launch *launch, const slv_device *device,
                                      void *(&arguments)[2]);

/* fold.hip. */
slv_status slvi_hip_load_folds();
slv_status slvi_hip_fold(const slvi_fold *fold, slv_stream *stream);

/* graph_cache.hip. */
slv_status slvi_hip_graph_cache_create(const slv_device *device);
void slvi_hip_graph_cache_destroy(const slv_device *device);
slv_status slvi_hip_run_batch(const slvi_launch *launches, int count, slv_stream *stream);

/* Adds the calls of graph.hip, and of the vendor's profiler (vendor.hip), to the backend's table. */
void slvi_hip_add_graphs(slvi_backend *table);
void slvi_hip_add_ranges(slvi_backend *table);

/* Where the vendors differ (vendor.hip). */
void slvi_hip_describe_vendor(slv_device *device);
bool slvi_hip_graphs_start_sooner();
bool slvi_hip_thread_has_context();
slv_status slvi_hip_alloc_coherent(size_t bytes, void **pointer);
slv_status slvi_hip_memory_of(slv_device *device, const void *pointer, slv_memory *kind);

#endif
