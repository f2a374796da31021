/* The `ccl` transport. These run on `strict`, and on `hip` if TEST_CCL says which library is there:
 *
 *   real      NCCL or RCCL
 *   double    double.cpp, which can also be made to fail
 *   refused   none that works, for the reason that TEST_CCL_REASON quotes */
#include "ring.h"

enum { SMALL = 8, LARGE = 20000, LAG = 2000 };

static bool library_is(const char *name)
{
    const char *given = getenv("TEST_CCL");
    return backend_is("hip") && given && strcmp(given, name) == 0;
}

#define SKIP_WITHOUT_CCL() \
    if (!backend_is("strict") && !library_is("real") && !library_is("double")) \
    SKIP("it needs the strict backend, or TEST_CCL")

static void require_routes(const slv_plan *plan, const char *transport, const char *words)
{
    const slv_route *route;
    for (int i = 0; (route = slv_plan_route(plan, i)); i++)
        REQUIRE(strcmp(route->transport, transport) == 0 && strstr(route->reason, words),
                "rank %d is reached by %s, because '%s'; expected %s, '%s'", route->peer, route->transport,
                route->reason, transport, words);
}

/* A plan that allows `ccl` goes by MPI, says why, and works. */
static void require_fallback(const char *words)
{
    ring loop = ring_open("ccl,staged", BOTH_WAYS, LARGE, 2);
    require_routes(loop.plan, "staged", words);
    for (int step = 0; step < loop.steps; step++)
        ring_step(&loop, step);
    ring_close(&loop);
}

static slv_status start(const ring *loop)
{
    return slv_exchange_start(loop->plan, slv_field(loop->field), stream);
}

/* The device finds a failure, so the call that reports it may be the wait or the next start. */
static slv_status wait_and_look(const ring *loop)
{
    const slv_status status = slv_exchange_wait(loop->plan);
    OK(slv_stream_sync(stream));
    return status == SLV_OK ? start(loop) : status;
}

static void clear_field(const ring *loop)
{
    OK(slv_memset(loop->field, 0, 4 * (size_t)loop->n * sizeof *loop->field, stream));
}

static void require_ghosts_untouched(const ring *loop)
{
    for (int side = 0; side < 2; side++) {
        uint64_t ghost = 1;
        copy_now(&ghost, loop->field + (2 + side) * loop->n, sizeof ghost);
        ck_assert_uint_eq(ghost, 0);
    }
}

TEST(ccl_serves_several_plans_and_graphs_with_no_host_synchronisation, PEERS)
{
    SKIP_WITHOUT_CCL();
    ring loops[] = {ring_open("ccl", BOTH_WAYS, SMALL, 8), ring_open("ccl", ONE_WAY, LARGE, 8)};
    ring replayed = ring_open("ccl", BOTH_WAYS, LARGE, 8);
    ck_assert_ptr_null(slv_plan_describe(replayed.plan)->capture_obstacle);
    slv_graph *graph = ring_capture(&replayed);
    const long synchronisations = spy_seen.synchronisations;
    for (int step = 0; step < replayed.steps; step++) {
        delay_stream(stream, step % nranks == rank ? LAG : 0);
        for (int i = 0; i < COUNT(loops); i++) {
            ring_stamp(&loops[i], step, stream);
            OK(start(&loops[i]));
        }
        for (int i = 0; i < COUNT(loops); i++) { /* The waits may come in any order. */
            const ring *loop = &loops[(i + rank) % COUNT(loops)];
            OK(slv_exchange_wait(loop->plan));
            ring_log(loop, step, stream);
        }
        ring_stamp(&replayed, step, stream);
        OK(slv_graph_launch(graph, stream));
        ring_log(&replayed, step, stream);
    }
    ck_assert_int_eq(spy_seen.synchronisations, synchronisations);
    slv_graph_destroy(graph);
    OK(slv_plan_verify(replayed.plan));
    ring_close(&replayed);
    for (int i = 0; i < COUNT(loops); i++)
        ring_close(&loops[i]);
}

TEST(ccl_start_and_wait_return_before_the_peer_has_started, PEERS)
{
    SKIP_WITHOUT_CCL();
    ring loop = ring_open("ccl", BOTH_WAYS, LARGE, 1);
    if (rank != 0)
        cli_barrier();
    ring_step(&loop, 0);
    if (rank == 0)
        cli_barrier();
    ring_close(&loop);
}

TEST(ccl_is_used_only_by_name_and_is_counted_after_the_others, PEERS)
{
    SKIP_WITHOUT_CCL();
    renew_context("SELVAGE_TEST_NODE_SIZE", "1");
    static const char *const names[] = {"self", "peer", "direct", "staged", "ccl"};
    for (int named = 0; named < 2; named++) {
        ring loop = ring_open(named ? "auto,ccl" : "auto", BOTH_WAYS, SMALL, 1);
        const slv_route *route = slv_plan_route(loop.plan, 0);
        ck_assert_int_eq(strcmp(route->transport, "ccl") == 0, named);
        ck_assert_ptr_null(strstr(route->reason, "ccl"));
        ring_step(&loop, 0);
        const slv_plan_stats *stats;
        OK(slv_plan_statistics(loop.plan, &stats));
        ck_assert_int_eq(stats->ntransports, 4 + named);
        for (int i = 0; i < 4 + named; i++)
            ck_assert_str_eq(stats->sent[i].transport, names[i]);
        ck_assert(!named || stats->sent[4].bytes == sizeof(uint64_t) * 2 * SMALL);
        ring_close(&loop);
    }
}

TEST(ccl_serves_some_links_while_others_go_another_way, PEERS)
{
    SKIP_WITHOUT_CCL();
    renew_context("SELVAGE_TEST_NODE_SIZE", "2");
    const char *const mixes[] = {"peer,ccl", rank == 0 ? "staged" : "ccl,staged"};
    for (int mix = 0; mix < COUNT(mixes); mix++) {
        ring loop = ring_open(mixes[mix], BOTH_WAYS, LARGE, 2 * nranks);
        const slv_route *route;
        for (int i = 0; (route = slv_plan_route(loop.plan, i)); i++) {
            const bool other_way = mix == 0 ? route->peer / 2 == rank / 2 : route->peer == 0 || rank == 0;
            ck_assert_str_eq(route->transport, !other_way ? "ccl" : mix == 0 ? "peer" : "staged");
        }
        for (int step = 0; step < loop.steps; step++) {
            pause_for(step % nranks == rank ? LAG : 0);
            ring_step(&loop, step);
        }
        ring_close(&loop);
    }
}

TEST(ccl_leaves_host_fields_to_mpi, PEERS)
{
    slv_pattern *pattern = ring_pattern(BOTH_WAYS, SMALL);
    const slv_group group = slv_group_of(pattern, SLV_U64, 1);
    slv_plan_options options = slv_plan_defaults();
    options.memory = SLV_MEMORY_HOST;
    options.transport = "ccl";
    slv_plan *plan;
    REFUSED(slv_plan_create_groups(&group, 1, &options, &plan), SLV_ERR_UNSUPPORTED,
            "ccl: the fields are on the host");
    options.transport = "ccl,staged";
    OK(slv_plan_create_groups(&group, 1, &options, &plan));
    require_routes(plan, "staged", "ccl: the fields are on the host");
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
}

/* With NCCL itself, messages of different sizes would hang until the timeout. */
TEST(ccl_reports_plans_started_in_different_orders, PEERS)
{
    SKIP_WITHOUT_CCL();
    if (nranks % 2)
        SKIP("it needs every rank to have a neighbour of the other parity");
    for (int same_size = !backend_is("strict"); same_size < 2; same_size++) {
        renew_context(NULL, NULL);
        ring loops[] = {ring_open("ccl", BOTH_WAYS, SMALL, 1),
                        ring_open("ccl", BOTH_WAYS, same_size ? SMALL : LARGE, 1)};
        for (int i = 0; i < COUNT(loops); i++) {
            const ring *loop = &loops[(i + rank) % COUNT(loops)];
            clear_field(loop);
            ring_stamp(loop, 0, stream);
            OK(start(loop));
        }
        /* Statistics wait for the queued messages, so no rank aborts while another still needs it. */
        const slv_plan_stats *stats;
        for (int i = 0; i < COUNT(loops); i++)
            OK(slv_plan_statistics(loops[i].plan, &stats));
        cli_barrier();
        for (int i = 0; i < COUNT(loops); i++)
            REFUSED(slv_exchange_wait(loops[i].plan), SLV_ERR_MISMATCH,
                    "start their exchanges in the same order");
        for (int i = 0; i < COUNT(loops); i++) {
            require_ghosts_untouched(&loops[i]);
            ring_discard(&loops[i]);
        }
    }
}

TEST(ccl_reports_an_exchange_that_only_one_end_captured, PEERS | STRICT)
{
    ring loop = ring_open("ccl", ONE_WAY, SMALL, 1);
    if (rank == 0) {
        slv_graph *graph = ring_capture(&loop);
        OK(slv_graph_launch(graph, stream));
        slv_graph_destroy(graph);
    } else if (rank == 1) {
        OK(start(&loop));
        REFUSED(wait_and_look(&loop), SLV_ERR_MISMATCH, "both ends must capture an exchange or neither");
    }
    ring_discard(&loop);
}

/* The host blocks in a synchronisation, so only the watchdog can end the wait. */
TEST(ccl_times_out_in_a_graph_and_every_rank_then_falls_back, PEERS)
{
    SKIP_WITHOUT_CCL();
    renew_context("SELVAGE_TIMEOUT", "0.3");
    ring loop = ring_open("ccl", ONE_WAY, SMALL, 1), other = ring_open("ccl", BOTH_WAYS, SMALL, 1);
    clear_field(&loop);
    if (rank == 1) {
        slv_graph *graph = ring_capture(&loop);
        OK(slv_graph_launch(graph, stream));
        OK(slv_stream_sync(stream));
        REFUSED(slv_graph_launch(graph, stream), SLV_ERR_TIMEOUT,
                "waited 0.3 s (SELVAGE_TIMEOUT) for rank 0 (ccl)");
        require_ghosts_untouched(&loop);
        REFUSED(start(&other), SLV_ERR_TIMEOUT, "communicator was aborted");
        slv_graph_destroy(graph);
        REFUSED(slv_plan_destroy(loop.plan), SLV_ERR_TIMEOUT, "for rank 0 (ccl)");
        loop.plan = NULL;
    }
    cli_barrier();
    ring_discard(&other);
    ring_discard(&loop);
    require_fallback("waited more than 0.3 s");
}

TEST(ccl_lets_a_plan_be_abandoned_in_flight, PEERS)
{
    SKIP_WITHOUT_CCL();
    ring loop = ring_open("ccl", ONE_WAY, SMALL, 1);
    clear_field(&loop);
    if (rank == 1) {
        OK(start(&loop));
        slv_plan_abandon(loop.plan);
        loop.plan = NULL;
        require_ghosts_untouched(&loop);
    }
    ring_discard(&loop);
    require_fallback("it was abandoned");
}

TEST(ccl_falls_back_everywhere_if_set_up_fails_on_one_rank, PEERS)
{
    if (!library_is("double"))
        SKIP("it needs the test double");
    static const char *const cases[][2] = {
        {"init_fails", "unhandled system error: the double was told to fail"},
        {"init_hangs", "did not connect the ranks within 0.5 s (SELVAGE_CCL_TIMEOUT)"},
        {"connect_hangs", "a trial exchange did not end within 0.5 s (SELVAGE_CCL_TIMEOUT)"},
        {"kernel_hangs", "a trial exchange did not end within 0.5 s (SELVAGE_CCL_TIMEOUT)"},
        {"data_is_damaged", "arrived damaged"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        renew_context("SELVAGE_CCL_TIMEOUT", "0.5");
        setenv("CCL_DOUBLE_FAULT", rank == nranks - 1 ? cases[i][0] : "", 1);
        require_fallback(cases[i][1]);
        unsetenv("CCL_DOUBLE_FAULT");
        require_fallback("ccl: rank"); /* The context remembers, and does not try again. */
    }
}

TEST(ccl_reports_a_network_error_without_waiting_for_the_timeout, PEERS)
{
    if (!library_is("double"))
        SKIP("it needs the test double");
    setenv("CCL_DOUBLE_FAULT", "network_fails_later", 1);
    ring loop = ring_open("ccl", BOTH_WAYS, SMALL, 1);
    unsetenv("CCL_DOUBLE_FAULT");
    clear_field(&loop);
    ring_stamp(&loop, 0, stream);
    const slv_status status = start(&loop);
    REFUSED(status == SLV_OK ? wait_and_look(&loop) : status, SLV_ERR_DEVICE, "there was a network error");
    require_ghosts_untouched(&loop);
    ring_discard(&loop);
}

TEST(ccl_falls_back_without_a_library_that_works, PEERS)
{
    const char *reason = getenv("TEST_CCL_REASON");
    if (!library_is("refused") || !reason)
        SKIP("it needs TEST_CCL=refused, and TEST_CCL_REASON");
    require_fallback(reason);
}
