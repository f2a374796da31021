/* Waiting for peers, and saying which of them never came. */
#include "device/cpu.h"
#include "exchange/plan.h"

/* A wait for flags calls no MPI, yet the awaited rank may be held up by some other message from this one. */
#define SECONDS_BEFORE_PRODDING_MPI 50e-6

/* Whose flag stands for the link, or -1. */
static int party_of(const slv_plan *plan, const slvi_link *link)
{
    if (link->transport == SLVI_PEER)
        return link->signal;
    return link->transport != SLVI_SELF && plan->relay ? plan->connections.signals.npeers : -1;
}

static bool flag_is_due(const slv_plan *plan, const slvi_link *link)
{
    if (plan->awaits_relay)
        return party_of(plan, link) == plan->connections.signals.npeers && slvi_relay_is_busy(plan->relay);
    return plan->layout.device->backend->immediate && party_of(plan, link) >= 0 &&
           !slvi_cpu_arrived(&plan->connections.signals, party_of(plan, link));
}

/* The thread's one flag does not say which of its links is late. */
static bool is_to_blame(const slv_plan *plan, const slvi_link *link)
{
    return link->transport == SLVI_PEER || slvi_relay_awaits(plan->relay, link->route.peer);
}

slv_status slvi_plan_poll(slv_plan *plan, slvi_requests *requests, bool *done)
{
    SLVI_TRY(slvi_requests_test(requests, done));
    for (int i = 0; *done && i < plan->connections.nlinks; i++) {
        *done = !flag_is_due(plan, &plan->connections.links[i]); /* order: flags-before-host-unpack */
    }
    return plan->relay ? slvi_relay_status(plan->relay) : SLV_OK;
}

static void add_peer(char *list, size_t size, const slvi_link *link)
{
    slvi_append(list, size, "%srank %d (%s)", *list ? ", " : "", link->route.peer, link->route.transport);
}

static slv_status time_out(const slv_plan *plan, const char *peers)
{
    return SLVI_FAIL(SLV_ERR_TIMEOUT,
                     "plan %s waited %g s (SELVAGE_TIMEOUT) for %s; has every rank started this exchange?",
                     plan->name, plan->context->info.timeout, peers);
}

slv_status slvi_plan_block(slv_plan *plan, slvi_requests *requests)
{
    slvi_backoff backoff = {0};
    for (double waited = 0;;) {
        bool done;
        SLVI_TRY(slvi_plan_poll(plan, requests, &done));
        if (done) {
            plan->stats.host_wait += waited;
            return SLV_OK;
        }
        waited = slvi_backoff_pause(&backoff);
        int any;
        if (waited > SECONDS_BEFORE_PRODDING_MPI)
            SLVI_TRY(SLVI_MPI(
                MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, plan->context->comm.setup, &any, MPI_STATUS_IGNORE)));
        if (waited <= plan->context->info.timeout)
            continue;
        char peers[768] = "";
        for (const slvi_link *link = plan->connections.links;
             link < plan->connections.links + plan->connections.nlinks; link++)
            if ((flag_is_due(plan, link) && is_to_blame(plan, link)) ||
                slvi_requests_await(requests, link->route.peer))
                add_peer(peers, sizeof peers, link);
        if (*peers)
            return time_out(plan, peers);
    }
}

slv_status slvi_plan_check_device(const slv_plan *plan)
{
    const volatile uint32_t *missing = plan->connections.signals.timed_out;
    bool any = false;
    for (int signal = 0; signal < slvi_signal_count(&plan->connections.signals); signal++)
        any = any || missing[signal];
    if (!any)
        return SLV_OK;
    if (plan->relay)
        SLVI_TRY(slvi_relay_status(plan->relay));
    char peers[768] = "";
    for (const slvi_link *link = plan->connections.links;
         link < plan->connections.links + plan->connections.nlinks; link++)
        if (party_of(plan, link) >= 0 && missing[party_of(plan, link)] && is_to_blame(plan, link))
            add_peer(peers, sizeof peers, link);
    return time_out(plan, *peers ? peers : "messages that have since come");
}
