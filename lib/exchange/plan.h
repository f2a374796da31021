#ifndef SLVI_PLAN_H
#define SLVI_PLAN_H

#include "pack/binding.h"
#include "transport/wiring.h"

typedef enum slvi_state { SLVI_IDLE, SLVI_STARTED, SLVI_BROKEN } slvi_state;

typedef struct slvi_programs {
    slvi_program pack, unpack;
} slvi_programs;

/* For SELVAGE_VERIFY. */
typedef struct slvi_checksums {
    bool on;
    slvi_program gather[2];
    void *buffer;
    uint64_t *sums[2]; /* For each link: what this rank sent, and what its peer did. */
    slvi_requests requests;
} slvi_checksums;

struct slv_plan {
    slv_context *context;
    slv_plan_info info;
    char name[64];
    slvi_cargo cargo;
    slvi_binding binding;
    slvi_wiring wiring;
    slvi_checksums checksums;
    slvi_programs buffered;
    slvi_programs fused; /* The pack copies this rank's message to itself. Only if it has one. */
    bool has_self;

    slv_stream *stream; /* Its own, of high priority, so that an exchange overlaps the caller's kernels. */
    slv_event *ready, *packed, *done;
    bool pending; /* The last exchange may not have reached `done`. */

    slvi_state state;
    slv_stream *caller, *work; /* Of the exchange in flight; the same stream if it is a blocking one. */
    const slvi_programs *programs;
    bool awaited;                   /* Its wait for the peers' flags has been queued. */
    char fault[SLVI_MESSAGE_BYTES]; /* What broke it. */
};

/* Waiting on the host (progress.c). */
slv_status slvi_plan_poll(slv_plan *plan, slvi_requests *requests, bool *done);
slv_status slvi_plan_block(slv_plan *plan, slvi_requests *requests);
/* Reports a wait that has timed out on the device. */
slv_status slvi_plan_check_device(const slv_plan *plan);

/* checksum.c. The last two are called before the pack and after the unpack. */
slv_status slvi_checksums_init(slv_plan *plan);
void slvi_checksums_free(slv_plan *plan);
slv_status slvi_checksums_send(slv_plan *plan);
slv_status slvi_checksums_check(slv_plan *plan);

#endif
