/* Which calls a plan accepts, and what a failure does to it. */
#include "exchange/plan.h"

slv_status slvi_plan_require(const slv_plan *plan, slvi_state wanted)
{
    SLVI_NEED(plan);
    if (plan->state == SLVI_BROKEN)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s can only be destroyed, after this failure: %s", plan->name,
                         plan->fault);
    if (plan->connections.nlinks > 0)
        SLVI_TRY(slvi_comm_check_mpi(&plan->context->comm));
    if (plan->state != wanted)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s %s", plan->name,
                         wanted == SLVI_IDLE ? "was started again before slv_exchange_wait"
                                             : "has no exchange in flight: call slv_exchange_start first");
    return SLV_OK;
}

void slvi_plan_enter(slv_plan *plan, slvi_state state, slvi_form form, slv_stream *stream)
{
    plan->state = state;
    plan->form = form;
    plan->caller = stream;
    plan->work = form == SLVI_SPLIT ? plan->stream : stream;
    stream->exchanges++;
}

void slvi_plan_leave(slv_plan *plan)
{
    plan->state = SLVI_IDLE;
    plan->caller->exchanges--;
}

slv_status slvi_plan_wait_on_host(slv_plan *plan)
{
    /* The clock starts afresh, whatever the caller has done since it last tested. */
    slvi_connections *connections = &plan->connections;
    slvi_arrival_init(connections, connections->channels, connections->nchannels, &plan->arrival);
    SLVI_TRY(slvi_arrival_wait(&plan->arrival));
    plan->stats.host_wait += plan->arrival.wait.seconds;
    return SLV_OK;
}

slv_status slvi_plan_break_unless_ok(slv_plan *plan, slv_status status)
{
    if (status == SLV_OK)
        return SLV_OK;
    memcpy(plan->fault, slv_error_message(), sizeof plan->fault);
    slvi_abandon_channels(&plan->connections);
    if (plan->form != SLVI_CAPTURED) {
        slv_stream_sync(plan->work); /* order: finished-before-failure */
    }
    slvi_plan_leave(plan);
    plan->state = SLVI_BROKEN;
    memcpy(slvi_error_buffer(), plan->fault, sizeof plan->fault);
    return status;
}

slv_status slvi_plan_before_graph_launch(void *owner, int64_t exchanges)
{
    slv_plan *plan = owner;
    SLVI_TRY(slvi_plan_require(plan, SLVI_IDLE));
    SLVI_TRY(slvi_check_device_waits(&plan->connections));
    plan->stats.exchanges += exchanges;
    plan->pending = true;
    plan->elsewhere = true; /* order: graph-before-pack */
    return SLV_OK;
}
