#include "loops.h"

#include "lbm.h"
#include "timing.h"

#include <math.h>
#include <stdlib.h>

/* A sample is a batch of steps and one synchronisation, as in a real time loop. The number is even, so that
 * the two arrays end as they began. */
enum { LEAST_STEPS = 4, MOST_STEPS = 100 };
#define SAMPLE_SECONDS 0.005

/* The variants of the grid and its pattern. */
enum { STANDARD, SECTORS, UNCUT, VARIANTS };

typedef struct variant {
    workload load;
    slv_plan *plan;
    lbm_step step;
    slv_boundary boundary;
} variant;

/* All methods work on the same two arrays. */
typedef struct problem {
    const loop_settings *how;
    variant variants[VARIANTS];
    slv_fused_view view;
    void *petsc;
    bool on_gpu;
    int steps; /* In a sample. */
} problem;

typedef enum loop_kind { NO_EXCHANGE, FUSED, PLAIN, OVERLAP } loop_kind;

static const struct recipe {
    loop_kind kind;
    int variant;
    bool by_petsc, no_graph, any_view;
} recipes[LOOP_METHODS] = {
    [LOOP_KERNEL] = {.kind = NO_EXCHANGE},
    [LOOP_FUSED] = {.kind = FUSED},
    [LOOP_PLAIN] = {.kind = PLAIN},
    [LOOP_OVERLAP] = {.kind = OVERLAP},
    [LOOP_PETSC_PLAIN] = {PLAIN, .by_petsc = true},
    [LOOP_PETSC_OVERLAP] = {OVERLAP, .by_petsc = true},
    [LOOP_KERNEL_NO_GRAPH] = {NO_EXCHANGE, .no_graph = true},
    [LOOP_FUSED_NO_GRAPH] = {FUSED, .no_graph = true},
    [LOOP_PLAIN_NO_GRAPH] = {PLAIN, .no_graph = true},
    [LOOP_OVERLAP_NO_GRAPH] = {OVERLAP, .no_graph = true},
    [LOOP_FUSED_ANY_VIEW] = {FUSED, .any_view = true},
    [LOOP_PLAIN_SECTORS] = {PLAIN, .variant = SECTORS},
    [LOOP_PLAIN_UNCUT] = {PLAIN, .variant = UNCUT},
    [LOOP_OVERLAP_UNCUT] = {OVERLAP, .variant = UNCUT},
};

typedef struct loop {
    const problem *shared;
    struct recipe recipe;
    bool wants_graph;
    const variant *on;
    slv_stream *stream;
    slv_graph *graph;
    double seconds; /* For a step of the last sample. */
} loop;

static slv_fields fields_of(const loop *run, const lbm_step *step)
{
    return slv_strided(step->from, run->on->load.field_elements);
}

static void start_exchange(const loop *run, const lbm_step *step)
{
    if (run->recipe.by_petsc)
        run->shared->how->petsc->start(run->shared->petsc, step->from);
    else
        SLV_CHECK(slv_exchange_start(run->on->plan, fields_of(run, step), run->stream));
}

static void wait_for_exchange(const loop *run, const lbm_step *step)
{
    if (run->recipe.by_petsc)
        run->shared->how->petsc->wait(run->shared->petsc, step->from);
    else
        SLV_CHECK(slv_exchange_wait(run->on->plan));
}

static void queue_step(const loop *run, const lbm_step *step)
{
    const slv_box all = {.hi = {step->owned[0], step->owned[1], step->owned[2]}};
    const bool on_gpu = run->shared->on_gpu;
    switch (run->recipe.kind) {
    case NO_EXCHANGE: lbm_update_box(step, &all, run->stream, on_gpu); break;
    case FUSED:
        lbm_update_fused(step, &run->shared->view, run->stream, on_gpu);
        SLV_CHECK(slv_fused_advance(run->on->plan, run->stream));
        break;
    case PLAIN:
        start_exchange(run, step);
        wait_for_exchange(run, step);
        lbm_update_box(step, &all, run->stream, on_gpu);
        break;
    case OVERLAP:
        start_exchange(run, step);
        lbm_update_box(step, &run->on->boundary.interior, run->stream, on_gpu);
        wait_for_exchange(run, step);
        lbm_update_boundary(step, &run->on->boundary, run->stream, on_gpu);
        break;
    }
}

static void queue_steps(const loop *run)
{
    lbm_step steps[2] = {run->on->step};
    steps[0].serves_any_view = run->recipe.any_view;
    steps[1] = steps[0];
    steps[1].from = steps[0].to;
    steps[1].to = steps[0].from;
    for (int t = 0; t < run->shared->steps; t++)
        queue_step(run, &steps[t % 2]);
}

/* Every sample starts from the same state. The clock runs from a barrier until the last rank has finished. */
static void take_sample(void *state)
{
    loop *run = state;
    const lbm_step *step = &run->on->step;
    slv_stream *own = run->on->load.stream;
    launch_lbm_fill(step, step->nfields * step->population, own);
    if (run->recipe.kind == FUSED)
        SLV_CHECK(slv_fused_begin(run->on->plan, fields_of(run, step), own));
    if (run->wants_graph && !run->graph) {
        SLV_CHECK(slv_capture_begin(own));
        queue_steps(run);
        SLV_CHECK(slv_capture_end(own, &run->graph));
    }
    SLV_CHECK(slv_stream_sync(own));
    cli_barrier();
    const double start = MPI_Wtime();
    if (run->graph)
        SLV_CHECK(slv_graph_launch(run->graph, run->stream));
    else
        queue_steps(run);
    SLV_CHECK(slv_stream_sync(run->stream));
    run->seconds = (MPI_Wtime() - start) / run->shared->steps;
    cli_reduce(&run->seconds, 1, MPI_DOUBLE, MPI_MAX);
    if (run->recipe.kind == FUSED)
        SLV_CHECK(slv_fused_end(run->on->plan, fields_of(run, step), own));
    SLV_CHECK(slv_stream_sync(own));
}

static uint64_t checksum_of_a_sample(loop *run)
{
    take_sample(run);
    const workload *load = &run->on->load;
    lbm_step step = run->on->step;
    const int64_t count = (int64_t)step.owned[0] * step.owned[1];
    step.hashes = cli_alloc(load->device, SLV_MEMORY_PINNED, (size_t)count * sizeof *step.hashes);
    launch_lbm_hash(&step, count, load->stream);
    SLV_CHECK(slv_stream_sync(load->stream));
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += step.hashes[i];
    SLV_CHECK(slv_free(load->device, step.hashes));
    cli_reduce(&sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}

static loop loop_for(const problem *shared, loop_method method)
{
    const struct recipe recipe = recipes[method];
    const variant *on = &shared->variants[recipe.variant];
    const bool can_capture = shared->on_gpu && !slv_plan_describe(on->plan)->capture_obstacle;
    return (loop){shared, recipe, .on = on,
                  .stream = recipe.by_petsc ? slv_default_stream(on->load.device) : on->load.stream,
                  .wants_graph = can_capture && !recipe.no_graph && !recipe.by_petsc};
}

/* A method is left out where it would only repeat another. */
static bool is_timed(const problem *shared, loop_method method)
{
    const struct recipe recipe = recipes[method];
    const bool *wanted = shared->how->wanted;
    if (recipe.by_petsc)
        return shared->petsc && (wanted[method] || wanted[LOOP_PETSC]);
    if (!wanted[method] || method == LOOP_PETSC)
        return false;
    if (recipe.variant == UNCUT)
        return cli_nranks() > 1;
    return shared->on_gpu || (!recipe.no_graph && !recipe.any_view && recipe.variant != SECTORS);
}

static void open_variant(const loop_settings *how, workload_spec spec, variant *made)
{
    workload *load = &made->load;
    workload_open_links(how->context, &spec, load);
    cli_require_ok(workload_plan(load, how->transport, &made->plan));
    cli_require_ok(slv_grid_boundary(load->grid, NULL, &made->boundary));
    cli_require(load->nsites <= INT32_MAX && load->part->owned[2] * spec.nfields <= UINT16_MAX,
                "a whole step takes at most 2^31 cells a rank, and 65,535 planes over all the fields");
    made->step = (lbm_step){.population = load->nsites,
                            .first_owned = (int)workload_cell(load, (const int64_t[3]){0}),
                            .row = (int)load->row,
                            .plane = (int)load->plane,
                            .populations = slv_lattice_velocities(spec.lattice).count,
                            .nfields = (int)spec.nfields};
    for (int axis = 0; axis < 3; axis++) {
        made->step.owned[axis] = (int)load->part->owned[axis];
        made->step.first[axis] = load->part->first[axis];
        made->step.cells[axis] = load->part->cells[axis];
    }
}

static void open_problem(const loop_settings *how, const workload_spec *spec, problem *shared)
{
    slv_device *device = slv_context_device(how->context);
    *shared = (problem){how, .on_gpu = slv_device_describe(device)->is_gpu, .steps = LEAST_STEPS};
    size_t bytes = 0;
    for (int v = 0; v < VARIANTS; v++) {
        open_variant(how,
                     (workload_spec){spec->lattice, spec->size, spec->nfields, SLV_F64, .porosity = 1,
                                     .aligned_rows = true, .whole_sectors = v == SECTORS,
                                     .uncut_x = v == UNCUT},
                     &shared->variants[v]);
        const size_t needed =
            (size_t)(shared->variants[v].load.field_elements * spec->nfields) * sizeof(double);
        bytes = needed > bytes ? needed : bytes;
    }
    cli_require(2 * bytes < slv_device_describe(device)->memory_bytes,
                "the two arrays need %.3g GB a rank, which is more than the device has",
                2e-9 * (double)bytes);
    double *from = cli_alloc(device, SLV_MEMORY_DEVICE, bytes),
           *to = cli_alloc(device, SLV_MEMORY_DEVICE, bytes);
    for (int v = 0; v < VARIANTS; v++) {
        shared->variants[v].step.from = from;
        shared->variants[v].step.to = to;
    }
    cli_require_ok(slv_fused_view_of(shared->variants[STANDARD].plan, 0, &shared->view));
    if (how->petsc &&
        (how->wanted[LOOP_PETSC] || how->wanted[LOOP_PETSC_PLAIN] || how->wanted[LOOP_PETSC_OVERLAP]))
        shared->petsc = how->petsc->open(&shared->variants[STANDARD].load);
}

static void close_problem(problem *shared)
{
    const variant *standard = &shared->variants[STANDARD];
    if (shared->petsc)
        shared->how->petsc->close(shared->petsc);
    SLV_CHECK(slv_free(standard->load.device, standard->step.from));
    SLV_CHECK(slv_free(standard->load.device, standard->step.to));
    for (int v = 0; v < VARIANTS; v++) {
        SLV_CHECK(slv_plan_destroy(shared->variants[v].plan));
        workload_close(&shared->variants[v].load);
    }
}

/* Sets the length of a sample, and returns the checksum that the plain loop then gives. */
static uint64_t calibrate(problem *shared)
{
    loop plain = loop_for(shared, LOOP_PLAIN_NO_GRAPH);
    for (int i = 0; i < 2; i++)
        take_sample(&plain);
    shared->steps = (int)fmin(fmax(SAMPLE_SECONDS / plain.seconds, LEAST_STEPS), MOST_STEPS) / 2 * 2;
    return checksum_of_a_sample(&plain);
}

void loops_time(const loop_settings *how, const workload_spec *spec, double *us)
{
    problem shared;
    open_problem(how, spec, &shared);
    const uint64_t right = calibrate(&shared);
    loop loops[LOOP_METHODS] = {{0}};
    action actions[LOOP_METHODS] = {{0}};
    for (loop_method m = 0; m < LOOP_METHODS; m++) {
        if (!is_timed(&shared, m))
            continue;
        loops[m] = loop_for(&shared, m);
        actions[m] = (action){take_sample, &loops[m], .own_seconds = &loops[m].seconds};
        /* This also warms the method up. The kernel alone must differ, or the check would be blind. */
        const bool exchanges = recipes[m].kind != NO_EXCHANGE;
        cli_require((checksum_of_a_sample(&loops[m]) == right) == exchanges, "%s gives %s the plain loop",
                    loop_names[m], exchanges ? "other bits than" : "the same bits as");
    }
    timing_interleaved(actions, LOOP_METHODS, how->seconds, us);
    us[LOOP_PETSC] = fmin(us[LOOP_PETSC_PLAIN], us[LOOP_PETSC_OVERLAP]);
    for (int m = 0; m < LOOP_METHODS; m++)
        slv_graph_destroy(loops[m].graph);
    close_problem(&shared);
}
