#include "system.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NEIGHBOURS = 8 };

#define MASS_OVER_STEP 0.05

static int64_t number_of(int64_t vertex)
{
    return (int64_t)((uint64_t)vertex * UINT64_C(0x9e3779b97f4a7c15));
}

/* Vertices lie on a square, each of whose cells is cut along one diagonal or the other. */
static int neighbours_of(int64_t side, int64_t vertex, int64_t *neighbours)
{
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const int64_t x = vertex % side + dx, y = vertex / side + dy,
                          cell = vertex - (dx < 0) - side * (dy < 0);
            const bool is_edge = dx && dy ? (cli_random(0, (uint64_t)cell) < 0.5) == (dx == dy) : dx || dy;
            if (is_edge && x >= 0 && x < side && y >= 0 && y < side)
                neighbours[count++] = y * side + x;
        }
    return count;
}

static double exact(int64_t side, int64_t vertex, int species)
{
    const int64_t x = vertex % side, y = vertex / side;
    return sin((species + 3.0) * (double)x / (double)side) * cos(5.0 * (double)y / (double)side + species);
}

/* Gauss-Jordan, in place. The matrix is positive definite, so it needs no pivoting. */
static void invert(double *matrix, int b)
{
    for (int p = 0; p < b; p++) {
        const double pivot = matrix[p * b + p];
        matrix[p * b + p] = 1;
        for (int j = 0; j < b; j++)
            matrix[p * b + j] /= pivot;
        for (int i = 0; i < b; i++) {
            const double factor = i == p ? 0 : matrix[i * b + p];
            matrix[i * b + p] -= factor;
            for (int j = 0; j < b; j++)
                matrix[i * b + j] -= factor * matrix[p * b + j];
        }
    }
}

static const double *add_block(linear_system *made, int32_t row, int32_t column, double weight, int64_t side,
                               int64_t vertex)
{
    const int b = made->b;
    const int64_t k = made->starts[row + 1]++;
    double *block = made->blocks + k * b * b;
    made->columns[k] = column;
    for (int i = 0; i < b; i++)
        for (int j = 0; j < b; j++) {
            const double diffusivity = pow(0.3, abs(i - j)) / sqrt((1.0 + i) * (1.0 + j));
            block[i * b + j] = weight * diffusivity + (column == row && i == j ? MASS_OVER_STEP : 0);
            made->rhs[row * b + i] += block[i * b + j] * exact(side, vertex, j);
        }
    return block;
}

static void add_row(linear_system *made, int64_t side, int64_t first, int32_t row)
{
    const int64_t vertex = first + row, b = made->b;
    int64_t neighbours[MOST_NEIGHBOURS];
    double total = 0;
    made->owned[row] = number_of(vertex);
    made->starts[row + 1] = made->starts[row];
    for (int n = 0, count = neighbours_of(side, vertex, neighbours); n < count; n++) {
        const int64_t other = neighbours[n];
        const double weight = 0.1 + cli_random((uint64_t)(vertex + other), (uint64_t)(vertex ^ other));
        const bool is_ghost = other < first || other >= first + made->nrows;
        add_block(made, row, is_ghost ? made->nrows + made->nghosts : (int32_t)(other - first), -weight, side,
                  other);
        if (is_ghost) /* A vertex may be needed more than once. */
            made->needed[made->nghosts++] = number_of(other);
        total += weight;
    }
    double *inverse = made->inverse_diagonal + row * b * b;
    memcpy(inverse, add_block(made, row, row, total, side, vertex), (size_t)(b * b) * sizeof *inverse);
    invert(inverse, made->b);
    for (int i = 0; i < b; i++)
        made->solution[row * b + i] = exact(side, vertex, i);
}

/* A row's level is one more than that of any earlier row of this rank's that it is coupled to. */
static void order_rows(linear_system *made)
{
    int32_t *levels = cli_calloc(made->nrows, sizeof *levels), last = made->nrows;
    for (int32_t row = 0; row < made->nrows; row++) {
        bool interior = true;
        for (int32_t k = made->starts[row]; k < made->starts[row + 1]; k++) {
            const int32_t column = made->columns[k];
            interior = interior && column < made->nrows;
            if (column < row && levels[column] >= levels[row])
                levels[row] = levels[column] + 1;
        }
        made->by_reach[interior ? made->ninterior++ : --last] = row;
        made->level_starts[levels[row] + 2]++;
        made->nlevels += levels[row] == made->nlevels;
    }
    for (int32_t level = 0; level < made->nlevels; level++)
        made->level_starts[level + 2] += made->level_starts[level + 1];
    for (int32_t row = 0; row < made->nrows; row++)
        made->by_level[made->level_starts[levels[row] + 1]++] = row;
    free(levels);
}

void system_assemble(int32_t vertices_along_side, int b, linear_system *made)
{
    const int64_t side = vertices_along_side, first = side * side * cli_rank() / cli_nranks();
    const int64_t nrows = side * side * (cli_rank() + 1) / cli_nranks() - first,
                  nblocks = nrows * (MOST_NEIGHBOURS + 1);
    *made = (linear_system){b, .nrows = (int32_t)nrows};
    made->owned = cli_calloc(nrows, sizeof(int64_t));
    made->needed = cli_calloc(nblocks, sizeof(int64_t));
    made->starts = cli_calloc(nrows + 1, sizeof(int32_t));
    made->columns = cli_calloc(nblocks, sizeof(int32_t));
    made->blocks = cli_calloc(nblocks * b * b, sizeof(double));
    made->inverse_diagonal = cli_calloc(nrows * b * b, sizeof(double));
    made->rhs = cli_calloc(nrows * b, sizeof(double));
    made->solution = cli_calloc(nrows * b, sizeof(double));
    made->by_reach = cli_calloc(nrows, sizeof(int32_t));
    made->by_level = cli_calloc(nrows, sizeof(int32_t));
    made->level_starts = cli_calloc(nrows + 2, sizeof(int32_t));
    for (int32_t row = 0; row < nrows; row++)
        add_row(made, side, first, row);
    order_rows(made);
}

void system_free(linear_system *done)
{
    void *arrays[] = {done->owned,    done->needed,           done->starts,      done->columns,
                      done->blocks,   done->inverse_diagonal, done->rhs,         done->solution,
                      done->by_reach, done->by_level,         done->level_starts};
    for (int i = 0; i < CLI_COUNT(arrays); i++)
        free(arrays[i]);
}
