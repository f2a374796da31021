#ifndef SLVI_COUPLING_H
#define SLVI_COUPLING_H

#include "comm/sparse_exchange.h"
#include "device/combine.h"
#include "pattern/grid.h"

#include <selvage/particles.h>

/* One attribute on its way. All three buffers are in its wire type. */
typedef struct slvi_column {
    slv_attribute attribute;
    size_t bytes, wire_bytes; /* Of one particle. */
    slvi_buffer own;          /* Pinned: this rank's particles, grouped by their holders. */
    slvi_buffer visitors;     /* Pinned: those that it holds for other ranks. */
    slvi_buffer held;         /* The caller's array: all that it holds. */
} slvi_column;

typedef struct slvi_axis {
    bool periodic;
    double lo, hi, length;
    double least, most; /* The ends of [lo, hi) among the numbers that a position is held as. */
    double cells_per_length;
} slvi_axis;

/* The caller's particles, where the host can use them. */
typedef struct slvi_crowd {
    const slv_run *runs;
    int64_t nruns;
    int64_t *first; /* Each run's first particle, and then the number of all. */
    slv_run mirror; /* Of particles that are in device memory. It is then the only run. */
    void *mirror_arrays[SLV_MAX_ATTRIBUTES];
} slvi_crowd;

/* What a gather did, for the scatter to undo. Each message's `bytes` counts particles. */
typedef struct slvi_trip {
    int64_t *first; /* The crowd's. NULL until a gather has succeeded. */
    int64_t nruns;
    int64_t *place; /* Of each particle among the `own`; NULL where they keep their order. */
    slvi_messages holders, senders;
    int64_t nheld;
    slv_attributes handed_out; /* Gathered, or asked for since. */
} slvi_trip;

struct slv_coupling {
    slv_context *context;
    slv_device *device;
    slv_grid *grid;
    size_t particle_bytes;
    int root, position, ndims;
    slvi_axis axes[SLV_MAX_DIMS];
    slvi_column columns[SLV_MAX_ATTRIBUTES];
    int ncolumns;
    slvi_buffer mirror;
    slv_event *uploaded; /* Until then, the pinned buffers are being read. */
    slvi_trip trip;
};

void slvi_trip_free(slvi_trip *trip);

/* crowd.c. Checks the runs for the attributes used. Free `first` even after a failure. */
slv_status slvi_crowd_init(slv_coupling *coupling, const slv_run *runs, int64_t nruns, slv_attributes used,
                           slv_stream *stream, slvi_crowd *crowd);
/* Copies a mirror back. */
slv_status slvi_crowd_store(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes changed,
                            slv_stream *stream);

/* Particles of one run, few enough to stay in the cache. */
typedef struct slvi_batch {
    const slv_run *run;
    int64_t index; /* Of the first in its run, */
    int64_t first; /* and in the crowd. */
    int64_t count;
} slvi_batch;

/* From one particle up to `end`, or to the end of its run. */
slvi_batch slvi_crowd_batch(const slvi_crowd *crowd, int64_t particle, int64_t end);

/* Gives the first particle at fault, counted in the crowd; or INT64_MAX. */
typedef int64_t slvi_batch_visitor(const slv_coupling *coupling, slvi_batch batch, const void *data);

/* Visits every particle, on the host's threads. */
int64_t slvi_crowd_visit(const slv_coupling *coupling, const slvi_crowd *crowd, slvi_batch_visitor *visit,
                         const void *data);

/* The batch's first value of an attribute, and the step to the next particle's. */
static inline char *slvi_batch_values(const slv_coupling *coupling, slvi_batch batch, int attribute,
                                      size_t *stride)
{
    const slvi_column *column = &coupling->columns[attribute];
    *stride = batch.run->arrays ? column->bytes : coupling->particle_bytes;
    char *start = batch.run->arrays ? batch.run->arrays[attribute]
                                    : (char *)batch.run->structs + column->attribute.offset;
    return start + (size_t)batch.index * *stride;
}

/* Structs are too far apart for the processor to keep up with on its own. */
static inline void slvi_prefetch_ahead(const char *values, size_t stride)
{
    __builtin_prefetch((const void *)((uintptr_t)values + 32 * stride));
}

/* positions.c. The first fills in the trip's holders and places. */
slv_status slvi_route(const slv_coupling *coupling, const slvi_crowd *crowd, slvi_trip *trip);
int64_t slvi_pack_positions(const slv_coupling *coupling, slvi_batch batch, const int64_t *place);
slv_status slvi_refuse_position(const slv_coupling *coupling, const slvi_crowd *crowd, int64_t particle);

/* convert.c: between the particles and the columns' `own`. */
slv_status slvi_pack_particles(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes chosen,
                               const int64_t *place);
void slvi_unpack_particles(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes added,
                           slv_attributes replaced);

#endif
