#include "comm/comm.h"

#include <stdio.h>

slv_status slvi_mpi_status(int code, const char *call, const char *file, int line)
{
    if (code == MPI_SUCCESS)
        return SLV_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return SLVI_FAIL(SLV_ERR_MPI, "%s failed at %s:%d: %s", call, file, line, text);
}

bool slv_mpi_is_running(void)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

const char *slvi_threading_name(int level)
{
    static const char *const names[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED",
                                        "MPI_THREAD_MULTIPLE"};
    return names[(level >= MPI_THREAD_FUNNELED) + (level >= MPI_THREAD_SERIALIZED) +
                 (level >= MPI_THREAD_MULTIPLE)];
}

slv_status slvi_comm_check(const slvi_comm *comm)
{
    int finished = 0;
    if (!comm->serial)
        MPI_Finalized(&finished);
    return finished ? SLVI_FAIL(SLV_ERR_STATE, "MPI has been finalised") : SLV_OK;
}

void slv_abort_on_error(slv_status status, const char *call, const char *file, int line)
{
    if (status == SLV_OK)
        return;
    char place[256] = "";
    if (file)
        snprintf(place, sizeof place, "%s:%d: ", file, line);
    fprintf(stderr, "%s%s: %s\n    in %s\n", place, slv_status_name(status), slv_error_message(), call);
    fflush(NULL);
    if (slv_mpi_is_running())
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

slv_status slvi_mpi_wait(int count, MPI_Request *requests)
{
    slvi_backoff backoff = {0};
    for (int i = 0; i < count;) {
        int done;
        SLVI_TRY(SLVI_MPI(MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE)));
        if (done)
            i++;
        else
            slvi_backoff_pause(&backoff);
    }
    return SLV_OK;
}

static slv_status duplicate(MPI_Comm original, MPI_Comm *copy)
{
    MPI_Request request;
    SLVI_TRY(SLVI_MPI(MPI_Comm_idup(original, copy, &request)));
    SLVI_TRY(slvi_mpi_wait(1, &request));
    return SLVI_MPI(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN));
}

slvi_comm slvi_comm_serial(void)
{
    int world_rank = 0;
    if (slv_mpi_is_running())
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    slvi_error_set_rank(world_rank);
    return (slvi_comm){MPI_COMM_NULL, MPI_COMM_NULL, .size = 1, .serial = true, .message_bytes = 1 << 30};
}

slv_status slvi_comm_init(MPI_Comm users, slvi_comm *comm)
{
    *comm = slvi_comm_serial();
    comm->serial = false;
    if (!slv_mpi_is_running())
        return SLVI_FAIL(SLV_ERR_STATE, "MPI is not running: make contexts between MPI_Init and "
                                        "MPI_Finalize, or use slv_context_create_serial");
    int inter;
    if (users == MPI_COMM_NULL)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    SLVI_TRY(SLVI_MPI(MPI_Comm_test_inter(users, &inter)));
    if (inter)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a context cannot be made from an intercommunicator");
    SLVI_TRY(SLVI_MPI(MPI_Comm_rank(users, &comm->rank)));
    SLVI_TRY(SLVI_MPI(MPI_Comm_size(users, &comm->size)));
    SLVI_TRY(duplicate(users, &comm->setup));
    return duplicate(users, &comm->data);
}

void slvi_comm_free(slvi_comm *comm)
{
    if (!slv_mpi_is_running())
        return;
    if (comm->data != MPI_COMM_NULL)
        MPI_Comm_free(&comm->data);
    if (comm->setup != MPI_COMM_NULL)
        MPI_Comm_free(&comm->setup);
}

slv_status slvi_comm_allreduce(const slvi_comm *comm, int64_t *values, int count, MPI_Op op)
{
    SLVI_TRY(slvi_comm_check(comm));
    if (comm->serial)
        return SLV_OK;
    MPI_Request request;
    SLVI_TRY(SLVI_MPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, op, comm->setup, &request)));
    return slvi_mpi_wait(1, &request);
}

slv_status slvi_comm_first_failure(const slvi_comm *comm, slv_status status)
{
    enum { STATUSES = 256 };
    if (comm->serial)
        return status;
    int64_t first = status == SLV_OK ? INT64_MAX : (int64_t)comm->rank * STATUSES + status;
    SLVI_TRY(slvi_comm_allreduce(comm, &first, 1, MPI_MIN));
    if (first == INT64_MAX)
        return SLV_OK;
    MPI_Request request;
    SLVI_TRY(SLVI_MPI(MPI_Ibcast(slvi_error_buffer(), SLVI_MESSAGE_BYTES, MPI_CHAR, (int)(first / STATUSES),
                                 comm->setup, &request)));
    SLVI_TRY(slvi_mpi_wait(1, &request));
    return (slv_status)(first % STATUSES);
}

slv_status slvi_comm_compare(const slvi_comm *comm, slv_status status, const slvi_uniform *uniforms,
                             int count)
{
    /* The largest complement is the complement of the least, so one reduction gives both ends. */
    int64_t ends[SLVI_MAX_UNIFORMS + 1][2];
    for (int i = 0; i < count; i++) {
        ends[i][0] = ~uniforms[i].value;
        ends[i][1] = uniforms[i].value;
    }
    ends[count][0] = status != SLV_OK;
    SLVI_TRY(slvi_comm_allreduce(comm, (int64_t *)ends, 2 * count + 1, MPI_MAX));
    if (ends[count][0])
        return slvi_agree(comm, status);
    for (int i = 0; i < count; i++) {
        if (~ends[i][0] == ends[i][1])
            continue;
        slvi_error_set("ranks disagree on %s", uniforms[i].what);
        if (uniforms[i].worth_printing)
            slvi_append(slvi_error_buffer(), SLVI_MESSAGE_BYTES, ": from %" PRId64 " to %" PRId64,
                        ~ends[i][0], ends[i][1]);
        return slvi_agree(comm, SLV_ERR_MISMATCH);
    }
    return SLV_OK;
}
