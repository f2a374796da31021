/** @file
 * The fused exchange of a dense lattice on a CPU, some rows of cells at a time. Your vectorised loops over
 * those rows stay as they are. Before them, load each population; after them, store each.
 *
 *     slv_fused_lattice_load_rows_f64(&rows, field, q, cx, cy, cz, plain)
 *     slv_fused_lattice_store_rows_f64(&rows, field, q, cx, cy, cz, values)
 *
 * The load writes what has arrived into the ghosts that the rows are about to read, and that no other row
 * reads, so threads may work on different rows. `plain` is the address that the rows' first cell reads, and
 * `values` the one that it writes. The other arguments are as in fused_kernel.h. Unroll the loop over `q`.
 * Each function is there for `_f64` and for `_f32`, and SLV_FUSED_ROW_FUNCTIONS() makes them for any other
 * type.
 */
#ifndef SELVAGE_FUSED_ROWS_H
#define SELVAGE_FUSED_ROWS_H

#include <selvage/fused_kernel.h>
#include <stdint.h>

/** Whole rows of cells along x, in an array where those cells are adjacent. Take a whole plane at a time, or
 * about 16,000 cells of a larger one. With 2,000, a D3Q19 step took up to a tenth longer on a Xeon. */
typedef struct slv_fused_rows {
    const slv_fused_view *view;
    int y, z;         /**< The first row, counted from this rank's first owned cell. */
    int count;        /**< The others follow it along y. */
    long long stride; /**< The elements from one row to the next. */
} slv_fused_rows;

/** @cond */
/* Inlining makes each population's velocity a constant, which removes most of the code below. */
#define SLV_ROWS_INLINE static inline __attribute__((always_inline))

/* One population of some rows, on its way to or from the buffers. */
typedef struct slv_fused_population {
    const slv_fused_rows *rows;
    int way, field, q;
    int dx, dy, dz; /* From a cell to the one that it sends to, or receives from. */
    char *first;    /* In the caller's array, for the rows' first cell. */
    int element_bytes;
} slv_fused_population;

typedef struct slv_fused_range {
    int lo, hi;
} slv_fused_range;

/* The part of a range along one axis whose links leave the rank along it, or else the part whose links stay.
 */
SLV_ROWS_INLINE slv_fused_range slv_fused_part(slv_fused_range all, int owned, int step, int leaves)
{
    const int edge = step < 0 ? -step : owned - step;
    if (step == 0)
        all.hi = leaves ? all.lo : all.hi;
    else if (leaves == (step < 0))
        all.hi = edge < all.hi ? edge : all.hi;
    else
        all.lo = edge > all.lo ? edge : all.lo;
    return all;
}

SLV_ROWS_INLINE char *slv_fused_own_at(slv_fused_population of, int x, int y)
{
    return of.first + (x + (y - of.rows->y) * of.rows->stride) * of.element_bytes;
}

/* Looks up each cell's slot. This serves `strict`, and views that are not simple. */
static inline void slv_fused_copy_cells(slv_fused_population of, slv_fused_range x, slv_fused_range y)
{
    const slv_fused_common *common = &of.rows->view->common;
    const int sends = of.way == SLV_FUSED_SEND;
    for (int j = y.lo; j < y.hi; j++)
        for (int i = x.lo; i < x.hi; i++) {
            const slv_fused_cell cell = slv_fused_cell_at(of.rows->view, i, j, of.rows->z);
            char *own = slv_fused_own_at(of, i, j);
            char *slot = slv_fused_lattice_slot(&cell, of.way, of.field, of.q, of.dx, of.dy, of.dz);
            if (!slot || !slv_fused_may_use(common, of.way, slot))
                continue;
            if (common->wire_bytes == of.element_bytes)
                __builtin_memcpy(sends ? slot : own, sends ? own : slot, (unsigned)of.element_bytes);
            else if (sends)
                slv_fused_write_f64(common->wire_bytes, slot, *(double *)(void *)own);
            else
                *(double *)(void *)own = slv_fused_read_f64(common->wire_bytes, slot);
        }
}

/* The strides are in bytes. */
SLV_ROWS_INLINE void slv_fused_copy_span(slv_fused_population of, char *own, long long own_stride, char *slot,
                                         long long slot_stride, int count)
{
    const int sends = of.way == SLV_FUSED_SEND;
    const unsigned bytes = (unsigned)of.element_bytes;
    if (own_stride == bytes && slot_stride == bytes)
        __builtin_memcpy(sends ? slot : own, sends ? own : slot, (unsigned long)count * bytes);
    else
        for (; count > 0; count--, own += own_stride, slot += slot_stride)
            __builtin_memcpy(sends ? slot : own, sends ? own : slot, bytes);
}

/* Copies the cells whose links leave the rank, or stay in it, along x and y as the flags say. They all go in
 * one direction, so their slots are evenly spaced. */
SLV_ROWS_INLINE void slv_fused_copy_rectangle(slv_fused_population of, int leaves_x, int leaves_y)
{
    const slv_fused_rows *rows = of.rows;
    const slv_fused_view *view = rows->view;
    const slv_fused_range all_x = {0, view->owned[0]}, all_y = {rows->y, rows->y + rows->count},
                          x = slv_fused_part(all_x, view->owned[0], of.dx, leaves_x),
                          y = slv_fused_part(all_y, view->owned[1], of.dy, leaves_y);
    if (x.lo >= x.hi || y.lo >= y.hi)
        return;
    if (view->common.check || !slv_fused_is_simple(view, of.element_bytes)) {
        slv_fused_copy_cells(of, x, y);
        return;
    }
    const slv_fused_cell corner = slv_fused_simple_cell_at(view, of.element_bytes, x.lo, y.lo, rows->z);
    char *slot = slv_fused_lattice_slot(&corner, of.way, of.field, of.q, of.dx, of.dy, of.dz);
    if (!slot)
        return;
    const int *stride =
        slv_fused_crossing_of(view, slv_fused_crossed(&corner, of.dx, of.dy, of.dz), of.dx, of.dy, of.dz)
            ->stride;
    const long long bytes = of.element_bytes, along_x = bytes * stride[0], along_y = bytes * stride[1];
    if (leaves_x)
        slv_fused_copy_span(of, slv_fused_own_at(of, x.lo, y.lo), rows->stride * bytes, slot, along_y,
                            y.hi - y.lo);
    else
        for (int j = y.lo; j < y.hi; j++, slot += along_y)
            slv_fused_copy_span(of, slv_fused_own_at(of, x.lo, j), bytes, slot, along_x, x.hi - x.lo);
}

SLV_ROWS_INLINE void slv_fused_copy_population(slv_fused_population of)
{
    const int z = of.rows->z + of.dz;
    slv_fused_copy_rectangle(of, 1, 0);
    slv_fused_copy_rectangle(of, 1, 1);
    slv_fused_copy_rectangle(of, 0, 1);
    if (of.dz != 0 && (z < 0 || z >= of.rows->view->owned[2]))
        slv_fused_copy_rectangle(of, 0, 0);
}
/** @endcond */

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
/** Makes the load and the store for elements of `type`, with names that end in `_suffix`. */
#define SLV_FUSED_ROW_FUNCTIONS(suffix, type) \
    SLV_ROWS_INLINE void slv_fused_lattice_load_rows_##suffix(const slv_fused_rows *rows, int field, int q, \
                                                              int cx, int cy, int cz, type *plain) \
    { \
        const slv_fused_population of = {rows,          SLV_FUSED_RECV,   field, q, -cx, -cy, -cz, \
                                         (char *)plain, (int)sizeof(type)}; \
        slv_fused_copy_population(of); \
    } \
    SLV_ROWS_INLINE void slv_fused_lattice_store_rows_##suffix(const slv_fused_rows *rows, int field, int q, \
                                                               int cx, int cy, int cz, const type *values) \
    { \
        const slv_fused_population of = { \
            rows, SLV_FUSED_SEND, field, q, cx, cy, cz, (char *)(uintptr_t)values, (int)sizeof(type)}; \
        slv_fused_copy_population(of); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/** @cond */
SLV_FUSED_ROW_FUNCTIONS(f64, double)
SLV_FUSED_ROW_FUNCTIONS(f32, float)
/** @endcond */

#endif
