#include "step.h"

#include <hip/hip_runtime.h>

constexpr int BLOCK = 256;

static __global__ void kernel(const step work)
{
    int64_t site = work.first + int64_t(blockIdx.x) * BLOCK + threadIdx.x;
    if (site < work.end)
        update_site(&work, site, 0, work.nspecies);
}

void step_on_gpu(const step *work, slv_stream *stream)
{
    auto blocks = unsigned((work->end - work->first + BLOCK - 1) / BLOCK);
    kernel<<<blocks, BLOCK, 0, static_cast<hipStream_t>(slv_stream_native(stream))>>>(*work);
    SLV_CHECK(SLV_LAST_LAUNCH());
}
