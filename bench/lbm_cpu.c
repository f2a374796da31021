/* The kernel on a CPU. Threads share blocks of rows, and each row is one vectorised loop. */
#include "lbm.h"

#include <selvage/fused_rows.h>

typedef struct update {
    lbm_step step;
    slv_box box;
    bool fused;
    slv_fused_view view;
} update;

/* GCC vectorises a loop that has a small array in it only by this pragma, and not by OpenMP's. */
#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#pragma GCC optimize("vect-cost-model=dynamic")
#endif

SLV_FUSED_INLINE void update_cells(int populations, const lbm_step step, int64_t first, int64_t end)
{
    INDEPENDENT_ITERATIONS
    for (int64_t i = first; i < end; i++) {
        double f[LBM_MAX_POPULATIONS];
        LBM_UNROLLED
        for (int q = 0; q < populations; q++)
            f[q] = step.from[i + lbm_upstream(&step, q)];
        lbm_collide(populations, f);
        LBM_UNROLLED
        for (int q = 0; q < populations; q++)
            step.to[i + q * step.population] = f[q];
    }
}

SLV_FUSED_INLINE void load_rows(int populations, const lbm_step *step, const slv_fused_rows *rows, int field)
{
    double *first = &step->from[lbm_index(step, field, 0, rows->y, rows->z)];
    LBM_UNROLLED
    for (int q = 0; q < populations; q++)
        slv_fused_lattice_load_rows_f64(rows, field, q, lbm_velocity(q, 0), lbm_velocity(q, 1),
                                        lbm_velocity(q, 2), first + lbm_upstream(step, q));
}

SLV_FUSED_INLINE void store_rows(int populations, const lbm_step *step, const slv_fused_rows *rows, int field)
{
    const double *first = &step->to[lbm_index(step, field, 0, rows->y, rows->z)];
    LBM_UNROLLED
    for (int q = 0; q < populations; q++)
        slv_fused_lattice_store_rows_f64(rows, field, q, lbm_velocity(q, 0), lbm_velocity(q, 1),
                                         lbm_velocity(q, 2), first + q * step->population);
}

SLV_FUSED_INLINE void update_rows(int populations, const update *work, const slv_fused_rows *rows, int field)
{
    const lbm_step *step = &work->step;
    if (work->fused)
        load_rows(populations, step, rows, field);
    for (int y = rows->y; y < rows->y + rows->count; y++) {
        const int64_t start = lbm_index(step, field, 0, y, rows->z);
        update_cells(populations, *step, start + work->box.lo[0], start + work->box.hi[0]);
    }
    if (work->fused)
        store_rows(populations, step, rows, field);
}

static void update_box(const void *arguments)
{
    enum { CELLS_AT_ONCE = 16384 };
    const update *work = arguments;
    const slv_box box = work->box;
    const int at_once = (CELLS_AT_ONCE + work->step.owned[0] - 1) / work->step.owned[0];
#pragma omp parallel for collapse(3) schedule(static)
    for (int field = 0; field < work->step.nfields; field++)
        for (int z = (int)box.lo[2]; z < (int)box.hi[2]; z++)
            for (int y = (int)box.lo[1]; y < (int)box.hi[1]; y += at_once) {
                const int count = y + at_once < box.hi[1] ? at_once : (int)box.hi[1] - y;
                const slv_fused_rows rows = {&work->view, y, z, count, work->step.row};
                if (work->step.populations == 7)
                    update_rows(7, work, &rows, field);
                else
                    update_rows(19, work, &rows, field);
            }
}

static void launch_on_cpu(update work, slv_stream *stream)
{
    SLV_CHECK(slv_launch_host(update_box, &work, sizeof work, stream));
}

void lbm_update_box(const lbm_step *step, const slv_box *box, slv_stream *stream, bool on_gpu)
{
    for (int axis = 0; axis < 3; axis++)
        if (box->hi[axis] <= box->lo[axis])
            return;
    if (on_gpu)
        ON_GPU(lbm_update_box_on_gpu(step, box, stream));
    else
        launch_on_cpu((update){*step, *box, .fused = false}, stream);
}

void lbm_update_boundary(const lbm_step *step, const slv_boundary *boundary, slv_stream *stream, bool on_gpu)
{
    if (on_gpu)
        ON_GPU(lbm_update_boundary_on_gpu(step, boundary, stream));
    else
        for (int i = 0; i < boundary->nboxes; i++)
            launch_on_cpu((update){*step, boundary->boxes[i], .fused = false}, stream);
}

void lbm_update_fused(const lbm_step *step, const slv_fused_view *view, slv_stream *stream, bool on_gpu)
{
    if (on_gpu)
        ON_GPU(lbm_update_fused_on_gpu(step, view, stream));
    else
        launch_on_cpu((update){*step, {.hi = {step->owned[0], step->owned[1], step->owned[2]}}, true, *view},
                      stream);
}
