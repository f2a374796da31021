/* Puts a caller's field pointers into a launch.
 *
 * Evenly spaced fields travel by value. Others go into a table on the device, which is rewritten only in
 * stream order, so the host can be any number of steps ahead. The last few tables are kept, which makes
 * a loop that swaps two or three sets of arrays upload nothing. As many again are set aside for graphs, and
 * never change while one may be launched. */
#ifndef SLVI_BINDING_H
#define SLVI_BINDING_H

#include "base/set.h"
#include "device/graph.h"
#include "pack/message_layout.h"

#define SLVI_TABLES 4

typedef struct slvi_table {
    int64_t *pinned, *device;
    slv_event *uploaded;
    bool valid;
} slvi_table;

/* The bytes that a group's sources or destinations lie within. */
typedef struct slvi_span {
    int64_t lo, hi;
} slvi_span;

typedef struct slvi_binding {
    const slvi_message_layout *layout;
    slvi_launch launch;
    slvi_graph_client graph_client; /* For the owner to fill in. */
    slvi_span spans[SLV_MAX_GROUPS][2];
    bool in_place[SLV_MAX_GROUPS]; /* The group's destinations are its source fields. */
    bool uses_table;
    bool verifying; /* One scratch field then serves as both ends, whatever the pattern. */

    int64_t first_entry[SLV_MAX_GROUPS][2]; /* Of each group's pointers in a table. */
    int64_t nentries;
    int64_t *entries; /* The table that the current fields need. */
    slvi_table tables[2 * SLVI_TABLES];
    int next_table;
    slvi_set seen;

    int64_t accepted[2 * SLV_MAX_GROUPS]; /* Addresses lately found to be device memory. */
    int next_accepted;
} slvi_binding;

/* Of one side of a group, in a table. Any two pointers are evenly spaced, and need none. */
static inline int64_t slvi_entries_for(const slv_group *group, slv_way way)
{
    return slvi_group_moves(group, way) && group->nfields > 2 ? group->nfields : 0;
}

/* It starts as zero. */
slv_status slvi_binding_init(const slvi_message_layout *layout, slvi_binding *binding);
void slvi_binding_free(slvi_binding *binding);

/* Checks the fields and notes them in the launch, and queues nothing. Either array may be NULL. */
slv_status slvi_bind(slvi_binding *binding, const slv_fields *sources, const slv_fields *destinations);

/* Completes the launch. `stream` must already follow every earlier launch of this binding. */
slv_status slvi_binding_upload(slvi_binding *binding, slv_stream *stream);

/* The same on a capturing stream, whose graph takes on the client. A refusal records nothing. */
slv_status slvi_binding_capture(slvi_binding *binding, slv_stream *stream);

/* Whether no destination that is bound can be a source. */
bool slvi_binding_is_disjoint(const slvi_binding *binding);

/* Refuses memory that the device cannot reach. The message starts with `what`. */
slv_status slvi_binding_check_memory(slvi_binding *binding, const void *pointer, const char *what);

/* A program, and what its launch does besides. */
typedef struct slvi_stage {
    const slvi_program *program;
    uint32_t actions;
} slvi_stage;

/* Runs up to SLVI_MAX_BATCH stages on the bound fields. `urgent`: the host is about to wait for them. */
slv_status slvi_binding_run_stages(const slvi_binding *binding, const slvi_stage *stages, int count,
                                   bool urgent, slv_stream *stream);

static inline slv_status slvi_binding_run(const slvi_binding *binding, const slvi_program *program,
                                          slv_stream *stream)
{
    const slvi_stage only = {program, 0};
    return slvi_binding_run_stages(binding, &only, 1, false, stream);
}

#endif
