#include "comm/node.h"

/* Values are gathered a window of ranks at a time, which needs no allocation that could fail. */
enum { WINDOW = 256 };

static slv_status gather_window(const slvi_node *node, int first, uint64_t value, uint64_t *window)
{
    memset(window, 0, WINDOW * sizeof *window);
    if (node->rank >= first && node->rank - first < WINDOW)
        window[node->rank - first] = value;
    if (node->size == 1)
        return SLV_OK;
    MPI_Request request;
    SLVI_TRY(
        SLVI_MPI(MPI_Iallreduce(MPI_IN_PLACE, window, WINDOW, MPI_UINT64_T, MPI_BOR, node->comm, &request)));
    return slvi_mpi_wait(1, &request);
}

slv_status slvi_node_init(const slvi_comm *comm, int64_t most, slvi_node *node)
{
    *node = (slvi_node){.comm = MPI_COMM_NULL, .size = 1};
    if (comm->serial)
        return SLV_OK;
    SLVI_TRY(SLVI_MPI(MPI_Comm_split_type(comm->setup, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node->comm)));
    SLVI_TRY(SLVI_MPI(MPI_Comm_rank(node->comm, &node->rank)));
    SLVI_TRY(SLVI_MPI(MPI_Comm_size(node->comm, &node->size)));
    int first = (int)(node->rank - node->rank % most);
    MPI_Group here, all;
    SLVI_TRY(SLVI_MPI(MPI_Comm_group(node->comm, &here)));
    SLVI_TRY(SLVI_MPI(MPI_Comm_group(comm->setup, &all)));
    slv_status status = SLVI_MPI(MPI_Group_translate_ranks(here, 1, &first, all, &node->leader));
    MPI_Group_free(&all);
    MPI_Group_free(&here);
    return status;
}

void slvi_node_free(slvi_node *node)
{
    if (node->comm != MPI_COMM_NULL)
        MPI_Comm_free(&node->comm);
}

slv_status slvi_node_count_equal(const slvi_node *node, uint64_t value, int *count)
{
    *count = 0;
    for (int first = 0; first < node->size; first += WINDOW) {
        uint64_t window[WINDOW];
        SLVI_TRY(gather_window(node, first, value, window));
        for (int i = 0; i < WINDOW && first + i < node->size; i++)
            *count += window[i] == value;
    }
    return SLV_OK;
}
