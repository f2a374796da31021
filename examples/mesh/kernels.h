#ifndef MESH_KERNELS_H
#define MESH_KERNELS_H

#include "cli/each.h"

typedef struct blend {
    double a, b;
    const double *x;
    double *y;
} blend;

SLV_INLINE void axpby(const blend *work, int64_t i)
{
    work->y[i] = work->a * work->x[i] + work->b * work->y[i];
}
EACH(axpby, blend)

/* Without `rhs`, y = A x. With it, a Gauss-Seidel update: y, which is x, gains D^-1 (rhs - A x). */
typedef struct row_work {
    slv_shape shape;
    const int32_t *order; /* The matrix's row for each of the shape's. */
    const int32_t *starts, *columns;
    const double *blocks, *inverse_diagonal;
    const double *x, *rhs;
    double *y;
} row_work;

SLV_INLINE void multiply(const row_work *work, slv_lane lane, double *shared)
{
    const slv_shape shape = work->shape;
    for (int entry = lane.entry; lane.active && entry < shape.entries; entry += shape.wavefront) {
        const int32_t row = work->order[lane.row];
        double sum = 0;
        for (int64_t k = work->starts[row] + lane.slot; k < work->starts[row + 1]; k += shape.slots)
            sum += work->blocks[k * shape.entries + entry] *
                   work->x[work->columns[k] * shape.c + entry % shape.c];
        shared[slv_shared_index(shape, lane, lane.slot, entry)] = sum;
    }
}

/* After a barrier. */
SLV_INLINE void finish(const row_work *work, slv_lane lane, const double *shared)
{
    const int b = work->shape.b;
    for (int i = lane.index; lane.has_row && i < b; i += work->shape.wavefront) {
        const int64_t first = (int64_t)work->order[lane.row] * b;
        if (!work->rhs)
            work->y[first + i] = slv_shared_row_sum(work->shape, lane, shared, i);
        for (int j = 0; work->rhs && j < b; j++)
            work->y[first + i] += work->inverse_diagonal[(first + i) * b + j] *
                                  (work->rhs[first + j] - slv_shared_row_sum(work->shape, lane, shared, j));
    }
}

SLV_BEGIN_DECLS
void rows_on_gpu(const row_work *work, void *stream);
SLV_END_DECLS

#endif
