/* The flux through the image equals the least energy that any concentrations can have. So the energy of the
 * current ones is an upper bound on it, and descend() gives a lower one. The run stops when the two agree. */
#include "steady.h"

#include "../progress.h"
#include "assemble.h"
#include "multigrid.h"
#include "solve_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* One restart removes the residual's drift. If several do not help, doubles cannot hold a better answer. */
enum { MAX_RESTARTS = 6 };

typedef struct iteration {
    executor on;
    linear_system system;
    multigrid *preconditioner;
    double *residual, *direction;
    double *scratch; /* In turn the preconditioned residual, A times the direction, and terms to be summed. */
    double rz;       /* The residual times the preconditioned residual. */
    double energy;   /* When it was last measured. It can only have fallen since. */
    double gap;      /* The true flux is at most this far below the current energy. */
    int restarts;
    double start_energy; /* At the last restart. */
    double fall;         /* By how much the steps since then would have lowered it, without rounding. */
} iteration;

static double sum_of(const iteration *cg, const double *x, const double *times)
{
    const executor *on = &cg->on;
    const int64_t count = cg->system.a.nnodes;
    double sum;
    SLV_CHECK(times ? slv_dot(on->context, x, times, count, SLV_F64, SLV_SUM, on->stream, &sum)
                    : slv_fold(on->context, x, count, SLV_F64, SLV_SUM, on->stream, &sum));
    return sum;
}

static void measure_energy(iteration *cg)
{
    const linear_system *system = &cg->system;
    fill_ghosts(&cg->on, system->halo, system->x);
    launch_find_energy(&(sweep){system->a, 0, system->to_inlet, system->x, cg->scratch}, system->a.nnodes,
                       cg->on.stream);
    cg->energy = sum_of(cg, cg->scratch, NULL);
}

/* `scratch` holds A times the direction. */
static void move_along_direction(iteration *cg, double length)
{
    launch_descend(&(descent){length, cg->direction, cg->system.x, cg->residual, cg->scratch},
                   cg->system.a.nnodes, cg->on.stream);
    cg->gap = fabs(sum_of(cg, cg->scratch, NULL));
}

/* Finds the residual from the concentrations themselves, whose energy has just been measured. */
static void restart(iteration *cg)
{
    const linear_system *system = &cg->system;
    launch_find_residual(&(sweep){system->a, 1, system->to_inlet, system->x, cg->residual}, system->a.nnodes,
                         cg->on.stream);
    move_along_direction(cg, 0);
    cg->start_energy = cg->energy;
    cg->rz = cg->fall = 0;
}

static void begin(iteration *cg, bool graphs)
{
    const executor *on = &cg->on;
    const linear_system *system = &cg->system;
    const matrix *a = &system->a;
    cg->residual = array_new(on, NULL, a->nnodes, sizeof(double));
    cg->scratch = array_new(on, NULL, a->nnodes, sizeof(double));
    cg->preconditioner = multigrid_create(on, a, system->halo, cg->residual, cg->scratch, graphs);
    cg->direction = array_new(on, NULL, a->nnodes + a->nghosts, sizeof(double));
    SLV_CHECK(slv_memset(cg->direction, 0, (size_t)a->nnodes * sizeof(double), on->stream));
    measure_energy(cg);
    restart(cg);
}

static void take_step(iteration *cg)
{
    const matrix *a = &cg->system.a;
    slv_stream *stream = cg->on.stream;
    multigrid_apply(cg->preconditioner);
    const double rz = sum_of(cg, cg->residual, cg->scratch), turn = cg->rz > 0 ? rz / cg->rz : 0;
    cg->rz = rz;
    launch_turn_direction(&(sweep){*a, turn, NULL, cg->scratch, cg->direction}, a->nnodes, stream);
    fill_ghosts(&cg->on, cg->system.halo, cg->direction);
    launch_apply_matrix(&(sweep){*a, 0, NULL, cg->direction, cg->scratch}, a->nnodes, stream);
    const double length = rz / sum_of(cg, cg->direction, cg->scratch);
    cg->fall += length * rz;
    move_along_direction(cg, length);
}

static double relative_error(const iteration *cg)
{
    return cg->gap < cg->energy ? cg->gap / (cg->energy - cg->gap) : INFINITY;
}

/* The steps update the residual, and rounding makes it drift from the true one. Between very good and very
 * poor conductors that hides an error, so the gap is found again from the true residual. That is mostly
 * enough, but may give a loose bound, as the concentrations' last bits show in it. The drift is in proportion
 * to the fall, so after a small fall the updated residual holds too, with that fall again as a margin. */
static void confirm_gap(iteration *cg)
{
    const double least_flux = cg->start_energy - 2 * cg->fall - cg->gap;
    const double updated_gap = fmax(cg->gap, cg->energy - least_flux);
    restart(cg);
    cg->restarts++;
    cg->gap = updated_gap < cg->gap ? updated_gap : cg->gap;
}

/* An old energy makes the error look smaller than it is, so it is measured again before stopping. */
static void iterate(iteration *cg, const steady_spec *spec, steady_state *state)
{
    for (;; state->steps++) {
        const bool out_of_steps = state->steps == spec->max_steps || isnan(cg->gap);
        if (out_of_steps || relative_error(cg) <= spec->tolerance)
            measure_energy(cg);
        if (out_of_steps || relative_error(cg) <= spec->tolerance)
            confirm_gap(cg);
        state->error = relative_error(cg);
        state->converged = state->error <= spec->tolerance;
        if (state->converged || out_of_steps || cg->restarts == MAX_RESTARTS)
            return;
        const char axis = axis_name(spec->axis);
        if (isfinite(state->error))
            progress_show("along %c: step %" PRId64 ", error about %.1e", axis, state->steps, state->error);
        else
            progress_show("along %c: step %" PRId64, axis, state->steps);
        take_step(cg);
    }
}

static double bytes_of_a_step(const iteration *cg)
{
    enum { LINK_BYTES = 12, NODE_BYTES = 152 }; /* In the kernels outside the preconditioner. */
    const matrix *a = &cg->system.a;
    double bytes =
        multigrid_bytes(cg->preconditioner) + (double)(LINK_BYTES * a->nlinks + NODE_BYTES * a->nnodes);
    cli_reduce(&bytes, 1, MPI_DOUBLE, MPI_SUM);
    return bytes;
}

void steady_solve(const rock *sample, const connections *pores, const steady_spec *spec, steady_state *state)
{
    *state = (steady_state){.sample = sample, .pores = pores};
    iteration cg = {.on = {sample->context, slv_context_device(sample->context), NULL}};
    const executor *on = &cg.on;
    cli_require_ok(slv_stream_create(on->device, SLV_PRIORITY_NORMAL, &cg.on.stream));
    progress_show("along %c: building the matrix", axis_name(spec->axis));
    cg.system = system_assemble(on, sample, spec->axis, pores->of_cell);
    progress_show("along %c: building the coarse levels", axis_name(spec->axis));
    begin(&cg, spec->graphs);
    const double start = MPI_Wtime();
    iterate(&cg, spec, state);
    state->seconds = MPI_Wtime() - start;
    state->bytes = bytes_of_a_step(&cg);

    const double length = (double)sample->part->cells[spec->axis],
                 area = (double)rock_volume(sample) / length;
    state->formation_factor = area / (length * cg.energy);
    state->mass = sum_of(&cg, cg.system.x, NULL) + (double)pores->counts[TO_INLET];
    state->values = array_download(on, cg.system.x, cg.system.a.nnodes, sizeof(double));
    state->row_starts = cg.system.row_starts;
    cg.system.row_starts = NULL;

    multigrid_destroy(cg.preconditioner);
    ARRAYS_FREE(on, cg.residual, cg.direction, cg.scratch);
    system_free(on, &cg.system);
    SLV_CHECK(slv_stream_destroy(on->stream));
}

/* The true values lie from 0 to 1, so moving one into that range can only bring it closer. */
void steady_read_row(const steady_state *state, int64_t row, double *values)
{
    const uint8_t *connection = state->pores->of_cell + rock_row_cell(state->sample, row);
    const double *solved = state->values + state->row_starts[row];
    for (int64_t x = 0; x < state->sample->part->owned[0]; x++) {
        const double value = connection[x] == TO_BOTH_ENDS ? *solved++ : connection[x] == TO_INLET;
        values[x] = value < 0 ? 0 : value > 1 ? 1 : value;
    }
}

void steady_free(steady_state *state)
{
    free(state->values);
    free(state->row_starts);
}
