/* The collide-and-stream kernel of the whole-step benchmark: dense, pull, fp64 and BGK. With 19 populations
 * it is flow, and with 7 it is diffusion. The CPU and the GPU share the arithmetic. */
#ifndef LBM_H
#define LBM_H

#define EACH_ON_THREADS _Pragma("omp parallel for")
#include "cli/each.h"

#include <selvage/boundary.h>
#include <selvage/fused_kernel.h>

#if defined(__clang__) || defined(__CUDA_ARCH__)
#define LBM_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define LBM_UNROLLED
#else
#define LBM_UNROLLED _Pragma("GCC unroll 19")
#endif

SLV_BEGIN_DECLS

enum { LBM_MAX_POPULATIONS = 19 };

typedef struct lbm_step {
    double *from, *to;  /* The arrays, padding and all. */
    int64_t population; /* Elements from one population to the next. The fields follow one another too. */
    int first_owned, row, plane; /* The index of the first owned cell, and its steps along y and z. */
    int populations, nfields;
    int owned[3];
    int64_t first[3], cells[3]; /* Where this rank's cells are in the whole grid, and that grid's size. */
    uint64_t *hashes;           /* One for each owned cell of a plane. */
    bool serves_any_view;       /* The fused kernel does without slv_fused_simple_cell_at(). */
} lbm_step;

/* These queue an update of a box of cells, of a boundary, or of all cells with a fused exchange. */
void lbm_update_box(const lbm_step *step, const slv_box *box, slv_stream *stream, bool on_gpu);
void lbm_update_boundary(const lbm_step *step, const slv_boundary *boundary, slv_stream *stream, bool on_gpu);
void lbm_update_fused(const lbm_step *step, const slv_fused_view *view, slv_stream *stream, bool on_gpu);

void lbm_update_box_on_gpu(const lbm_step *step, const slv_box *box, slv_stream *stream);
void lbm_update_boundary_on_gpu(const lbm_step *step, const slv_boundary *boundary, slv_stream *stream);
void lbm_update_fused_on_gpu(const lbm_step *step, const slv_fused_view *view, slv_stream *stream);

SLV_END_DECLS

/* In the order of slv_lattice_velocities(), in which D3Q7 is the start of D3Q19. */
SLV_FUSED_INLINE int lbm_velocity(int q, int axis)
{
    const char *const signs[] = {"0+-0000+-+-+-+-0000", "000+-00+--+0000+-+-", "00000+-0000+--++--+"};
    return (signs[axis][q] == '+') - (signs[axis][q] == '-');
}

SLV_FUSED_INLINE double lbm_weight(int populations, int q)
{
    if (populations == 7)
        return q == 0 ? 1.0 / 4 : 1.0 / 8;
    return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36;
}

/* The index of a cell's first population. */
SLV_FUSED_INLINE int64_t lbm_index(const lbm_step *step, int field, int x, int y, int z)
{
    return field * step->populations * step->population +
           (step->first_owned + x + y * step->row + z * step->plane);
}

/* How far from that index lies the population `q` that streams into the cell. */
SLV_FUSED_INLINE int64_t lbm_upstream(const lbm_step *step, int q)
{
    return q * step->population -
           (lbm_velocity(q, 0) + lbm_velocity(q, 1) * step->row + lbm_velocity(q, 2) * step->plane);
}

SLV_FUSED_INLINE double lbm_add_signed(double sum, int sign, double term)
{
    return sign > 0 ? sum + term : sign < 0 ? sum - term : sum;
}

/* The compiler is told not to contract a product and a sum, so the kernel says where a GPU should. */
SLV_FUSED_INLINE double lbm_multiply_add(double a, double b, double c)
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    return __builtin_fma(a, b, c);
#else
    return a * b + c;
#endif
}

/* A cell's density, and its velocity, which is 0 in diffusion. */
typedef struct lbm_moments {
    double density, ux, uy, uz;
} lbm_moments;

SLV_FUSED_INLINE lbm_moments lbm_add_population(lbm_moments sum, int q, double f)
{
    const lbm_moments added = {sum.density + f, lbm_add_signed(sum.ux, lbm_velocity(q, 0), f),
                               lbm_add_signed(sum.uy, lbm_velocity(q, 1), f),
                               lbm_add_signed(sum.uz, lbm_velocity(q, 2), f)};
    return added;
}

SLV_FUSED_INLINE void lbm_collide(int populations, double *f)
{
    lbm_moments sum = {-0.0, -0.0, -0.0, -0.0}; /* Adding to these costs no instruction. */
    LBM_UNROLLED
    for (int q = 0; q < populations; q++)
        sum = lbm_add_population(sum, q, f[q]);
    const double scale = 3 / sum.density, ux = sum.ux * scale, uy = sum.uy * scale, uz = sum.uz * scale;
    const double at_rest = 1 - lbm_multiply_add(ux, ux, lbm_multiply_add(uy, uy, uz * uz)) * (1.0 / 6),
                 rate = 1.2;
    LBM_UNROLLED
    for (int q = 0; q < populations; q++) {
        const double along = lbm_add_signed(
            lbm_add_signed(lbm_add_signed(-0.0, lbm_velocity(q, 0), ux), lbm_velocity(q, 1), uy),
            lbm_velocity(q, 2), uz);
        const double shape =
            populations == 7 ? 1 : lbm_multiply_add(along, lbm_multiply_add(0.5, along, 1), at_rest);
        f[q] = lbm_multiply_add(1 - rate, f[q], rate * lbm_weight(populations, q) * sum.density * shape);
    }
}

SLV_INLINE uint64_t lbm_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 31) * UINT64_C(0x9fb21c651e98df25);
    return bits ^ bits >> 29;
}

/* A number for a population of an owned cell that does not depend on how the grid is split. */
SLV_INLINE uint64_t lbm_name(const lbm_step *step, int population, int x, int y, int z)
{
    const int64_t plane = population * step->cells[2] + step->first[2] + z;
    return lbm_mix(
        (uint64_t)((plane * step->cells[1] + step->first[1] + y) * step->cells[0] + step->first[0] + x));
}

/* Gives a cell of a field, in both arrays, a fluid at rest. Only the owned cells have noise in it. */
SLV_INLINE void lbm_fill(const lbm_step *step, int64_t i)
{
    const int field = (int)(i / step->population), index = (int)(i % step->population),
              at = index - step->first_owned;
    const int x = at % step->row, y = at % step->plane / step->row, z = at / step->plane;
    const bool owned = at >= 0 && x < step->owned[0] && y < step->owned[1] && z < step->owned[2];
    for (int q = 0, p = field * step->populations; q < step->populations; q++, p++) {
        const double noise = owned ? (double)(int)(lbm_name(step, p, x, y, z) >> 48) * 0x1p-22 : 0;
        step->from[p * step->population + index] = step->to[p * step->population + index] =
            lbm_weight(step->populations, q) * (1 + noise);
    }
}
EACH(lbm_fill, lbm_step)

/* Hashes the bits in `from` of the line of cells along z that starts at the cell `i` of the first plane. The
 * sum of all the hashes does not depend on how the grid is split. */
SLV_INLINE void lbm_hash(const lbm_step *step, int64_t i)
{
    const int x = (int)(i % step->owned[0]), y = (int)(i / step->owned[0]);
    uint64_t sum = 0;
    for (int p = 0; p < step->nfields * step->populations; p++)
        for (int z = 0; z < step->owned[2]; z++) {
            const double value = step->from[p * step->population + lbm_index(step, 0, x, y, z)];
            uint64_t bits;
            __builtin_memcpy(&bits, &value, sizeof bits);
            sum += lbm_mix(bits ^ lbm_name(step, p, x, y, z));
        }
    step->hashes[i] = sum;
}
EACH(lbm_hash, lbm_step)

#endif
