#include "context/shared.h"

#include "device/sync.h"

enum { WORDS = 16, RECORDS_AT_ONCE = 64 * WORDS };

static void drop(slvi_shared **link, bool free_memory)
{
    slvi_shared *shared = *link;
    if (shared->pointer && free_memory) {
        slvi_device_finish_peer_waits(shared->device);
        shared->device->backend->unshare(shared->device, shared->pointer, shared->bytes);
    }
    *link = shared->next;
    free(shared);
}

slv_status slvi_shared_collect(const slvi_comm *comm, slvi_shared **list)
{
    for (slvi_shared **link = list; *link;) {
        uint64_t retired[WORDS] = {0};
        int count = 0;
        for (const slvi_shared *shared = *link; shared && count < RECORDS_AT_ONCE;
             shared = shared->next, count++)
            retired[count / 64] |= (uint64_t)shared->retired << count % 64;
        SLVI_TRY(slvi_comm_allreduce(comm, (int64_t *)retired, WORDS, MPI_BAND));
        for (int i = 0; i < count && *link; i++)
            if (retired[i / 64] >> i % 64 & 1)
                drop(link, true);
            else
                link = &(*link)->next;
    }
    return SLV_OK;
}

slv_status slvi_shared_add(const slvi_comm *comm, slv_status status, slvi_shared **list, slvi_shared **shared)
{
    slvi_shared *made = NULL;
    status = slvi_agree(comm, status == SLV_OK ? SLVI_NEW(made, 1) : status);
    if (status != SLV_OK) {
        free(made);
        return status;
    }
    made->next = *list;
    *list = *shared = made;
    return SLV_OK;
}

/* On a CPU, each process's mapping is its own to remove. */
void slvi_shared_free(slvi_shared **list, bool may_be_mapped)
{
    while (*list)
        drop(list, !may_be_mapped || ((*list)->pointer && !(*list)->device->info.is_gpu));
}
