#include "native.h"

#include <hip/hip_runtime.h>

static __global__ void store(int *to, int value)
{
    *to = value;
}

void *native_stream_create(void)
{
    hipStream_t stream;
    SLV_CHECK(SLV_HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking)));
    return stream;
}

int *native_managed_int(void)
{
    int *managed;
    SLV_CHECK(SLV_HIP(hipMallocManaged(&managed, sizeof *managed)));
    return managed;
}

slv_status native_store(int *to, int value, int threads, slv_stream *stream)
{
    store<<<1, unsigned(threads), 0, static_cast<hipStream_t>(slv_stream_native(stream))>>>(to, value);
    return SLV_LAST_LAUNCH();
}

slv_status native_destroy(void *stream, int *managed)
{
    SLV_CHECK(SLV_HIP(hipFree(managed)));
    return SLV_HIP(hipStreamDestroy(static_cast<hipStream_t>(stream)));
}
