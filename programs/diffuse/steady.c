/* Runs until the fluxes through the two ends agree and stand still. */
#include "solver.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define TOLERANCE 2e-5
#define CHECKS_IN_A_ROW 3
#define MAX_CHECKS 20000

/* The populations that are about to leave through the inlet, and then those for the outlet. A pattern from
 * this rank to itself gathers them, so no kernel is needed. */
typedef struct probe {
    slv_packer *packer;
    double *leaving;
    int64_t count[2], inlet_pores;
} probe;

/* A large diffusivity makes the scheme a damped wave equation, which settles soonest when its slowest mode
 * is critically damped. The factor suits sandstone. */
double solver_fastest_diffusivity(const rock *sample)
{
    return 0.25 + 0.16 * (double)sample->part->cells[sample->axis];
}

static void list_end(const solver *state, int end, int64_t *offsets, int64_t *count)
{
    const rock *sample = state->sample;
    const int axis = sample->axis, outwards = 2 * axis + 2 - end;
    if (!sample->part->physical[axis][end] || sample->part->owned[axis] == 0)
        return;
    slv_box layer = rock_owned(sample);
    layer.lo[axis] = end ? layer.hi[axis] - 1 : 0;
    layer.hi[axis] = layer.lo[axis] + 1;
    FOR_EACH_CELL (at, layer) {
        int64_t site = state->site_of_cell[rock_cell(sample, at)];
        if (site >= 0)
            offsets[(*count)++] = outwards * state->nsites + site;
    }
}

static probe make_probe(const solver *state)
{
    probe ends = {0};
    int64_t *offsets = cli_calloc(
        2 * state->sample->ncells / state->sample->part->padded[state->sample->axis], sizeof *offsets);
    list_end(state, 0, offsets, &ends.count[0]);
    list_end(state, 1, offsets + ends.count[0], &ends.count[1]);
    slv_list list = {.peer = cli_rank(), .offsets = slv_indices64(offsets, ends.count[0] + ends.count[1])};
    slv_lists_spec spec = slv_lists_spec_for(Q * state->nsites);
    spec.sends = spec.recvs = &list;
    spec.nsends = spec.nrecvs = 1;
    slv_pattern *pattern = NULL;
    cli_require_ok(slv_pattern_lists(state->context, &spec, &pattern));
    slv_group first_species = slv_group_of(pattern, SLV_F64, 1);
    cli_require_ok(slv_packer_create(&first_species, 1, SLV_MEMORY_DEVICE, &ends.packer));
    ends.leaving =
        cli_alloc(state->device, SLV_MEMORY_DEVICE, slv_packer_describe(ends.packer)->bytes[SLV_SEND]);
    SLV_CHECK(slv_reduce_i64(state->context, ends.count[0], SLV_SUM, &ends.inlet_pores));
    slv_pattern_destroy(pattern);
    free(offsets);
    return ends;
}

static void measure(const solver *state, const probe *ends, double *flux)
{
    slv_fields f = slv_field(state->f);
    SLV_CHECK(slv_pack(ends->packer, &f, ends->leaving, state->stream));
    for (int end = 0; end < 2; end++)
        SLV_CHECK(slv_fold(state->context, ends->count[end] ? ends->leaving + end * ends->count[0] : NULL,
                           ends->count[end], SLV_F64, SLV_REPRODUCIBLE_SUM, state->stream, &flux[end]));
    flux[0] = 2 * (LINK_WEIGHT * (double)ends->inlet_pores - flux[0]);
    flux[1] *= 2;
}

double solver_formation_factor(solver *state, double diffusivity, void (*report)(int64_t steps, double error),
                               int64_t *steps)
{
    const int64_t *cells = state->sample->part->cells, length = cells[state->sample->axis];
    const int64_t interval =
        (length + 16) | 1; /* Odd, so that a flux that alternates does not look steady. */
    probe ends = make_probe(state);
    double mean = 0;
    *steps = 0;
    for (int calm = 0; calm < CHECKS_IN_A_ROW;) {
        cli_require(*steps < MAX_CHECKS * interval, "no steady state after %" PRId64 " steps", *steps);
        solver_advance(state, interval);
        *steps += interval;
        double flux[2], before = mean;
        measure(state, &ends, flux);
        mean = (flux[0] + flux[1]) / 2;
        double error = fmax(fabs(flux[0] - flux[1]), fabs(mean - before)) / fabs(mean);
        calm = error < TOLERANCE ? calm + 1 : 0;
        report(*steps, error);
    }
    slv_packer_destroy(ends.packer);
    SLV_CHECK(slv_free(state->device, ends.leaving));
    const int64_t area = cells[0] * cells[1] * cells[2] / length;
    return diffusivity * (double)area / ((double)length * mean);
}
