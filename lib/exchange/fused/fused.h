/* What a plan keeps for its fused form. It is made on first use. */
#ifndef SLVI_FUSED_H
#define SLVI_FUSED_H

#include "exchange/fused/checker.h"

#include <selvage/fused.h>

/* The tables behind one group's views. */
typedef struct slvi_fused_group {
    slv_fused_view *view; /* NULL until it is asked for. */
    void *boxes;          /* In device memory, if the view needs them. */
    int64_t *offsets; /* NULL until a list is asked for: each offset that travels, once, in rising order. */
    int64_t noffsets;
    slv_fused_element
        *elements; /* In device memory: those that are received, and then those that are sent. */
} slvi_fused_group;

typedef struct slvi_fused {
    slvi_fused_group groups[SLV_MAX_GROUPS];
    uint32_t actions; /* The flags that a send sets. It also counts the step if a buffer has halves. */
    slvi_graph_client graph_client; /* For graphs that hold advances, but not the begin. */
    bool begun_in_capture;
    slv_stream *stream;    /* The one that was last used, from the begin to the end. */
    slvi_checker *checker; /* NULL unless the backend is `strict`, or messages are verified. */
} slvi_fused;

/* Why a plan has no fused form, or NULL. */
const char *slvi_fused_obstacle(const slv_plan *plan);

/* Refuses a plan that has no fused form, and otherwise makes sure of `plan->fused`. */
slv_status slvi_fused_prepare(slv_plan *plan);
void slvi_fused_free(slv_plan *plan);

/* Checks the arguments that all calls for a view have, prepares the plan, and gives what all views start
 * with. */
slv_status slvi_fused_common_for(slv_plan *plan, int group, int version, slv_fused_common *common);

/* Where a group's part of a message lies, in bytes. */
typedef struct slvi_fused_place {
    char *address;
    int64_t odd_offset, field_stride;
} slvi_fused_place;

slvi_fused_place slvi_fused_place_of(const slv_plan *plan, int group, const slvi_link *link, slv_way way);

/* Keeps a stream from being destroyed while the plan's work may be queued on it. NULL releases the last one.
 */
void slvi_fused_use_stream(slv_plan *plan, slv_stream *stream);

#endif
