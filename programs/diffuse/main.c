/* selvage-diffuse: several species diffuse through the pores of a rock. The time loop is in solver.c. */
#include "load.h"
#include "solver.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_STEPS = 1000, DEFAULT_SIZE = 64, MAX_SPECIES = 10000, STEPS_BETWEEN_REPORTS = 100 };

typedef struct settings {
    const char *image, *output;
    int64_t pore, axis, nspecies, steps, wire;
    cli_list size, crop, diffusivity;
    bool steady, no_graphs;
} settings;

static void check_settings(settings *run)
{
    cli_require(run->size.count == 3 || run->size.count == 0,
                "--size needs three numbers, as in 128,128,128");
    cli_require(run->crop.count == 6 || run->crop.count == 0,
                "--crop needs six numbers, as in 0,0,0,64,64,64");
    cli_require(run->image || run->pore < 0, "--pore needs --image");
    cli_require(!run->steady || run->steps < 0, "give --steady or --steps, not both");
    if (run->steps < 0)
        run->steps = DEFAULT_STEPS;
    const int given = run->diffusivity.count;
    if (run->nspecies == 0)
        run->nspecies = given ? given : 1;
    cli_require(given <= 1 || given == run->nspecies,
                "--diffusivity has %d values for %" PRId64 " species; give one for each, or one for all",
                given, run->nspecies);
}

static void read_settings(int argc, char **argv, settings *run)
{
    static const char *const axes[] = {"x", "y", "z", NULL}, *const wires[] = {"f64", "f32", NULL};
    *run = (settings){.pore = -1, .steps = -1};
    const cli_option options[] = {
        {"image", "FILE", "a TIFF stack, or raw bytes, x fastest (default: a pack of spheres)",
         .text = &run->image},
        {"size", "NX,NY,NZ", "cells along each axis of raw bytes or of the spheres (default: 64,64,64)",
         .list = &run->size, .whole = true, .least = 1, .most = IMAGE_MAX_SIDE},
        {"crop", "X,Y,Z,NX,NY,NZ", "use only this part: its first cell, counted from 0, and its size",
         .list = &run->crop, .whole = true, .most = IMAGE_MAX_SIDE},
        {"pore", "VALUE", "the value that means pore (default: any but 0)", .integer = &run->pore,
         .most = IMAGE_VALUES - 1},
        {"axis", "x|y|z", "from the inlet, held at 1, to the outlet, held at 0 (default: x)",
         .integer = &run->axis, .choices = axes},
        {"species", "K", "how many diffuse at once (default: 1)", .integer = &run->nspecies, .least = 1,
         .most = MAX_SPECIES},
        {"diffusivity", "LIST", "of each species, in cells squared a step (default: 1/4, 1/8, 1/12...)",
         .list = &run->diffusivity, .least = 1e-6, .most = 1e4},
        {"steady", NULL, "run to the steady state, which no diffusivity changes", .flag = &run->steady},
        {"steps", "N", "run this many steps from empty pores (default: 1000)", .integer = &run->steps,
         .most = 1e12},
        {"output", "FILE.vti", "write the concentrations for ParaView", .text = &run->output},
        {"wire", "f64|f32", "f32 halves the messages; results then depend on the ranks (default: f64)",
         .integer = &run->wire, .choices = wires},
        {"no-graphs", NULL, "launch each step's kernels one by one", .flag = &run->no_graphs},
    };
    cli_start(argc, argv, "selvage-diffuse", "Diffuses several species through the pores of a rock.", options,
              CLI_COUNT(options));
    check_settings(run);
}

static void load_rock(slv_context *context, const settings *run, rock *sample)
{
    rock_source source = {.pore_value = (int)run->pore};
    for (int axis = 0; axis < 3; axis++)
        source.size[axis] = run->size.count ? (int64_t)run->size.values[axis] : DEFAULT_SIZE;
    image file;
    if (run->image) {
        image_open(run->image, run->size.count ? source.size : NULL, &file);
        source.file = &file;
        memcpy(source.size, file.size, sizeof source.size);
    }
    for (int axis = 0; axis < 3 && run->crop.count; axis++) {
        const int64_t corner = (int64_t)run->crop.values[axis], cells = (int64_t)run->crop.values[3 + axis];
        cli_require(cells > 0 && corner + cells <= source.size[axis],
                    "--crop asks for %" PRId64 " cells from %" PRId64
                    " along %c, where the image has 0 to %" PRId64,
                    cells, corner, "xyz"[axis], source.size[axis] - 1);
        source.corner[axis] = corner;
        source.size[axis] = cells;
    }
    rock_load(context, &source, (int)run->axis, sample);
    if (run->image)
        image_close(&file);
}

static double *choose_diffusivities(const settings *run, const rock *sample)
{
    const cli_list *given = &run->diffusivity;
    double *diffusivity = cli_calloc(run->nspecies, sizeof *diffusivity);
    for (int k = 0; k < run->nspecies; k++)
        diffusivity[k] = run->steady    ? solver_fastest_diffusivity(sample)
                         : given->count ? given->values[k % given->count]
                                        : 0.25 / (k + 1);
    return diffusivity;
}

static void inspect(const settings *run, const rock *sample)
{
    const char axis = "xyz"[run->axis];
    const int64_t *cells = sample->part->cells;
    const int *procs = sample->part->procs;
    cli_require(sample->npores > 0, "there are no pores among so few spheres");
    cli_print("porosity: %.6f\n", (double)sample->npores / (double)(cells[0] * cells[1] * cells[2]));
    cli_print("split: %d x %d x %d ranks; the fullest has %.2f times the mean number of pores\n", procs[0],
              procs[1], procs[2], (double)sample->most_pores * cli_nranks() / (double)sample->npores);
    if (rock_percolates(sample))
        return;
    cli_require(!run->steady,
                "the pores do not connect the two ends along %c, so there is no formation factor", axis);
    if (cli_rank() == 0)
        fprintf(stderr, "selvage-diffuse: warning: the pores do not connect the two ends along %c\n", axis);
}

/* mpirun hides from its ranks whether their output is a terminal or a log, so this goes to the terminal
 * itself, if the job has one. */
static void show_progress(const char *text)
{
    FILE *terminal = cli_rank() == 0 ? fopen("/dev/tty", "w") : NULL;
    if (!terminal)
        return;
    signal(SIGTTOU, SIG_IGN);
    fprintf(terminal, "%-40s\r", text);
    fclose(terminal);
}

static void report_error(int64_t steps, double error)
{
    char text[64];
    snprintf(text, sizeof text, "step %" PRId64 ", error %.1e", steps, error);
    show_progress(text);
}

static void run_transient(solver *state, int64_t steps)
{
    for (int64_t done = 0; done < steps;) {
        int64_t more = steps - done < STEPS_BETWEEN_REPORTS ? steps - done : STEPS_BETWEEN_REPORTS;
        solver_advance(state, more);
        SLV_CHECK(slv_stream_sync(state->stream));
        done += more;
        char text[64];
        snprintf(text, sizeof text, "step %" PRId64 " of %" PRId64, done, steps);
        show_progress(text);
    }
}

/* A sum of hashes, so it depends on where each value is, but not on which rank has it. */
static uint64_t checksum(solver *state)
{
    const rock *sample = state->sample;
    const slv_box owned = rock_owned(sample);
    uint64_t sum = 0;
    for (int k = 0; k < state->nspecies; k++) {
        const double *concentration = solver_concentrations(state, k);
        FOR_EACH_CELL (at, owned) {
            int64_t site = state->site_of_cell[rock_cell(sample, at)], place = k;
            if (site < 0)
                continue;
            for (int axis = 2; axis >= 0; axis--)
                place = place * sample->part->cells[axis] + sample->part->first[axis] + at[axis];
            uint64_t bits;
            memcpy(&bits, &concentration[site], sizeof bits);
            sum += cli_hash(cli_hash(0, (uint64_t)place), bits);
        }
    }
    cli_reduce(&sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}

/* Seconds since `start`, once every rank has finished its queued work. */
static double seconds_since(solver *state, double start)
{
    SLV_CHECK(slv_stream_sync(state->stream));
    double seconds = MPI_Wtime() - start;
    cli_reduce(&seconds, 1, MPI_DOUBLE, MPI_MAX);
    return seconds;
}

/* A step reads and writes every population, and reads the links. A plain copy shows how fast that could go.
 */
static void report_speed(solver *state, int64_t steps, double seconds)
{
    enum { COPIES = 5 };
    const size_t bytes = (size_t)(state->nowned * state->nspecies) * Q * sizeof(double);
    seconds_since(state, 0);
    double start = MPI_Wtime();
    for (int i = 0; i < COPIES; i++)
        SLV_CHECK(slv_memcpy(state->next, state->f, bytes, state->stream));
    const double pores = (double)state->sample->npores,
                 populations = 2.0 * Q * sizeof(double) * state->nspecies;
    const double copy_rate = COPIES * pores * populations / seconds_since(state, start);
    const double rate = (double)steps * pores * (populations + (Q - 1) * sizeof(int32_t)) / seconds;
    cli_print("speed: %.1f million updates/s, %.1f GB/s (%.0f%% of the copy rate)\n",
              1e-6 * (double)steps * pores * state->nspecies / seconds, 1e-9 * rate, 100 * rate / copy_rate);
}

static void simulate(const settings *run, solver *state, double diffusivity)
{
    int64_t steps = run->steps;
    double factor = 0, start = MPI_Wtime();
    if (run->steady)
        factor = solver_formation_factor(state, diffusivity, report_error, &steps);
    else
        run_transient(state, steps);
    const double seconds = seconds_since(state, start);
    show_progress("");
    cli_print("steps: %" PRId64 "\n", steps);
    if (run->steady)
        cli_print("formation factor: %.4f\n", factor);
    cli_print("mass: %.17g\n", solver_mass(state));
    cli_print("checksum: %016" PRIx64 "\n", checksum(state));
    report_speed(state, steps, seconds);
}

int main(int argc, char **argv)
{
    settings run;
    read_settings(argc, argv, &run);
    slv_context *context = NULL;
    cli_require_ok(slv_context_create(MPI_COMM_WORLD, NULL, &context));
    const slv_device_info *device = slv_device_describe(slv_context_device(context));
    cli_print("backend: %s (%s), ranks: %d\n", device->backend, device->name, cli_nranks());

    rock sample;
    load_rock(context, &run, &sample);
    inspect(&run, &sample);
    MPI_File output = run.output ? output_open(run.output) : MPI_FILE_NULL;
    double *diffusivity = choose_diffusivities(&run, &sample);
    solver state;
    const solver_spec spec = {(int)run.nspecies, diffusivity, run.steady, run.no_graphs,
                              run.wire ? SLV_F32 : SLV_F64};
    solver_init(context, &sample, &spec, &state);
    simulate(&run, &state, diffusivity[0]);
    if (run.output)
        output_write(output, run.output, &state);

    solver_free(&state);
    free(diffusivity);
    rock_free(&sample);
    SLV_CHECK(slv_context_destroy(context));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
