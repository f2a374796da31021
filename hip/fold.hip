/* Folds: each block takes a share of one field, and leaves one partial result. */
#include "fold.h"

namespace {

constexpr int DEPTH = 4; /* Loads that a thread has in flight. */

/* Adds the terms `first`, `first + step`... below `end` of one box of a field. `offset_of` finds a term. */
template <slv_op OP, bool SINGLE, typename Index, typename OffsetOf>
__device__ void add_terms(const slvi_fold &fold, int box, unsigned field, Index first, Index step, Index end,
                          OffsetOf offset_of, slvi_partial &own)
{
    const void *x = slvi_operand_at(&fold.x, box, field);
    const void *y = fold.products ? slvi_operand_at(&fold.y, box, field) : nullptr;
    for (; first + (DEPTH - 1) * step < end; first += DEPTH * step) {
        int64_t offsets[DEPTH];
        double terms[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; d++) {
            offsets[d] = offset_of(first + Index(d) * step);
            terms[d] = slvi_element(x, SINGLE, offsets[d]);
        }
        if (y) {
#pragma unroll
            for (int d = 0; d < DEPTH; d++)
                terms[d] *= slvi_element(y, SINGLE, offsets[d]);
        }
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            slvi_partial_add(&own, OP, terms[d]);
    }
    for (; first < end; first += step) {
        const int64_t offset = offset_of(first);
        const double term = slvi_element(x, SINGLE, offset);
        slvi_partial_add(&own, OP, y ? term * slvi_element(y, SINGLE, offset) : term);
    }
}

template <slv_op OP, bool SINGLE, bool TILED> __device__ slvi_partial fold_own_terms(const slvi_fold &fold)
{
    const unsigned field = blockIdx.x / unsigned(fold.npartials);
    const int64_t share = blockIdx.x % unsigned(fold.npartials);
    slvi_partial own = slvi_partial_empty(OP);
    if (!TILED)
        add_terms<OP, SINGLE, int64_t>(
            fold, 0, field, share * SLVI_BLOCK + threadIdx.x, int64_t(fold.npartials) * SLVI_BLOCK,
            fold.count, [](int64_t index) { return index; }, own);
    for (int64_t t = share; TILED && t < fold.ntiles; t += fold.npartials) {
        const slvi_tile tile = fold.tiles[t];
        const slvi_fold_region region = fold.regions[tile.segment];
        const uint32_t tile_end = tile.first_word + SLVI_FOLD_TILE;
        add_terms<OP, SINGLE, uint32_t>(
            fold, region.box, field, tile.first_word + threadIdx.x, SLVI_BLOCK,
            tile_end < region.terms ? tile_end : region.terms,
            [&](uint32_t index) { return slvi_term_offset(&region, fold.list, index); }, own);
    }
    return own;
}

template <slv_op OP, bool TILED> __global__ void __launch_bounds__(SLVI_BLOCK) run_fold(const slvi_fold fold)
{
    __shared__ slvi_partial partials[SLVI_BLOCK];
    partials[threadIdx.x] =
        fold.single ? fold_own_terms<OP, true, TILED>(fold) : fold_own_terms<OP, false, TILED>(fold);
    for (unsigned half = SLVI_BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            slvi_partial_join(&partials[threadIdx.x], OP, partials[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        fold.partials[blockIdx.x] = partials[0];
}

template <bool TILED> const void *kernel_for(int op)
{
    return reinterpret_cast<const void *>(op == SLV_SUM   ? run_fold<SLV_SUM, TILED>
                                          : op == SLV_MIN ? run_fold<SLV_MIN, TILED>
                                          : op == SLV_MAX ? run_fold<SLV_MAX, TILED>
                                                          : run_fold<SLV_REPRODUCIBLE_SUM, TILED>);
}

} // namespace

slv_status slvi_hip_load_folds()
{
    hipFuncAttributes facts;
    for (int op = SLV_SUM; op <= SLV_REPRODUCIBLE_SUM; op++) {
        SLVI_TRY(SLVI_HIP(hipFuncGetAttributes(&facts, kernel_for<false>(op))));
        SLVI_TRY(SLVI_HIP(hipFuncGetAttributes(&facts, kernel_for<true>(op))));
    }
    return SLV_OK;
}

slv_status slvi_hip_fold(const slvi_fold *fold, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    void *arguments[] = {const_cast<slvi_fold *>(fold)};
    const void *kernel = fold->ntiles > 0 ? kernel_for<true>(fold->op) : kernel_for<false>(fold->op);
    const dim3 blocks(unsigned(fold->nfields * fold->npartials));
    return SLVI_HIP(hipLaunchKernel(kernel, blocks, dim3(SLVI_BLOCK), arguments, 0, native(stream)));
}
