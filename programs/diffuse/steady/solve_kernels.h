/* Kernels of the multigrid cycle and of conjugate gradients. */
#ifndef SOLVE_KERNELS_H
#define SOLVE_KERNELS_H

#include "coarsen_kernels.h"

/* Each kernel's comment says what it writes to `out`. D is the diagonal of A. */
typedef struct sweep {
    matrix a;
    double factor;
    const double *b, *x;
    double *out;
} sweep;

/* factor D^-1 b, which is a step of Jacobi's method from zero. */
SLV_INLINE void smooth_from_zero(const sweep *work, int64_t node)
{
    work->out[node] = work->factor * work->b[node] / work->a.diagonal[node];
}
EACH(smooth_from_zero, sweep)

/* x + factor D^-1 (b - A x) */
SLV_INLINE void smooth(const sweep *work, int64_t node)
{
    const double residual = work->b[node] - outflow(&work->a, work->x, node);
    work->out[node] = work->x[node] + work->factor * residual / work->a.diagonal[node];
}
EACH(smooth, sweep)

/* b - factor A x */
SLV_INLINE void find_residual(const sweep *work, int64_t node)
{
    work->out[node] = work->b[node] - work->factor * outflow(&work->a, work->x, node);
}
EACH(find_residual, sweep)

/* A x */
SLV_INLINE void apply_matrix(const sweep *work, int64_t node)
{
    work->out[node] = outflow(&work->a, work->x, node);
}
EACH(apply_matrix, sweep)

/* x + factor out */
SLV_INLINE void turn_direction(const sweep *work, int64_t node)
{
    work->out[node] = work->x[node] + work->factor * work->out[node];
}
EACH(turn_direction, sweep)

/* The node's share of the energy, which is the sum over all links of the conductance times the square of the
 * difference across it. Here `b` is the conductance to the inlet. */
SLV_INLINE void find_energy(const sweep *work, int64_t node)
{
    const matrix *a = &work->a;
    const double own = work->x[node], to_inlet = work->b[node];
    double sum = to_inlet * (1 - own) * (1 - own) + (a->to_ends[node] - to_inlet) * own * own;
    FOR_EACH_LINK (link, a, node) {
        const double difference = own - work->x[a->columns[link]];
        sum += 0.5 * a->weights[link] * difference * difference;
    }
    work->out[node] = sum;
}
EACH(find_energy, sweep)

typedef struct transfer {
    grouping groups;
    double factor;
    const double *from, *also; /* `also` may be NULL. */
    double *to;
} transfer;

SLV_INLINE void restrict_to_group(const transfer *work, int64_t group)
{
    double sum = 0;
    for (int64_t i = work->groups.starts[group]; i < work->groups.starts[group + 1]; i++)
        sum += work->from[work->groups.members[i]];
    work->to[group] = sum;
}
EACH(restrict_to_group, transfer)

SLV_INLINE void prolong_to_node(const transfer *work, int64_t node)
{
    const int32_t group = work->groups.group_of[node];
    if (group != NO_NODE)
        work->to[node] += work->factor * (work->from[group] + (work->also ? work->also[group] : 0));
}
EACH(prolong_to_node, transfer)

typedef struct dense_product {
    int64_t size;
    const double *symmetric, *x;
    double *out;
} dense_product;

/* It reads a column for a row, so that neighbouring threads read neighbouring entries. */
SLV_INLINE void multiply_dense(const dense_product *work, int64_t row)
{
    double sum = 0;
    for (int64_t column = 0; column < work->size; column++)
        sum += work->symmetric[column * work->size + row] * work->x[column];
    work->out[row] = sum;
}
EACH(multiply_dense, dense_product)

typedef struct descent {
    double length;
    const double *direction;
    double *x, *residual;
    double *product; /* A times the direction. It is replaced by the node's share of the error's bound. */
} descent;

/* The energy of x exceeds the true flux by r . (u - x), where r is the residual and u the true solution. Each
 * u lies between 0 and 1, and the bound takes whichever of the two is the worse. */
SLV_INLINE void descend(const descent *work, int64_t node)
{
    const double x = work->x[node] += work->length * work->direction[node];
    const double residual = work->residual[node] -= work->length * work->product[node];
    work->product[node] = residual * ((residual > 0 ? 1 : 0) - x);
}
EACH(descend, descent)

#endif
