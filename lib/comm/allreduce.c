/* An allreduce that can time out.
 *
 * MPI's blocking allreduce cannot, and its non-blocking one is several times slower for a few values and
 * cannot be cancelled. So a short one is done here by recursive doubling, with point-to-point messages. */
#include "comm/comm.h"

enum { MAX_SHORT_BYTES = 2048 };

static slv_status test_both(void *requests, bool *both_done)
{
    int done;
    SLVI_TRY(SLVI_MPI(MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE)));
    *both_done = done;
    return SLV_OK;
}

/* Sends the own record to `to`, and receives one from `from`. Either may be MPI_PROC_NULL. */
static slv_status send_and_receive(const slvi_comm *comm, const slvi_record *record, int to, int from)
{
    MPI_Request requests[2], *send = &requests[0], *receive = &requests[1];
    SLVI_TRY(SLVI_MPI(
        MPI_Isend(record->own, (int)record->bytes, MPI_BYTE, to, SLVI_REDUCTION_TAG, comm->control, send)));
    SLVI_TRY(SLVI_MPI(MPI_Irecv(record->received, (int)record->room, MPI_BYTE, from, SLVI_REDUCTION_TAG,
                                comm->control, receive)));
    const slv_status status = slvi_comm_wait_for_ranks(comm, &(slvi_wait){test_both, .subject = requests},
                                                       from == MPI_PROC_NULL ? to : from);
    if (status != SLV_OK && *receive != MPI_REQUEST_NULL) {
        MPI_Cancel(receive);
        MPI_Wait(receive, MPI_STATUS_IGNORE);
    }
    if (status != SLV_OK && *send != MPI_REQUEST_NULL)
        MPI_Request_free(send);
    return status;
}

/* Both ends put the lower rank's record first, so that they get the same bits even from two NaNs. */
static slv_status combine_with(const slvi_comm *comm, const slvi_record *record, int partner, bool both_ways)
{
    SLVI_TRY(send_and_receive(comm, record, both_ways ? partner : MPI_PROC_NULL, partner));
    if (comm->rank < partner) {
        record->combine(record->own, record->received, record->data);
    } else {
        record->combine(record->received, record->own, record->data);
        memcpy(record->own, record->received, record->bytes);
    }
    return SLV_OK;
}

/* Each rank beyond the largest power of two has a rank below that act for it. */
slv_status slvi_comm_allreduce_record(const slvi_comm *comm, const slvi_record *record)
{
    SLVI_TRY(slvi_comm_check(comm));
    int power = 1;
    while (power <= comm->size / 2)
        power *= 2;
    if (comm->rank >= power) {
        SLVI_TRY(send_and_receive(comm, record, comm->rank - power, comm->rank - power));
        memcpy(record->own, record->received, record->bytes);
        return SLV_OK;
    }
    const bool acts_for_another = comm->rank < comm->size - power;
    if (acts_for_another)
        SLVI_TRY(combine_with(comm, record, comm->rank + power, false));
    for (int distance = 1; distance < power; distance *= 2)
        SLVI_TRY(combine_with(comm, record, comm->rank ^ distance, true));
    return acts_for_another ? send_and_receive(comm, record, comm->rank + power, MPI_PROC_NULL) : SLV_OK;
}

typedef struct mpi_reduction {
    int count;
    MPI_Datatype type;
    MPI_Op op;
} mpi_reduction;

static void combine_by_mpi(void *into, const void *other, const void *data)
{
    const mpi_reduction *how = data;
    MPI_Reduce_local(other, into, how->count, how->type, how->op);
}

slv_status slvi_comm_allreduce_as(const slvi_comm *comm, void *values, int count, MPI_Datatype type,
                                  size_t size, MPI_Op op)
{
    /* A long one is MPI's, once an empty one has shown that every rank has come. */
    const bool is_short = (size_t)count * size <= MAX_SHORT_BYTES;
    max_align_t received[MAX_SHORT_BYTES / sizeof(max_align_t)];
    const mpi_reduction how = {is_short ? count : 0, type, op};
    const slvi_record record = {values,          received,       (size_t)how.count * size,
                                sizeof received, combine_by_mpi, &how};
    SLVI_TRY(slvi_comm_allreduce_record(comm, &record));
    if (is_short || comm->size == 1)
        return SLV_OK;
    MPI_Request request;
    SLVI_TRY(SLVI_MPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm->setup, &request)));
    return slvi_comm_wait(comm, 1, &request);
}
