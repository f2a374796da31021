#include "kernels.h"

static __global__ void rows(const row_work work)
{
    extern __shared__ double shared[];
    const slv_lane lane = slv_lane_of(work.shape, blockIdx.x, int(threadIdx.x));
    multiply(&work, lane, shared);
    __syncthreads();
    finish(&work, lane, shared);
}

void rows_on_gpu(const row_work *work, void *stream)
{
    const slv_shape shape = work->shape;
    rows<<<unsigned(slv_shape_groups(shape)), unsigned(shape.threads),
           size_t(shape.shared_count) * sizeof(double), static_cast<hipStream_t>(stream)>>>(*work);
    SLV_CHECK(SLV_LAST_LAUNCH());
}
