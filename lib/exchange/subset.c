/* Starting an exchange of only some fields. lib/pack/subset.h says how they lie in a message. */
#include "exchange/plan.h"

#include <selvage/subset.h>

/* Asks MPI to send only the bytes that are bound, or else all of them again. */
static void set_send_lengths(slv_plan *plan, bool shorten)
{
    for (int i = 0; i < plan->connections.nlinks; i++) {
        const slv_route *route = &plan->connections.links[i].route;
        if (slvi_mpi_can_shorten(&plan->connections, &plan->connections.links[i]))
            slvi_mpi_set_send_bytes(&plan->connections, route->peer,
                                    shorten ? slvi_bound_message_bytes(&plan->binding, route->peer, SLV_SEND)
                                            : route->bytes[SLV_SEND]);
    }
}

static size_t bytes_sent(const slv_plan *plan, const slvi_link *link)
{
    const int peer = link->route.peer;
    if (slvi_mpi_can_shorten(&plan->connections, link))
        return slvi_bound_message_bytes(&plan->binding, peer, SLV_SEND);
    if (link->transport != SLVI_SELF && link->transport != SLVI_PEER)
        return link->route.bytes[SLV_SEND];
    size_t bytes = 0;
    for (int g = 0; g < plan->layout.ngroups; g++)
        bytes += (size_t)slvi_subset_group_bytes(&plan->layout, &plan->binding.subset, g, peer, SLV_SEND);
    return bytes;
}

slv_status slv_exchange_start_subset_groups(slv_plan *plan, const slv_fields *sources,
                                            const slv_fields *destinations, const slv_subset *subsets,
                                            slv_stream *stream)
{
    SLVI_TRY(slvi_plan_require(plan, SLVI_IDLE));
    SLVI_NEED(sources);
    SLVI_NEED(subsets);
    SLVI_TRY(slvi_bind(&plan->binding, sources, destinations ? destinations : sources));
    SLVI_TRY(slvi_bind_subset(&plan->binding, subsets));
    set_send_lengths(plan, true);
    const slv_status status = slvi_exchange_start(plan, stream, SLVI_SPLIT);
    set_send_lengths(plan, false);
    slvi_subset *subset = &plan->binding.subset;
    for (int i = 0;
         status == SLV_OK && subset->active && plan->form != SLVI_CAPTURED && i < plan->connections.nlinks;
         i++) {
        const slvi_link *link = &plan->connections.links[i];
        subset->bytes_left_out[i] += (int64_t)(link->route.bytes[SLV_SEND] - bytes_sent(plan, link));
    }
    return status;
}

slv_status slv_exchange_start_subset(slv_plan *plan, slv_fields fields, slv_subset subset, slv_stream *stream)
{
    SLVI_TRY(slvi_plan_require_one_group(plan));
    return slv_exchange_start_subset_groups(plan, &fields, NULL, &subset, stream);
}
