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

slv_status slvi_comm_check_mpi(const slvi_comm *comm)
{
    int finished = 0;
    if (!comm->serial)
        MPI_Finalized(&finished);
    return finished ? SLVI_FAIL(SLV_ERR_STATE, "MPI has been finalised") : SLV_OK;
}

slv_status slvi_comm_check(const slvi_comm *comm)
{
    if (comm->out_of_step)
        return SLVI_FAIL(SLV_ERR_TIMEOUT, "%s", comm->fault);
    return slvi_comm_check_mpi(comm);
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

typedef struct request_list {
    MPI_Request *next, *end;
} request_list;

static slv_status test_in_turn(void *subject, bool *all_done)
{
    request_list *list = subject;
    for (int done = 1; done && list->next < list->end; list->next += !!done)
        SLVI_TRY(SLVI_MPI(MPI_Test(list->next, &done, MPI_STATUS_IGNORE)));
    *all_done = list->next == list->end;
    return SLV_OK;
}

static slv_status note_timeout(const slvi_comm *comm, slv_status status, const slvi_wait *wait, int awaited)
{
    if (status != SLV_ERR_TIMEOUT)
        return status;
    slvi_comm *failed = (slvi_comm *)comm; /* To its callers, a communicator is otherwise constant. */
    failed->out_of_step = true;
    if (!wait->expired)
        slvi_append(failed->fault, sizeof failed->fault, "a collective call was interrupted");
    else
        slvi_append(failed->fault, sizeof failed->fault, "a collective call waited %g s (SELVAGE_TIMEOUT)",
                    wait->limit);
    if (wait->expired && awaited >= 0)
        slvi_append(failed->fault, sizeof failed->fault, " to hear from rank %d", awaited);
    slvi_append(failed->fault, sizeof failed->fault, "%s; this context can make no more collective calls",
                wait->expired ? ", so some rank has not made it" : "");
    return slvi_comm_check(comm);
}

slv_status slvi_comm_wait_for_ranks(const slvi_comm *comm, slvi_wait *wait, int awaited)
{
    wait->limit = comm->timeout;
    return note_timeout(comm, slvi_progress_wait(comm->progress, wait), wait, awaited);
}

slv_status slvi_comm_wait(const slvi_comm *comm, int count, MPI_Request *requests)
{
    request_list list = {requests, requests + count};
    slvi_wait wait = {test_in_turn, &list, .limit = comm->timeout};
    slv_status status;
    do /* An interruption does not end it, since MPI would go on using the buffers. */
        status = slvi_progress_wait(comm->progress, &wait);
    while (status == SLV_ERR_TIMEOUT && !wait.expired);
    return note_timeout(comm, status, &wait, -1);
}

/* A probe that finds a message returns at once, without advancing any. */
slv_status slvi_comm_poke(const slvi_comm *comm)
{
    int any;
    return SLVI_MPI(MPI_Iprobe(MPI_ANY_SOURCE, SLVI_NEVER_SENT_TAG, comm->control, &any, MPI_STATUS_IGNORE));
}

/* MPI may write the new handle at any time until the request completes, so it goes where it outlives a
 * timeout. */
static slv_status duplicate(slvi_comm *comm, MPI_Comm original, MPI_Comm *copy)
{
    static _Thread_local MPI_Comm made;
    MPI_Request request;
    SLVI_TRY(SLVI_MPI(MPI_Comm_idup(original, &made, &request)));
    request_list list = {&request, &request + 1};
    SLVI_TRY(slvi_comm_wait_for_ranks(comm, &(slvi_wait){test_in_turn, .subject = &list}, -1));
    *copy = made;
    return SLVI_MPI(MPI_Comm_set_errhandler(*copy, MPI_ERRORS_RETURN));
}

slvi_comm slvi_comm_serial(void)
{
    int world_rank = 0;
    if (slv_mpi_is_running())
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    slvi_error_set_rank(world_rank);
    return (slvi_comm){MPI_COMM_NULL, MPI_COMM_NULL,  MPI_COMM_NULL,
                       .size = 1,     .serial = true, .message_bytes = 1 << 30};
}

slv_status slvi_comm_open(MPI_Comm users, slvi_progress *progress, double timeout, slvi_comm *comm)
{
    *comm = slvi_comm_serial();
    comm->serial = false;
    comm->progress = progress;
    comm->timeout = timeout;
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
    SLVI_TRY(duplicate(comm, users, &comm->setup));
    SLVI_TRY(duplicate(comm, users, &comm->control));
    return duplicate(comm, users, &comm->data);
}

void slvi_comm_free(slvi_comm *comm)
{
    MPI_Comm *all[] = {&comm->data, &comm->control, &comm->setup};
    for (int i = comm->has_stray_messages ? 1 : 0; i < SLVI_COUNT(all); i++)
        if (*all[i] != MPI_COMM_NULL && !comm->out_of_step && slv_mpi_is_running())
            MPI_Comm_free(all[i]);
}
