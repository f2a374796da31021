/* Draws a small rock from a seed, and finds its formation factors by Gaussian elimination.
 *
 *   selvage-reference SEED FILE
 *
 * It writes the image to FILE. It prints the options that describe it to selvage-diffuse on one line, then
 * the formation factors along x, y and z on the next, and the connected porosities on the third. */
#include "cli/cli.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SIDE = 11, MAX_CELLS = MAX_SIDE * MAX_SIDE * MAX_SIDE, VALUES = 4 };
enum { INLET = MAX_CELLS, OUTLET, NODES };

static int size[3], ncells;
static bool periodic;
static double spacing[3], diffusivity[VALUES] = {0, 1};
static unsigned char cells[MAX_CELLS];
static double conductance[NODES][NODES];

static void draw(uint64_t seed)
{
    uint64_t draws = 0;
    for (int axis = 0; axis < 3; axis++) {
        const bool thin = cli_random(seed, draws++) < 0.2;
        size[axis] = (thin ? 1 : MAX_SIDE - 2) + (int)(3 * cli_random(seed, draws++));
        spacing[axis] = 1 + floor(30 * pow(cli_random(seed, draws++), 4));
    }
    ncells = size[0] * size[1] * size[2];
    periodic = seed % 2;
    diffusivity[2] = pow(10, -floor(10 * cli_random(seed, draws++)));
    diffusivity[3] = pow(10, 3 - floor(6 * cli_random(seed, draws++)));
    const double solid = 0.65 * cli_random(seed, draws++);
    for (int cell = 0; cell < ncells; cell++) {
        const double phase = cli_random(seed, draws++);
        cells[cell] = cli_random(seed, draws++) < solid ? 0 : phase < 0.2 ? 1 : phase < 0.9 ? 2 : 3;
    }
    cells[0] = 1;
}

static void join(int a, int b, double value)
{
    conductance[a][b] += value;
    conductance[b][a] += value;
}

/* Of half a cell, from its centre to a face across the axis. */
static double resistance(int cell, int axis)
{
    const double area = spacing[(axis + 1) % 3] * spacing[(axis + 2) % 3];
    return cells[cell] ? 0.5 * spacing[axis] / (area * diffusivity[cells[cell]]) : INFINITY;
}

static void build_network(int along)
{
    memset(conductance, 0, sizeof conductance);
    for (int cell = 0; cell < ncells; cell++)
        for (int axis = 0, stride = 1; axis < 3; stride *= size[axis++]) {
            const int at = cell / stride % size[axis];
            const bool last = at == size[axis] - 1;
            const int next = last ? cell - at * stride : cell + stride;
            if (axis == along && at == 0)
                join(cell, INLET, 1 / resistance(cell, axis));
            if (axis == along && last)
                join(cell, OUTLET, 1 / resistance(cell, axis));
            else if (!last || periodic)
                join(cell, next, 1 / (resistance(cell, axis) + resistance(next, axis)));
        }
}

static double connected_porosity(void)
{
    bool reached[2][NODES] = {{[INLET] = true}, {[OUTLET] = true}};
    for (int end = 0; end < 2; end++) {
        int stack[NODES] = {INLET + end};
        for (int depth = 1; depth > 0;)
            for (int from = stack[--depth], cell = 0; cell < ncells; cell++)
                if (conductance[from][cell] > 0 && !reached[end][cell]) {
                    reached[end][cell] = true;
                    stack[depth++] = cell;
                }
    }
    int count = 0;
    for (int cell = 0; cell < ncells; cell++)
        count += reached[0][cell] && reached[1][cell];
    return (double)count / ncells;
}

/* Each cell in turn is replaced by links among its neighbours, until only the inlet and the outlet are left.
 */
static double formation_factor(int along)
{
    for (int cell = 0; cell < ncells; cell++) {
        int neighbours[NODES], count = 0;
        double total = 0;
        for (int other = cell + 1; other < NODES; other++)
            if (conductance[cell][other] > 0) {
                neighbours[count++] = other;
                total += conductance[cell][other];
            }
        for (int i = 0; i < count; i++)
            for (int j = i + 1; j < count; j++)
                conductance[neighbours[i]][neighbours[j]] +=
                    conductance[cell][neighbours[i]] * conductance[cell][neighbours[j]] / total;
    }
    const double length = size[along] * spacing[along],
                 volume = ncells * spacing[0] * spacing[1] * spacing[2];
    return volume / (length * length * conductance[INLET][OUTLET]);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    draw(strtoull(argv[1], NULL, 10));
    fwrite(cells, 1, (size_t)ncells, file);
    printf("--size %d,%d,%d --spacing %g,%g,%g --pore 1 --phase 2=%g --phase 3=%g%s\n", size[0], size[1],
           size[2], spacing[0], spacing[1], spacing[2], diffusivity[2], diffusivity[3],
           periodic ? " --periodic" : "");
    double porosity[3];
    for (int axis = 0; axis < 3; axis++) {
        build_network(axis);
        porosity[axis] = connected_porosity();
        const double factor = formation_factor(axis);
        printf(isfinite(factor) ? "%.17g " : "null ", factor);
    }
    printf("\n%.17g %.17g %.17g\n", porosity[0], porosity[1], porosity[2]);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
