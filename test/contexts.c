/* What a context chooses on its node, and what is left when it has gone. */
#include "ring.h"

#include <sys/resource.h>

/* The harness checks that nothing is left once the next context has been destroyed. */
TEST(a_context_that_goes_before_its_plans_is_freed_by_a_later_collective_call, ANYWHERE)
{
    spy_holdings level = {0};
    for (int round = 0; round < 4; round++) {
        ring loop = ring_open("peer,staged", BOTH_WAYS, 8, 2);
        ring_step(&loop, 0);
        if (round % 2)
            slv_context_abandon(context);
        else
            OK(slv_context_destroy(context));
        ring_step(&loop, 1);
        spy_comms.freed = 0;
        ring_close(&loop);
        OK(slv_stream_destroy(stream));
        ck_assert_int_eq(spy_comms.freed, 0);
        context = NULL;
        stream = NULL;
        renew_context(NULL, NULL);
        if (round == 0)
            level = spy_held();
        ck_assert(spy_held().device == level.device && spy_held().host == level.host);
    }
}

/* A rank that has nothing left must not free memory that another rank's plan still maps. */
TEST(a_context_lasts_until_every_rank_has_let_go_of_it, PEERS)
{
    slv_context *inner, *later;
    slv_grid *grid;
    const slv_grid_spec box = slv_grid_spec_2d(8, 8);
    OK(slv_context_duplicate(context, &inner));
    OK(slv_grid_create(inner, &box, &grid));
    if (rank != 0)
        slv_grid_destroy(grid);
    spy_comms.freed = 0;
    OK(slv_context_destroy(inner));
    ck_assert_int_eq(spy_comms.freed, 0);
    OK(slv_context_duplicate(context, &later));
    spy_comms.freed = 0;
    if (rank == 0)
        slv_grid_destroy(grid);
    ck_assert_int_eq(spy_comms.freed, 0);
    OK(slv_context_destroy(later));
    ck_assert_int_eq(spy_comms.freed, 6); /* Three communicators each. */
}

static int device_of_member(int colour, int devices)
{
    MPI_Comm members;
    slv_context *member;
    MPI_Comm_split(MPI_COMM_WORLD, colour, rank, &members);
    spy.pretend_devices = devices;
    OK(slv_context_create(members, NULL, &member));
    spy.pretend_devices = 0;
    const int ordinal = slv_device_describe(slv_context_device(member))->ordinal;
    OK(slv_context_destroy(member));
    MPI_Comm_free(&members);
    return ordinal;
}

TEST(the_members_of_an_ensemble_take_different_devices, PEERS)
{
    if (backend_is("hip") || slv_context_describe(context)->node_size < nranks)
        skip("it pretends that one node has several CPU devices");
    ck_assert_int_eq(device_of_member(rank, nranks), rank);
    ck_assert_int_eq(device_of_member(rank / 2, nranks), rank);
    ck_assert_int_eq(device_of_member(0, 2), rank % 2);
    /* By their place in the job, the even ranks would all share device 0. */
    const int members = (nranks + 1 - rank % 2) / 2;
    ck_assert_int_eq(device_of_member(rank % 2, 2), members > 1 ? rank / 2 % 2 : rank % 2);
}

TEST(under_a_limit_on_file_sizes_peer_falls_back_and_says_why, PEERS)
{
    if (backend_is("hip") || slv_context_describe(context)->node_size < nranks)
        skip("it needs shared memory on the host");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max});
    ring loop = ring_open("peer,staged", BOTH_WAYS, 1 << 16, 1);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_str_eq(slv_plan_route(loop.plan, 0)->transport, "staged");
    ck_assert(strstr(slv_plan_route(loop.plan, 0)->reason, "(ulimit -f)"));
    ring_step(&loop, 0);
    ring_close(&loop);
}

static long protections_in_an_exchange(const ring *loop, int step)
{
    spy_seen.protections = 0;
    ring_step(loop, step);
    OK(slv_stream_sync(stream));
    return spy_seen.protections;
}

TEST(strict_guards_the_memory_of_many_plans_as_cheaply_as_that_of_one, STRICT)
{
    if (number_from_environment("SELVAGE_STRICT_SEED", 0))
        skip("a random order changes the protection a random number of times");
    ring loop = ring_open("peer,staged", BOTH_WAYS, 8, 3), idle[50];
    protections_in_an_exchange(&loop, 0);
    const long alone = protections_in_an_exchange(&loop, 1);
    for (int i = 0; i < COUNT(idle); i++)
        idle[i] = ring_open(i % 2 ? "peer,staged" : "staged", BOTH_WAYS, 8, 1);
    ck_assert_int_eq(protections_in_an_exchange(&loop, 2), alone);
    for (int i = 0; i < COUNT(idle); i++)
        ring_discard(&idle[i]);
    ring_close(&loop);
}
