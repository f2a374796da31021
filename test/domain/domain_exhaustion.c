/* Each allocation and backend call of a domain's set-up, a reduction and a header's reading fails in turn, on
 * one rank. */
#include "drawn.h"

typedef struct objects {
    slv_context *context;
    slv_domain *domain;
    slv_grid *grid;
    slv_array *arrays[2];
    slv_pattern *patterns[2];
} objects;

static slv_status use_a_domain(objects *made, const char *path, double *values)
{
    const slv_box boxes[] = {{{0, 0}, {4, 2}}, {{0, 2}, {2, 4}}, {{0, 4}, {2, 6}}};
    const slv_domain_spec domain = slv_domain_spec_for(2, boxes, COUNT(boxes));
    const slv_grid_spec grid = slv_grid_spec_2d(4, 6);
    const slv_wall wall = slv_wall_on(SLV_EVERY, SLV_EVERY, SLV_WALL_MIRROR, 0);
    slv_halo_spec halo = slv_halo_spec_for(SLV_BOX_STENCIL);
    halo.walls = &wall;
    halo.nwalls = 1;
    slv_status status = slv_domain_create(made->context, &domain, &made->domain);
    if (status == SLV_OK)
        status = slv_grid_create(made->context, &grid, &made->grid);
    if (status == SLV_OK)
        status = slv_pattern_domain_halo(made->domain, &halo, &made->patterns[0]);
    const slv_array_spec specs[] = {slv_array_spec_on_domain(made->domain, SLV_F64, 1),
                                    slv_array_spec_on_grid(made->grid, SLV_F64, 1)};
    for (int i = 0; i < 2 && status == SLV_OK; i++)
        status = slv_array_create(&specs[i], &made->arrays[i]);
    if (status == SLV_OK)
        status = slv_pattern_redistribute(made->arrays[0], made->arrays[1], &made->patterns[1]);
    double sum;
    if (status == SLV_OK)
        status = slv_array_fold(made->arrays[0], slv_listed(&values), SLV_REPRODUCIBLE_SUM, NULL, &sum);
    slv_npy_info info;
    return status == SLV_OK ? slv_npy_inspect(made->context, path, &info) : status;
}

/* Returns whether the call that was to fail was reached. */
static bool survives_failure_of(long call, const char *path, double *values)
{
    NOTE("call %ld", call);
    const spy_holdings before = spy_held();
    objects made = {0};
    OK(slv_context_duplicate(context, &made.context));
    const bool victim = rank == (nranks > 1);
    spy.fail_in = victim ? call : 0;
    const slv_status status = use_a_domain(&made, path, values);
    int facts[] = {victim && spy.fail_in == 0, (int)status, -(int)status};
    spy.fail_in = 0;
    cli_reduce(facts, COUNT(facts), MPI_INT, MPI_MAX);
    REQUIRE(facts[1] == -facts[2], "ranks got statuses from %d to %d", -facts[2], facts[1]);
    REQUIRE(facts[0] == (status != SLV_OK), "the status is %s: %s", slv_status_name(status),
            slv_error_message());
    OK(slv_stream_sync(slv_default_stream(device)));
    for (int i = 0; i < 2; i++) {
        slv_pattern_destroy(made.patterns[i]);
        slv_array_destroy(made.arrays[i]);
    }
    slv_grid_destroy(made.grid);
    slv_domain_destroy(made.domain);
    OK(slv_context_destroy(made.context));
    REQUIRE(spy_held().host == before.host && spy_held().device == before.device, "something leaked");
    return facts[0];
}

TEST(each_allocation_of_a_domain_and_its_arrays_fails_in_turn, ANYWHERE)
{
    double *values = allocate(SLV_MEMORY_DEVICE, 64 * sizeof *values);
    long call = 1;
    while (survives_failure_of(call, NPY_SAMPLES "/fortran-order.npy", values))
        call += nranks > 2 ? 11 : 1;
    ck_assert_int_gt(call, 50);
    OK(slv_free(device, values));
}
