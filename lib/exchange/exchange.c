/* Replaying a plan.
 *
 * A line marked `order:` is a step that keeps two things from racing. test/mutate removes each in turn, and
 * requires the tests to fail. */
#include "exchange/plan.h"

static bool has_parties(const slv_plan *plan)
{
    return slvi_signal_count(&plan->connections.signals) > 0;
}

static bool has_ferry(const slv_plan *plan)
{
    return plan->connections.ferry.device != NULL;
}

/* The host has no part between the pack and the unpack, so both are queued together. */
static bool is_one_burst(const slv_plan *plan)
{
    return plan->form == SLVI_BLOCKING && !plan->layout.device->backend->immediate &&
           !slvi_requests_any(&plan->connections.requests) && !plan->awaits_relay && !has_ferry(plan);
}

static slv_status follow_earlier_work(slv_plan *plan)
{
    if (plan->form == SLVI_SPLIT) {
        SLVI_TRY(slv_event_record(plan->ready, plan->caller));
        SLVI_TRY(slv_stream_wait(plan->work, plan->ready)); /* order: caller-before-pack */
    }
    if (plan->pending && (plan->form == SLVI_BLOCKING || plan->in_graph)) {
        SLVI_TRY(slv_stream_wait(plan->work, plan->done)); /* order: last-unpack-before-pack */
    }
    plan->in_graph = false;
    return SLV_OK;
}

static const slvi_program nothing;

/* The thread may send only once the copy engine is done. */
static slv_status ferry_out(slv_plan *plan)
{
    SLVI_TRY(slvi_staged_ferry(&plan->connections, SLV_SEND, plan->work));
    return slvi_binding_run_stages(&plan->binding, &(slvi_stage){&nothing, SLVI_SIGNAL_THREAD}, 1, false,
                                   plan->work);
}

static slv_status pack(slv_plan *plan)
{
    bool fuse = plan->can_fuse;
    fuse = fuse && slvi_binding_is_disjoint(&plan->binding); /* order: read-before-written */
    plan->programs = fuse ? &plan->fused : &plan->buffered;
    slvi_stage stages[] = {{&plan->programs->pack, has_parties(plan) ? SLVI_SIGNAL_PEERS : 0},
                           {&plan->programs->unpack, 0}};
    if (plan->relay && !has_ferry(plan))
        stages[0].actions |= SLVI_SIGNAL_THREAD;
    const bool whole = is_one_burst(plan), host_sends = plan->connections.requests.count[SLV_SEND] > 0;
    if (whole && has_parties(plan)) {
        stages[0].actions |= SLVI_WAIT_FOR_SIGNALS; /* order: flags-within-pack */
    }
    if (plan->relay)
        slvi_relay_expect(plan->relay);
    return slvi_binding_run_stages(&plan->binding, stages, whole ? 2 : 1, whole || host_sends, plan->work);
}

/* The receives start while the pack runs. */
static slv_status start_messages(slv_plan *plan)
{
    slvi_requests *requests = &plan->connections.requests;
    if (plan->pending && requests->count[SLV_RECV] > 0) {
        SLVI_TRY(slv_event_sync(plan->done)); /* order: last-unpack-before-receive */
    }
    SLVI_TRY(slvi_requests_start(requests, SLV_RECV)); /* order: receives-started */
    if (requests->count[SLV_SEND] > 0) {
        SLVI_TRY(slv_stream_sync(plan->work)); /* order: pack-before-send */
    }
    return slvi_requests_start(requests, SLV_SEND);
}

static slv_status send_off(slv_plan *plan)
{
    if (plan->form == SLVI_CAPTURED)
        return pack(plan);
    SLVI_TRY(slvi_plan_check_device(plan));
    SLVI_TRY(follow_earlier_work(plan));
    SLVI_TRY(slvi_binding_upload(&plan->binding, plan->work));
    if (plan->checksums.on)
        SLVI_TRY(slvi_checksums_send(plan));
    SLVI_TRY(pack(plan));
    if (has_ferry(plan))
        return ferry_out(plan);
    return start_messages(plan);
}

/* The wait for flags is a launch of its own, and of one block: a whole unpack that spins could keep a peer's
 * pack off the GPU. On the host backend, the host's own wait has seen them. */
static slv_status unpack(slv_plan *plan)
{
    slvi_stage stages[] = {{&nothing, 0}, {&plan->programs->unpack, 0}};
    if (has_parties(plan) && !plan->layout.device->backend->immediate) {
        stages[0].actions = SLVI_WAIT_FOR_SIGNALS; /* order: flags-before-unpack */
    }
    if (has_ferry(plan)) {
        SLVI_TRY(slvi_binding_run_stages(&plan->binding, stages, 1, false, plan->work));
        SLVI_TRY(slvi_staged_ferry(&plan->connections, SLV_RECV, plan->work));
        stages[0].actions = 0;
    }
    return slvi_binding_run_stages(&plan->binding, stages, 2, plan->form == SLVI_BLOCKING, plan->work);
}

static slv_status hand_back(slv_plan *plan)
{
    plan->pending = plan->form == SLVI_SPLIT;
    if (plan->form == SLVI_BLOCKING) {
        SLVI_TRY(slv_stream_sync(plan->work)); /* order: unpack-before-return */
    } else {
        SLVI_TRY(slv_event_record(plan->done, plan->work));
        SLVI_TRY(slv_stream_wait(plan->caller, plan->done)); /* order: unpack-before-caller */
    }
    return SLV_OK;
}

static slv_status take_in(slv_plan *plan)
{
    if (plan->form == SLVI_CAPTURED)
        return unpack(plan);
    SLVI_TRY(slvi_plan_block(plan, &plan->connections.requests));
    if (!is_one_burst(plan))
        SLVI_TRY(unpack(plan));
    SLVI_TRY(hand_back(plan));
    if (plan->checksums.on)
        SLVI_TRY(slvi_checksums_check(plan));
    plan->stats.exchanges++;
    return slvi_plan_check_device(plan);
}

/* Does half an exchange, within a range that the vendor's profiler shows. */
static slv_status traced(slv_status (*half)(slv_plan *), slv_plan *plan, const char *range)
{
    const slvi_backend *backend = plan->context->device->backend;
    if (!backend->range_push)
        return half(plan);
    backend->range_push(range);
    slv_status status = half(plan);
    backend->range_pop();
    return status;
}

static void land(slv_plan *plan, slvi_state state)
{
    plan->state = state;
    plan->caller->exchanges--;
}

/* Once an exchange has failed half way, its peers are out of step with it for good. */
static slv_status break_unless_ok(slv_plan *plan, slv_status status)
{
    if (status != SLV_OK) {
        memcpy(plan->fault, slv_error_message(), sizeof plan->fault);
        if (plan->relay)
            slvi_relay_abandon(plan->relay);
        if (plan->form != SLVI_CAPTURED)
            slv_stream_sync(plan->work);
        land(plan, SLVI_BROKEN);
    }
    return status;
}

static slv_status require_state(const slv_plan *plan, slvi_state wanted)
{
    SLVI_NEED(plan);
    if (plan->state == SLVI_BROKEN)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s can only be destroyed, after this failure: %s", plan->name,
                         plan->fault);
    if (plan->connections.nlinks > 0)
        SLVI_TRY(slvi_comm_check(&plan->context->comm));
    if (plan->state != wanted)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s %s", plan->name,
                         wanted == SLVI_IDLE ? "was started again before slv_exchange_wait"
                                             : "has no exchange in flight: call slv_exchange_start first");
    return SLV_OK;
}

slv_status slvi_plan_before_graph_launch(void *owner, int64_t exchanges)
{
    slv_plan *plan = owner;
    SLVI_TRY(require_state(plan, SLVI_IDLE));
    SLVI_TRY(slvi_plan_check_device(plan));
    plan->stats.exchanges += exchanges;
    plan->pending = true;
    plan->in_graph = true; /* order: graph-before-pack */
    return SLV_OK;
}

/* A graph is one chain of launches, which replays sooner than one that forks. */
static slv_status join_capture(slv_plan *plan, slvi_form form, slv_stream *stream)
{
    const char *obstacle =
        form == SLVI_BLOCKING ? "slv_exchange blocks; use start and wait" : plan->info.capture_obstacle;
    if (obstacle)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "plan %s cannot be captured into a graph: %s", plan->name,
                         obstacle);
    return slvi_binding_capture(&plan->binding, stream);
}

static slv_status start(slv_plan *plan, const slv_fields *sources, const slv_fields *destinations,
                        slv_stream *stream, slvi_form form)
{
    SLVI_TRY(require_state(plan, SLVI_IDLE));
    SLVI_NEED(sources);
    SLVI_TRY(slvi_bind(&plan->binding, sources, destinations ? destinations : sources));
    SLVI_TRY(slvi_stream_for(&plan->layout, &stream));
    if (slvi_is_capturing(stream)) {
        SLVI_TRY(join_capture(plan, form, stream));
        form = SLVI_CAPTURED;
    }
    plan->state = SLVI_STARTED;
    plan->form = form;
    plan->caller = stream;
    plan->work = form == SLVI_SPLIT ? plan->stream : stream;
    stream->exchanges++;
    return break_unless_ok(plan, traced(send_off, plan, plan->ranges[0]));
}

static slv_status require_one_group(const slv_plan *plan)
{
    SLVI_NEED(plan);
    if (plan->layout.ngroups > 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "plan %s has %d groups, so it needs the call that ends in _groups",
                         plan->name, plan->layout.ngroups);
    return SLV_OK;
}

slv_status slv_exchange_start_groups(slv_plan *plan, const slv_fields *sources,
                                     const slv_fields *destinations, slv_stream *stream)
{
    return start(plan, sources, destinations, stream, SLVI_SPLIT);
}

slv_status slv_exchange_start(slv_plan *plan, slv_fields fields, slv_stream *stream)
{
    SLVI_TRY(require_one_group(plan));
    return start(plan, &fields, NULL, stream, SLVI_SPLIT);
}

slv_status slv_exchange_test(slv_plan *plan, bool *ready)
{
    SLVI_TRY(require_state(plan, SLVI_STARTED));
    SLVI_NEED(ready);
    return break_unless_ok(plan, slvi_plan_poll(plan, &plan->connections.requests, ready));
}

slv_status slv_exchange_wait(slv_plan *plan)
{
    SLVI_TRY(require_state(plan, SLVI_STARTED));
    if (plan->form != SLVI_BLOCKING && slvi_is_capturing(plan->caller) != (plan->form == SLVI_CAPTURED))
        return SLVI_FAIL(SLV_ERR_STATE,
                         "plan %s must have both its start and its wait in a capture, or neither",
                         plan->name);
    SLVI_TRY(break_unless_ok(plan, traced(take_in, plan, plan->ranges[1])));
    land(plan, SLVI_IDLE);
    return SLV_OK;
}

slv_status slv_exchange_groups(slv_plan *plan, const slv_fields *sources, const slv_fields *destinations,
                               slv_stream *stream)
{
    SLVI_TRY(start(plan, sources, destinations, stream, SLVI_BLOCKING));
    return slv_exchange_wait(plan);
}

slv_status slv_exchange(slv_plan *plan, slv_fields fields, slv_stream *stream)
{
    SLVI_TRY(require_one_group(plan));
    return slv_exchange_groups(plan, &fields, NULL, stream);
}
