/* The lattices and the collision, which know nothing of ranks or exchanges. The fluid is D3Q19 and each
 * species is D3Q7, and both relax with a single rate. */
#ifndef FLOW_PHYSICS_H
#define FLOW_PHYSICS_H

#include <selvage/kernel.h>

/* Loops over populations are unrolled, so that their velocities are constants. */
#if defined(__clang__) || defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED /* This is nvcc's pass for the host, which runs none of the loops. */
#else
#define UNROLLED _Pragma("GCC unroll 19")
#endif

enum { FLUID_Q = 19, SPECIES_Q = 7, SPECIES = 3 };

/* At this viscosity, bounce-back puts a wall exactly halfway between two cells. */
#define VISCOSITY 0.14433756729740643

typedef struct velocity {
    int x, y, z;
} velocity;

/* In the order of slv_lattice_velocities(), in which D3Q7 is the start of D3Q19. */
SLV_INLINE velocity velocity_of(int q)
{
    static const velocity table[FLUID_Q] = {
        {0, 0, 0},                                                             // at rest
        {1, 0, 0}, {-1, 0, 0},  {0, 1, 0},  {0, -1, 0}, {0, 0, 1}, {0, 0, -1}, // along the axes
        {1, 1, 0}, {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0},                        // in the plane xy
        {1, 0, 1}, {-1, 0, -1}, {1, 0, -1}, {-1, 0, 1},                        // xz
        {0, 1, 1}, {0, -1, -1}, {0, 1, -1}, {0, -1, 1},                        // yz
    };
    return table[q];
}

SLV_INLINE int opposite(int q)
{
    return q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
}

SLV_INLINE double fluid_weight(int q)
{
    return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36;
}

SLV_INLINE double species_weight(int q)
{
    return q == 0 ? 1.0 / 4 : 1.0 / 8;
}

typedef struct moments {
    double density, ux, uy, uz;
} moments;

SLV_INLINE moments moments_of(const double *f)
{
    double density = 0, jx = 0, jy = 0, jz = 0;
    UNROLLED
    for (int q = 0; q < FLUID_Q; q++) {
        const velocity c = velocity_of(q);
        density += f[q];
        jx += c.x * f[q];
        jy += c.y * f[q];
        jz += c.z * f[q];
    }
    const moments fluid = {density, jx / density, jy / density, jz / density};
    return fluid;
}

SLV_INLINE double velocity_along(int q, moments fluid)
{
    const velocity c = velocity_of(q);
    return c.x * fluid.ux + c.y * fluid.uy + c.z * fluid.uz;
}

/* Relaxes a cell's fluid and accelerates it along x. Returns its moments halfway through the acceleration. */
SLV_INLINE moments collide_fluid(double *f, double acceleration)
{
    moments fluid = moments_of(f);
    const double rate = 1 / (0.5 + 3 * VISCOSITY);
    const double speed_squared = fluid.ux * fluid.ux + fluid.uy * fluid.uy + fluid.uz * fluid.uz;
    UNROLLED
    for (int q = 0; q < FLUID_Q; q++) {
        const double share = fluid_weight(q) * fluid.density, along = velocity_along(q, fluid);
        const double equilibrium = share * (1 + 3 * along + 4.5 * along * along - 1.5 * speed_squared);
        f[q] += rate * (equilibrium - f[q]) + 3 * share * velocity_of(q).x * acceleration;
    }
    fluid.ux += acceleration / 2;
    return fluid;
}

/* Relaxes one species in a cell towards moving with the fluid. */
SLV_INLINE void collide_species(double *g, double diffusivity, moments fluid)
{
    const double rate = 1 / (0.5 + 4 * diffusivity);
    double concentration = 0;
    UNROLLED
    for (int q = 0; q < SPECIES_Q; q++)
        concentration += g[q];
    UNROLLED
    for (int q = 0; q < SPECIES_Q; q++)
        g[q] += rate * (species_weight(q) * concentration * (1 + 4 * velocity_along(q, fluid)) - g[q]);
}

#endif
