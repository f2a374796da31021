/* Sizes go first, by non-blocking consensus. Data follows only once every rank has room for it, so
 * that running out of memory is an agreed error and never a message that nobody receives. */
#include "comm/sparse_exchange.h"

#include "base/sort.h"

slv_status slvi_messages_add_view(slvi_messages *list, int rank, int64_t bytes, void *data)
{
    SLVI_TRY(slvi_grow(&list->items, list->count, sizeof *list->items));
    list->items[list->count++] = (slvi_message){rank, bytes, data};
    return SLV_OK;
}

static slv_status make_room(slvi_message *message)
{
    message->data = slvi_calloc(message->bytes, 1);
    return message->data ? SLV_OK : SLV_ERR_MEMORY;
}

slv_status slvi_messages_add(slvi_messages *list, int rank, int64_t bytes, void *pointer_address)
{
    SLVI_TRY(slvi_messages_add_view(list, rank, bytes, NULL));
    slvi_message *message = &list->items[list->count - 1];
    SLVI_TRY(make_room(message));
    memcpy(pointer_address, &message->data, sizeof message->data);
    return SLV_OK;
}

slv_status slvi_messages_allocate(slvi_messages *in)
{
    for (int i = 0; i < in->count; i++)
        SLVI_TRY(make_room(&in->items[i]));
    return SLV_OK;
}

slv_status slvi_group_by_rank(const int64_t *ranks, int64_t count, int64_t **order, slvi_messages *notes)
{
    SLVI_TRY(slvi_sort_order(ranks, count, order));
    for (int64_t i = 0; i < count; i++) {
        const int rank = (int)ranks[(*order)[i]];
        if (notes->count == 0 || notes->items[notes->count - 1].rank != rank)
            SLVI_TRY(slvi_messages_add_view(notes, rank, 0, NULL));
        notes->items[notes->count - 1].bytes++;
    }
    return SLV_OK;
}

void slvi_messages_free(slvi_messages *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->items[i].data);
    free(list->items);
    *list = (slvi_messages){0};
}

/* One rank's part in the exchange of sizes. */
typedef struct consensus {
    const slvi_comm *comm;
    slvi_messages *in;
    slv_status local; /* Whether this rank has had room to note every size. */
    MPI_Request *sends, barrier;
    int nsends, ncompleted;
} consensus;

/* Receives one size, if one has come. It does so even after a failure, to release the sender. */
static slv_status receive_size(consensus *state)
{
    MPI_Comm control = state->comm->control;
    int waiting;
    MPI_Status envelope;
    SLVI_TRY(SLVI_MPI(MPI_Iprobe(MPI_ANY_SOURCE, SLVI_SIZE_TAG, control, &waiting, &envelope)));
    if (!waiting)
        return SLV_OK;
    int64_t bytes;
    SLVI_TRY(SLVI_MPI(
        MPI_Recv(&bytes, 1, MPI_INT64_T, envelope.MPI_SOURCE, SLVI_SIZE_TAG, control, MPI_STATUS_IGNORE)));
    if (state->local == SLV_OK)
        state->local = slvi_messages_add_view(state->in, envelope.MPI_SOURCE, bytes, NULL);
    return SLV_OK;
}

/* A synchronous send completes only when it has been received. A rank joins the barrier when all of its own
 * have, so once the barrier completes, no size is left on its way. */
static slv_status is_reached(void *subject, bool *reached)
{
    consensus *state = subject;
    SLVI_TRY(receive_size(state));
    int done = 1;
    for (; done && state->ncompleted < state->nsends; state->ncompleted += !!done)
        SLVI_TRY(SLVI_MPI(MPI_Test(&state->sends[state->ncompleted], &done, MPI_STATUS_IGNORE)));
    if (done && state->barrier == MPI_REQUEST_NULL)
        SLVI_TRY(SLVI_MPI(MPI_Ibarrier(state->comm->setup, &state->barrier)));
    if (done)
        SLVI_TRY(SLVI_MPI(MPI_Test(&state->barrier, &done, MPI_STATUS_IGNORE)));
    *reached = done;
    return SLV_OK;
}

static slv_status send_sizes(const slvi_comm *comm, slv_status local, const slvi_messages *out,
                             slvi_messages *in, MPI_Request *sends)
{
    consensus state = {comm, in, local, sends, MPI_REQUEST_NULL, .nsends = local == SLV_OK ? out->count : 0};
    for (int i = 0; i < state.nsends; i++)
        SLVI_TRY(SLVI_MPI(MPI_Issend(&out->items[i].bytes, 1, MPI_INT64_T, out->items[i].rank, SLVI_SIZE_TAG,
                                     comm->control, &sends[i])));
    SLVI_TRY(slvi_comm_wait_for_ranks(comm, &(slvi_wait){is_reached, .subject = &state}, -1));
    return state.local;
}

static int by_rank(const void *a, const void *b)
{
    return ((const slvi_message *)a)->rank - ((const slvi_message *)b)->rank;
}

slv_status slvi_exchange_sizes(const slvi_comm *comm, slv_status status, const slvi_messages *out,
                               slvi_messages *in)
{
    SLVI_TRY(slvi_comm_check(comm));
    if (comm->serial)
        return status == SLV_OK && out->count ? slvi_messages_add_view(in, 0, out->items->bytes, NULL)
                                              : status;
    MPI_Request *requests = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(requests, out->count);
    status = send_sizes(comm, status, out, in, requests);
    free(requests);
    if (in->count > 1)
        qsort(in->items, (size_t)in->count, sizeof *in->items, by_rank);
    return status;
}

static int64_t count_parts(const slvi_comm *comm, const slvi_messages *list)
{
    int64_t parts = 0;
    for (int i = 0; i < list->count; i++)
        parts += (list->items[i].bytes + comm->message_bytes - 1) / comm->message_bytes;
    return parts;
}

/* A message to this rank itself is left in `own`. */
static slv_status post(const slvi_comm *comm, const slvi_messages *list, bool send, MPI_Request **next,
                       slvi_message *own)
{
    for (int i = 0; i < list->count; i++) {
        const slvi_message *message = &list->items[i];
        if (message->rank == comm->rank)
            *own = *message;
        for (int64_t at = 0; message->rank != comm->rank && at < message->bytes; at += comm->message_bytes) {
            char *data = (char *)message->data + at;
            int bytes = (int)slvi_min(message->bytes - at, comm->message_bytes);
            MPI_Request *request = (*next)++;
            SLVI_TRY(send ? SLVI_MPI(MPI_Isend(data, bytes, MPI_BYTE, message->rank, SLVI_DATA_TAG,
                                               comm->control, request))
                          : SLVI_MPI(MPI_Irecv(data, bytes, MPI_BYTE, message->rank, SLVI_DATA_TAG,
                                               comm->control, request)));
        }
    }
    return SLV_OK;
}

static slv_status transfer(const slvi_comm *comm, const slvi_messages *out, const slvi_messages *in,
                           MPI_Request *requests)
{
    MPI_Request *next = requests;
    slvi_message to = {0}, from = {0};
    SLVI_TRY(post(comm, in, false, &next, &to));
    SLVI_TRY(post(comm, out, true, &next, &from));
    if (to.data && from.data)
        memcpy(to.data, from.data, (size_t)to.bytes);
    return slvi_comm_wait(comm, (int)(next - requests), requests);
}

slv_status slvi_exchange_data_agreed(const slvi_comm *comm, slv_status status, const slvi_messages *out,
                                     const slvi_messages *in)
{
    MPI_Request *requests = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(requests, count_parts(comm, out) + count_parts(comm, in));
    /* This also keeps the next round's sizes away from a rank that is still in this one. */
    status = slvi_agree(comm, status);
    if (status == SLV_OK)
        status = transfer(comm, out, in, requests);
    free(requests);
    return status;
}

slv_status slvi_neighbour_exchange(const slvi_comm *comm, slv_status status, const int *peers, int npeers,
                                   const void *out, void *in, size_t item_bytes)
{
    slvi_messages sent = {0}, received = {0};
    for (int i = 0; status == SLV_OK && i < npeers; i++) {
        status = slvi_messages_add_view(&sent, peers[i], (int64_t)item_bytes,
                                        (char *)out + (size_t)i * item_bytes);
        if (status == SLV_OK)
            status = slvi_messages_add_view(&received, peers[i], (int64_t)item_bytes,
                                            (char *)in + (size_t)i * item_bytes);
    }
    status = slvi_exchange_data(comm, status, &sent, &received);
    free(received.items);
    free(sent.items);
    return status;
}
