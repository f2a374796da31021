/* Folds: each block strides through the array, and leaves one partial result. */
#include "runtime.h"

namespace {

constexpr int DEPTH = 4; /* Loads that a thread has in flight. */

template <slvi_fold_kind KIND, bool SINGLE> __device__ slvi_partial fold_own_terms(const slvi_fold &fold)
{
    const int64_t threads = int64_t(gridDim.x) * SLVI_BLOCK;
    slvi_partial own = slvi_partial_empty(KIND);
    int64_t i = int64_t(blockIdx.x) * SLVI_BLOCK + threadIdx.x;
    for (; i + (DEPTH - 1) * threads < fold.count; i += DEPTH * threads) {
        double terms[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            terms[d] = slvi_term(fold.x, nullptr, SINGLE, i + d * threads);
        if (fold.y) {
#pragma unroll
            for (int d = 0; d < DEPTH; d++)
                terms[d] *= slvi_term(fold.y, nullptr, SINGLE, i + d * threads);
        }
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            slvi_partial_add(&own, KIND, fold.scale, terms[d]);
    }
    for (; i < fold.count; i += threads)
        slvi_partial_add(&own, KIND, fold.scale, slvi_term(fold.x, fold.y, SINGLE, i));
    return own;
}

template <slvi_fold_kind KIND> __global__ void __launch_bounds__(SLVI_BLOCK) run_fold(const slvi_fold fold)
{
    __shared__ slvi_partial partials[SLVI_BLOCK];
    partials[threadIdx.x] =
        fold.single ? fold_own_terms<KIND, true>(fold) : fold_own_terms<KIND, false>(fold);
    for (unsigned half = SLVI_BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            slvi_partial_join(&partials[threadIdx.x], KIND, &partials[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        fold.partials[blockIdx.x] = partials[0];
}

const void *kernel_for(int kind)
{
    return reinterpret_cast<const void *>(kind == SLVI_FOLD_SUM     ? run_fold<SLVI_FOLD_SUM>
                                          : kind == SLVI_FOLD_RANGE ? run_fold<SLVI_FOLD_RANGE>
                                                                    : run_fold<SLVI_FOLD_LIMBS>);
}

} // namespace

slv_status slvi_hip_load_folds()
{
    hipFuncAttributes facts;
    for (int kind = SLVI_FOLD_SUM; kind <= SLVI_FOLD_LIMBS; kind++)
        SLVI_TRY(SLVI_HIP(hipFuncGetAttributes(&facts, kernel_for(kind))));
    return SLV_OK;
}

slv_status slvi_hip_fold(const slvi_fold *fold, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    void *arguments[] = {const_cast<slvi_fold *>(fold)};
    return SLVI_HIP(hipLaunchKernel(kernel_for(fold->kind), dim3(unsigned(fold->npartials)), dim3(SLVI_BLOCK),
                                    arguments, 0, native(stream)));
}
