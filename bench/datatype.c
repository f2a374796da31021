/* MPI does the packing: one derived datatype, made of strided boxes, and one persistent request for each
 * peer and way. Host memory only. */
#include "method.h"

#include <stdlib.h>

enum { MAX_REQUESTS = 2 * 26, MAX_LISTS = 26 * 9 };

typedef struct datatypes {
    MPI_Request requests[MAX_REQUESTS];
    MPI_Datatype types[MAX_REQUESTS];
    int count;
} datatypes;

static MPI_Datatype repeat(MPI_Datatype inner, int64_t count, int64_t stride)
{
    if (count == 1)
        return inner;
    MPI_Datatype outer;
    MPI_Type_create_hvector((int)count, 1, (MPI_Aint)stride * (MPI_Aint)sizeof(double), inner, &outer);
    MPI_Type_free(&inner);
    return outer;
}

static MPI_Datatype type_for_peer(const workload *load, slv_way way, int peer)
{
    const int64_t *padded = load->part->padded;
    MPI_Datatype boxes[MAX_LISTS] = {0}, field;
    MPI_Aint starts[MAX_LISTS] = {0};
    int ones[MAX_LISTS] = {0}, count = 0;
    for (const link_list *list = load->lists[way]; list < load->lists[way] + load->nlists[way]; list++)
        if (list->peer == peer) {
            MPI_Datatype row;
            MPI_Type_contiguous((int)list->extent[0], MPI_DOUBLE, &row);
            boxes[count] =
                repeat(repeat(row, list->extent[1], padded[0]), list->extent[2], padded[0] * padded[1]);
            starts[count] = (MPI_Aint)load->offsets[way][list->first] * (MPI_Aint)sizeof(double);
            ones[count++] = 1;
        }
    MPI_Type_create_struct(count, ones, starts, boxes, &field);
    for (int i = 0; i < count; i++)
        MPI_Type_free(&boxes[i]);
    MPI_Datatype all = repeat(field, load->spec.nfields, load->field_elements);
    MPI_Type_commit(&all);
    return all;
}

static void *open_datatypes(const workload *load)
{
    if (strcmp(slv_device_describe(load->device)->backend, "host") != 0)
        return NULL;
    datatypes *state = cli_calloc(1, sizeof *state);
    const slv_neighbour *neighbour;
    for (int way = SLV_RECV; way >= SLV_SEND; way--)
        for (int i = 0; (neighbour = slv_pattern_neighbour(load->pattern, i)); i++, state->count++) {
            MPI_Datatype type = state->types[state->count] =
                type_for_peer(load, (slv_way)way, neighbour->rank);
            MPI_Request *request = &state->requests[state->count];
            if (way == SLV_SEND)
                MPI_Send_init(load->data, 1, type, neighbour->rank, 0, MPI_COMM_WORLD, request);
            else
                MPI_Recv_init(load->data, 1, type, neighbour->rank, 0, MPI_COMM_WORLD, request);
        }
    return state;
}

static void exchange_datatypes(void *opened)
{
    datatypes *state = opened;
    MPI_Startall(state->count, state->requests);
    MPI_Waitall(state->count, state->requests, MPI_STATUSES_IGNORE);
}

static void close_datatypes(void *opened)
{
    datatypes *state = opened;
    for (int i = 0; i < state->count; i++) {
        MPI_Request_free(&state->requests[i]);
        MPI_Type_free(&state->types[i]);
    }
    free(state);
}

const method datatype_method = {open_datatypes, exchange_datatypes, close_datatypes};
