/* Each rank joins its runs of pores along x into clusters, with a union-find forest. The clusters then learn
 * through the halo which ends their neighbours reach, until nothing changes. */
#include "connect.h"

#include <stdlib.h>

typedef struct run {
    int64_t parent; /* Another run of the cluster, or this one if it is the cluster's root. */
    int64_t row;
    int32_t first, end; /* Along x. */
    uint8_t ends;       /* Of a root: those that its cluster is known to reach. */
} run;

typedef struct clusters {
    const rock *sample;
    int axis;
    int64_t *row_starts; /* Each row's first run, and then the number of runs. */
    run *runs;
    uint8_t *of_cell;
} clusters;

static int64_t count_runs(const rock *sample, int64_t row)
{
    const uint8_t *phase = sample->phase + rock_row_cell(sample, row);
    const int64_t width = sample->part->owned[0];
    int count = phase[0] != SOLID;
#pragma omp simd reduction(+ : count)
    for (int64_t x = 1; x < width; x++)
        count += (phase[x] != SOLID) & (phase[x - 1] == SOLID);
    return count;
}

static void list_runs(const clusters *all, int64_t row)
{
    const uint8_t *phase = all->sample->phase + rock_row_cell(all->sample, row);
    const int32_t width = (int32_t)all->sample->part->owned[0];
    int32_t x = 0;
    for (int64_t i = all->row_starts[row]; i < all->row_starts[row + 1]; i++) {
        while (phase[x] == SOLID)
            x++;
        const uint8_t *solid = memchr(phase + x, SOLID, (size_t)(width - x));
        all->runs[i] =
            (run){.parent = i, .row = row, .first = x, .end = solid ? (int32_t)(solid - phase) : width};
        x = all->runs[i].end;
    }
}

static run *root_of(run *runs, int64_t i)
{
    while (runs[i].parent != i)
        i = runs[i].parent = runs[runs[i].parent].parent;
    return &runs[i];
}

static void join_rows(const clusters *all, int64_t row, int64_t earlier)
{
    run *runs = all->runs;
    int64_t i = all->row_starts[row], j = all->row_starts[earlier];
    while (i < all->row_starts[row + 1] && j < all->row_starts[earlier + 1]) {
        if (runs[i].first < runs[j].end && runs[j].first < runs[i].end) {
            run *a = root_of(runs, i), *b = root_of(runs, j);
            a->parent = b->parent = a->parent < b->parent ? a->parent : b->parent;
        }
        if (runs[i].end < runs[j].end)
            i++;
        else
            j++;
    }
}

static void find_clusters(clusters *all)
{
    const int64_t nrows = rock_rows(all->sample), height = all->sample->part->owned[1];
    all->row_starts = cli_calloc(nrows + 1, sizeof *all->row_starts);
#pragma omp parallel for
    for (int64_t row = 0; row < nrows; row++)
        all->row_starts[row + 1] = count_runs(all->sample, row);
    for (int64_t row = 0; row < nrows; row++)
        all->row_starts[row + 1] += all->row_starts[row];
    all->runs = cli_calloc(all->row_starts[nrows], sizeof *all->runs);
#pragma omp parallel for
    for (int64_t row = 0; row < nrows; row++)
        list_runs(all, row);
    for (int64_t row = 0; row < nrows; row++) {
        if (row % height > 0)
            join_rows(all, row, row - 1);
        if (row >= height)
            join_rows(all, row, row - height);
    }
}

/* Whether a run lies against the low or the high side of this rank's box. */
static bool touches(const clusters *all, const run *pores, int axis, int side)
{
    const int64_t *owned = all->sample->part->owned;
    const int64_t at = axis == 0   ? (side ? pores->end - 1 : pores->first)
                       : axis == 1 ? pores->row % owned[1]
                                   : pores->row / owned[1];
    return at == (side ? owned[axis] - 1 : 0);
}

/* The ends that a run touches, or that the ghost cells next to it are known to reach. */
static uint8_t ends_next_to(const clusters *all, const run *pores, int axis, int side)
{
    const rock *sample = all->sample;
    if (!touches(all, pores, axis, side))
        return 0;
    if (axis == all->axis && rock_has_end(sample, axis, side))
        return side ? TO_OUTLET : TO_INLET;
    const uint8_t *row = all->of_cell + rock_row_cell(sample, pores->row);
    if (axis == 0)
        return row[side ? pores->end : -1];
    uint8_t ends = 0;
    for (int32_t x = pores->first; x < pores->end; x++)
        ends |= row[x + (side ? sample->stride[axis] : -sample->stride[axis])];
    return ends;
}

static uint8_t mark_cells(const clusters *all, int64_t i)
{
    const run *pores = &all->runs[i];
    const uint8_t ends = root_of(all->runs, i)->ends;
    memset(all->of_cell + rock_row_cell(all->sample, pores->row) + pores->first, ends,
           (size_t)(pores->end - pores->first));
    return ends;
}

static void spread_between_ranks(const clusters *all, int64_t nruns)
{
    int64_t *outer = cli_calloc(nruns, sizeof *outer), nouter = 0;
    for (int64_t i = 0; i < nruns; i++)
        for (int face = 0; face < 6; face++)
            if (touches(all, &all->runs[i], face / 2, face % 2)) {
                outer[nouter++] = i;
                break;
            }
    for (int changed = 1; changed;) {
        changed = 0;
        for (int64_t i = 0; i < nouter; i++) {
            run *root = root_of(all->runs, outer[i]);
            const uint8_t before = root->ends;
            for (int face = 0; face < 6 && root->ends != TO_BOTH_ENDS; face++)
                root->ends |= ends_next_to(all, &all->runs[outer[i]], face / 2, face % 2);
            changed |= root->ends != before;
        }
        for (int64_t i = 0; i < nouter; i++)
            mark_cells(all, outer[i]);
        SLV_CHECK(slv_exchange(all->sample->halo, slv_field(all->of_cell), NULL));
        cli_reduce(&changed, 1, MPI_INT, MPI_MAX);
    }
    free(outer);
}

connections connect_to_ends(const rock *sample, int axis)
{
    connections found = {.of_cell = cli_calloc(sample->ncells, 1)};
    clusters all = {.sample = sample, .axis = axis, .of_cell = found.of_cell};
    find_clusters(&all);
    const int64_t nruns = all.row_starts[rock_rows(sample)];
    spread_between_ranks(&all, nruns);
    for (int64_t i = 0; i < nruns; i++)
        found.counts[mark_cells(&all, i)] += all.runs[i].end - all.runs[i].first;
    cli_reduce(found.counts, CLI_COUNT(found.counts), MPI_INT64_T, MPI_SUM);
    free(all.runs);
    free(all.row_starts);
    return found;
}
