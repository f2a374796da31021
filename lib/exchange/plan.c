/* Making and destroying plans. */
#include "exchange/plan.h"

#include <stdio.h>

static void destroy_orphan(void *plan)
{
    slv_plan_destroy(plan);
}

static slv_status prepare(slv_plan *plan, const slv_group *groups, int ngroups,
                          const slv_plan_options *options, slvi_choice *choice)
{
    slv_context *context = plan->context;
    if (options->name)
        snprintf(plan->name, sizeof plan->name, "'%.60s'", options->name);
    else
        snprintf(plan->name, sizeof plan->name, "#%" PRId64, context->plans_made);
    snprintf(plan->ranges[0], sizeof plan->ranges[0], "selvage start %s", plan->name);
    snprintf(plan->ranges[1], sizeof plan->ranges[1], "selvage wait %s", plan->name);
    slv_device *device;
    SLVI_TRY(slvi_context_device_for(context, options->memory, &device));
    *choice = context->choice;
    if (options->transport)
        SLVI_TRY(slvi_choice_parse(context, device, options->transport, choice));
    SLVI_TRY(slv_stream_create(device, SLV_PRIORITY_HIGH, &plan->stream));
    SLVI_TRY(slv_event_create(device, false, &plan->ready));
    SLVI_TRY(slv_event_create(device, false, &plan->done));
    SLVI_TRY(slvi_cargo_init(groups, ngroups, plan->stream, &plan->cargo));
    plan->binding.passenger = (slvi_passenger){
        .owner = plan, .done = plan->done, .board = slvi_plan_board, .destroy = destroy_orphan};
    return slvi_binding_init(&plan->cargo, &plan->binding);
}

/* Patterns have been matched already, so the same groups everywhere give messages that match. */
static slv_status compare_groups(const slvi_cargo *cargo, slv_memory memory)
{
    static const char *const facts[] = {"the pattern", "the element type", "the wire type",
                                        "the number of fields"};
    enum { FACTS = SLVI_COUNT(facts) };
    char texts[SLV_MAX_GROUPS * FACTS][48];
    slvi_claim claims[2 + SLV_MAX_GROUPS * FACTS] = {
        {"the number of groups", cargo->ngroups, true},
        {"whether the fields are in host or device memory", memory, false},
    };
    for (int i = 0; i < SLV_MAX_GROUPS * FACTS; i++) {
        const slv_group *group = &cargo->groups[i / FACTS];
        const int64_t values[] = {group->pattern ? group->pattern->serial : 0, group->type, group->wire,
                                  group->nfields};
        snprintf(texts[i], sizeof texts[i], "%s of group %d", facts[i % FACTS], i / FACTS);
        claims[2 + i] = (slvi_claim){texts[i], values[i % FACTS], i % FACTS == FACTS - 1};
    }
    return slvi_agree_on(&cargo->context->comm, SLV_OK, claims, SLVI_COUNT(claims));
}

static slv_status add_link(slvi_compiler *compiler, const slvi_link *link, slv_way way, bool fused)
{
    if (fused && link->transport == SLVI_SELF)
        return way == SLV_SEND ? slvi_compile_self_copy(compiler) : SLV_OK;
    return way == SLV_SEND ? slvi_compile_gather(compiler, link->route.peer, way, link->place[way])
                           : slvi_compile_scatter(compiler, link->route.peer, link->place[way]);
}

static bool is_flagged(const slvi_wiring *wiring, const slvi_link *link)
{
    return link->transport == SLVI_PEER ||
           (link->transport != SLVI_SELF && wiring->cargo->context->info.progress_thread);
}

/* The links that flags stand for come first, so that those rise while the rest is still being copied. */
static slv_status add_links(const slvi_wiring *wiring, slv_way way, bool fused, slvi_compiler *compiler)
{
    for (int i = 0; i < wiring->nlinks; i++)
        if (is_flagged(wiring, &wiring->links[i]))
            SLVI_TRY(add_link(compiler, &wiring->links[i], way, fused));
    compiler->npeer_segments = compiler->nsegments; /* order: packed-before-flag */
    for (int i = 0; i < wiring->nlinks; i++)
        if (!is_flagged(wiring, &wiring->links[i]))
            SLVI_TRY(add_link(compiler, &wiring->links[i], way, fused));
    return SLV_OK;
}

static slv_status compile(slv_plan *plan, bool fused, slvi_programs *programs)
{
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        slvi_compiler compiler = {.cargo = &plan->cargo};
        SLVI_TRY(slvi_compile_finish(&compiler, add_links(&plan->wiring, way, fused, &compiler), plan->stream,
                                     way == SLV_SEND ? &programs->pack : &programs->unpack));
    }
    return SLV_OK;
}

static const char *capture_obstacle(const slv_plan *plan)
{
    if (plan->cargo.device->backend->immediate)
        return "its fields are on the host, where work runs at once";
    if (slvi_requests_any(&plan->wiring.requests))
        return "it sends through MPI, and only the transports self and peer can be captured";
    return plan->context->settings.verify ? "SELVAGE_VERIFY sends checksums through MPI" : NULL;
}

static slv_status equip(slv_plan *plan, slvi_choice choice)
{
    slvi_wiring *wiring = &plan->wiring;
    SLVI_TRY(slvi_wiring_init(&plan->cargo, choice, plan->stream, wiring));
    plan->binding.launch.signals = wiring->signals;
    plan->info =
        (slv_plan_info){.name = plan->name, .nroutes = wiring->nlinks, .buffer_bytes = wiring->buffer_bytes};
    plan->info.capture_obstacle = capture_obstacle(plan);
    for (int i = 0; i < wiring->nlinks; i++) {
        plan->has_self |= wiring->links[i].transport == SLVI_SELF;
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
            plan->info.bytes[way] += wiring->links[i].route.bytes[way];
    }
    SLVI_TRY(compile(plan, false, &plan->buffered));
    if (plan->has_self)
        SLVI_TRY(compile(plan, true, &plan->fused));
    if (plan->context->settings.verify)
        SLVI_TRY(slvi_checksums_init(plan));
    return slv_stream_sync(plan->stream);
}

/* The messages first go once from here. MPI connects and maps memory on first use, and that may wait for the
 * whole GPU: which would be for ever, if a kernel there were waiting for these very messages. */
static slv_status hand_to_thread(slv_plan *plan)
{
    slvi_requests *requests = &plan->wiring.requests;
    if (!slvi_requests_any(requests))
        return SLV_OK;
    SLVI_TRY(slvi_requests_start(requests, SLV_RECV));
    SLVI_TRY(slvi_requests_start(requests, SLV_SEND));
    SLVI_TRY(slvi_plan_block(plan, requests));
    SLVI_TRY(slvi_relay_create(&plan->wiring, &plan->relay));
    plan->binding.launch.signals = plan->wiring.signals;
    for (int i = 0; i < plan->wiring.nlinks; i++)
        plan->awaits_relay |= plan->wiring.links[i].transport == SLVI_DIRECT &&
                              !plan->context->settings.queue_direct &&
                              !plan->cargo.device->backend->immediate;
    plan->stats.host_wait = 0;
    return SLV_OK;
}

slv_status slv_plan_create_groups(const slv_group *groups, int ngroups, const slv_plan_options *options,
                                  slv_plan **plan)
{
    slv_context *context;
    SLVI_TRY(slvi_context_of_groups(groups, ngroups, &context));
    SLVI_TRY(slvi_shared_collect(context));
    context->plans_made++;

    slv_plan_options chosen = slv_plan_defaults();
    slvi_choice choice = {0};
    slv_plan *made = NULL;
    slv_status status = plan ? SLV_OK : SLVI_FAIL(SLV_ERR_ARGUMENT, "plan is NULL");
    if (status == SLV_OK && options)
        status = slvi_read_sized(options, "slv_plan_options", sizeof chosen, &chosen);
    if (status == SLV_OK)
        status = SLVI_NEW(made, 1);
    if (status == SLV_OK) {
        made->context = slvi_context_retain(context);
        status = prepare(made, groups, ngroups, &chosen, &choice);
    }
    status = slvi_agree(&context->comm, status);
    if (status == SLV_OK)
        status = compare_groups(&made->cargo, chosen.memory);
    if (status == SLV_OK)
        status = slvi_agree(&context->comm, equip(made, choice));
    if (status == SLV_OK && context->info.progress_thread)
        status = slvi_agree(&context->comm, hand_to_thread(made));
    if (status == SLV_OK && context->settings.verify)
        status = slv_plan_verify(made);
    if (status == SLV_OK)
        status = slvi_ledger_add(&context->ledger, made);
    if (status == SLV_OK)
        *plan = made;
    else
        slv_plan_destroy(made);
    return status;
}

slv_status slv_plan_create(slv_pattern *pattern, slv_type type, int64_t nfields, slv_plan **plan)
{
    slv_group group = slv_group_of(pattern, type, nfields);
    return slv_plan_create_groups(&group, 1, NULL, plan);
}

const slv_plan_info *slv_plan_describe(const slv_plan *plan)
{
    return plan ? &plan->info : NULL;
}

const slv_route *slv_plan_route(const slv_plan *plan, int index)
{
    return plan && index >= 0 && index < plan->wiring.nlinks ? &plan->wiring.links[index].route : NULL;
}

static void free_programs(slv_device *device, slvi_programs *programs)
{
    slvi_program_free(device, &programs->pack);
    slvi_program_free(device, &programs->unpack);
}

slv_status slv_plan_destroy(slv_plan *plan)
{
    if (!plan)
        return SLV_OK;
    if (plan->state == SLVI_STARTED && (plan->context->comm.serial || slv_mpi_is_running()))
        return SLVI_FAIL(SLV_ERR_STATE, "plan %s is in flight; call slv_exchange_wait before destroying it",
                         plan->name);
    slv_status status = plan->stream ? slv_stream_sync(plan->stream) : SLV_OK;
    if (status == SLV_OK && plan->in_graph)
        status = slv_event_sync(plan->done);
    if (status == SLV_OK && plan->state == SLVI_IDLE)
        status = slvi_plan_check_device(plan);
    plan->binding.passenger.orphaned = true;
    if (plan->binding.passenger.graphs > 0)
        return status;
    if (plan->state == SLVI_STARTED)
        plan->caller->exchanges--;
    slvi_ledger_settle(&plan->context->ledger, plan);
    slvi_relay_destroy(plan->relay);
    slv_stream_destroy(plan->stream);
    slvi_checksums_free(plan);
    free_programs(plan->cargo.device, &plan->fused);
    free_programs(plan->cargo.device, &plan->buffered);
    slvi_wiring_free(&plan->wiring, plan->state != SLVI_IDLE || status != SLV_OK);
    slvi_binding_free(&plan->binding);
    slvi_cargo_free(&plan->cargo);
    slv_event_destroy(plan->done);
    slv_event_destroy(plan->ready);
    slvi_context_release(plan->context);
    free(plan);
    return status;
}
