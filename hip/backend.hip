/* The hip backend's table: thin calls into the runtime. */
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

namespace {

/* IPC maps whole blocks. A smaller allocation would share one with memory that MPI has mapped. */
constexpr size_t IPC_BLOCK = size_t(2) << 20;

using ::native;

hipEvent_t native(const slv_event *event)
{
    return static_cast<hipEvent_t>(event->handle);
}

slv_status count_devices(int *count)
{
    hipError_t code = hipGetDeviceCount(count);
    if (slvi_hip_forget(code) != 0)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "no usable GPU: %s", hipGetErrorString(code));
    return *count > 0 ? SLV_OK : SLVI_FAIL(SLV_ERR_UNSUPPORTED, "no GPU is visible");
}

slv_status current_device(int *ordinal, bool *chosen)
{
    *chosen = slvi_hip_thread_has_context();
    SLVI_TRY(SLVI_HIP(hipGetDevice(ordinal)));
    *chosen = *chosen || *ordinal != 0;
    return SLV_OK;
}

slv_status enter_device(const slv_device *device)
{
    return SLVI_HIP(hipSetDevice(device->info.ordinal));
}

void close_device(slv_device *device)
{
    slvi_hip_graph_cache_destroy(device);
    free(device->state);
}

slv_status open_device(slv_device *device)
{
    slv_device_info *info = &device->info;
    hipDeviceProp_t facts;
    int kilohertz;
    SLVI_TRY(enter_device(device));
    SLVI_TRY(SLVI_HIP(hipGetDeviceProperties(&facts, info->ordinal)));
    SLVI_TRY(SLVI_HIP(hipDeviceGetAttribute(&kilohertz, hipDeviceAttributeClockRate, info->ordinal)));
    SLVI_TRY(SLVI_HIP(hipDeviceGetPCIBusId(info->id, sizeof info->id, info->ordinal)));
    SLVI_TRY(slvi_hip_load_kernels());
    snprintf(info->name, sizeof info->name, "%s", facts.name);
    info->is_gpu = true;
    info->processors = facts.multiProcessorCount;
    info->wavefront = facts.warpSize;
    info->memory_bytes = facts.totalGlobalMem;
    info->cache_bytes = size_t(facts.l2CacheSize);
    slvi_hip_describe_vendor(device);

    auto *state = static_cast<slvi_hip *>(malloc(sizeof(slvi_hip)));
    if (!state)
        return SLVI_FAIL(SLV_ERR_MEMORY, "out of host memory");
    *state = slvi_hip{1e3 * kilohertz, nullptr};
    device->state = state;
    slv_status status = slvi_hip_graphs_start_sooner() ? slvi_hip_graph_cache_create(device) : SLV_OK;
    if (status != SLV_OK)
        close_device(device);
    return status;
}

slv_status alloc_memory(slv_device *device, slv_memory kind, size_t bytes, void **pointer)
{
    slvi_hip_scope scope(device);
    if (kind == SLV_MEMORY_DEVICE)
        return SLVI_HIP(hipMalloc(pointer, bytes));
    return SLVI_HIP(
        hipHostMalloc(pointer, bytes, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent));
}

slv_status free_memory(slv_device *device, void *pointer)
{
    slvi_hip_scope scope(device);
    slv_memory kind;
    SLVI_TRY(slvi_hip_memory_of(device, pointer, &kind));
    return kind == SLV_MEMORY_PINNED ? SLVI_HIP(hipHostFree(pointer)) : SLVI_HIP(hipFree(pointer));
}

void unshare_memory(slv_device *device, void *pointer, size_t)
{
    slvi_hip_scope scope(device);
    slvi_hip_forget(hipFree(pointer));
}

slv_status share_memory(slv_device *device, size_t bytes, void **pointer, slvi_handle *handle)
{
    slvi_hip_scope scope(device);
    void *memory;
    SLVI_TRY(slvi_hip_alloc_coherent((bytes + IPC_BLOCK - 1) / IPC_BLOCK * IPC_BLOCK, &memory));
    hipIpcMemHandle_t ipc;
    static_assert(sizeof ipc <= sizeof handle->opaque, "an IPC handle must fit in slvi_handle");
    slv_status status = SLVI_HIP(hipIpcGetMemHandle(&ipc, memory));
    if (status != SLV_OK) {
        unshare_memory(device, memory, bytes);
        return status;
    }
    handle->bytes = bytes;
    memcpy(handle->opaque, &ipc, sizeof ipc);
    *pointer = memory;
    return SLV_OK;
}

slv_status map_memory(slv_device *device, const slvi_handle *handle, void **pointer)
{
    slvi_hip_scope scope(device);
    hipIpcMemHandle_t ipc;
    memcpy(&ipc, handle->opaque, sizeof ipc);
    return SLVI_HIP(hipIpcOpenMemHandle(pointer, ipc, hipIpcMemLazyEnablePeerAccess));
}

void unmap_memory(slv_device *device, void *pointer, size_t)
{
    slvi_hip_scope scope(device);
    slvi_hip_forget(hipIpcCloseMemHandle(pointer));
}

slv_status create_stream(slv_stream *stream, slv_priority priority)
{
    slvi_hip_scope scope(stream->device);
    int low, high;
    SLVI_TRY(SLVI_HIP(hipDeviceGetStreamPriorityRange(&low, &high)));
    int level = priority == SLV_PRIORITY_HIGH ? high : priority == SLV_PRIORITY_LOW ? low : 0;
    hipStream_t made;
    SLVI_TRY(SLVI_HIP(hipStreamCreateWithPriority(&made, hipStreamNonBlocking, level)));
    stream->handle = made;
    return SLV_OK;
}

slv_status sync_stream(slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    return SLVI_HIP(hipStreamSynchronize(native(stream)));
}

slv_status wait_for_event(slv_stream *stream, slv_event *event)
{
    slvi_hip_scope scope(stream->device);
    return SLVI_HIP(hipStreamWaitEvent(native(stream), native(event), 0));
}

slv_status create_event(slv_event *event)
{
    slvi_hip_scope scope(event->device);
    hipEvent_t made;
    SLVI_TRY(
        SLVI_HIP(hipEventCreateWithFlags(&made, event->timed ? hipEventDefault : hipEventDisableTiming)));
    event->handle = made;
    return SLV_OK;
}

slv_status record_event(slv_event *event, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    return SLVI_HIP(hipEventRecord(native(event), native(stream)));
}

slv_status query_event(slv_event *event, bool *done)
{
    int code = slvi_hip_forget(hipEventQuery(native(event)));
    if (code != hipErrorNotReady)
        SLVI_TRY(slv_status_of_hip(code, "hipEventQuery", __FILE__, __LINE__));
    *done = code == hipSuccess;
    return SLV_OK;
}

slv_status time_between(slv_event *start, slv_event *stop, double *seconds)
{
    float milliseconds;
    SLVI_TRY(SLVI_HIP(hipEventElapsedTime(&milliseconds, native(start), native(stop))));
    *seconds = 1e-3 * milliseconds;
    return SLV_OK;
}

slv_status copy_memory(void *to, const void *from, size_t bytes, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    return SLVI_HIP(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, native(stream)));
}

slv_status fill_memory(void *to, int byte, size_t bytes, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    return SLVI_HIP(hipMemsetAsync(to, byte, bytes, native(stream)));
}

/* The copy of the arguments follows it. */
struct alignas(max_align_t) host_call {
    slv_host_function *function;
};

void make_host_call(hipStream_t, hipError_t, void *data)
{
    auto *call = static_cast<host_call *>(data);
    call->function(call + 1);
    free(call);
}

slv_status queue_host_call(slv_host_function *function, const void *arguments, size_t bytes,
                           slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    auto *call = static_cast<host_call *>(malloc(sizeof(host_call) + bytes));
    if (!call)
        return SLVI_FAIL(SLV_ERR_MEMORY, "out of host memory for %zu bytes of arguments", bytes);
    call->function = function;
    if (bytes > 0)
        memcpy(call + 1, arguments, bytes);
    /* HIP 5 does not export hipLaunchHostFunc. */
    slv_status status = SLVI_HIP(hipStreamAddCallback(native(stream), make_host_call, call, 0));
    if (status != SLV_OK)
        free(call);
    return status;
}

void withdraw_handle(const slvi_handle *)
{
}

void destroy_stream(slv_stream *stream)
{
    slvi_hip_forget(hipStreamDestroy(native(stream)));
}

void destroy_event(slv_event *event)
{
    slvi_hip_forget(hipEventDestroy(native(event)));
}

slv_status sync_event(slv_event *event)
{
    return SLVI_HIP(hipEventSynchronize(native(event)));
}

slvi_backend make_table()
{
    slvi_backend table = {};
    table.name = "hip";
    table.count = count_devices;
    table.current = current_device;
    table.open = open_device;
    table.close = close_device;
    table.alloc = alloc_memory;
    table.free = free_memory;
    table.memory_of = slvi_hip_memory_of;
    table.share = share_memory;
    table.withdraw = withdraw_handle;
    table.unshare = unshare_memory;
    table.map = map_memory;
    table.unmap = unmap_memory;
    table.stream_create = create_stream;
    table.stream_destroy = destroy_stream;
    table.stream_sync = sync_stream;
    table.stream_wait = wait_for_event;
    table.event_create = create_event;
    table.event_destroy = destroy_event;
    table.event_record = record_event;
    table.event_query = query_event;
    table.event_sync = sync_event;
    table.event_elapsed = time_between;
    table.copy = copy_memory;
    table.fill = fill_memory;
    table.call = queue_host_call;
    table.run = slvi_hip_run;
    table.fold = slvi_hip_fold;
    table.enter = enter_device;
    table.run_batch = slvi_hip_graphs_start_sooner() ? slvi_hip_run_batch : nullptr;
    slvi_hip_add_graphs(&table);
    slvi_hip_add_ranges(&table);
    return table;
}

} // namespace

const slvi_backend *slvi_hip_backend(void)
{
    static const slvi_backend table = make_table();
    return &table;
}

const char *slvi_hip_error_text(int code)
{
    return hipGetErrorString(static_cast<hipError_t>(code));
}
