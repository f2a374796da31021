/* Each allocation and backend call that `ccl` and tuning make at set-up fails in turn, on one rank. The
 * harness then checks that nothing has leaked. */
#include "ring.h"

/* Returns whether the call that was to fail was reached. */
static bool survives_failure_of(long call, const char *transport)
{
    NOTE("call %ld on %s", call, transport);
    setenv("SELVAGE_CCL_TIMEOUT", "0.5", 1);
    renew_context("SELVAGE_TIMEOUT", "0.5");
    unsetenv("SELVAGE_CCL_TIMEOUT");
    slv_pattern *pattern = ring_pattern(BOTH_WAYS, 4);
    const slv_group group = slv_group_of(pattern, SLV_U64, 1);
    slv_plan_options options = slv_plan_defaults();
    options.transport = transport;
    slv_plan *plan = NULL;
    spy.fail_in = rank == 1 ? call : 0;
    const slv_status status = slv_plan_create_groups(&group, 1, &options, &plan);
    int reached = rank == 1 && spy.fail_in == 0, ends[] = {(int)status, -(int)status};
    spy.fail_in = 0;
    cli_reduce(&reached, 1, MPI_INT, MPI_MAX);
    cli_reduce(ends, 2, MPI_INT, MPI_MAX);
    REQUIRE(ends[0] == -ends[1], "ranks got statuses from %d to %d", -ends[1], ends[0]);
    REQUIRE(status == SLV_OK || reached, "%s", slv_error_message());
    if (status == SLV_OK)
        OK(slv_plan_verify(plan));
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
    return reached;
}

TEST(each_call_of_ccls_set_up_fails_in_turn, PEERS | STRICT | BY_NAME)
{
    long call = 1;
    while (survives_failure_of(call, "ccl,staged"))
        call++;
    ck_assert_int_gt(call, 50);
}

/* The later calls repeat the first candidate's, so they are sampled ever more thinly. */
TEST(each_call_of_tuning_fails_in_turn, PEERS | STRICT | BY_NAME)
{
    long call = 1;
    while (survives_failure_of(call, "tune"))
        call += call < 100 ? 1 : call / 4;
    ck_assert_int_gt(call, 100);
}
