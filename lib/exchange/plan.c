/* Which calls a plan accepts, and what a failure does to it. */
#include "exchange/plan.h"

static const char *what_is_wrong(slvi_state state, slvi_state wanted)
{
    if (state == SLVI_FUSED_SENT)
        return "is between slv_fused_send and slv_fused_wait";
    if (state == SLVI_FUSED)
        return wanted == SLVI_FUSED_SENT ? "has sent nothing to wait for: call slv_fused_send first"
                                         : "is in its fused form: call slv_fused_end first";
    if (wanted == SLVI_FUSED || wanted == SLVI_FUSED_SENT)
        return "is not in its fused form: call slv_fused_begin first";
    return wanted == SLVI_IDLE
               ? "has an exchange in flight, and cannot be started again before slv_exchange_wait"
               : "has no exchange in flight: call slv_exchange_start first";
}

slv_status slvi_plan_require(const slv_plan *plan, slvi_state wanted)
{
    SLVI_NEED(plan);
    if (plan->state == SLVI_BROKEN)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s can only be destroyed, after this failure: %s", plan->name,
                         plan->fault);
    if (plan->connections.nlinks > 0)
        SLVI_TRY(slvi_comm_check_mpi(&plan->context->comm));
    return plan->state == wanted
               ? SLV_OK
               : SLVI_FAIL(SLV_ERR_STATE, "plan %s %s", plan->name, what_is_wrong(plan->state, wanted));
}

slv_status slvi_plan_require_one_group(const slv_plan *plan)
{
    SLVI_NEED(plan);
    if (plan->layout.ngroups > 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "plan %s has %d groups, so it needs the call that ends in _groups",
                         plan->name, plan->layout.ngroups);
    return SLV_OK;
}

slv_status slvi_plan_require_capturable(const slv_plan *plan)
{
    const char *obstacle = plan->info.capture_obstacle;
    return obstacle ? SLVI_FAIL(SLV_ERR_UNSUPPORTED, "plan %s cannot be captured into a graph: %s",
                                plan->name, obstacle)
                    : SLV_OK;
}

slv_status slvi_plan_traced(slv_status (*step)(slv_plan *), slv_plan *plan, const char *range)
{
    const slvi_backend *backend = plan->context->device->backend;
    if (!backend->range_push)
        return step(plan);
    backend->range_push(range);
    slv_status status = step(plan);
    backend->range_pop();
    return status;
}

static void set_state(slv_plan *plan, slvi_state state)
{
    plan->state = state;
    slvi_set_in_flight(&plan->connections, state == SLVI_STARTED || state == SLVI_FUSED_SENT);
}

void slvi_plan_enter(slv_plan *plan, slvi_state state, slvi_form form, slv_stream *stream)
{
    set_state(plan, state);
    plan->form = form;
    plan->caller = stream;
    plan->work = form == SLVI_SPLIT ? plan->stream : stream;
    stream->exchanges++;
}

void slvi_plan_leave(slv_plan *plan, slvi_state state)
{
    set_state(plan, state);
    if (plan->caller)
        plan->caller->exchanges--;
    plan->caller = NULL;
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

static inline void finish_despite_interrupts(slv_stream *stream)
{
    while (slv_stream_sync(stream) == SLV_ERR_TIMEOUT)
        continue;
}

slv_status slvi_plan_break_unless_ok(slv_plan *plan, slv_status status)
{
    if (status == SLV_OK)
        return SLV_OK;
    memcpy(plan->fault, slv_error_message(), sizeof plan->fault);
    slvi_abandon_channels(&plan->connections);
    if (!slvi_is_capturing(plan->work)) {
        finish_despite_interrupts(plan->work); /* order: finished-before-failure */
    }
    slvi_plan_leave(plan, SLVI_BROKEN);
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
