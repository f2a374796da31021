/* Memory that peers map. A GPU's memory must outlive their mappings of it, yet destroying a plan is local. So
 * a plan only retires its shared memory, and a later collective call frees what every rank has retired. */
#ifndef SLVI_SHARED_H
#define SLVI_SHARED_H

#include "comm/comm.h"
#include "device/device.h"

/* Every rank has a record for each plan that may use such memory, in a list that has the same order on all.
 */
typedef struct slvi_shared {
    struct slvi_shared *next;
    slv_device *device;
    void *pointer; /* NULL where this rank needed none. */
    size_t bytes;
    bool retired; /* This rank's plan is gone, and has unmapped its peers' memory. */
} slvi_shared;

/* A collective step. Adds an empty record. */
slv_status slvi_shared_add(const slvi_comm *comm, slv_status status, slvi_shared **list,
                           slvi_shared **shared);

/* Collective. Frees the memory of plans that every rank has destroyed. */
slv_status slvi_shared_collect(const slvi_comm *comm, slvi_shared **list);

/* Frees the records. A GPU's memory that `may_be_mapped` by a peer is left until the process ends. */
void slvi_shared_free(slvi_shared **list, bool may_be_mapped);

#endif
