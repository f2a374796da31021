/* Making and destroying plans. */
#include "exchange/plan.h"

#include "device/combine.h"

#include <stdio.h>

static void finish_destroying(void *plan)
{
    slv_plan_destroy(plan);
}

/* What a plan is made from. */
typedef struct recipe {
    const slv_group *groups;
    int ngroups;
    char name[64];
    slv_memory memory;
    slvi_choice choice;
    bool merges;
    slv_op op;
} recipe;

static slv_status prepare(slv_plan *plan, const recipe *how)
{
    memcpy(plan->name, how->name, sizeof plan->name);
    snprintf(plan->ranges[0], sizeof plan->ranges[0], "selvage start %s", how->name);
    snprintf(plan->ranges[1], sizeof plan->ranges[1], "selvage wait %s", how->name);
    plan->memory = how->memory;
    slv_device *device;
    SLVI_TRY(slvi_context_device_for(plan->context, how->memory, &device));
    SLVI_TRY(slv_stream_create(device, SLV_PRIORITY_HIGH, &plan->stream));
    SLVI_TRY(slv_event_create(device, false, &plan->ready));
    SLVI_TRY(slv_event_create(device, false, &plan->done));
    SLVI_TRY(slvi_message_layout_init(how->groups, how->ngroups, plan->stream, &plan->layout));
    plan->layout.merges = how->merges;
    plan->layout.op = how->op;
    plan->binding.graph_client = (slvi_graph_client){.owner = plan,
                                                     .done = plan->done,
                                                     .before_launch = slvi_plan_before_graph_launch,
                                                     .destroy = finish_destroying};
    return slvi_binding_init(&plan->layout, &plan->binding);
}

/* Patterns have been matched already, so the same groups everywhere give messages that match. */
static slv_status compare_groups(const slvi_message_layout *layout, slv_memory memory)
{
    static const char *const facts[] = {"the pattern", "the element type", "the wire type",
                                        "the number of fields"};
    enum { FACTS = SLVI_COUNT(facts) };
    char texts[SLV_MAX_GROUPS * FACTS][48];
    slvi_uniform uniforms[3 + SLV_MAX_GROUPS * FACTS] = {
        {"the number of groups", layout->ngroups, true},
        {"whether the fields are in host or device memory", memory, false},
        {"how a reverse exchange combines", layout->merges ? 1 + (int)layout->op : 0, false},
    };
    for (int i = 0; i < SLV_MAX_GROUPS * FACTS; i++) {
        const slv_group *group = &layout->groups[i / FACTS];
        const int64_t values[] = {group->pattern ? group->pattern->serial : 0, group->type, group->wire,
                                  group->nfields};
        snprintf(texts[i], sizeof texts[i], "%s of group %d", facts[i % FACTS], i / FACTS);
        uniforms[3 + i] = (slvi_uniform){texts[i], values[i % FACTS], i % FACTS == FACTS - 1};
    }
    return slvi_agree_on(&layout->context->comm, SLV_OK, uniforms, SLVI_COUNT(uniforms));
}

static const char *capture_obstacle(const slv_plan *plan)
{
    if (plan->layout.device->backend->immediate)
        return "its fields are on the host, where work runs at once";
    if (slvi_requests_any(&plan->connections.requests))
        return "it sends through MPI, and only the transports self and peer can be captured";
    return plan->context->settings.verify ? "SELVAGE_VERIFY sends checksums through MPI" : NULL;
}

static slv_status equip(slv_plan *plan, slvi_choice choice)
{
    slvi_connections *connections = &plan->connections;
    SLVI_TRY(slvi_connections_init(&plan->layout, choice, plan->stream, connections));
    plan->binding.launch.signals = connections->signals;
    plan->info = (slv_plan_info){
        .name = plan->name, .nroutes = connections->nlinks, .buffer_bytes = connections->buffer_bytes};
    plan->info.capture_obstacle = capture_obstacle(plan);
    for (int i = 0; i < connections->nlinks; i++)
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
            plan->info.bytes[way] += connections->links[i].route.bytes[way];
    SLVI_TRY(slvi_plan_compile(plan));
    if (plan->context->settings.verify)
        SLVI_TRY(slvi_checksums_init(plan));
    return slv_stream_sync(plan->stream);
}

/* The messages first go once from here. MPI connects and maps memory on first use, and that may wait for the
 * whole GPU: which would be for ever, if a kernel there were waiting for these very messages. */
static slv_status hand_to_thread(slv_plan *plan)
{
    slvi_requests *requests = &plan->connections.requests;
    if (!slvi_requests_any(requests))
        return SLV_OK;
    SLVI_TRY(slvi_requests_start(requests, SLV_RECV));
    SLVI_TRY(slvi_requests_start(requests, SLV_SEND));
    SLVI_TRY(slvi_plan_block(plan, requests));
    SLVI_TRY(slvi_relay_create(&plan->connections, &plan->relay));
    plan->binding.launch.signals = plan->connections.signals;
    for (int i = 0; i < plan->connections.nlinks; i++)
        plan->awaits_relay |= plan->connections.links[i].transport == SLVI_DIRECT &&
                              !plan->context->settings.queue_direct &&
                              !plan->layout.device->backend->immediate;
    plan->stats.host_wait = 0;
    return SLV_OK;
}

/* A collective step. */
static slv_status create(slv_context *context, slv_status status, const recipe *how, slv_plan **plan)
{
    SLVI_TRY(slvi_shared_collect(context));
    slv_plan *made = NULL;
    if (status == SLV_OK)
        status = plan ? SLVI_NEW(made, 1) : SLVI_FAIL(SLV_ERR_ARGUMENT, "plan is NULL");
    if (status == SLV_OK) {
        made->context = slvi_context_retain(context);
        status = prepare(made, how);
    }
    status = slvi_agree(&context->comm, status);
    if (status == SLV_OK)
        status = compare_groups(&made->layout, how->memory);
    if (status == SLV_OK)
        status = slvi_agree(&context->comm, equip(made, how->choice));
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

static slv_status read_options(slv_context *context, const slv_plan_options *given, recipe *how)
{
    slv_plan_options options = slv_plan_defaults();
    snprintf(how->name, sizeof how->name, "#%" PRId64, ++context->plans_made);
    if (given)
        SLVI_TRY(slvi_read_sized(given, "slv_plan_options", sizeof options, &options));
    if (options.name)
        snprintf(how->name, sizeof how->name, "'%.60s'", options.name);
    how->memory = options.memory;
    how->choice = context->choice;
    slv_device *device;
    SLVI_TRY(slvi_context_device_for(context, options.memory, &device));
    return options.transport ? slvi_choice_parse(context, device, options.transport, &how->choice) : SLV_OK;
}

slv_status slv_plan_create_groups(const slv_group *groups, int ngroups, const slv_plan_options *options,
                                  slv_plan **plan)
{
    slv_context *context;
    SLVI_TRY(slvi_context_of_groups(groups, ngroups, &context));
    recipe how = {groups, .ngroups = ngroups};
    return create(context, read_options(context, options, &how), &how, plan);
}

static slv_status reverse_groups(const slvi_message_layout *layout, slv_op op, slv_group *groups)
{
    if ((unsigned)op > SLV_MAX)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a reverse exchange combines by SLV_SUM, SLV_MIN or SLV_MAX");
    for (int g = 0; g < layout->ngroups; g++) {
        if (!slvi_is_number(layout->groups[g].type))
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "group %d holds bytes, not numbers, so it cannot be combined",
                             g);
        slv_group group = layout->groups[g];
        SLVI_TRY(slvi_pattern_reverse(group.pattern, &group.pattern));
        groups[g] = group;
    }
    return SLV_OK;
}

slv_status slv_plan_reverse(slv_plan *plan, slv_op op, slv_plan **reverse)
{
    SLVI_NEED(plan);
    slv_group groups[SLV_MAX_GROUPS] = {0};
    recipe how = {groups, plan->layout.ngroups, "", plan->memory, plan->connections.ours.choice, true, op};
    snprintf(how.name, sizeof how.name, "%.54s reversed", plan->name);
    const slv_status status = create(plan->context, reverse_groups(&plan->layout, op, groups), &how, reverse);
    for (int g = 0; g < SLV_MAX_GROUPS; g++)
        slv_pattern_destroy(groups[g].pattern);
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
    return plan && index >= 0 && index < plan->connections.nlinks ? &plan->connections.links[index].route
                                                                  : NULL;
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
    plan->binding.graph_client.destroy_pending = true;
    if (plan->binding.graph_client.graphs > 0)
        return status;
    if (plan->state == SLVI_STARTED)
        plan->caller->exchanges--;
    slvi_ledger_settle(&plan->context->ledger, plan);
    slvi_relay_destroy(plan->relay);
    slv_stream_destroy(plan->stream);
    slvi_checksums_free(plan);
    slvi_plan_free_programs(plan);
    slvi_connections_free(&plan->connections, plan->state != SLVI_IDLE || status != SLV_OK);
    slvi_binding_free(&plan->binding);
    slvi_message_layout_free(&plan->layout);
    slv_event_destroy(plan->done);
    slv_event_destroy(plan->ready);
    slvi_context_release(plan->context);
    free(plan);
    return status;
}
