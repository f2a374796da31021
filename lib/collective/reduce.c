/* Reductions over the ranks, element by element. */
#include "collective/staging.h"

#include <math.h>

/* What MPI is to reduce. */
typedef struct recipe {
    MPI_Datatype type;
    MPI_Op op;
    int64_t size;
} recipe;

static slv_status find_op(slv_op op, MPI_Op *found)
{
    *found = op == SLV_SUM ? MPI_SUM : op == SLV_MIN ? MPI_MIN : MPI_MAX;
    if ((unsigned)op > SLV_MAX)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the operation must be SLV_SUM, SLV_MIN or SLV_MAX");
    return SLV_OK;
}

static slv_status find_type(slv_type type, MPI_Datatype *found)
{
    switch (type) {
    case SLV_U8: *found = MPI_UINT8_T; return SLV_OK;
    case SLV_U32: *found = MPI_UINT32_T; return SLV_OK;
    case SLV_U64: *found = MPI_UINT64_T; return SLV_OK;
    case SLV_I32: *found = MPI_INT32_T; return SLV_OK;
    case SLV_I64: *found = MPI_INT64_T; return SLV_OK;
    case SLV_F32: *found = MPI_FLOAT; return SLV_OK;
    case SLV_F64: *found = MPI_DOUBLE; return SLV_OK;
    default: return SLVI_FAIL(SLV_ERR_ARGUMENT, "only numbers can be reduced, such as SLV_F64 or SLV_I32");
    }
}

/* MPI's minimum and maximum may lose a NaN. So floats travel as integers in the same order, with NaN as the
 * winner. Applied again, the conversion undoes itself. */
static void order_as_integers(char *values, int64_t count, slv_type type, slv_op op, bool outwards)
{
#define CONVERT(real, whole, least, most) \
    for (char *at = values; at < values + count * (int64_t)sizeof(real); at += sizeof(real)) { \
        real value; \
        whole bits; \
        memcpy(&value, at, sizeof value); \
        memcpy(&bits, at, sizeof bits); \
        bits = outwards && isnan(value) ? (op == SLV_MIN ? (least) : (most)) \
               : bits < 0               ? bits ^ (most) \
                                        : bits; \
        memcpy(at, &bits, sizeof bits); \
    }
    if (type == SLV_F64)
        CONVERT(double, int64_t, INT64_MIN, INT64_MAX)
    else
        CONVERT(float, int32_t, INT32_MIN, INT32_MAX)
}

static slv_status reduce_in_place(const slvi_comm *comm, char *values, int64_t count, recipe how)
{
    const int64_t at_once = slvi_max(comm->message_bytes / how.size, 1);
    for (int64_t at = 0; comm->size > 1 && at < count; at += at_once)
        SLVI_TRY(SLVI_MPI(MPI_Allreduce(MPI_IN_PLACE, values + at * how.size,
                                        (int)slvi_min(count - at, at_once), how.type, how.op, comm->setup)));
    return SLV_OK;
}

static slv_status reduce_numbers(const slvi_comm *comm, char *values, int64_t count, slv_type type, slv_op op,
                                 recipe how)
{
    if (op == SLV_SUM || (type != SLV_F64 && type != SLV_F32) || count == 0)
        return reduce_in_place(comm, values, count, how);
    how.type = type == SLV_F64 ? MPI_INT64_T : MPI_INT32_T;
    order_as_integers(values, count, type, op, true);
    const slv_status status = reduce_in_place(comm, values, count, how);
    order_as_integers(values, count, type, op, false);
    return status;
}

static slv_status reduce_scalar(slv_context *context, void *value, slv_type type, slv_op op, void *result)
{
    SLVI_NEED(context);
    SLVI_NEED(result);
    SLVI_TRY(slvi_comm_check(&context->comm));
    const bool as_integer = type == SLV_F64 && op != SLV_SUM;
    MPI_Op how;
    SLVI_TRY(find_op(op, &how));
    if (context->comm.size == 1) {
        memcpy(result, value, sizeof(int64_t));
        return SLV_OK;
    }
    if (as_integer)
        order_as_integers(value, 1, type, op, true);
    MPI_Datatype sent = type == SLV_F64 && !as_integer ? MPI_DOUBLE : MPI_INT64_T;
    SLVI_TRY(SLVI_MPI(MPI_Allreduce(value, result, 1, sent, how, context->comm.setup)));
    if (as_integer)
        order_as_integers(result, 1, type, op, false);
    return SLV_OK;
}

slv_status slv_reduce_f64(slv_context *context, double value, slv_op op, double *result)
{
    return reduce_scalar(context, &value, SLV_F64, op, result);
}

slv_status slv_reduce_i64(slv_context *context, int64_t value, slv_op op, int64_t *result)
{
    return reduce_scalar(context, &value, SLV_I64, op, result);
}

static slv_status open_views(slv_context *context, const void *values, int64_t count, const int64_t *sizes,
                             slv_stream **stream, void *results, slvi_view *views)
{
    if (count < 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the count is %" PRId64, count);
    SLVI_TRY(slvi_staging_stream(context, stream));
    SLVI_TRY(slvi_view_open(context, SLV_SEND, values, (size_t)slvi_times(count, sizes[SLV_SEND]), "values",
                            *stream, &views[SLV_SEND]));
    return slvi_view_open(context, SLV_RECV, results, (size_t)slvi_times(count, sizes[SLV_RECV]),
                          "the array for the results", *stream, &views[SLV_RECV]);
}

slv_status slv_reduce(slv_context *context, const void *values, int64_t count, slv_type type, slv_op op,
                      slv_stream *stream, void *results)
{
    SLVI_NEED(context);
    recipe how = {.size = slv_type_size(type)};
    slvi_view views[2] = {{0}};
    slv_status status = find_op(op, &how.op);
    if (status == SLV_OK)
        status = find_type(type, &how.type);
    if (status == SLV_OK)
        status = open_views(context, values, count, (int64_t[]){how.size, how.size}, &stream, results, views);
    const slvi_uniform uniforms[] = {
        {"the count", count, true}, {"the type", type, false}, {"the operation", op, false}};
    SLVI_TRY(slvi_agree_on(&context->comm, status, uniforms, SLVI_COUNT(uniforms)));
    if (count > 0 && views[SLV_RECV].host != views[SLV_SEND].host)
        memmove(views[SLV_RECV].host, views[SLV_SEND].host, views[SLV_SEND].bytes);
    SLVI_TRY(reduce_numbers(&context->comm, views[SLV_RECV].host, count, type, op, how));
    return slvi_agree(&context->comm, slvi_view_store(&views[SLV_RECV], stream));
}

static bool beats(double a, int a_rank, double b, int b_rank)
{
    if (isnan(a) != isnan(b))
        return isnan(a);
    return a > b || (!(a < b) && a_rank < b_rank);
}

static void join_summaries(void *in, void *in_out, int *count, MPI_Datatype *type SLVI_UNUSED)
{
    const slv_summary *a = in;
    for (slv_summary *b = in_out; b < (slv_summary *)in_out + *count; a++, b++) {
        b->sum += a->sum;
        if (beats(-a->min, a->min_rank, -b->min, b->min_rank)) {
            b->min = a->min;
            b->min_rank = a->min_rank;
        }
        if (beats(a->max, a->max_rank, b->max, b->max_rank)) {
            b->max = a->max;
            b->max_rank = a->max_rank;
        }
    }
}

static slv_status reduce_summaries(const slvi_comm *comm, slv_summary *summaries, int64_t count)
{
    recipe how = {.size = sizeof *summaries};
    SLVI_TRY(SLVI_MPI(MPI_Type_contiguous((int)how.size, MPI_BYTE, &how.type)));
    slv_status status = SLVI_MPI(MPI_Type_commit(&how.type));
    if (status == SLV_OK)
        status = SLVI_MPI(MPI_Op_create(join_summaries, true, &how.op));
    if (status == SLV_OK) {
        status = reduce_in_place(comm, (char *)summaries, count, how);
        MPI_Op_free(&how.op);
    }
    MPI_Type_free(&how.type);
    return status;
}

slv_status slv_summarise(slv_context *context, const double *values, int64_t count, slv_stream *stream,
                         slv_summary *summaries)
{
    SLVI_NEED(context);
    const slvi_comm *comm = &context->comm;
    slvi_view views[2] = {{0}};
    const slv_status status = open_views(
        context, values, count, (int64_t[]){sizeof *values, sizeof *summaries}, &stream, summaries, views);
    SLVI_TRY(slvi_agree_on(comm, status, &(slvi_uniform){"the count", count, true}, 1));
    slv_summary *all = (slv_summary *)views[SLV_RECV].host;
    for (int64_t i = 0; i < count; i++) {
        const double value = ((const double *)views[SLV_SEND].host)[i];
        all[i] = (slv_summary){value, value, 0, value, comm->rank, comm->rank};
    }
    if (comm->size > 1)
        SLVI_TRY(reduce_summaries(comm, all, count));
    for (int64_t i = 0; i < count; i++)
        all[i].mean = all[i].sum / comm->size;
    return slvi_agree(&context->comm, slvi_view_store(&views[SLV_RECV], stream));
}
