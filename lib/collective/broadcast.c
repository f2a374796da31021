#include "collective/staging.h"

slv_status slvi_broadcast_bytes(const slvi_comm *comm, char *data, size_t bytes, int root)
{
    for (int64_t at = 0; comm->size > 1 && at < (int64_t)bytes; at += comm->message_bytes) {
        const int part = (int)slvi_min((int64_t)bytes - at, comm->message_bytes);
        MPI_Request request;
        SLVI_TRY(SLVI_MPI(MPI_Ibcast(data + at, part, MPI_BYTE, root, comm->setup, &request)));
        SLVI_TRY(slvi_mpi_wait(1, &request));
    }
    return SLV_OK;
}

slv_status slv_broadcast(slv_context *context, void *data, size_t bytes, int root, slv_stream *stream)
{
    SLVI_NEED(context);
    const slvi_comm *comm = &context->comm;
    const slv_way way = comm->rank == root ? SLV_SEND : SLV_RECV;
    slvi_view view = {0};
    slv_status status = slvi_comm_check_rank(comm, root, "the root");
    if (status == SLV_OK)
        status = slvi_staging_stream(context, &stream);
    if (status == SLV_OK)
        status = slvi_view_open(context, way, data, bytes, "data", stream, &view);
    const slvi_uniform uniforms[] = {{"the root", root, true}, {"the number of bytes", (int64_t)bytes, true}};
    SLVI_TRY(slvi_agree_on(comm, status, uniforms, SLVI_COUNT(uniforms)));
    SLVI_TRY(slvi_broadcast_bytes(comm, view.host, bytes, root));
    return slvi_agree(comm, way == SLV_RECV ? slvi_view_store(&view, stream) : SLV_OK);
}
