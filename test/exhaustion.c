/* Each allocation and backend call of set-up fails in turn, on one rank. */
#include "harness.h"
#include "spy.h"

typedef struct objects {
    slv_context *context;
    slv_grid *grid;
    slv_pattern *patterns[2];
    slv_plan *plan, *forwards;
    slv_blocks *blocks;
    slv_coupling *coupling;
    slv_inbox *inbox;
} objects;

typedef slv_status scenario(objects *made, const char *transport);

#define TRY(call) \
    do { \
        const slv_status tried = (call); \
        if (tried != SLV_OK) \
            return tried; \
    } while (0)

static slv_status set_up_a_lattice(objects *made, const char *transport)
{
    static int32_t map[64];
    for (int i = 0; i < COUNT(map); i++)
        map[i] = i;
    const int64_t splits[64] = {[0] = 2, [1] = nranks > 1 ? 2 : 0};
    slv_context_options options = slv_context_defaults();
    options.transport = transport;
    slv_grid_spec box = slv_grid_spec_2d(splits[0] + splits[1], 2);
    box.periodic[0] = box.periodic[1] = true;
    box.procs[0] = nranks;
    box.splits[0] = splits;
    slv_halo_spec halo = slv_halo_spec_for(SLV_STAR_STENCIL);
    slv_lattice_spec lattice = slv_lattice_spec_for(SLV_D2Q5, SLV_PULL);
    lattice.layout.site_of_cell = map;
    lattice.layout.nsites = COUNT(map);
    slv_status status = slv_context_create(MPI_COMM_WORLD, &options, &made->context);
    if (status == SLV_OK)
        status = slv_grid_create(made->context, &box, &made->grid);
    if (status == SLV_OK)
        status = slv_pattern_halo(made->grid, &halo, &made->patterns[0]);
    if (status == SLV_OK)
        status = slv_pattern_lattice(made->grid, &lattice, &made->patterns[1]);
    const slv_group groups[] = {slv_group_of(made->patterns[0], SLV_U8, 1),
                                slv_group_of(made->patterns[1], SLV_F64, 3)};
    return status == SLV_OK ? slv_plan_create_groups(groups, 2, NULL, &made->plan) : status;
}

static slv_status couple_particles(objects *made)
{
    double position[] = {0.3, 0.9, 0.1};
    const slv_attribute attribute = {0, SLV_F64, 1, SLV_F32};
    const slv_run run = slv_run_of_structs(position, COUNT(position));
    slv_coupling_spec spec = slv_coupling_spec_for(&attribute, 1, sizeof *position);
    spec.position = 0;
    spec.length[0] = 1;
    spec.grid = made->grid;
    TRY(slv_coupling_create(made->context, &spec, &made->coupling));
    TRY(slv_coupling_gather(made->coupling, &run, 1, SLV_ATTRIBUTE(0), NULL));
    TRY(slv_coupling_scatter(made->coupling, &run, 1, 0, SLV_ATTRIBUTE(0), NULL));
    return slv_allgather(made->context, position, sizeof position, SLV_MEMORY_DEVICE, NULL, &made->inbox);
}

static slv_status set_up_a_solver(objects *made, const char *transport)
{
    slv_context_options options = slv_context_defaults();
    options.transport = transport;
    const int64_t cells = 4 * (int64_t)nranks, owned = rank, needed = (rank + 1) % nranks;
    const slv_grid_spec line = slv_grid_spec_for(1, &cells);
    const slv_blocks_spec blocks = slv_blocks_spec_for(1, &(int){2});
    const slv_ghosts_spec ghosts = slv_ghosts_spec_for(slv_indices64(&owned, 1), slv_indices64(&needed, 1));
    TRY(slv_context_create(MPI_COMM_WORLD, &options, &made->context));
    TRY(slv_grid_create(made->context, &line, &made->grid));
    TRY(couple_particles(made));
    TRY(slv_blocks_create(made->grid, &blocks, &made->blocks));
    TRY(slv_pattern_piece(made->blocks, (slv_piece){SLV_RED, SLV_BLACK, false}, &made->patterns[0]));
    TRY(slv_pattern_ghosts(made->context, &ghosts, &made->patterns[1]));
    TRY(slv_plan_create(made->patterns[1], SLV_F64, 2, &made->forwards));
    return slv_plan_reverse(made->forwards, SLV_SUM, &made->plan);
}

/* Returns whether the call that was to fail was reached. */
static bool survives_failure_of(scenario *set_up, long call, const char *transport)
{
    NOTE("call %ld on %s", call, transport);
    const spy_holdings before = spy_held();
    objects made = {0};
    const bool victim = rank == (nranks > 1);
    spy.fail_in = victim ? call : 0;
    const slv_status status = set_up(&made, transport);
    int reached = victim && spy.fail_in == 0, ends[] = {(int)status, -(int)status};
    spy.fail_in = 0;
    cli_reduce(&reached, 1, MPI_INT, MPI_MAX);
    cli_reduce(ends, 2, MPI_INT, MPI_MAX);
    REQUIRE(ends[0] == -ends[1], "ranks got statuses from %d to %d", -ends[1], ends[0]);
    if (status == SLV_OK) { /* Only a failure in the trial of `peer` can be got round. */
        const slv_route *route = slv_plan_route(made.plan, 0);
        REQUIRE(!reached || !victim || strstr(route->reason, "peer: rank 1"), "the failure was ignored");
        OK(slv_plan_verify(made.plan));
    } else {
        REQUIRE(reached && strstr(slv_error_message(), nranks > 1 ? "rank 1: " : "rank 0: "), "%s",
                slv_error_message());
    }
    OK(slv_plan_destroy(made.plan));
    OK(slv_plan_destroy(made.forwards));
    slv_inbox_destroy(made.inbox);
    slv_coupling_destroy(made.coupling);
    slv_blocks_destroy(made.blocks);
    slv_pattern_destroy(made.patterns[0]);
    slv_pattern_destroy(made.patterns[1]);
    slv_grid_destroy(made.grid);
    OK(slv_context_destroy(made.context));
    REQUIRE(spy_held().host == before.host && spy_held().device == before.device, "something leaked");
    return reached;
}

TEST(each_allocation_and_backend_call_of_set_up_fails_in_turn, ANYWHERE)
{
    /* Three ranks include one with no cells, and more add nothing but time. */
    const long stride = nranks > 3 ? 11 : 1;
    for (int i = 0; i < 2; i++) {
        long call = 1;
        while (survives_failure_of(set_up_a_lattice, call, i ? "peer,staged" : "staged"))
            call += stride;
        ck_assert_int_gt(call, 50);
    }
}

TEST(so_does_each_of_those_of_particles_blocks_and_ghosts, ANYWHERE)
{
    long call = 1;
    while (survives_failure_of(set_up_a_solver, call, "staged"))
        call += nranks > 2 ? 11 : 1;
    ck_assert_int_gt(call, 50);
}
