/** @file
 * The shape of a launch over the rows of a matrix of small dense blocks, with a wavefront to a row.
 * It needs no MPI, and compiles as C, HIP and CUDA.
 *
 * A block is `b` rows by `c` columns, and its entries are numbered row by row. A wavefront takes as many of
 * its row's blocks at once as it has lanes for, each in a *slot*. Where a block has more entries than that,
 * each lane takes several. So a kernel is:
 *
 *     const slv_lane lane = slv_lane_of(shape, blockIdx.x, threadIdx.x);
 *     for (int entry = lane.entry; lane.active && entry < shape.entries; entry += shape.wavefront) {
 *         double sum = 0;
 *         for (int64_t k = start[lane.row] + lane.slot; k < start[lane.row + 1]; k += shape.slots)
 *             sum += values[k * shape.entries + entry] * x[column[k] * shape.c + entry % shape.c];
 *         shared[slv_shared_index(shape, lane, lane.slot, entry)] = sum;
 *     }
 *     __syncthreads();
 *     for (int i = lane.index; lane.has_row && i < shape.b; i += shape.wavefront)
 *         y[lane.row * shape.b + i] = slv_shared_row_sum(shape, lane, shared, i);
 *
 * On a CPU the wavefront is 1, and the same code runs with a loop in place of the threads.
 */
#ifndef SELVAGE_KERNEL_H
#define SELVAGE_KERNEL_H

#include <selvage/device.h>

/** Marks a function that both the host and a GPU may call. */
#if defined(__HIPCC__) || defined(__CUDACC__)
#define SLV_INLINE static inline __attribute__((host)) __attribute__((device))
#else
#define SLV_INLINE static inline
#endif

SLV_BEGIN_DECLS

/** How threads are laid over the rows. It comes from slv_shape_for(), and is passed to kernels by value. */
typedef struct slv_shape {
    int wavefront;
    int b, c, entries;  /**< A block's rows and columns, and their product. */
    int slots;          /**< Blocks of a row that are worked on at once. */
    int active_lanes;   /**< The lanes of a wavefront that have work. */
    int rows_per_group; /**< The rows of one workgroup, which CUDA calls a block of threads. */
    int threads;        /**< The threads of one workgroup. */
    int shared_count;   /**< The values that a workgroup needs in shared memory: at most 4,096. */
    int64_t first, end; /**< The rows to work on. */
} slv_shape;

/** The shape for `nrows` rows, on wavefronts of slv_device_info::wavefront lanes. A block has at most 4,096
 * entries. */
slv_status slv_shape_for(int wavefront, int b, int c, int64_t nrows, slv_shape *shape);

/** The same shape for some of the rows, such as one level of a sweep. */
SLV_INLINE slv_shape slv_shape_of_rows(slv_shape shape, int64_t first, int64_t end)
{
    shape.first = first;
    shape.end = end;
    return shape;
}

/** The workgroups to launch. Launch nothing if it is 0. */
SLV_INLINE int64_t slv_shape_groups(slv_shape shape)
{
    return shape.end > shape.first
               ? (shape.end - shape.first + shape.rows_per_group - 1) / shape.rows_per_group
               : 0;
}

/** What one thread works on. */
typedef struct slv_lane {
    int64_t row;
    int row_in_group;
    int index;       /**< The thread's index in its wavefront. */
    int slot, entry; /**< Its first block of the row, and its first entry of that. */
    bool has_row;    /**< The row is within the range. */
    bool active;     /**< It has a row, and an entry to work on. */
} slv_lane;

/** The work of one thread of one workgroup. */
SLV_INLINE slv_lane slv_lane_of(slv_shape shape, int64_t group, int thread)
{
    slv_lane lane;
    lane.row_in_group = thread / shape.wavefront;
    lane.row = shape.first + group * shape.rows_per_group + lane.row_in_group;
    lane.index = thread % shape.wavefront;
    lane.slot = lane.index / shape.entries;
    lane.entry = lane.index % shape.entries;
    lane.has_row = lane.row < shape.end;
    lane.active = lane.has_row && lane.index < shape.active_lanes;
    return lane;
}

/** Where a value for an entry of a slot of the lane's row goes in shared memory. */
SLV_INLINE int slv_shared_index(slv_shape shape, slv_lane lane, int slot, int entry)
{
    return (lane.row_in_group * shape.slots + slot) * shape.entries + entry;
}

/** The sum, in a fixed order, of what all slots hold for row `i` of a block. */
SLV_INLINE double slv_shared_row_sum(slv_shape shape, slv_lane lane, const double *shared, int i)
{
    double sum = 0;
    for (int slot = 0; slot < shape.slots; slot++)
        for (int j = 0; j < shape.c; j++)
            sum += shared[slv_shared_index(shape, lane, slot, i * shape.c + j)];
    return sum;
}

SLV_END_DECLS

#endif
