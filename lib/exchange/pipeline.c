/* Large staged messages: one slice travels while the next is packed and the last is unpacked. */
#include "exchange/plan.h"

slv_status slvi_pipeline_unpack(slv_plan *plan)
{
    while (plan->slices_unpacked < SLVI_SLICES - 1 &&
           slvi_requests_have_slice(&plan->wiring.requests, plan->slices_unpacked))
        SLVI_TRY(
            slvi_binding_run(&plan->binding, &plan->programs->unpack[plan->slices_unpacked++], plan->work));
    return SLV_OK;
}

/* Advancing the messages may mean copying them. After a split start the caller has kernels to launch first.
 */
static slv_status await_slice(slv_plan *plan, int slice)
{
    if (plan->form == SLVI_SPLIT)
        return slv_event_sync(plan->packed[slice]);
    slvi_patience patience = {0};
    for (bool packed, done;; slvi_idle(&patience)) {
        SLVI_TRY(slv_event_query(plan->packed[slice], &packed));
        if (packed)
            return SLV_OK;
        SLVI_TRY(slvi_requests_test(&plan->wiring.requests, &done));
    }
}

slv_status slvi_pipeline_send(slv_plan *plan)
{
    for (int slice = 0; slice < SLVI_SLICES; slice++) {
        if (slice > 0)
            SLVI_TRY(slvi_binding_run(&plan->binding, &plan->programs->pack[slice], plan->work));
        SLVI_TRY(slv_event_record(plan->packed[slice], plan->work));
    }
    for (int slice = 0; slice < SLVI_SLICES; slice++) {
        SLVI_TRY(await_slice(plan, slice)); /* order: slice-before-send */
        SLVI_TRY(slvi_requests_send_slice(&plan->wiring.requests, slice));
    }
    return SLV_OK;
}
