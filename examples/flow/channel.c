#include "channel.h"

#include <inttypes.h>
#include <math.h>

#define WAVENUMBER (2 * M_PI / NX)

void set_initial_state(const slv_grid_info *part, const step *work, double *f)
{
    for (int64_t i = 0; i < count_cells(work); i++) {
        const cell at = owned_cell(work, i);
        const double concentration = 1 + cos(WAVENUMBER * (double)(part->first[0] + at.x));
        for (int q = 0; q < FLUID_Q; q++)
            f[q * work->population + at.index] = fluid_weight(q);
        for (int k = 0; k < SPECIES; k++)
            for (int q = 0; q < SPECIES_Q; q++)
                f[(first_of_species(k) + q) * work->population + at.index] =
                    species_weight(q) * concentration;
    }
}

/* It depends on every bit of the state, but not on how the channel is split among the ranks. */
static uint64_t checksum(const slv_grid_info *part, const step *work, const double *f)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count_cells(work); i++) {
        const cell at = owned_cell(work, i);
        uint64_t hash =
            (uint64_t)(part->first[0] + at.x + NX * (part->first[1] + at.y + NY * (part->first[2] + at.z)));
        for (int p = 0; p < POPULATIONS; p++) {
            uint64_t bits;
            memcpy(&bits, &f[p * work->population + at.index], sizeof bits);
            hash = cli_hash(hash, bits);
        }
        sum += hash;
    }
    cli_reduce(&sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}

/* The root mean square of the velocity's distance from Poiseuille's parabola, over the mean velocity. */
static double profile_error(const slv_grid_info *part, const step *work, const double *f)
{
    double sum = 0;
    for (int64_t i = 0; i < count_cells(work); i++) {
        const cell at = owned_cell(work, i);
        double populations[FLUID_Q];
        for (int q = 0; q < FLUID_Q; q++)
            populations[q] = f[q * work->population + at.index];
        /* The stored populations have had the whole of a step's acceleration, and the velocity has half. */
        const double found = moments_of(populations).ux - ACCELERATION / 2;
        const double height = ((double)(part->first[1] + at.y) + 0.5) / NY;
        sum += pow(found / MEAN_VELOCITY - 6 * height * (1 - height), 2);
    }
    cli_reduce(&sum, 1, MPI_DOUBLE, MPI_SUM);
    return sqrt(sum / (NX * NY * NZ));
}

/* A species keeps its mass, and its wave moves as far as the fluid does on average. */
static void check_species(const slv_grid_info *part, const step *work, const double *f, int k)
{
    enum { MASS, COSINE, SINE };
    double sums[3] = {0};
    for (int64_t i = 0; i < count_cells(work); i++) {
        const cell at = owned_cell(work, i);
        const double phase = WAVENUMBER * (double)(part->first[0] + at.x);
        for (int q = 0; q < SPECIES_Q; q++) {
            const double g = f[(first_of_species(k) + q) * work->population + at.index];
            sums[MASS] += g;
            sums[COSINE] += g * cos(phase);
            sums[SINE] += g * sin(phase);
        }
    }
    cli_reduce(sums, CLI_COUNT(sums), MPI_DOUBLE, MPI_SUM);
    const double steps_lost_in_starting = NY * NY / (10 * VISCOSITY);
    const double expected = MEAN_VELOCITY * (STEPS - steps_lost_in_starting);
    const double moved = atan2(sums[SINE], sums[COSINE]) / WAVENUMBER;
    cli_print("species %d moved %.2f cells, and the fluid %.2f\n", k, moved, expected);
    cli_require(fabs(sums[MASS] / (NX * NY * NZ) - 1) < 1e-10, "species %d did not keep its mass", k);
    cli_require(fabs(moved / expected - 1) < 0.02, "species %d did not move with the fluid", k);
}

void check_final_state(const slv_grid_info *part, const step *work, const double *f)
{
    cli_print("checksum: %016" PRIx64 "\n", checksum(part, work, f));
    const double error = profile_error(part, work, f);
    cli_print("error from the Poiseuille profile: %.1e\n", error);
    cli_require(error < 1e-4, "the flow did not settle to the Poiseuille profile");
    for (int k = 0; k < SPECIES; k++)
        check_species(part, work, f, k);
}
