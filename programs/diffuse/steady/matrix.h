/* The matrix of a network of conductances, in compressed rows, and the kernels that apply it. Each node is
 * linked to other nodes, and perhaps to the ends of the image, whose concentrations are fixed. */
#ifndef MATRIX_H
#define MATRIX_H

#define EACH_ON_THREADS _Pragma("omp parallel for if (call->count > 1024)")
#include "cli/each.h"

/* The arrays are on the device. A vector has this rank's nodes, and then ghosts of other ranks' nodes. */
typedef struct matrix {
    int64_t nnodes, nghosts, nlinks;
    int64_t *starts;  /* Each node's first link, and then the number of links. */
    int32_t *columns; /* The node or ghost that a link leads to. No row has a column twice. */
    double *weights;  /* A link's conductance. */
    double *to_ends;  /* A node's conductance to the inlet and the outlet together. */
    double *diagonal; /* The sum of all of a node's conductances. */
    uint32_t *places; /* Where a node is, with the bits of its x, y and z interleaved (a Morton code). */
} matrix;

#define FOR_EACH_LINK(link, a, node) \
    for (int64_t link = (a)->starts[node]; (link) < (a)->starts[(node) + 1]; (link)++)

/* One row of A x. Taking the differences first keeps the small flows that remain among good conductors. */
SLV_INLINE double outflow(const matrix *a, const double *x, int64_t node)
{
    const double own = x[node];
    double sum = a->to_ends[node] * own;
    FOR_EACH_LINK (link, a, node)
        sum += a->weights[link] * (own - x[a->columns[link]]);
    return sum;
}

/* Adds a link to a row that has `count` so far, or adds its weight to the link with the same column. Returns
 * the new count. */
SLV_INLINE int add_link(int32_t *columns, double *weights, int count, int32_t column, double weight)
{
    for (int i = 0; i < count; i++)
        if (columns[i] == column) {
            weights[i] += weight;
            return count;
        }
    columns[count] = column;
    weights[count] = weight;
    return count + 1;
}

/* The nodes of all ranks are numbered in order of rank. These are the global numbers that one rank uses. */
typedef struct numbering {
    int64_t first, nnodes, total;
    int64_t nghosts;
    int64_t *ghosts; /* In rising order, on the device. */
} numbering;

SLV_INLINE int32_t column_of(const numbering *numbers, int64_t global)
{
    if (global >= numbers->first && global < numbers->first + numbers->nnodes)
        return (int32_t)(global - numbers->first);
    int64_t low = 0, high = numbers->nghosts - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (numbers->ghosts[middle] < global)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)(numbers->nnodes + low);
}

/* A prefix sum takes two kernels, with a thread for each chunk. */
enum { SCAN_CHUNK = 128 };

typedef struct scan_work {
    int64_t *values, *chunks;
    int64_t count;
} scan_work;

SLV_INLINE void sum_chunk(const scan_work *work, int64_t chunk)
{
    int64_t sum = 0;
    for (int64_t i = chunk * SCAN_CHUNK; i < (chunk + 1) * SCAN_CHUNK && i < work->count; i++)
        sum += work->values[i];
    work->chunks[chunk] = sum;
}
EACH(sum_chunk, scan_work)

SLV_INLINE void scan_chunk(const scan_work *work, int64_t chunk)
{
    int64_t sum = work->chunks[chunk];
    for (int64_t i = chunk * SCAN_CHUNK; i < (chunk + 1) * SCAN_CHUNK && i <= work->count; i++) {
        const int64_t value = i < work->count ? work->values[i] : 0;
        work->values[i] = sum;
        sum += value;
    }
}
EACH(scan_chunk, scan_work)

#endif
