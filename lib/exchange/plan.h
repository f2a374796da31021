#ifndef SLVI_PLAN_H
#define SLVI_PLAN_H

#include "pack/binding.h"
#include "transport/relay.h"

typedef enum slvi_state { SLVI_IDLE, SLVI_STARTED, SLVI_BROKEN } slvi_state;

typedef enum slvi_form { SLVI_SPLIT, SLVI_BLOCKING, SLVI_CAPTURED } slvi_form;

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
    slv_memory memory;
    slvi_message_layout layout;
    slvi_binding binding;
    slvi_connections connections;
    slvi_relay *relay; /* If the progress thread has the requests. The connections then has none. */
    bool awaits_relay; /* On the host, since a stream that waited for it could hold up MPI's own copies. */
    slvi_checksums checksums;
    slvi_programs buffered;
    slvi_programs fused; /* The pack copies this rank's message to itself. Only if it can fuse. */
    bool can_fuse;
    void *merge_tables[SLV_MAX_GROUPS];

    slv_stream *stream; /* Its own, of high priority, so that an exchange overlaps the caller's kernels. */
    slv_event *ready, *done;
    bool pending;  /* The last exchange may not have reached `done`. */
    bool in_graph; /* And that exchange was not on the plan's own stream, but in a graph. */

    slvi_state state;
    slvi_form form;            /* Of the exchange in flight, as are the next three. */
    slv_stream *caller, *work; /* The same stream, unless the form is split. */
    const slvi_programs *programs;
    char fault[SLVI_MESSAGE_BYTES]; /* What broke it. */

    slv_plan_stats stats;
    slv_traffic traffic[SLVI_TRANSPORTS];
    char ranges[2][80]; /* What a profiler calls its start and its wait. */
};

/* programs.c. */
slv_status slvi_plan_compile(slv_plan *plan);
void slvi_plan_free_programs(slv_plan *plan);

/* As a graph's client (exchange.c). */
slv_status slvi_plan_before_graph_launch(void *owner, int64_t exchanges);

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
