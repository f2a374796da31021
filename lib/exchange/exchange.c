/* Replaying a plan.
 *
 * A line marked `order:` is a step that keeps two things from racing. test/mutate removes each in turn, and
 * requires the tests to fail. */
#include "exchange/plan.h"

static bool is_blocking(const slv_plan *plan)
{
    return plan->work == plan->caller;
}

/* On the host backend, the host's own wait has seen the flags. */
static bool waits_on_device(const slv_plan *plan)
{
    return plan->wiring.signals.npeers > 0 && !plan->cargo.device->backend->immediate;
}

static slv_status follow_earlier_work(slv_plan *plan)
{
    if (!is_blocking(plan)) {
        SLVI_TRY(slv_event_record(plan->ready, plan->caller));
        SLVI_TRY(slv_stream_wait(plan->work, plan->ready)); /* order: caller-before-pack */
    } else if (plan->pending) {
        SLVI_TRY(slv_stream_wait(plan->work, plan->done)); /* order: last-unpack-before-pack */
    }
    return SLV_OK;
}

static slv_status pack(slv_plan *plan)
{
    bool fuse = plan->has_self;
    fuse = fuse && slvi_binding_is_disjoint(&plan->binding); /* order: read-before-written */
    plan->programs = fuse ? &plan->fused : &plan->buffered;
    /* When nothing has to happen in between, the pack's last block can do the waiting. */
    plan->awaited = waits_on_device(plan) && is_blocking(plan) && !slvi_requests_any(&plan->wiring.requests);
    uint32_t actions = plan->wiring.signals.npeers > 0 ? SLVI_RAISE : 0;
    actions |= plan->awaited ? SLVI_AWAIT : 0; /* order: flags-within-pack */
    return slvi_binding_run(&plan->binding, &plan->programs->pack, actions, plan->work);
}

/* The receives start while the pack runs. */
static slv_status start_messages(slv_plan *plan)
{
    slvi_requests *requests = &plan->wiring.requests;
    const bool sends = requests->count[SLV_SEND] > 0;
    if (sends)
        SLVI_TRY(slv_event_record(plan->packed, plan->work));
    if (plan->pending && requests->count[SLV_RECV] > 0) {
        SLVI_TRY(slv_event_sync(plan->done)); /* order: last-unpack-before-receive */
    }
    SLVI_TRY(slvi_requests_start(requests, SLV_RECV)); /* order: receives-started */
    if (sends) {
        SLVI_TRY(slv_event_sync(plan->packed)); /* order: pack-before-send */
    }
    return slvi_requests_start(requests, SLV_SEND);
}

static slv_status send_off(slv_plan *plan)
{
    SLVI_TRY(slvi_plan_check_device(plan));
    SLVI_TRY(follow_earlier_work(plan));
    SLVI_TRY(slvi_binding_upload(&plan->binding, plan->work));
    if (plan->checksums.on)
        SLVI_TRY(slvi_checksums_send(plan));
    SLVI_TRY(pack(plan));
    return start_messages(plan);
}

static slv_status hand_back(slv_plan *plan)
{
    plan->pending = !is_blocking(plan);
    if (is_blocking(plan)) {
        SLVI_TRY(slv_stream_sync(plan->work)); /* order: unpack-before-return */
    } else {
        SLVI_TRY(slv_event_record(plan->done, plan->work));
        SLVI_TRY(slv_stream_wait(plan->caller, plan->done)); /* order: unpack-before-caller */
    }
    return SLV_OK;
}

/* A launch of its own, and of one block: a whole unpack that spins could keep a peer's pack off the GPU. */
static slv_status queue_wait_for_flags(slv_plan *plan)
{
    static const slvi_program nothing;
    return slvi_binding_run(&plan->binding, &nothing, SLVI_AWAIT, plan->work);
}

static slv_status take_in(slv_plan *plan)
{
    SLVI_TRY(slvi_plan_block(plan, &plan->wiring.requests));
    if (waits_on_device(plan) && !plan->awaited) {
        SLVI_TRY(queue_wait_for_flags(plan)); /* order: flags-before-unpack */
    }
    SLVI_TRY(slvi_binding_run(&plan->binding, &plan->programs->unpack, 0, plan->work));
    SLVI_TRY(hand_back(plan));
    if (plan->checksums.on)
        SLVI_TRY(slvi_checksums_check(plan));
    return slvi_plan_check_device(plan);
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
    if (!slvi_mpi_running())
        return SLVI_FAIL(SLV_ERR_STATE, "MPI has been finalised");
    if (plan->state != wanted)
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s %s", plan->name,
                         wanted == SLVI_IDLE ? "was started again before slv_exchange_wait"
                                             : "has no exchange in flight: call slv_exchange_start first");
    return SLV_OK;
}

static slv_status start(slv_plan *plan, const slv_fields *sources, const slv_fields *destinations,
                        slv_stream *stream, bool blocking)
{
    SLVI_TRY(require_state(plan, SLVI_IDLE));
    SLVI_NEED(sources);
    SLVI_TRY(slvi_bind(&plan->binding, sources, destinations ? destinations : sources));
    SLVI_TRY(slvi_cargo_stream(&plan->cargo, &stream));
    plan->state = SLVI_STARTED;
    plan->caller = stream;
    plan->work = blocking ? stream : plan->stream;
    stream->exchanges++;
    return break_unless_ok(plan, send_off(plan));
}

static slv_status require_one_group(const slv_plan *plan)
{
    SLVI_NEED(plan);
    if (plan->cargo.ngroups > 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "plan %s has %d groups, so it needs the call that ends in _groups",
                         plan->name, plan->cargo.ngroups);
    return SLV_OK;
}

slv_status slv_exchange_start_groups(slv_plan *plan, const slv_fields *sources,
                                     const slv_fields *destinations, slv_stream *stream)
{
    return start(plan, sources, destinations, stream, false);
}

slv_status slv_exchange_start(slv_plan *plan, slv_fields fields, slv_stream *stream)
{
    SLVI_TRY(require_one_group(plan));
    return start(plan, &fields, NULL, stream, false);
}

slv_status slv_exchange_test(slv_plan *plan, bool *ready)
{
    SLVI_TRY(require_state(plan, SLVI_STARTED));
    SLVI_NEED(ready);
    return break_unless_ok(plan, slvi_plan_poll(plan, &plan->wiring.requests, ready));
}

slv_status slv_exchange_wait(slv_plan *plan)
{
    SLVI_TRY(require_state(plan, SLVI_STARTED));
    SLVI_TRY(break_unless_ok(plan, take_in(plan)));
    land(plan, SLVI_IDLE);
    return SLV_OK;
}

slv_status slv_exchange_groups(slv_plan *plan, const slv_fields *sources, const slv_fields *destinations,
                               slv_stream *stream)
{
    SLVI_TRY(start(plan, sources, destinations, stream, true));
    return slv_exchange_wait(plan);
}

slv_status slv_exchange(slv_plan *plan, slv_fields fields, slv_stream *stream)
{
    SLVI_TRY(require_one_group(plan));
    return slv_exchange_groups(plan, &fields, NULL, stream);
}
