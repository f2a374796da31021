/* The kernels of the fused tests, for a CPU and for a GPU. */
#ifndef FUSED_KERNELS_H
#define FUSED_KERNELS_H

#include "cli/each.h"

#include <selvage/fused_kernel.h>

SLV_FUSED_FUNCTIONS(u64, uint64_t)

/* Stores the owned cells of dense fields into the send buffers, or loads what has arrived into their ghosts.
 */
typedef struct cell_work {
    slv_fused_view view;
    uint64_t *first_owned;
    int64_t stride[3], component_stride, field_stride;
    int nfields, components;
    int cells[3], ghost[3];
    const int *velocities; /* Three for each component, or NULL for a halo. */
    bool loads;
    bool simple; /* For a simple view. */
} cell_work;

SLV_INLINE void visit_halo(const cell_work *work, const slv_fused_cell *cell, int field, int component,
                           uint64_t *own)
{
    const int *ghost = work->ghost;
    if (!work->loads)
        slv_fused_halo_store_u64(cell, field, component, *own);
    for (int dz = -ghost[2]; work->loads && dz <= ghost[2]; dz++)
        for (int dy = -ghost[1]; dy <= ghost[1]; dy++)
            for (int dx = -ghost[0]; dx <= ghost[0]; dx++) {
                uint64_t *there = own + dx * work->stride[0] + dy * work->stride[1] + dz * work->stride[2];
                *there = slv_fused_halo_load_u64(cell, field, component, dx, dy, dz, there);
            }
}

SLV_INLINE void visit_link(const cell_work *work, const slv_fused_cell *cell, int field, int q, uint64_t *own)
{
    const int *c = work->velocities + 3 * (int64_t)q;
    uint64_t *there = own - c[0] * work->stride[0] - c[1] * work->stride[1] - c[2] * work->stride[2];
    if (work->loads)
        *there = slv_fused_lattice_load_u64(cell, field, q, c[0], c[1], c[2], there);
    else
        slv_fused_lattice_store_u64(cell, field, q, c[0], c[1], c[2], *own);
}

SLV_INLINE void visit_cell(const cell_work *work, int64_t i)
{
    const int *cells = work->cells;
    const int x = (int)(i % cells[0]), y = (int)(i / cells[0] % cells[1]), z = (int)(i / cells[0] / cells[1]);
    const slv_fused_cell cell = work->simple
                                    ? slv_fused_simple_cell_at(&work->view, sizeof(uint64_t), x, y, z)
                                    : slv_fused_cell_at(&work->view, x, y, z);
    uint64_t *own = work->first_owned + x * work->stride[0] + y * work->stride[1] + z * work->stride[2];
    for (int field = 0; field < work->nfields; field++)
        for (int component = 0; component < work->components; component++) {
            uint64_t *value = own + field * work->field_stride + component * work->component_stride;
            if (work->velocities)
                visit_link(work, &cell, field, component, value);
            else
                visit_halo(work, &cell, field, component, value);
        }
}
/* NOLINTNEXTLINE(misc-definitions-in-headers): only one .hip file includes this */
EACH(visit_cell, cell_work)

/* The same for every offset of a field, through a table. */
typedef struct offset_work {
    slv_fused_list list;
    const int32_t *indices;
    uint64_t *fields;
    int64_t field_stride;
    int nfields;
    bool loads;
} offset_work;

SLV_INLINE void visit_offset(const offset_work *work, int64_t offset)
{
    for (int field = 0; field < work->nfields; field++) {
        uint64_t *start = work->fields + field * work->field_stride;
        if (work->loads)
            start[offset] = slv_fused_list_load_u64(&work->list, field, start, work->indices[offset]);
        else
            slv_fused_list_store_u64(&work->list, field, start, work->indices[offset], start[offset]);
    }
}
/* NOLINTNEXTLINE(misc-definitions-in-headers): only one .hip file includes this */
EACH(visit_offset, offset_work)

/* One step of a ring (ring.h): counts the ghosts that lack their peer's stamp of the step before, and then
 * stamps the sources. The step is kept on the device, so that a graph can replay this. */
typedef struct ring_work {
    slv_fused_list list;
    const int32_t *indices;
    double *field;
    int32_t *steps;  /* For each thread. */
    int32_t *errors; /* For each thread. */
    int64_t n, first_ghost;
    int rank, peer[2];
    bool receives[2], narrowed;
    int64_t forgotten; /* A source that is not stored, or -1. */
} ring_work;

/* It needs more than a float's 24 bits. */
SLV_INLINE double ring_value(int sender, int side, int step)
{
    return 1e3 * step + 2 * sender + side + 1.0 / 3;
}

SLV_INLINE void step_ring(const ring_work *work, int64_t i)
{
    const int side = i >= work->n, step = work->steps[i]++;
    const double sent = ring_value(work->peer[side], 1 - side, step);
    const double ghost =
        slv_fused_list_load_f64(&work->list, 0, work->field, work->indices[work->first_ghost + i]);
    work->errors[i] += work->receives[side] && ghost != (work->narrowed ? (double)(float)sent : sent);
    if (i != work->forgotten)
        slv_fused_list_store_f64(&work->list, 0, work->field, work->indices[i],
                                 ring_value(work->rank, side, step + 1));
}
/* NOLINTNEXTLINE(misc-definitions-in-headers): only one .hip file includes this */
EACH(step_ring, ring_work)

#endif
