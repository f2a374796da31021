/* Sizes go first, by non-blocking consensus. Data follows only once every rank has room for it, so
 * that running out of memory is an agreed error and never a message that nobody receives. */
#include "comm/mail.h"

enum { SIZE_TAG, DATA_TAG, PIECE_BYTES = 1 << 30 };

slv_status slvi_mail_add(slvi_mail *mail, int rank, int64_t bytes, void *pointer_address)
{
    SLVI_TRY(slvi_grow(&mail->letters, mail->count, sizeof *mail->letters));
    char *data;
    SLVI_TRY(SLVI_NEW(data, bytes));
    mail->letters[mail->count++] = (slvi_letter){rank, bytes, data};
    memcpy(pointer_address, &data, sizeof data);
    return SLV_OK;
}

void slvi_mail_free(slvi_mail *mail)
{
    for (int i = 0; i < mail->count; i++)
        free(mail->letters[i].data);
    free(mail->letters);
    *mail = (slvi_mail){0};
}

/* Takes one announcement, if there is one. It is taken even after a failure, to release its sender. */
static slv_status take_size(const slvi_comm *comm, slvi_mail *in, slv_status *local)
{
    int waiting;
    MPI_Status envelope;
    SLVI_TRY(SLVI_MPI(MPI_Iprobe(MPI_ANY_SOURCE, SIZE_TAG, comm->setup, &waiting, &envelope)));
    if (!waiting)
        return SLV_OK;
    int64_t bytes;
    void *data;
    SLVI_TRY(SLVI_MPI(
        MPI_Recv(&bytes, 1, MPI_INT64_T, envelope.MPI_SOURCE, SIZE_TAG, comm->setup, MPI_STATUS_IGNORE)));
    if (*local == SLV_OK)
        *local = slvi_mail_add(in, envelope.MPI_SOURCE, bytes, &data);
    return SLV_OK;
}

/* A synchronous send completes only when it has been taken. So once every rank has reached the barrier,
 * which it joins when its own have completed, no announcement is left. */
static slv_status announce(const slvi_comm *comm, slv_status local, const slvi_mail *out, slvi_mail *in,
                           MPI_Request *sends)
{
    int nsends = local == SLV_OK ? out->count : 0;
    for (int i = 0; i < nsends; i++)
        SLVI_TRY(SLVI_MPI(MPI_Issend(&out->letters[i].bytes, 1, MPI_INT64_T, out->letters[i].rank, SIZE_TAG,
                                     comm->setup, &sends[i])));
    MPI_Request barrier = MPI_REQUEST_NULL;
    slvi_patience patience = {0};
    for (int taken = 0, done = 0; taken <= nsends;) {
        SLVI_TRY(take_size(comm, in, &local));
        if (taken == nsends && barrier == MPI_REQUEST_NULL)
            SLVI_TRY(SLVI_MPI(MPI_Ibarrier(comm->setup, &barrier)));
        SLVI_TRY(SLVI_MPI(MPI_Test(taken < nsends ? &sends[taken] : &barrier, &done, MPI_STATUS_IGNORE)));
        if (done)
            taken++;
        else
            slvi_idle(&patience);
    }
    return local;
}

static int count_pieces(const slvi_mail *mail)
{
    int64_t pieces = 0;
    for (int i = 0; i < mail->count; i++)
        pieces += (mail->letters[i].bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    return (int)pieces;
}

static slv_status post(const slvi_comm *comm, const slvi_mail *mail, bool send, MPI_Request *next)
{
    for (int i = 0; i < mail->count; i++) {
        const slvi_letter *letter = &mail->letters[i];
        for (int64_t at = 0; at < letter->bytes; at += PIECE_BYTES) {
            char *data = (char *)letter->data + at;
            int bytes = (int)slvi_min(letter->bytes - at, PIECE_BYTES);
            SLVI_TRY(
                send ? SLVI_MPI(MPI_Isend(data, bytes, MPI_BYTE, letter->rank, DATA_TAG, comm->setup, next++))
                     : SLVI_MPI(
                           MPI_Irecv(data, bytes, MPI_BYTE, letter->rank, DATA_TAG, comm->setup, next++)));
        }
    }
    return SLV_OK;
}

static slv_status carry(const slvi_comm *comm, const slvi_mail *out, const slvi_mail *in,
                        MPI_Request *requests)
{
    SLVI_TRY(post(comm, in, false, requests));
    SLVI_TRY(post(comm, out, true, requests + count_pieces(in)));
    return slvi_mpi_wait(count_pieces(in) + count_pieces(out), requests);
}

static int by_rank(const void *a, const void *b)
{
    return ((const slvi_letter *)a)->rank - ((const slvi_letter *)b)->rank;
}

slv_status slvi_mail_deliver(const slvi_comm *comm, slv_status status, const slvi_mail *out, slvi_mail *in)
{
    if (!slvi_mpi_running())
        return slvi_agree(comm, SLV_ERR_STATE);
    MPI_Request *requests = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(requests, out->count);
    status = announce(comm, status, out, in, requests);
    free(requests);
    requests = NULL;

    if (status == SLV_OK)
        status = SLVI_NEW(requests, count_pieces(out) + count_pieces(in));
    /* This also keeps the next round's announcements away from a rank that is still in this one. */
    status = slvi_agree(comm, status);
    if (status == SLV_OK)
        status = carry(comm, out, in, requests);
    free(requests);
    if (in->count > 1)
        qsort(in->letters, (size_t)in->count, sizeof *in->letters, by_rank);
    return status;
}

slv_status slvi_mail_swap(const slvi_comm *comm, slv_status status, const int *peers, int npeers,
                          const void *out, void *in, size_t item_bytes)
{
    MPI_Request *requests = NULL;
    slvi_letter *letters = NULL;
    if (status == SLV_OK)
        status = SLVI_NEW(requests, 2 * (int64_t)npeers);
    if (status == SLV_OK)
        status = SLVI_NEW(letters, 2 * (int64_t)npeers);
    status = slvi_agree(comm, status);
    if (status == SLV_OK) {
        slvi_mail sent = {letters, npeers}, received = {letters + npeers, npeers};
        for (int i = 0; i < npeers; i++) {
            sent.letters[i] =
                (slvi_letter){peers[i], (int64_t)item_bytes, (char *)out + (size_t)i * item_bytes};
            received.letters[i] =
                (slvi_letter){peers[i], (int64_t)item_bytes, (char *)in + (size_t)i * item_bytes};
        }
        status = carry(comm, &sent, &received, requests);
    }
    free(letters);
    free(requests);
    return status;
}
