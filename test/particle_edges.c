/* Positions at the ends of a coupling's box, where rounding decides which cell they fall in. */
#include "harness.h"

#include <math.h>

enum { EDGES = 10 };

typedef struct line {
    int64_t cells; /* 0 for no grid. */
    double origin, length;
    bool periodic;
    slv_type wire;
} line;

/* Those beyond an end are replaced by the origin unless the line is periodic. */
static void list_edges(line box, double *x)
{
    const double lo = box.origin, hi = lo + box.length, tiny = 1e-25 * box.length;
    const double edges[EDGES] = {lo,
                                 hi,
                                 nextafter(hi, lo),
                                 hi - tiny,
                                 hi - 1e-9 * box.length,
                                 lo - tiny,
                                 nextafter(lo, -INFINITY),
                                 nextafter(hi, INFINITY),
                                 lo - 3 * box.length,
                                 nextafter(hi + 5 * box.length, lo)};
    for (int i = 0; i < EDGES; i++)
        x[i] = box.periodic || (edges[i] >= lo && edges[i] <= hi) ? edges[i] : lo;
}

static void check_held(line box, const slv_grid *grid, double given, double held)
{
    const double precision = (box.wire ? 0x1p-22 : 0x1p-48) * (fabs(box.origin) + box.length);
    REQUIRE(held >= box.origin && held < box.origin + box.length && held - box.origin < box.length &&
                fabs(remainder(held - given, box.length)) <= precision,
            "%.17g is held as %.17g", given, held);
    if (!grid)
        return;
    const slv_grid_info *part = slv_grid_describe(grid);
    const int64_t cell = (int64_t)floor((held - box.origin) * ((double)box.cells / box.length));
    REQUIRE(cell >= part->first[0] && cell < part->first[0] + part->owned[0],
            "%.17g is held as %.17g, in cell %" PRId64 ", which this rank does not own", given, held, cell);
}

static slv_grid *grid_of(line box)
{
    slv_grid_spec spec = slv_grid_spec_for(1, &box.cells);
    spec.ghost[0] = 0;
    slv_grid *grid = NULL;
    if (box.cells)
        OK(slv_grid_create(context, &spec, &grid));
    return grid;
}

/* The position is gathered twice, the second time as a plain number, to show what it was before folding. */
static void gather_edges(line box)
{
    NOTE("%" PRId64 " cells from %.17g over %.17g, periodic %d, wire %d", box.cells, box.origin, box.length,
         box.periodic, (int)box.wire);
    const slv_attribute attributes[] = {{0, SLV_F64, 1, box.wire}, {0, SLV_F64, 1, 0}};
    slv_coupling_spec spec = slv_coupling_spec_for(attributes, 2, sizeof(double));
    spec.position = 0;
    spec.origin[0] = box.origin;
    spec.length[0] = box.length;
    spec.periodic[0] = box.periodic;
    spec.grid = grid_of(box);
    spec.memory = SLV_MEMORY_HOST;
    slv_coupling *coupling;
    OK(slv_coupling_create(context, &spec, &coupling));
    double x[EDGES];
    list_edges(box, x);
    const slv_run run = slv_run_of_structs(x, EDGES);
    OK(slv_coupling_gather(coupling, &run, 1, SLV_ATTRIBUTE(0) | SLV_ATTRIBUTE(1), NULL));
    void *held, *given;
    OK(slv_coupling_array(coupling, 0, &held));
    OK(slv_coupling_array(coupling, 1, &given));
    int64_t count = slv_coupling_count(coupling);
    for (int64_t i = 0; i < count; i++)
        check_held(box, spec.grid, ((double *)given)[i], box.wire ? ((float *)held)[i] : ((double *)held)[i]);
    cli_reduce(&count, 1, MPI_INT64_T, MPI_SUM);
    ck_assert_int_eq(count, (int64_t)EDGES * nranks);
    slv_coupling_destroy(coupling);
    slv_grid_destroy(spec.grid);
}

TEST(a_position_at_an_end_of_the_box_is_held_in_an_owned_cell, ANYWHERE)
{
    gather_edges((line){72, 0, 7, true, 0});
    for (int draw = 0; draw < 48; draw++) {
        const double length = (double)(1 + scramble(1, draw) % 1000) / 7;
        const double origins[] = {0, -length, -length / 2, 1000.1};
        const bool has_grid = draw % 3 > 0;
        gather_edges((line){has_grid ? 1 + (int64_t)(scramble(2, draw) % 500) : 0, origins[draw % 4], length,
                            !has_grid || draw / 8 % 2, draw / 4 % 2 ? SLV_F32 : 0});
    }
}
