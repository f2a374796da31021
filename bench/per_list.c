/* The exchange that lattice codes write by hand: a kernel for each direction and population, a
 * synchronisation for each species, and a message for each direction. */
#include "kernels.h"
#include "method.h"

#include <stdlib.h>

typedef struct per_list {
    const workload *load;
    int32_t *offsets[2];
    double *buffers[2];
    MPI_Request *requests[2];
    int nrequests[2];
} per_list;

static double *buffer_of(const per_list *state, slv_way way, int64_t field, const link_list *list)
{
    return state->buffers[way] + field * state->load->count[way] + list->first;
}

static void make_requests(per_list *state, slv_way way)
{
    const workload *load = state->load;
    const link_list *lists = load->lists[way];
    state->requests[way] = cli_calloc(load->nlists[way] * load->spec.nfields, sizeof(MPI_Request));
    for (int64_t field = 0; field < load->spec.nfields; field++)
        for (int first = 0, end = 0; first < load->nlists[way]; first = end) {
            int count = 0, tag = 27 * (int)field + lists[first].direction;
            for (; end < load->nlists[way] && lists[end].direction == lists[first].direction; end++)
                count += (int)lists[end].count;
            double *buffer = buffer_of(state, way, field, &lists[first]);
            MPI_Request *request = &state->requests[way][state->nrequests[way]++];
            if (way == SLV_SEND)
                MPI_Send_init(buffer, count, MPI_DOUBLE, lists[first].peer, tag, MPI_COMM_WORLD, request);
            else
                MPI_Recv_init(buffer, count, MPI_DOUBLE, lists[first].peer, tag, MPI_COMM_WORLD, request);
        }
}

static void *open_per_list(const workload *load)
{
    per_list *state = cli_calloc(1, sizeof *state);
    state->load = load;
    const slv_memory kind =
        slv_context_describe(load->context)->gpu_aware ? SLV_MEMORY_DEVICE : SLV_MEMORY_PINNED;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        const size_t count = (size_t)load->count[way];
        int32_t *narrow = cli_calloc(load->count[way], sizeof *narrow);
        for (size_t i = 0; i < count; i++)
            narrow[i] = (int32_t)load->offsets[way][i];
        state->offsets[way] = cli_alloc(load->device, SLV_MEMORY_DEVICE, count * sizeof *narrow);
        state->buffers[way] =
            cli_alloc(load->device, kind, count * (size_t)load->spec.nfields * sizeof(double));
        SLV_CHECK(slv_memcpy(state->offsets[way], narrow, count * sizeof *narrow, load->stream));
        SLV_CHECK(slv_stream_sync(load->stream));
        free(narrow);
        make_requests(state, way);
    }
    return state;
}

static void launch_lists(const per_list *state, slv_way way, int64_t field)
{
    const workload *load = state->load;
    for (const link_list *list = load->lists[way]; list < load->lists[way] + load->nlists[way]; list++) {
        list_copy work = {(double *)load->data + field * load->field_elements,
                          buffer_of(state, way, field, list), state->offsets[way] + list->first,
                          (int32_t)list->count, way == SLV_RECV};
        launch_list_copy(load->device, &work, load->stream);
    }
}

static void exchange_per_list(void *opened)
{
    const per_list *state = opened;
    const workload *load = state->load;
    const int sends = state->nrequests[SLV_SEND] / (int)load->spec.nfields;
    MPI_Startall(state->nrequests[SLV_RECV], state->requests[SLV_RECV]);
    for (int64_t field = 0; field < load->spec.nfields; field++) {
        launch_lists(state, SLV_SEND, field);
        SLV_CHECK(slv_stream_sync(load->stream));
        MPI_Startall(sends, state->requests[SLV_SEND] + field * sends);
    }
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        MPI_Waitall(state->nrequests[way], state->requests[way], MPI_STATUSES_IGNORE);
    for (int64_t field = 0; field < load->spec.nfields; field++)
        launch_lists(state, SLV_RECV, field);
    SLV_CHECK(slv_stream_sync(load->stream));
}

static void close_per_list(void *opened)
{
    per_list *state = opened;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        for (int i = 0; i < state->nrequests[way]; i++)
            MPI_Request_free(&state->requests[way][i]);
        free(state->requests[way]);
        SLV_CHECK(slv_free(state->load->device, state->buffers[way]));
        SLV_CHECK(slv_free(state->load->device, state->offsets[way]));
    }
    free(state);
}

const method per_list_method = {open_per_list, exchange_per_list, close_per_list};
