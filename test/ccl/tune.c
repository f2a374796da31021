/* SELVAGE_TRANSPORT=tune. These test what it does with its timings, and never what the timings are. */
#include "ring.h"

enum { ELEMENTS = 1000 };

/* Reads "tuned: peer 1.2 us; staged 3.4 us; SELVAGE_TRANSPORT=peer pins this choice". */
typedef struct tuning {
    int count;
    char names[8][32], pinned[32];
    double microseconds[8];
} tuning;

static tuning read_reason(const char *reason)
{
    tuning found = {0};
    REQUIRE(strncmp(reason, "tuned: ", 7) == 0, "the reason is '%s'", reason);
    const char *next = reason + 7;
    while (sscanf(next, "SELVAGE_TRANSPORT=%31s pins", found.pinned) != 1) {
        char *end;
        REQUIRE(found.count < COUNT(found.names) && sscanf(next, "%31s", found.names[found.count]) == 1,
                "the reason is '%s'", reason);
        found.microseconds[found.count++] = strtod(strchr(next, ' '), &end);
        REQUIRE(strncmp(end, " us; ", 5) == 0, "the reason is '%s'", reason);
        next = end + 5;
    }
    return found;
}

/* It is negative if that candidate was not timed. */
static double time_of(const tuning *found, const char *name)
{
    for (int i = 0; i < found->count; i++)
        if (strcmp(found->names[i], name) == 0)
            return found->microseconds[i];
    return -1;
}

/* Returns what the plan timed, having checked that all ranks took the fastest, and that the setting pins it.
 */
static tuning tune_ring(const char *setting)
{
    ring loop = ring_open(setting, BOTH_WAYS, ELEMENTS, 3);
    const char *reason = slv_plan_route(loop.plan, 0)->reason;
    char first[1024];
    snprintf(first, sizeof first, "%s", reason);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    ck_assert_str_eq(reason, first);

    const tuning found = read_reason(reason);
    for (int i = 0; i < found.count; i++)
        REQUIRE(time_of(&found, found.pinned) > 0 && time_of(&found, found.pinned) <= found.microseconds[i],
                "it did not take the fastest: %s", reason);
    slv_plan *pinned = plan_on(found.pinned, loop.pattern, SLV_U64, 1);
    for (int i = 0; slv_plan_route(pinned, i); i++)
        ck_assert_str_eq(slv_plan_route(loop.plan, i)->transport, slv_plan_route(pinned, i)->transport);
    OK(slv_plan_destroy(pinned));
    for (int step = 0; step < loop.steps; step++)
        ring_step(&loop, step);
    ring_close(&loop);
    return found;
}

TEST(tuning_times_each_safe_way_once_and_all_ranks_take_the_fastest, PEERS)
{
    const slv_context_info *info = slv_context_describe(context);
    if (info->node_size < nranks)
        skip("it needs all ranks on one node");
    const bool peer_is_proven = strcmp(slv_device_describe(device)->vendor, "amd") != 0;
    const tuning found = tune_ring("tune");
    ck_assert_int_eq(found.count, 1 + peer_is_proven + info->gpu_aware);
    ck_assert(time_of(&found, "staged") > 0);
    ck_assert((time_of(&found, "peer") > 0) == peer_is_proven);
    ck_assert((time_of(&found, "direct") > 0) == info->gpu_aware);
}

TEST(tuning_pairs_a_way_within_nodes_with_a_way_between_them, PEERS | STRICT)
{
    renew_context("SELVAGE_TEST_NODE_SIZE", "2");
    const tuning found = tune_ring("tune,ccl");
    ck_assert(time_of(&found, "ccl") > 0 && time_of(&found, "staged") > 0);
    if (nranks > 2 && slv_context_describe(context)->node_size > 1)
        ck_assert(time_of(&found, "peer,ccl") > 0 && time_of(&found, "peer,staged") > 0);
}

TEST(tuning_passes_over_a_way_that_does_not_work_and_says_why, PEERS)
{
    if (!backend_is("host"))
        skip("it needs a backend on which ccl cannot work");
    ring loop = ring_open("tune,ccl", BOTH_WAYS, ELEMENTS, 1);
    const char *reason = slv_plan_route(loop.plan, 0)->reason;
    const tuning found = read_reason(reason);
    ck_assert(time_of(&found, "ccl") < 0);
    ck_assert(strstr(reason, "ccl did not work") && strstr(reason, "the fields are on the host"));
    ring_step(&loop, 0);
    ring_close(&loop);
}

TEST(tuning_leaves_no_trace_but_its_choice, ANYWHERE)
{
    renew_context("SELVAGE_TRANSPORT", "tune");
    for (ring_shape shape = ONE_WAY; shape <= TO_SELF; shape++) { /* Some ranks, or all, have no peer. */
        ring loop = ring_open(NULL, shape, ELEMENTS, 1);
        ck_assert_str_eq(slv_plan_describe(loop.plan)->name, shape == ONE_WAY ? "#1" : "#2");
        const slv_route *route = slv_plan_route(loop.plan, 0);
        ck_assert(!route || (shape == TO_SELF ? !*route->reason : strstr(route->reason, "tuned") != NULL));
        const slv_plan_stats *stats;
        OK(slv_plan_statistics(loop.plan, &stats));
        ck_assert_int_eq(stats->exchanges, 0);
        ring_step(&loop, 0);
        ring_close(&loop);
    }
}

TEST(tuning_on_only_some_ranks_is_refused_on_all, PEERS)
{
    slv_pattern *pattern = ring_pattern(BOTH_WAYS, ELEMENTS);
    const slv_group group = slv_group_of(pattern, SLV_U64, 1);
    slv_plan_options options = slv_plan_defaults();
    options.transport = rank == 0 ? "tune" : "auto";
    slv_plan *plan;
    REFUSED(slv_plan_create_groups(&group, 1, &options, &plan), SLV_ERR_MISMATCH,
            "whether the transport is 'tune'");
    slv_pattern_destroy(pattern);
}
