/* A round trip: position and velocity go to the device as floats, and a force comes back and is added. In
 * place of a kernel, a copy on the device makes the force equal to the velocity. */
#include "coupled.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

enum { POSITION, VELOCITY, FORCE, ATTRIBUTES };
enum { BOX = 64, CELL_PARTICLES = 64 };

typedef struct particle {
    int64_t identity;
    double position[3], velocity[3], force[3];
    double mass, charge, orientation[4];
} particle;

typedef struct journey {
    const contest *how;
    particle *own;
    slv_run *cells;
    int64_t count, total, ncells;
    slv_coupling *coupling;
    float *on_device; /* For the plain way. */
} journey;

static void go_by_selvage(void *state)
{
    const journey *trip = state;
    slv_stream *stream = trip->how->stream;
    void *velocity, *force;
    SLV_CHECK(slv_coupling_gather(trip->coupling, trip->cells, trip->ncells,
                                  SLV_ATTRIBUTE(POSITION) | SLV_ATTRIBUTE(VELOCITY), stream));
    SLV_CHECK(slv_coupling_array(trip->coupling, VELOCITY, &velocity));
    SLV_CHECK(slv_coupling_array(trip->coupling, FORCE, &force));
    SLV_CHECK(
        slv_memcpy(force, velocity, (size_t)slv_coupling_count(trip->coupling) * sizeof(float[3]), stream));
    SLV_CHECK(
        slv_coupling_scatter(trip->coupling, trip->cells, trip->ncells, SLV_ATTRIBUTE(FORCE), 0, stream));
}

static void serve_as_root(const journey *trip, float *out, float *back)
{
    const int64_t total = trip->total, nranks = cli_nranks();
    slv_stream *stream = trip->how->stream;
    for (int rank = 1; rank < nranks; rank++) {
        const int64_t first = total * rank / nranks;
        const int count = (int)(total * (rank + 1) / nranks - first);
        for (int a = POSITION; a <= VELOCITY; a++)
            MPI_Recv(out + 3 * (a * total + first), 3 * count, MPI_FLOAT, rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    const size_t bytes = (size_t)total * sizeof(float[3]);
    SLV_CHECK(slv_memcpy(trip->on_device, out, 2 * bytes, stream));
    SLV_CHECK(slv_memcpy(trip->on_device + 6 * total, trip->on_device + 3 * total, bytes, stream));
    cli_download(back, trip->on_device + 6 * total, bytes, stream);
    for (int rank = 1; rank < nranks; rank++) {
        const int64_t first = total * rank / nranks;
        MPI_Send(back + 3 * first, 3 * (int)(total * (rank + 1) / nranks - first), MPI_FLOAT, rank, 0,
                 MPI_COMM_WORLD);
    }
}

/* Allocate, loop, send to the root, copy from pageable memory; and the same back. */
static void go_by_hand(void *state)
{
    const journey *trip = state;
    const int64_t room = cli_rank() == 0 ? trip->total : trip->count;
    float *out = malloc((size_t)(room + 1) * sizeof(float[6])),
          *back = malloc((size_t)(room + 1) * sizeof(float[3]));
    if (!out || !back)
        abort();
    for (int64_t p = 0; p < trip->count; p++)
        for (int axis = 0; axis < 3; axis++) {
            const double x = trip->own[p].position[axis];
            out[3 * p + axis] = (float)(x >= 0 && x < BOX ? x : x - BOX * floor(x / BOX));
            out[3 * (room + p) + axis] = (float)trip->own[p].velocity[axis];
        }
    if (cli_rank() == 0) {
        serve_as_root(trip, out, back);
    } else {
        for (int a = POSITION; a <= VELOCITY; a++)
            MPI_Send(out + a * room * 3, 3 * (int)room, MPI_FLOAT, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(back, 3 * (int)room, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int64_t p = 0; p < trip->count; p++)
        for (int axis = 0; axis < 3; axis++)
            trip->own[p].force[axis] += back[3 * p + axis];
    free(back);
    free(out);
}

static void verify(action way)
{
    const journey *trip = way.state;
    for (int64_t p = 0; p < trip->count; p++)
        for (int axis = 0; axis < 3; axis++)
            trip->own[p].force[axis] = 1;
    way.run(way.state);
    int64_t errors = 0;
    for (int64_t p = 0; p < trip->count; p++)
        for (int axis = 0; axis < 3; axis++)
            errors += trip->own[p].force[axis] != 1.0 + (float)trip->own[p].velocity[axis];
    cli_require(errors == 0, "%lld forces came back wrong to rank %d", (long long)errors, cli_rank());
}

static slv_coupling *couple(slv_context *context, slv_grid *grid)
{
    static const slv_attribute attributes[ATTRIBUTES] = {{offsetof(particle, position), SLV_F64, 3, SLV_F32},
                                                         {offsetof(particle, velocity), SLV_F64, 3, SLV_F32},
                                                         {offsetof(particle, force), SLV_F64, 3, SLV_F32}};
    slv_coupling_spec spec = slv_coupling_spec_for(attributes, ATTRIBUTES, sizeof(particle));
    spec.position = POSITION;
    spec.grid = grid;
    for (int axis = 0; axis < 3; axis++) {
        spec.length[axis] = BOX;
        spec.periodic[axis] = true;
    }
    slv_coupling *coupling = NULL;
    cli_require_ok(slv_coupling_create(context, &spec, &coupling));
    return coupling;
}

/* They lie in their own rank's part of the box, or up to one cell outside it. */
static void populate(journey *trip, const slv_grid_info *part)
{
    const int64_t first = trip->total * cli_rank() / cli_nranks();
    trip->count = trip->total * (cli_rank() + 1) / cli_nranks() - first;
    trip->own = cli_calloc(trip->count, sizeof *trip->own);
    trip->cells = cli_calloc(trip->count / CELL_PARTICLES + 1, sizeof *trip->cells);
    for (int64_t p = 0; p < trip->count; p++) {
        for (uint64_t axis = 0; axis < 3; axis++) {
            trip->own[p].position[axis] =
                (double)part->first[axis] - 1 +
                (double)(part->owned[axis] + 2) * cli_random(axis, (uint64_t)(first + p));
            trip->own[p].velocity[axis] = cli_random(3 + axis, (uint64_t)(first + p));
        }
        if (p % CELL_PARTICLES == 0)
            trip->cells[trip->ncells++].structs = &trip->own[p];
        trip->cells[trip->ncells - 1].count++;
    }
}

void time_particles(const contest *how)
{
    slv_device *device = slv_context_device(how->context);
    const slv_grid_spec box = slv_grid_spec_3d(BOX, BOX, BOX);
    slv_grid *grid = NULL;
    cli_require_ok(slv_grid_create(how->context, &box, &grid));
    journey rooted = {how, .total = how->count ? how->count : 1000000,
                      .coupling = couple(how->context, NULL)};
    cli_require(rooted.total <= INT32_MAX / 3, "the plain way takes at most %d particles", INT32_MAX / 3);
    populate(&rooted, slv_grid_describe(grid));
    rooted.on_device =
        cli_alloc(device, SLV_MEMORY_DEVICE, cli_rank() ? 0 : (size_t)rooted.total * sizeof(float[9]));
    journey routed = rooted;
    routed.coupling = couple(how->context, grid);

    const action ways[] = {{go_by_selvage, &rooted, timing_line_up, NULL},
                           {go_by_selvage, &routed, timing_line_up, NULL},
                           {go_by_hand, &rooted, timing_line_up, NULL}};
    double us[CLI_COUNT(ways)];
    timing_in_turns(ways, CLI_COUNT(ways), how->seconds, us);
    for (int i = 0; i < CLI_COUNT(ways); i++)
        verify(ways[i]);
    contest_row(how, "round trip to a root", us[0], "the plain way", us[2]);
    contest_row(how, "round trip by a grid", us[1], "the plain way to a root", us[2]);

    slv_coupling_destroy(routed.coupling);
    slv_coupling_destroy(rooted.coupling);
    slv_grid_destroy(grid);
    SLV_CHECK(slv_free(device, rooted.on_device));
    free(rooted.cells);
    free(rooted.own);
}
