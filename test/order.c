/* Races, provoked. test/mutate shows that these tests notice each ordering step that is taken away. */
#include "ring.h"

enum { SMALL = 8, ABOVE_EAGER = 20000, LAG = 2000 };

TEST(a_slow_kernel_is_still_writing_the_sources, ANYWHERE)
{
    FOR_EACH_TRANSPORT (transport) {
        ring loop = ring_open(transport, BOTH_WAYS, SMALL, 6);
        for (int step = 0; step < loop.steps; step++) {
            delay_stream(stream, step % nranks == rank ? LAG : 0);
            ring_step(&loop, step);
        }
        ring_close(&loop);
    }
}

TEST(a_late_rank_is_still_reading_its_ghosts, PEERS)
{
    FOR_EACH_TRANSPORT (transport) {
        ring loop = ring_open(transport, BOTH_WAYS, SMALL, 6);
        for (int step = 0; step < loop.steps; step++) {
            ring_stamp(&loop, step, stream);
            OK(slv_exchange_start(loop.plan, slv_field(loop.field), stream));
            pause_for(rank == 1 ? LAG : 0);
            OK(slv_exchange_wait(loop.plan));
            delay_stream(stream, rank == 1 ? LAG : 0);
            ring_log(&loop, step, stream);
        }
        ring_close(&loop);
    }
}

TEST(neighbours_on_two_transports_are_late_in_turn, PEERS)
{
    renew_context("SELVAGE_TEST_NODE_SIZE", "2");
    FOR_EACH_TRANSPORT (far) {
        char mix[32];
        snprintf(mix, sizeof mix, "peer,%s", far);
        if (strcmp(far, "peer") == 0)
            continue;
        ring loop = ring_open(mix, BOTH_WAYS, SMALL, 2 * nranks);
        const slv_route *route;
        for (int i = 0; (route = slv_plan_route(loop.plan, i)); i++)
            ck_assert_str_eq(
                route->transport,
                route->peer / 2 == rank / 2 && slv_context_describe(context)->node_size > 1 ? "peer" : far);
        for (int step = 0; step < loop.steps; step++) {
            pause_for(step % nranks == rank ? LAG : 0);
            ring_step(&loop, step);
        }
        ring_close(&loop);
    }
}

TEST(a_thousand_replays_below_and_above_the_eager_limit, ANYWHERE)
{
    /* Ranks that take turns on a GPU need milliseconds a step. */
    bool slow = slv_device_describe(device)->time_sliced && nranks > 1;
    FOR_EACH_TRANSPORT (transport)
        for (int64_t n = SMALL; n <= ABOVE_EAGER; n += ABOVE_EAGER - SMALL) {
            ring loop =
                ring_open(transport, BOTH_WAYS, n, (int)number_from_environment("REPLAYS", slow ? 30 : 1000));
            for (int step = 0; step < loop.steps; step++)
                ring_step(&loop, step);
            ring_close(&loop);
        }
}

TEST(a_sender_never_laps_a_slow_receiver, PEERS)
{
    FOR_EACH_TRANSPORT (transport)
        for (int64_t n = SMALL; n <= ABOVE_EAGER; n += ABOVE_EAGER - SMALL) {
            ring loop = ring_open(transport, ONE_WAY, n, 8);
            for (int step = 0; step < loop.steps; step++) {
                pause_for(rank % 2 ? LAG : 0);
                ring_step(&loop, step);
            }
            ring_close(&loop);
        }
}

TEST(a_waiting_receiver_sees_only_whole_messages, PEERS)
{
    FOR_EACH_TRANSPORT (transport) {
        ring loop = ring_open(transport, ONE_WAY, 1 << 18, 8);
        for (int step = 0; step < loop.steps; step++) {
            pause_for(rank % 2 ? 0 : LAG);
            ring_stamp(&loop, step, stream);
            OK(slv_exchange(loop.plan, slv_field(loop.field), stream));
            ring_log(&loop, step, stream);
        }
        ring_close(&loop);
    }
}

TEST(slots_that_are_read_and_written_are_read_first, ANYWHERE)
{
    ring loop = ring_open(NULL, TO_SELF, ABOVE_EAGER, 3);
    ck_assert(!slv_pattern_describe(loop.pattern)->disjoint);
    for (int step = 0; step < loop.steps; step++)
        ring_step(&loop, step);
    ring_close(&loop);
}

TEST(one_plan_serves_two_streams_in_both_forms, ANYWHERE)
{
    slv_stream *other;
    OK(slv_stream_create(device, SLV_PRIORITY_LOW, &other));
    FOR_EACH_TRANSPORT (transport)
        for (ring_shape shape = BOTH_WAYS; shape <= TO_SELF; shape++) {
            ring first = ring_open(transport, shape, SMALL, 3),
                 second = ring_open(transport, shape, SMALL, 3);
            for (int step = 0; step < first.steps; step++) {
                delay_stream(stream, LAG / 4);
                ring_step(&first, step);
                ring_stamp(&second, step, other);
                OK(slv_exchange(first.plan, slv_field(second.field), other));
                ring_log(&second, step, other);
            }
            OK(slv_stream_sync(other));
            ring_close(&second);
            ring_close(&first);
        }
    OK(slv_stream_destroy(other));
}

TEST(a_graph_and_its_plan_take_turns_on_two_streams, GRAPHS)
{
    slv_stream *other;
    OK(slv_stream_create(device, SLV_PRIORITY_LOW, &other));
    for (int graph_is_slow = 0; graph_is_slow < 2; graph_is_slow++) {
        ring replayed = ring_open("peer", BOTH_WAYS, SMALL, 3),
             started = ring_open("peer", BOTH_WAYS, SMALL, 3);
        slv_graph *graph = ring_capture(&replayed);
        slv_stream *slow = graph_is_slow ? other : stream, *fast = graph_is_slow ? stream : other;
        for (int step = 0; step < started.steps; step++) {
            delay_stream(slow, rank == 0 ? LAG : 0);
            ring_stamp(&replayed, step, other);
            OK(slv_graph_launch(graph, other));
            ring_log(&replayed, step, other);
            ring_stamp(&started, step, stream);
            OK(slv_exchange_start(replayed.plan, slv_field(started.field), stream));
            OK(slv_exchange_wait(replayed.plan));
            ring_log(&started, step, stream);
        }
        OK(slv_stream_sync(rank == 0 ? fast : slow));
        OK(slv_stream_sync(other));
        slv_graph_destroy(graph);
        ring_close(&started);
        ring_close(&replayed);
    }
    OK(slv_stream_destroy(other));
}

TEST(the_progress_thread_waits_for_the_pack_and_for_the_messages, PEERS)
{
    renew_context("SELVAGE_PROGRESS_THREAD", "1");
    FOR_EACH_TRANSPORT (transport)
        for (int bounced = 0; bounced < 2; bounced++) {
            ring loop = ring_open(transport, BOTH_WAYS, bounced ? ABOVE_EAGER : SMALL, 6);
            for (int step = 0; step < loop.steps; step++) {
                delay_stream(stream, step % nranks == rank ? LAG : 0);
                ring_step(&loop, step);
                OK(slv_stream_sync(stream));
            }
            ring_close(&loop);
        }
}

TEST(plans_start_and_finish_in_different_orders, ANYWHERE)
{
    enum { PLANS = 5 };
    FOR_EACH_TRANSPORT (transport) {
        ring loops[PLANS];
        for (int p = 0; p < PLANS; p++)
            loops[p] = ring_open(p == 0 ? "staged" : transport, BOTH_WAYS, p % 2 ? SMALL : ABOVE_EAGER, 4);
        for (int step = 0; step < loops->steps; step++) {
            for (int i = 0; i < PLANS; i++) {
                ring *loop = &loops[rank % 2 ? PLANS - 1 - i : i];
                ring_stamp(loop, step, stream);
                OK(slv_exchange_start(loop->plan, slv_field(loop->field), stream));
            }
            for (int i = 0; i < PLANS; i++) {
                ring *loop = &loops[(2 * i + rank + step) % PLANS];
                OK(slv_exchange_wait(loop->plan));
                ring_log(loop, step, stream);
            }
        }
        for (int p = 0; p < PLANS; p++)
            ring_close(&loops[p]);
    }
}

TEST(a_collective_between_start_and_wait_does_not_hang, PEERS)
{
    FOR_EACH_TRANSPORT (transport) {
        ring loop = ring_open(transport, BOTH_WAYS, ABOVE_EAGER, 4);
        for (int step = 0; step < loop.steps; step++) {
            const bool in_between = (rank + step) % 2;
            ring_stamp(&loop, step, stream);
            OK(slv_exchange_start(loop.plan, slv_field(loop.field), stream));
            if (in_between)
                MPI_Barrier(MPI_COMM_WORLD);
            OK(slv_exchange_wait(loop.plan));
            ring_log(&loop, step, stream);
            OK(slv_stream_sync(stream));
            if (!in_between)
                MPI_Barrier(MPI_COMM_WORLD);
        }
        ring_close(&loop);
    }
}

TEST(test_reports_arrival_without_blocking, PEERS)
{
    ring loop = ring_open("staged", BOTH_WAYS, SMALL, 1);
    ring_stamp(&loop, 0, stream);
    bool ready = false;
    if (rank == 0) {
        OK(slv_exchange_start(loop.plan, slv_field(loop.field), stream));
        OK(slv_exchange_test(loop.plan, &ready));
        const bool only_queues = slv_context_describe(context)->progress_thread && !backend_is("host");
        ck_assert(ready == only_queues);
    }
    cli_barrier();
    if (rank != 0)
        OK(slv_exchange_start(loop.plan, slv_field(loop.field), stream));
    for (; !ready; pause_for(50))
        OK(slv_exchange_test(loop.plan, &ready));
    OK(slv_exchange_wait(loop.plan));
    ring_log(&loop, 0, stream);
    ring_close(&loop);
}

typedef struct assignment {
    uint64_t *to, value;
} assignment;

static void assign(const void *arguments)
{
    const assignment *work = arguments;
    *work->to = work->value;
}

/* On the host, or in pinned memory, the caller can look at the fields with no stream in between. */
TEST(the_host_may_use_its_arrays_around_a_blocking_exchange, ANYWHERE)
{
    slv_pattern *pattern = ring_pattern(BOTH_WAYS, 1);
    slv_group group = slv_group_of(pattern, SLV_U64, 1);
    FOR_EACH_TRANSPORT (transport)
        for (int pinned = 0; pinned < 2; pinned++) {
            slv_plan_options options = slv_plan_defaults();
            options.transport = transport;
            options.memory = pinned ? SLV_MEMORY_DEVICE : SLV_MEMORY_HOST;
            slv_plan *plan;
            OK(slv_plan_create_groups(&group, 1, &options, &plan));
            uint64_t on_stack[4], *field = pinned ? allocate(SLV_MEMORY_PINNED, sizeof on_stack) : on_stack;
            memset(field, 0, sizeof on_stack);
            assignment late = {&field[1], 100 + (unsigned)rank};
            delay_stream(stream, rank == 0 ? LAG : 0);
            OK(slv_launch_host(assign, &late, sizeof late, stream));
            OK(slv_exchange(plan, slv_field(field), stream));
            ck_assert_uint_eq(field[2], 100 + (unsigned)((rank + nranks - 1) % nranks));
            OK(slv_plan_destroy(plan));
            OK(slv_free(device, pinned ? field : NULL));
        }
    slv_pattern_destroy(pattern);
}

TEST(the_host_runs_ahead_with_a_new_list_of_pointers_at_each_step, ANYWHERE)
{
    enum { STEPS = 12, FIELDS = 3, SPACING = 8 };
    slv_pattern *pattern = ring_pattern(TO_SELF, 1);
    slv_plan *plan = plan_on(NULL, pattern, SLV_U64, FIELDS);
    uint64_t values[STEPS][SPACING] = {{0}}, *on_device = allocate(SLV_MEMORY_DEVICE, sizeof values);
    for (int i = 0; i < STEPS * SPACING; i++)
        values[i / SPACING][i % SPACING] = (unsigned)i;
    copy_now(on_device, values, sizeof values);
    delay_stream(stream, LAG);
    for (int64_t step = 0; step < STEPS; step++) {
        uint64_t *base = on_device + step * SPACING, *list[FIELDS] = {base, base + 6, base + 2};
        OK(slv_exchange_start(plan, slv_listed(list), stream));
        memset(list, 0, sizeof list);
        OK(slv_exchange_wait(plan));
    }
    copy_now(values, on_device, sizeof values);
    for (int i = 0; i < STEPS * SPACING; i++)
        ck_assert_uint_eq(values[i / SPACING][i % SPACING], (unsigned)(i % SPACING / 2 == 2 ? i : i ^ 1));
    OK(slv_free(device, on_device));
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
}
