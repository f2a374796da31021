/* A GPU's memory must outlive its peers' mappings of it, yet destroying a plan is local. So the plan only
 * retires its shared memory, and a later collective call frees what every rank has retired. */
#include "context/context.h"

enum { WORDS = 16, RECORDS_AT_ONCE = 64 * WORDS };

static void drop(slvi_shared **link, bool free_memory)
{
    slvi_shared *shared = *link;
    if (shared->pointer && free_memory)
        shared->device->backend->unshare(shared->device, shared->pointer, shared->bytes);
    *link = shared->next;
    free(shared);
}

slv_status slvi_shared_collect(slv_context *context)
{
    for (slvi_shared **link = &context->shared; *link;) {
        uint64_t retired[WORDS] = {0};
        int count = 0;
        for (const slvi_shared *shared = *link; shared && count < RECORDS_AT_ONCE;
             shared = shared->next, count++)
            retired[count / 64] |= (uint64_t)shared->retired << count % 64;
        SLVI_TRY(slvi_comm_allreduce(&context->comm, (int64_t *)retired, WORDS, MPI_BAND));
        for (int i = 0; i < count && *link; i++)
            if (retired[i / 64] >> i % 64 & 1)
                drop(link, true);
            else
                link = &(*link)->next;
    }
    return SLV_OK;
}

slv_status slvi_shared_add(slv_context *context, slv_status status, slvi_shared **shared)
{
    slvi_shared *made = NULL;
    status = slvi_agree(&context->comm, status == SLV_OK ? SLVI_NEW(made, 1) : status);
    if (status != SLV_OK) {
        free(made);
        return status;
    }
    made->next = context->shared;
    context->shared = *shared = made;
    return SLV_OK;
}

/* No collective call is left. A CPU's mapping is its own to remove; a GPU's waits for the process to end. */
void slvi_shared_abandon(slv_context *context)
{
    while (context->shared)
        drop(&context->shared, context->shared->pointer && !context->shared->device->info.is_gpu);
}
