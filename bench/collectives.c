#include "coupled.h"

/* One reduction is too short to time. */
enum { BATCH = 100, BYTE = 0x3f };

typedef struct summand {
    const contest *how;
    double *array;
    int64_t count;
    slv_op op;
    double result;
} summand;

static void reduce_scalars(void *state)
{
    summand *work = state;
    for (int i = 0; i < BATCH; i++)
        SLV_CHECK(slv_reduce_f64(work->how->context, 1, SLV_SUM, &work->result));
}

static void reduce_by_hand(void *state)
{
    const double one = 1;
    for (int i = 0; i < BATCH; i++)
        MPI_Allreduce(&one, &((summand *)state)->result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void sum_array(void *state)
{
    summand *work = state;
    SLV_CHECK(slv_fold(work->how->context, work->array, work->count, SLV_F64, work->op, work->how->stream,
                       &work->result));
}

/* It reads one half and writes the other, and so moves as many bytes as a sum does. */
static void copy_array(void *state)
{
    const summand *work = state;
    SLV_CHECK(slv_memcpy(work->array + work->count / 2, work->array,
                         (size_t)(work->count / 2) * sizeof(double), work->how->stream));
    SLV_CHECK(slv_stream_sync(work->how->stream));
}

void time_collectives(const contest *how)
{
    slv_device *device = slv_context_device(how->context);
    const int64_t count = how->count ? how->count : slv_device_describe(device)->is_gpu ? 1 << 27 : 1 << 24;
    double *array = cli_alloc(device, SLV_MEMORY_DEVICE, (size_t)count * sizeof *array), each, us[5];
    SLV_CHECK(slv_memset(array, BYTE, (size_t)count * sizeof *array, how->stream));
    memset(&each, BYTE, sizeof each);
    summand scalar = {.how = how}, bare = scalar, plain = {how, array, count, .op = SLV_SUM}, exact = plain;
    exact.op = SLV_REPRODUCIBLE_SUM;
    const action actions[] = {{.run = reduce_scalars, .state = &scalar},
                              {.run = reduce_by_hand, .state = &bare},
                              {sum_array, &plain, timing_line_up, NULL},
                              {sum_array, &exact, timing_line_up, NULL},
                              {copy_array, &plain, timing_line_up, NULL}};
    timing_in_turns(actions, CLI_COUNT(actions), how->seconds, us);
    const double total = each * (double)(count * cli_nranks());
    cli_require(scalar.result == cli_nranks() && exact.result == total && plain.result > total * (1 - 1e-6) &&
                    plain.result < total * (1 + 1e-6),
                "a sum is wrong");
    contest_row(how, "scalar reduction", us[0] / BATCH, "MPI_Allreduce", us[1] / BATCH);
    contest_row(how, "device sum", us[2], "a copy of as many bytes", us[4]);
    contest_row(how, "reproducible sum", us[3], "device sum", us[2]);
    SLV_CHECK(slv_free(device, array));
}
