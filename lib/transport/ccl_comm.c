#include "transport/ccl_comm.h"

static void free_comm(slvi_ccl_comm *comm)
{
    if (comm->state && !comm->provider->disconnect(comm))
        return;
    pthread_cond_destroy(&comm->changed);
    pthread_mutex_destroy(&comm->lock);
    free(comm);
}

slv_status slvi_ccl_require(slv_context *context)
{
    if (context->ccl)
        return SLV_OK;
    SLVI_TRY(SLVI_NEW(context->ccl, 1));
    *context->ccl = (slvi_ccl_comm){
        .provider = context->device->info.is_gpu ? &slvi_ccl_vendor_provider : &slvi_ccl_strict_provider,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    context->free_ccl = free_comm;
    return SLV_OK;
}

slv_status slvi_ccl_connect(const slv_context *context)
{
    slvi_ccl_comm *comm = context->ccl;
    pthread_mutex_lock(&comm->lock);
    const slv_status fault = comm->fault;
    if (fault != SLV_OK)
        memcpy(slvi_error_buffer(), comm->fault_text, sizeof comm->fault_text);
    pthread_mutex_unlock(&comm->lock);
    SLVI_TRY(slvi_agree(&context->comm, fault));
    if (!comm->connected)
        SLVI_TRY(comm->provider->connect(comm, context));
    comm->connected = true;
    return SLV_OK;
}

slv_status slvi_ccl_attach(slvi_ccl_comm *comm, slvi_ccl_group *group, double limit)
{
    pthread_mutex_lock(&comm->lock);
    group->comm = comm;
    group->limit = limit;
    group->next = comm->groups;
    comm->groups = group;
    pthread_mutex_unlock(&comm->lock);
    return comm->provider->open_group ? comm->provider->open_group(group) : SLV_OK;
}

void slvi_ccl_detach(slvi_ccl_group *group)
{
    slvi_ccl_comm *comm = group->comm;
    if (!comm)
        return;
    if (comm->provider->close_group)
        comm->provider->close_group(group);
    pthread_mutex_lock(&comm->lock);
    slvi_ccl_group **link = &comm->groups;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    pthread_mutex_unlock(&comm->lock);
    group->comm = NULL;
}

void slvi_ccl_set_limit(slvi_ccl_group *group, double limit)
{
    pthread_mutex_lock(&group->comm->lock);
    group->limit = limit;
    pthread_mutex_unlock(&group->comm->lock);
}

/* Every group is marked before the provider is woken, so no receive can give up unnoticed. */
void slvi_ccl_abort_locked(slvi_ccl_comm *comm, slv_status status)
{
    if (comm->fault != SLV_OK)
        return;
    comm->fault = status;
    memcpy(comm->fault_text, slv_error_message(), sizeof comm->fault_text);
    for (slvi_ccl_group *group = comm->groups; group; group = group->next)
        __atomic_store_n(&group->report->aborted, 1, __ATOMIC_SEQ_CST);
    pthread_cond_signal(&comm->changed);
}

void slvi_ccl_abort(slvi_ccl_comm *comm, slv_status status)
{
    pthread_mutex_lock(&comm->lock);
    slvi_ccl_abort_locked(comm, status);
    pthread_mutex_unlock(&comm->lock);
}

slv_status slvi_ccl_status_locked(const slvi_ccl_comm *comm)
{
    return comm->fault == SLV_OK
               ? SLV_OK
               : SLVI_FAIL(comm->fault, "the context's ccl communicator was aborted (%s)", comm->fault_text);
}

slv_status slvi_ccl_group_status(const slvi_ccl_group *group)
{
    if (!__atomic_load_n(&group->report->aborted, __ATOMIC_RELAXED))
        return SLV_OK;
    pthread_mutex_lock(&group->comm->lock);
    const slv_status status = group->timed_out ? SLV_OK : slvi_ccl_status_locked(group->comm);
    pthread_mutex_unlock(&group->comm->lock);
    return status;
}
