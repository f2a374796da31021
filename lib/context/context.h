#ifndef SLVI_CONTEXT_H
#define SLVI_CONTEXT_H

#include "base/settings.h"
#include "comm/awareness.h"
#include "comm/comm.h"
#include "context/ledger.h"
#include "device/buffer.h"

#include <selvage/context.h>

/* Fastest first, which is the order that `auto` tries. */
typedef enum slvi_transport_id {
    SLVI_SELF,
    SLVI_PEER,
    SLVI_DIRECT,
    SLVI_STAGED,
    SLVI_TRANSPORTS
} slvi_transport_id;

extern const char *const slvi_transport_names[SLVI_TRANSPORTS];

/* The transports that a user allows. */
typedef struct slvi_choice {
    bool automatic;
    bool allows[SLVI_TRANSPORTS];
} slvi_choice;

/* Memory that peers map. Every rank has a record for each plan that may use some, in the same order. */
typedef struct slvi_shared {
    struct slvi_shared *next;
    slv_device *device;
    void *pointer; /* NULL where this rank needed none. */
    size_t bytes;
    bool retired; /* This rank's plan is gone, and has unmapped its peers' memory. */
} slvi_shared;

struct slv_context {
    slvi_comm comm;
    slv_context_info info;
    slv_device *device;
    slv_device *host; /* For host arrays, whatever the backend. */
    slvi_awareness awareness;
    slvi_choice choice;
    slvi_settings settings; /* Without their texts, which the device and the choice stand for. */
    slvi_buffer staging[2]; /* For collectives: what goes out, and what comes in. */
    int64_t patterns_made, plans_made;
    slvi_shared *shared;
    slvi_ledger ledger;
    struct slvi_courier *courier; /* The progress thread, while any plan needs it. */
    int next_tag;
    bool tag_taken[SLVI_MAX_PLANS];
    int64_t references;
};

static inline slv_context *slvi_context_retain(slv_context *context)
{
    context->references++;
    return context;
}

void slvi_context_release(slv_context *context);

/* The device that moves fields in this kind of memory. */
slv_status slvi_context_device_for(const slv_context *context, slv_memory memory, slv_device **device);

/* Collective (choose.c). Opens the devices and fills in the context's info. */
slv_status slvi_context_choose(slv_context *context, const slvi_settings *settings);

/* Collective. The same, with the parent's devices and transports. */
slv_status slvi_context_inherit(slv_context *context, const slv_context *parent);

/* Reads "auto" or a list of names, and refuses what cannot work on `device` (choice.c). */
slv_status slvi_choice_parse(const slv_context *context, const slv_device *device, const char *text,
                             slvi_choice *choice);

/* Collective (shared.c). Frees the shared memory of plans that every rank has destroyed. */
slv_status slvi_shared_collect(slv_context *context);
/* A collective step. Adds an empty record. */
slv_status slvi_shared_add(slv_context *context, slv_status status, slvi_shared **shared);
void slvi_shared_abandon(slv_context *context);

#endif
