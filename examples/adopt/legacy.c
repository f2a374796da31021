#include "legacy.h"

#include <stdbool.h>
#include <stdlib.h>

const int velocity[NDIRECTIONS][3] = {
    {0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},  {0, -1, 0}, {0, 0, 1},   {0, 0, -1},
    {1, 1, 0},  {-1, -1, 0}, {1, -1, 0},  {-1, 1, 0}, {1, 0, 1},  {-1, 0, -1}, {1, 0, -1},
    {-1, 0, 1}, {0, 1, 1},   {0, -1, -1}, {0, 1, -1}, {0, -1, 1},
};

static int opposite(int q)
{
    return q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
}

static double weight(int q)
{
    return q == 0 ? 1.0 / 3 : q <= 6 ? 1.0 / 18 : 1.0 / 36;
}

static int *integers(int count)
{
    int *array = calloc((size_t)count + 1, sizeof *array);
    if (!array)
        abort();
    return array;
}

/* From -1 to n. */
static int coordinate(const legacy *code, int cell, int axis)
{
    return cell / code->stride[axis] % (code->n[axis] + 2) - 1;
}

static int place_of(const legacy *code, int cell)
{
    int place = 0;
    for (int axis = 2; axis >= 0; axis--)
        place = place * GLOBAL_CELLS +
                (code->first[axis] + coordinate(code, cell, axis) + GLOBAL_CELLS) % GLOBAL_CELLS;
    return place;
}

int legacy_place(const legacy *code, int site)
{
    return place_of(code, code->cell_of_site[site]);
}

static int step_of(const legacy *code, int q)
{
    return velocity[q][0] * code->stride[0] + velocity[q][1] * code->stride[1] +
           velocity[q][2] * code->stride[2];
}

/* Lists the fluid cells of the side in direction q: the owned ones for depth 0, the ghosts for depth 1. */
static int list_side(const legacy *code, int q, int depth, int *list)
{
    int count = 0;
    for (int cell = 0; cell < code->ncells; cell++) {
        int place = place_of(code, cell);
        bool listed = (place * place + place / 7) % 5 != 0; /* The rock. */
        for (int axis = 0; axis < 3; axis++) {
            int at = coordinate(code, cell, axis), c = velocity[q][axis];
            listed &=
                c == 0 ? at >= 0 && at < code->n[axis] : at == (c < 0 ? -depth : code->n[axis] - 1 + depth);
        }
        if (listed)
            list[count++] = cell;
    }
    return count;
}

static void split(legacy *code, MPI_Comm comm)
{
    int rank, nranks, procs[3] = {0, 0, 0};
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &nranks);
    MPI_Dims_create(nranks, 3, procs);
    code->ncells = 1;
    for (int axis = 0, below = 1; axis < 3; below *= procs[axis++]) {
        int at = rank / below % procs[axis];
        code->first[axis] = at * GLOBAL_CELLS / procs[axis];
        code->n[axis] = (at + 1) * GLOBAL_CELLS / procs[axis] - code->first[axis];
        code->stride[axis] = code->ncells;
        code->ncells *= code->n[axis] + 2;
        for (int q = 1; q < NDIRECTIONS; q++)
            code->rank[q] += (at + velocity[q][axis] + procs[axis]) % procs[axis] * below;
    }
}

legacy *legacy_create(MPI_Comm comm)
{
    legacy *code = calloc(1, sizeof *code);
    if (!code)
        abort();
    split(code, comm);
    code->cell_of_site = integers(code->ncells);
    code->Np = list_side(code, 0, 0, code->cell_of_site);
    code->map = integers(code->ncells);
    for (int cell = 0; cell < code->ncells; cell++)
        code->map[cell] = -1;
    for (int site = 0; site < code->Np; site++)
        code->map[code->cell_of_site[site]] = site;
    code->neighbour = integers(NDIRECTIONS * code->Np);
    for (int q = 0; q < NDIRECTIONS; q++)
        for (int site = 0; site < code->Np; site++) {
            int upstream = code->map[code->cell_of_site[site] - step_of(code, q)];
            code->neighbour[q * code->Np + site] =
                upstream < 0 ? opposite(q) * code->Np + site : q * code->Np + upstream;
        }
    for (int q = 1; q < NDIRECTIONS; q++) {
        code->send_list[q] = integers(code->ncells);
        code->recv_list[q] = integers(code->ncells);
        code->send_count[q] = list_side(code, q, 0, code->send_list[q]);
        code->recv_count[q] = list_side(code, q, 1, code->recv_list[q]);
    }
    return code;
}

void legacy_destroy(legacy *code)
{
    for (int q = 1; q < NDIRECTIONS; q++) {
        free(code->send_list[q]);
        free(code->recv_list[q]);
    }
    free(code->neighbour);
    free(code->map);
    free(code->cell_of_site);
    free(code);
}

void legacy_initialise(const legacy *code, double *dist)
{
    for (int q = 0; q < NDIRECTIONS; q++)
        for (int site = 0; site < code->Np; site++)
            dist[q * code->Np + site] = weight(q) * (1 + 0.01 * (legacy_place(code, site) % 13));
}

void legacy_phase(const legacy *code, int step, double *phase)
{
    for (int site = 0; site < code->Np; site++)
        phase[code->cell_of_site[site]] = 0.001 * ((legacy_place(code, site) + step) % 11);
}

/* A population leaves from the slot that its opposite arrived in. */
void legacy_collide(const legacy *code, int step, const double *phase, double *dist)
{
    for (int site = 0; site < code->Np; site++) {
        int slot[NDIRECTIONS];
        double f[NDIRECTIONS], density = 0;
        for (int q = 0; q < NDIRECTIONS; q++) {
            slot[q] = step % 2 ? code->neighbour[q * code->Np + site] : opposite(q) * code->Np + site;
            density += f[q] = dist[slot[q]];
        }
        const double *here = &phase[code->cell_of_site[site]];
        for (int q = 0; q < NDIRECTIONS; q++) {
            double force = here[step_of(code, q)] - here[-step_of(code, q)];
            dist[slot[opposite(q)]] = f[q] + 0.8 * (weight(q) * density - f[q]) + weight(q) * force;
        }
    }
}
