/* Everything that differs between AMD and NVIDIA. */
#include "runtime.h"

#if defined(SLVI_NVTX)
#include <nvtx3/nvToolsExt.h>

void slvi_hip_add_ranges(slvi_backend *table)
{
    table->range_push = [](const char *name) { nvtxRangePushA(name); };
    table->range_pop = [] { nvtxRangePop(); };
}
#elif defined(SLVI_ROCTX)
#include <roctracer/roctx.h>

void slvi_hip_add_ranges(slvi_backend *table)
{
    table->range_push = [](const char *name) { roctxRangePushA(name); };
    table->range_pop = [] { roctxRangePop(); };
}
#else
void slvi_hip_add_ranges(slvi_backend *)
{
}
#endif

#ifdef __CUDACC__

#include <dlfcn.h>

bool slvi_hip_graphs_start_sooner()
{
    return true;
}

void slvi_hip_describe_vendor(slv_device *device)
{
    /* By number, since headers before CUDA 12.3 lack the name. Their drivers then report no MPS. */
    const cudaDeviceAttr mps_enabled = static_cast<cudaDeviceAttr>(133);
    int mps = 0;
    if (cudaDeviceGetAttribute(&mps, mps_enabled, device->info.ordinal) != cudaSuccess)
        (void)cudaGetLastError();
    device->info.vendor = "nvidia";
    device->info.time_sliced = !mps;
    device->peer_proven = true;
}

/* Only the driver can tell a chosen device 0 from none. It is not linked, so that Selvage loads without it.
 */
bool slvi_hip_thread_has_context()
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return false;
    auto get_current = reinterpret_cast<int (*)(void **)>(dlsym(driver, "cuCtxGetCurrent"));
    void *context = nullptr;
    bool found = get_current && get_current(&context) == 0 && context;
    dlclose(driver);
    return found;
}

slv_status slvi_hip_alloc_coherent(size_t bytes, void **pointer)
{
    return SLVI_HIP(hipMalloc(pointer, bytes));
}

slv_status slvi_hip_memory_of(slv_device *, const void *pointer, slv_memory *kind)
{
    cudaPointerAttributes facts;
    SLVI_TRY(SLV_HIP(cudaPointerGetAttributes(&facts, pointer)));
    *kind = facts.type == cudaMemoryTypeDevice    ? SLV_MEMORY_DEVICE
            : facts.type == cudaMemoryTypeHost    ? SLV_MEMORY_PINNED
            : facts.type == cudaMemoryTypeManaged ? SLV_MEMORY_MANAGED
                                                  : SLV_MEMORY_HOST;
    return SLV_OK;
}

#else

void slvi_hip_describe_vendor(slv_device *device)
{
    device->info.vendor = "amd";
}

/* It has not been measured there. */
bool slvi_hip_graphs_start_sooner()
{
    return false;
}

/* HIP on AMD starts every thread on device 0, and keeps no sign of whether it was asked to. */
bool slvi_hip_thread_has_context()
{
    return false;
}

/* Ordinary device memory is coherent only between kernels, which is too late for a polled flag. */
slv_status slvi_hip_alloc_coherent(size_t bytes, void **pointer)
{
    return SLVI_HIP(hipExtMallocWithFlags(pointer, bytes, hipDeviceMallocFinegrained));
}

slv_status slvi_hip_memory_of(slv_device *, const void *pointer, slv_memory *kind)
{
    hipPointerAttribute_t facts;
    hipError_t code = hipPointerGetAttributes(&facts, pointer);
    if (slvi_hip_forget(code) == hipErrorInvalidValue) { /* Ordinary memory, before ROCm 6. */
        *kind = SLV_MEMORY_HOST;
        return SLV_OK;
    }
    SLVI_TRY(slv_status_of_hip(code, "hipPointerGetAttributes", __FILE__, __LINE__));
#if HIP_VERSION_MAJOR >= 6
    hipMemoryType type = facts.type;
#else
    hipMemoryType type = facts.memoryType;
#endif
    *kind = facts.isManaged               ? SLV_MEMORY_MANAGED
            : type == hipMemoryTypeDevice ? SLV_MEMORY_DEVICE
            : type == hipMemoryTypeHost   ? SLV_MEMORY_PINNED
                                          : SLV_MEMORY_HOST;
    return SLV_OK;
}

#endif
