#include "multigrid.h"

#include "coarsen.h"
#include "solve_kernels.h"

#include <stdlib.h>

/* Every rank has the whole of a level of up to GATHERED_NODES. The last level is solved by its inverse. */
enum { MAX_LEVELS = 64, GATHERED_NODES = 4096, INVERTED_NODES = 200 };

#define JACOBI_DAMPING 0.85

/* A correction that is constant on each group falls short, so it is scaled up. Two such corrections in turn
 * leave (1 - factor t)^2 of an error, for some t in (0, 1]. So any factor below 2 keeps the cycle definite.
 */
#define OVERCORRECTION 1.8

/* A level that is not this many times smaller than the one before is visited once, to bound the work. */
#define SHRINKAGE_FOR_TWO_VISITS 2.5

typedef struct level {
    matrix a;
    slv_plan *halo;      /* NULL where this rank has the whole level. */
    grouping groups;     /* The nodes of the next level. */
    int visits;          /* For each visit to the level before. */
    double *b[2], *x[2]; /* The right-hand side and the result of each visit. */
    double *smoothed;
    /* On the first level that every rank has whole: this rank's part of b[0], and where that belongs. */
    slv_plan *gather;
    double *own_b;
    int64_t first;
} level;

struct multigrid {
    executor on;
    int nlevels;
    level levels[MAX_LEVELS];
    double *inverse; /* Of the last level's matrix. */
    const double *residual;
    double *correction;
    slv_graph *graph; /* NULL where the cycle cannot be captured. */
};

static void visit(const multigrid *solver, const level *here, const double *b, double *x);

/* Solves roughly for the restricted residual in `coarse`, and adds the result to the level before it. */
static void correct(const multigrid *solver, const level *coarse) /* NOLINT(misc-no-recursion) */
{
    const executor *on = &solver->on;
    const level *fine = coarse - 1;
    if (coarse->gather) {
        const slv_fields part = slv_field(coarse->own_b), whole = slv_field(coarse->b[0]);
        SLV_CHECK(slv_exchange_start_groups(coarse->gather, &part, &whole, on->stream));
        SLV_CHECK(slv_exchange_wait(coarse->gather));
    }
    visit(solver, coarse, coarse->b[0], coarse->x[0]);
    transfer up = {fine->groups, 1, coarse->x[0] + coarse->first, NULL, fine->smoothed};
    if (coarse->visits == 2) {
        fill_ghosts(on, coarse->halo, coarse->x[0]);
        launch_find_residual(&(sweep){coarse->a, OVERCORRECTION, coarse->b[0], coarse->x[0], coarse->b[1]},
                             coarse->a.nnodes, on->stream);
        visit(solver, coarse, coarse->b[1], coarse->x[1]);
        up.factor = OVERCORRECTION;
        up.also = coarse->x[1] + coarse->first;
    }
    launch_prolong_to_node(&up, fine->a.nnodes, on->stream);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void visit(const multigrid *solver, const level *here, const double *b, double *x)
{
    const executor *on = &solver->on;
    const int64_t nnodes = here->a.nnodes;
    if (here == &solver->levels[solver->nlevels - 1]) {
        launch_multiply_dense(&(dense_product){nnodes, solver->inverse, b, x}, nnodes, on->stream);
        return;
    }
    const level *coarse = here + 1;
    double *residual = x; /* The result's vector is free until the last kernel. */
    launch_smooth_from_zero(&(sweep){here->a, JACOBI_DAMPING, b, NULL, here->smoothed}, nnodes, on->stream);
    fill_ghosts(on, here->halo, here->smoothed);
    launch_find_residual(&(sweep){here->a, 1, b, here->smoothed, residual}, nnodes, on->stream);
    launch_restrict_to_group(&(transfer){.groups = here->groups,
                                         .from = residual,
                                         .to = coarse->gather ? coarse->own_b : coarse->b[0]},
                             here->groups.count, on->stream);
    correct(solver, coarse);
    fill_ghosts(on, here->halo, here->smoothed);
    launch_smooth(&(sweep){here->a, JACOBI_DAMPING, b, here->smoothed, x}, nnodes, on->stream);
}

void multigrid_apply(const multigrid *solver)
{
    if (solver->graph)
        SLV_CHECK(slv_graph_launch(solver->graph, solver->on.stream));
    else
        visit(solver, solver->levels, solver->residual, solver->correction);
}

/* Eliminates the nodes one by one, and applies each step to `inverse`, which starts as the identity. A pivot
 * is summed from the node's remaining conductances, so nothing is subtracted and no contrast is lost. */
static void eliminate(int64_t n, double *weights, double *to_ends, double *inverse)
{
    for (int64_t k = 0; k < n; k++) {
        double pivot = to_ends[k];
        for (int64_t j = k + 1; j < n; j++)
            pivot += weights[k * n + j];
        for (int64_t j = 0; j < n; j++) {
            weights[k * n + j] /= pivot;
            inverse[k * n + j] /= pivot;
        }
        for (int64_t i = 0; i < n; i++) {
            const double weight = i == k ? 0 : weights[i * n + k];
            to_ends[i] += weight * to_ends[k] / pivot;
            for (int64_t j = 0; weight > 0 && j < n; j++) {
                weights[i * n + j] += j > k ? weight * weights[k * n + j] : 0;
                inverse[i * n + j] += weight * inverse[k * n + j];
            }
        }
    }
}

static double *invert(const executor *on, const matrix *a)
{
    const int64_t n = a->nnodes;
    int64_t *starts = array_download(on, a->starts, n + 1, sizeof *starts);
    int32_t *columns = array_download(on, a->columns, a->nlinks, sizeof *columns);
    double *weights = array_download(on, a->weights, a->nlinks, sizeof *weights);
    double *to_ends = array_download(on, a->to_ends, n, sizeof *to_ends);
    double *dense = cli_calloc(n * n, sizeof *dense), *inverse = cli_calloc(n * n, sizeof *inverse);
    for (int64_t node = 0; node < n; node++) {
        inverse[node * n + node] = 1;
        for (int64_t link = starts[node]; link < starts[node + 1]; link++)
            dense[node * n + columns[link]] = weights[link];
    }
    eliminate(n, dense, to_ends, inverse);
    double *uploaded = array_new(on, inverse, n * n, sizeof *inverse);
    void *temporaries[] = {starts, columns, weights, to_ends, dense, inverse};
    for (int i = 0; i < CLI_COUNT(temporaries); i++)
        free(temporaries[i]);
    return uploaded;
}

static double *vector_new(const executor *on, const matrix *a)
{
    return array_new(on, NULL, a->nnodes + a->nghosts, sizeof(double));
}

/* Makes the level after `fine`, and says whether it is small enough to be the last. */
static bool add_level(const executor *on, level *fine)
{
    coarsening made = coarsen(on, &fine->a, fine->halo);
    fine->groups = made.groups;
    fine->smoothed = vector_new(on, &fine->a);
    level *coarse = fine + 1;
    const bool stalled = made.shrinkage < SHRINKAGE_FOR_TWO_VISITS;
    if (fine->halo && (made.numbers.total <= GATHERED_NODES || made.shrinkage < LEAST_SHRINKAGE)) {
        coarse->a = matrix_replicate(on, &made.coarse, &made.numbers);
        coarse->gather = numbering_plan_gather(on, &made.numbers);
        coarse->own_b = vector_new(on, &made.coarse);
        coarse->first = made.numbers.first;
        matrix_free(on, &made.coarse);
    } else {
        coarse->a = made.coarse;
        coarse->halo = fine->halo ? numbering_plan_halo(on, &made.numbers) : NULL;
    }
    ARRAYS_FREE(on, made.numbers.ghosts);
    int64_t nnodes = made.numbers.total;
    cli_reduce(&nnodes, 1, MPI_INT64_T, MPI_MAX);
    coarse->visits = nnodes <= INVERTED_NODES || stalled ? 1 : 2;
    for (int i = 0; i < coarse->visits; i++) {
        coarse->b[i] = vector_new(on, &coarse->a);
        coarse->x[i] = vector_new(on, &coarse->a);
    }
    return nnodes <= INVERTED_NODES;
}

static bool can_capture(const slv_plan *plan)
{
    return !plan || !slv_plan_describe(plan)->capture_obstacle;
}

static void capture_cycle(multigrid *solver)
{
    for (const level *each = solver->levels; each < solver->levels + solver->nlevels; each++)
        if (!can_capture(each->halo) || !can_capture(each->gather))
            return;
    if (slv_capture_begin(solver->on.stream) != SLV_OK)
        return; /* The host backend has no graphs. */
    multigrid_apply(solver);
    SLV_CHECK(slv_capture_end(solver->on.stream, &solver->graph));
}

multigrid *multigrid_create(const executor *on, const matrix *a, slv_plan *halo, const double *residual,
                            double *correction, bool graphs)
{
    multigrid *solver = cli_calloc(1, sizeof *solver);
    *solver = (multigrid){.on = *on, .nlevels = 1, .residual = residual};
    solver->correction = correction;
    solver->levels[0] = (level){.a = *a, .halo = halo, .visits = 1};
    for (bool last = false; !last; solver->nlevels++) {
        cli_require(solver->nlevels < MAX_LEVELS, "multigrid cannot coarsen this image in %d levels",
                    MAX_LEVELS);
        last = add_level(on, &solver->levels[solver->nlevels - 1]);
    }
    solver->inverse = invert(on, &solver->levels[solver->nlevels - 1].a);
    if (graphs)
        capture_cycle(solver);
    return solver;
}

double multigrid_bytes(const multigrid *solver)
{
    enum { LINK_BYTES = 12, NODE_BYTES = 152 }; /* In one product, and in all of a visit's kernels. */
    double bytes = 0, visits = 1;
    for (const level *each = solver->levels; each < solver->levels + solver->nlevels - 1; each++) {
        visits *= each->visits;
        const double products = each->visits == 2 ? 2.5 : 2;
        bytes +=
            visits * (products * LINK_BYTES * (double)each->a.nlinks + NODE_BYTES * (double)each->a.nnodes);
    }
    return bytes;
}

void multigrid_destroy(multigrid *solver)
{
    const executor *on = &solver->on;
    slv_graph_destroy(solver->graph);
    ARRAYS_FREE(on, solver->inverse);
    for (level *each = solver->levels; each < solver->levels + solver->nlevels; each++) {
        ARRAYS_FREE(on, each->b[0], each->b[1], each->x[0], each->x[1], each->smoothed, each->own_b);
        grouping_free(on, &each->groups);
        if (each == solver->levels)
            continue;
        matrix_free(on, &each->a);
        SLV_CHECK(slv_plan_destroy(each->halo));
        SLV_CHECK(slv_plan_destroy(each->gather));
    }
    free(solver);
}
