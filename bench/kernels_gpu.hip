#include "kernels.h"

#include <hip/hip_runtime.h>

constexpr int BLOCK = 256;

static __global__ void copy_list(const list_copy work)
{
    int i = int(blockIdx.x * BLOCK + threadIdx.x);
    if (i >= work.count)
        return;
    if (work.unpack)
        work.field[work.offsets[i]] = work.buffer[i];
    else
        work.buffer[i] = work.field[work.offsets[i]];
}

void launch_list_copy_on_gpu(const list_copy *work, slv_stream *stream)
{
    copy_list<<<unsigned(work->count / BLOCK + 1), BLOCK, 0,
                static_cast<hipStream_t>(slv_stream_native(stream))>>>(*work);
    SLV_CHECK(SLV_LAST_LAUNCH());
}
