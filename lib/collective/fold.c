/* From every rank's array to one number.
 *
 * The reproducible sum takes two passes. The first finds the largest term anywhere; the second writes each
 * term in fixed point on that scale, and adds integers. */
#include "collective/staging.h"

#include <math.h>

enum { TERMS_WORTH_A_THREAD = 1 << 15, GPU_TERMS_A_BLOCK = 4 * SLVI_BLOCK, BLOCKS_A_PROCESSOR = 8 };

#define MAX_TERMS (INT64_C(1) << 40)

typedef struct job {
    slv_context *context;
    slv_stream *stream;
    slvi_fold fold;
} job;

static slv_status find_device(job *work, const void *array, const char *what, slv_device **device)
{
    const size_t size = work->fold.single ? sizeof(float) : sizeof(double);
    if (!array || (uintptr_t)array % size != 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is %s", what,
                         array ? "not aligned as its type must be" : "NULL");
    slv_memory kind, last;
    SLVI_TRY(slv_memory_of(work->context->device, array, &kind));
    SLVI_TRY(slv_memory_of(work->context->device, (const char *)array + (size_t)work->fold.count * size - 1,
                           &last));
    if (kind != SLV_MEMORY_HOST && last == SLV_MEMORY_HOST)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s has fewer than %" PRId64 " elements", what, work->fold.count);
    *device = kind == SLV_MEMORY_HOST ? work->context->host : work->context->device;
    return SLV_OK;
}

static slv_status prepare(job *work, bool products, slv_type type, slv_op op)
{
    slvi_fold *fold = &work->fold;
    if (type != SLV_F64 && type != SLV_F32)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the type must be SLV_F64 or SLV_F32");
    if ((unsigned)op > SLV_REPRODUCIBLE_SUM)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%d is not an slv_op", (int)op);
    if (fold->count < 0 || fold->count > MAX_TERMS)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the count is %" PRId64 "; give 0 to 2^40", fold->count);
    SLVI_TRY(slvi_staging_stream(work->context, &work->stream));
    if (fold->count == 0)
        return SLV_OK;
    slv_device *device, *other;
    SLVI_TRY(find_device(work, fold->x, "x", &device));
    SLVI_TRY(find_device(work, products ? fold->y : fold->x, "y", &other));
    if (other != device)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "one of x and y is ordinary host memory, and the other is not");
    if (device != work->stream->device)
        work->stream = slv_default_stream(device);
    const slv_device_info *info = &device->info;
    const int64_t wanted = 1 + fold->count / (info->is_gpu ? GPU_TERMS_A_BLOCK : TERMS_WORTH_A_THREAD);
    const int64_t most = (int64_t)info->processors * (info->is_gpu ? BLOCKS_A_PROCESSOR : 1);
    fold->npartials = (int)slvi_max(slvi_min(wanted, most), 1 + (fold->count >> 30));
    return slvi_staging_reserve(work->context, SLV_RECV, (size_t)fold->npartials * sizeof(slvi_partial),
                                (char **)&fold->partials);
}

static slv_status run(job *work, slvi_fold_kind kind)
{
    work->fold.kind = kind;
    if (work->fold.npartials == 0)
        return SLV_OK;
    SLVI_TRY(work->stream->device->backend->fold(&work->fold, work->stream));
    return slv_stream_sync(work->stream);
}

static slvi_partial join_partials(const slvi_fold *fold)
{
    slvi_partial all = slvi_partial_empty(fold->kind);
    for (int i = 0; i < fold->npartials; i++)
        slvi_partial_join(&all, fold->kind, &fold->partials[i]);
    return all;
}

/* MPI's maximum may lose a NaN, so that travels as a flag. */
static slv_status global_range(const job *work, double *least, double *most)
{
    const slvi_comm *comm = &work->context->comm;
    const slvi_partial own = join_partials(&work->fold);
    double range[] = {own.value, own.negated, isnan(own.value) != 0};
    if (comm->size > 1)
        SLVI_TRY(SLVI_MPI(
            MPI_Allreduce(MPI_IN_PLACE, range, SLVI_COUNT(range), MPI_DOUBLE, MPI_MAX, comm->setup)));
    *most = range[2] > 0 ? NAN : range[0];
    *least = range[2] > 0 ? NAN : -range[1];
    return SLV_OK;
}

/* Leaves each limb but the first within half of its range. */
static void carry(int64_t *limbs)
{
    const int64_t base = INT64_C(1) << SLVI_LIMB_BITS;
    for (int i = SLVI_LIMBS; i > 0; i--) {
        const int64_t carried = (limbs[i] + base / 2) >> SLVI_LIMB_BITS;
        limbs[i] -= carried * base;
        limbs[i - 1] += carried;
    }
}

static slv_status sum_in_fixed_point(job *work, double largest, double *result)
{
    int exponent;
    frexp(largest, &exponent);
    const int shift = SLVI_LIMB_BITS - exponent;
    work->fold.scale[0] = ldexp(1, shift / 2);
    work->fold.scale[1] = ldexp(1, shift - shift / 2);
    SLVI_TRY(slvi_agree(&work->context->comm, run(work, SLVI_FOLD_LIMBS)));
    int64_t limbs[1 + SLVI_LIMBS] = {0};
    for (int part = 0; part < work->fold.npartials; part++) {
        for (int i = 0; i < SLVI_LIMBS; i++)
            limbs[1 + i] += (int64_t)work->fold.partials[part].limbs[i];
        carry(limbs);
    }
    SLVI_TRY(slvi_comm_allreduce(&work->context->comm, limbs, SLVI_COUNT(limbs), MPI_SUM));
    carry(limbs);
    double sum = 0;
    for (int i = SLVI_LIMBS; i >= 0; i--)
        sum = ldexp(sum, -SLVI_LIMB_BITS) + (double)limbs[i];
    *result = ldexp(sum, exponent);
    return SLV_OK;
}

static slv_status fold_all(job *work, bool products, slv_type type, slv_op op, double *result)
{
    slv_status status =
        result ? prepare(work, products, type, op) : SLVI_FAIL(SLV_ERR_ARGUMENT, "result is NULL");
    if (status == SLV_OK)
        status = run(work, op == SLV_SUM ? SLVI_FOLD_SUM : SLVI_FOLD_RANGE);
    SLVI_TRY(slvi_agree_on(&work->context->comm, status, &(slvi_uniform){"the operation", op, false}, 1));
    if (op == SLV_SUM)
        return slv_reduce_f64(work->context, join_partials(&work->fold).value, SLV_SUM, result);
    double least, most;
    SLVI_TRY(global_range(work, &least, &most));
    if (op != SLV_REPRODUCIBLE_SUM)
        *result = op == SLV_MIN ? least : most;
    else if (least > most)
        *result = 0;
    else if (!isfinite(least) || !isfinite(most))
        *result = isnan(least + most) ? NAN : least + most;
    else
        return sum_in_fixed_point(work, fmax(most, -least), result);
    return SLV_OK;
}

slv_status slv_fold(slv_context *context, const void *x, int64_t count, slv_type type, slv_op op,
                    slv_stream *stream, double *result)
{
    SLVI_NEED(context);
    job work = {context, stream, {.x = x, .count = count, .single = type == SLV_F32}};
    return fold_all(&work, false, type, op, result);
}

slv_status slv_dot(slv_context *context, const void *x, const void *y, int64_t count, slv_type type,
                   slv_op op, slv_stream *stream, double *result)
{
    SLVI_NEED(context);
    job work = {context, stream, {.x = x, .y = y, .count = count, .single = type == SLV_F32}};
    return fold_all(&work, true, type, op, result);
}
