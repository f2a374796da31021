/* Rules that come from the sources of HIP, RCCL and the MPIs. An NVIDIA GPU forgives most breaches of them,
 * so these tests bite hardest on the stand-in for HIP in this folder. */
#include "comm/awareness.h"
#include "device/backend.h"
#include "ring.h"

#ifdef WITH_HIP
#include "native.h"
#endif

TEST(an_mpi_is_trusted_only_on_claims_that_apply_to_it, ANYWHERE)
{
    const char *cray = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)",
               *mpich = "MPICH Version: 4.2.0", *four = "Open MPI v4.1.6, package: Debian",
               *five = "Open MPI v5.0.8, package: Open MPI";
    const struct {
        slvi_mpi_claims claims;
        slvi_awareness expected;
        const char *reason;
    } cases[] = {
        {{cray, .cray_enabled = true}, SLVI_AWARE, "MPICH_GPU_SUPPORT_ENABLED"},
        {{cray}, SLVI_UNAWARE, "does not say"},
        {{four, .cray_enabled = true}, SLVI_UNAWARE, "does not say"},
        {{five, .cray_enabled = true, .open_mpi = SLVI_SAYS_NO}, SLVI_UNAWARE, "not GPU-aware"},
        {{mpich, .cray_enabled = true, .mpich = SLVI_SAYS_NO}, SLVI_UNAWARE, "not GPU-aware"},
        {{mpich, .mpich = SLVI_SAYS_YES}, SLVI_AWARE, "MPICH says"},
        {{four, .open_mpi = SLVI_SAYS_YES}, SLVI_PERHAPS_AWARE, "how it was built"},
        {{four, .open_mpi = SLVI_SAYS_YES, .ucx = SLVI_SAYS_NO}, SLVI_UNAWARE, "UCX_TLS"},
        {{five, .open_mpi = SLVI_SAYS_YES}, SLVI_AWARE, "Open MPI says"},
        {{five, .open_mpi = SLVI_SAYS_YES, .ucx = SLVI_SAYS_YES}, SLVI_AWARE, "Open MPI says"},
        {{five, .open_mpi = SLVI_SAYS_YES, .ucx = SLVI_SAYS_NO}, SLVI_UNAWARE, "UCX_TLS"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        NOTE("case %d", i);
        const char *reason;
        ck_assert_int_eq(slvi_awareness_of(&cases[i].claims, &reason), cases[i].expected);
        ck_assert_ptr_nonnull(strstr(reason, cases[i].reason));
    }
}

/* Each thread waits for the flag that the next one sets, so a launch ends in time only if it sets them all
 * before it waits for any. The counts lie on both sides of the kernel's number of threads. */
TEST(a_launch_without_tiles_sets_every_flag_before_it_waits, ANYWHERE)
{
    enum { MOST = 200, STEPS = 3 };
    struct {
        uint64_t incoming[MOST][SLVI_FLAG_WORDS], *outgoing[MOST];
        uint32_t timed_out[MOST];
        slvi_counters counters;
    } *flags = allocate(SLV_MEMORY_PINNED, sizeof *flags);
    const int counts[] = {1, 2, 64, 65, MOST};
    for (const int *count = counts; count < counts + COUNT(counts); count++) {
        NOTE("%d flags", *count);
        memset(flags, 0, sizeof *flags);
        for (int i = 0; i < *count; i++)
            flags->outgoing[(i + 1) % *count] = flags->incoming[i];
        const slvi_launch launch = {.actions = SLVI_SIGNAL_PEERS | SLVI_WAIT_FOR_SIGNALS,
                                    .signals = {.counters = &flags->counters,
                                                .outgoing = flags->outgoing,
                                                .incoming = flags->incoming[0],
                                                .timed_out = flags->timed_out,
                                                .timeout = 1,
                                                .npeers = *count}};
        for (int step = 0; step < STEPS; step++)
            OK(device->backend->run(&launch, stream));
        OK(slv_stream_sync(stream));
        ck_assert(!flags->counters.failed && flags->counters.step == STEPS);
        for (int i = 0; i < MOST; i++)
            ck_assert_uint_eq(flags->incoming[i][0], i < *count ? STEPS : 0);
    }
    OK(slv_free(device, flags));
}

#ifdef WITH_HIP
/* A stream that is either the caller's own, behind a wrapper, or one that Selvage made. */
static slv_stream *short_lived_stream(bool callers)
{
    slv_stream *made;
    OK(callers ? slv_stream_wrap(device, native_stream_create(), &made)
               : slv_stream_create(device, SLV_PRIORITY_NORMAL, &made));
    return made;
}

static void destroy_stream(slv_stream *made, bool callers)
{
    void *native = slv_stream_native(made);
    OK(slv_stream_destroy(made));
    if (callers)
        OK(native_destroy(native, NULL));
}

TEST(an_event_outlives_the_stream_that_recorded_it, GPU)
{
    char *byte = allocate(SLV_MEMORY_PINNED, 1);
    slv_event *event;
    OK(slv_event_create(device, false, &event));
    for (char round = 0; round < 8; round++) {
        const bool callers = round & 1, polled = round & 2, destroyed_first = round & 4;
        NOTE("round %d", round);
        slv_stream *recording = short_lived_stream(callers);
        *byte = -1;
        delay_stream(recording, 20000);
        OK(slv_memset(byte, round, 1, recording));
        OK(slv_event_record(event, recording));
        if (destroyed_first)
            destroy_stream(recording, callers);
        for (bool done = !polled; !done;)
            OK(slv_event_query(event, &done));
        OK(slv_event_sync(event));
        ck_assert_int_eq(*byte, round);
        if (!destroyed_first)
            destroy_stream(recording, callers);
    }
    slv_event_destroy(event);
    OK(slv_free(device, byte));
}

TEST(a_plan_and_its_graph_outlive_the_callers_stream, GPU)
{
    ring loop = ring_open("peer", BOTH_WAYS, 8, 1);
    slv_graph *graph = ring_capture(&loop);
    slv_stream *callers = short_lived_stream(true);
    ring_stamp(&loop, 0, callers);
    OK(slv_graph_launch(graph, callers));
    ring_log(&loop, 0, callers);
    OK(slv_stream_sync(callers));
    destroy_stream(callers, true);
    slv_graph_destroy(graph);
    ring_close(&loop);
}

/* Three tiles for each neighbour need the count of blocks, and two neighbours need two threads to set flags.
 */
TEST(flags_cover_the_stores_of_every_block, GPU | PEERS)
{
    for (int with_thread = 0; with_thread < 2; with_thread++) {
        renew_context("SELVAGE_PROGRESS_THREAD", with_thread ? "1" : "0");
        FOR_EACH_TRANSPORT (transport)
            for (int64_t n = 100; n <= 1500; n += 1400) {
                ring loop = ring_open(transport, BOTH_WAYS, n, 8);
                for (int step = 0; step < loop.steps; step++) {
                    ring_stamp(&loop, step, stream);
                    OK(slv_exchange(loop.plan, slv_field(loop.field), stream));
                    ring_log(&loop, step, stream);
                }
                ring_close(&loop);
            }
    }
}

/* On the stand-in, with a GPU for each rank: its gfx90a are linked by xGMI, and its gfx1100 by PCIe. */
TEST(a_link_that_needs_an_hdp_flush_is_left_to_mpi, GPU | PEERS | BY_NAME)
{
    const bool over_pcie = strstr(slv_device_describe(device)->name, "gfx1100");
    ring loop = ring_open("peer,staged", BOTH_WAYS, 8, 1);
    const slv_route *route = slv_plan_route(loop.plan, 0);
    ck_assert_str_eq(route->transport, over_pcie ? "staged" : "peer");
    ck_assert(!over_pcie || strstr(route->reason, "xGMI"));
    ring_step(&loop, 0);
    ring_close(&loop);
}
#endif
