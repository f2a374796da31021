/** @file
 * Memory, streams and events on any backend. Nothing here needs MPI or a GPU compiler.
 *
 * | Backend  | What it is |
 * | -------- | ---------- |
 * | `hip`    | An AMD or NVIDIA GPU. |
 * | `host`   | The CPU. Work is done by the time the call that queues it returns. |
 * | `strict` | The CPU, acting as the least forgiving GPU, so that ordering bugs fail every time. |
 *
 * Calls that take a stream only queue work: leave their buffers alone until the stream has done it.
 */
#ifndef SELVAGE_DEVICE_H
#define SELVAGE_DEVICE_H

#include <selvage/status.h>

SLV_BEGIN_DECLS

typedef struct slv_device slv_device;
typedef struct slv_stream slv_stream;
typedef struct slv_event slv_event;

typedef struct slv_device_info {
    const char *backend; /**< "hip", "host" or "strict". */
    const char *vendor;  /**< "amd", "nvidia" or "cpu". */
    char name[256];
    char id[32]; /**< A GPU's bus address, which is the same in every process. Empty for a CPU. */
    int ordinal;
    bool is_gpu;
    bool time_sliced; /**< Processes that share it take turns, as on NVIDIA without MPS. */
    int processors;   /**< A GPU's compute units, or the CPU threads that this rank should use. */
    int wavefront;    /**< Lanes that run together: 32 or 64, and 1 on a CPU. */
    size_t memory_bytes;
    size_t cache_bytes; /**< The last-level cache, or 0 if unknown. */
} slv_device_info;

/** Counts a backend's devices. No GPU, no driver and a build without HIP all give 0. */
slv_status slv_device_count(const char *backend, int *count);

/** Opens a device without MPI. A GPU also becomes this thread's current device. */
slv_status slv_device_open(const char *backend, int ordinal, slv_device **device);

/** Closes what slv_device_open() gave. The device lives on until its memory, streams and events are gone. */
void slv_device_close(slv_device *device);

/** The device's properties, which the device owns. */
const slv_device_info *slv_device_describe(const slv_device *device);

typedef enum slv_memory {
    SLV_MEMORY_DEVICE, /**< The device's memory. Only queued work may touch it. */
    SLV_MEMORY_PINNED, /**< Host memory that queued work may touch too. */
    SLV_MEMORY_HOST,   /**< Ordinary memory. On the `host` backend, every pointer is of this kind. */
    SLV_MEMORY_MANAGED /**< From `hipMallocManaged`. */
} slv_memory;

/** Allocates uninitialised device or pinned memory, aligned to 256 bytes. Zero bytes give NULL. */
slv_status slv_alloc(slv_device *device, slv_memory kind, size_t bytes, void **pointer);

/** Frees what slv_alloc() gave. If queued work still uses it, `strict` refuses with SLV_ERR_STATE. */
slv_status slv_free(slv_device *device, void *pointer);

/** Finds the kind of any pointer, whoever allocated it. */
slv_status slv_memory_of(slv_device *device, const void *pointer, slv_memory *kind);

typedef enum slv_priority { SLV_PRIORITY_NORMAL, SLV_PRIORITY_HIGH, SLV_PRIORITY_LOW } slv_priority;

/** Creates a stream that is not ordered with any other, not even the default stream. */
slv_status slv_stream_create(slv_device *device, slv_priority priority, slv_stream **stream);

/** The device's default stream (HIP's null stream), which the device owns. */
slv_stream *slv_default_stream(slv_device *device);

/** Wraps a `hipStream_t` or `cudaStream_t`, which stays the caller's. NULL is the default stream. */
slv_status slv_stream_wrap(slv_device *device, void *native, slv_stream **stream);

/** The stream's `hipStream_t`, to launch kernels on. NULL on a CPU backend. */
void *slv_stream_native(const slv_stream *stream);

/** Destroys a stream, whose queued work still completes. It refuses during a capture, and between an
 * exchange's start and its wait. */
slv_status slv_stream_destroy(slv_stream *stream);

/** Blocks until all the work queued on the stream is done. */
slv_status slv_stream_sync(slv_stream *stream);

/** Queues a copy between any two kinds of memory. The two ranges must not overlap. */
slv_status slv_memcpy(void *to, const void *from, size_t bytes, slv_stream *stream);

/** Queues the filling of device or pinned memory with one byte. */
slv_status slv_memset(void *to, int byte, size_t bytes, slv_stream *stream);

typedef void slv_host_function(const void *arguments);

/** Queues a host function with a copy of its arguments. It may call neither Selvage, HIP nor MPI.
 * On `host` and `strict` it is the way to run a kernel, and may touch device memory. */
slv_status slv_launch_host(slv_host_function *function, const void *arguments, size_t bytes,
                           slv_stream *stream);

/** Creates an event. Only a `timed` one measures time; an untimed one is cheaper to record. */
slv_status slv_event_create(slv_device *device, bool timed, slv_event **event);

/** Destroys an event. */
void slv_event_destroy(slv_event *event);

/** Makes the event stand for the work queued on `stream` so far. Until then it counts as done. */
slv_status slv_event_record(slv_event *event, slv_stream *stream);

/** Says whether the event's work is done, without blocking. */
slv_status slv_event_query(slv_event *event, bool *done);

/** Blocks until the event's work is done. */
slv_status slv_event_sync(slv_event *event);

/** Makes later work on `stream` wait for the work that the event stands for now. */
slv_status slv_stream_wait(slv_stream *stream, slv_event *event);

/** Blocks until two timed, recorded events are done, and gives the time between them. */
slv_status slv_event_elapsed(slv_event *start, slv_event *stop, double *seconds);

/** Turns a HIP or CUDA error code into a status and a message. Use it through SLV_HIP. */
slv_status slv_status_of_hip(int code, const char *call, const char *file, int line);

/** The status of one of your own HIP or CUDA calls, with its text, file and line in the message. */
#define SLV_HIP(call) slv_status_of_hip((int)(call), #call, __FILE__, __LINE__)

/** The status of your last kernel launch, as in `SLV_CHECK(SLV_LAST_LAUNCH())`. */
#define SLV_LAST_LAUNCH() SLV_HIP(hipGetLastError())

SLV_END_DECLS

#endif
