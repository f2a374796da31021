/* Property tests. DRAWS says how many, and SEED where they start; a failure prints its own seed. */
#include "scene.h"

static uint64_t state;

static int draw(int choices)
{
    state = scramble(state, 1);
    return (int)(state % (unsigned)choices);
}

static void draw_grid(slv_grid_spec *grid, int least_ghost, int64_t (*splits)[64])
{
    const bool given = draw(2);
    grid->rank_order = (slv_order)draw(2);
    for (int axis = 0, left = nranks; axis < grid->ndims; axis++) {
        grid->cells[axis] = 1 + draw(grid->ndims < 3 ? 14 : 10 - grid->ndims);
        grid->ghost[axis] = least_ghost + draw(grid->ndims < 3 ? 4 : 2);
        grid->periodic[axis] = draw(3);
        if (!given)
            continue;
        int procs = axis + 1 < grid->ndims ? 1 + draw(left) : left;
        while (left % procs)
            procs--;
        left /= grid->procs[axis] = procs;
        for (int cell = 0; cell < grid->cells[axis]; cell++)
            splits[axis][draw(procs)]++;
        grid->splits[axis] = draw(2) ? splits[axis] : NULL;
    }
}

static scene_spec draw_scene(int64_t (*splits)[64])
{
    static const slv_type types[] = {SLV_U8,       SLV_F32,       SLV_F64,      SLV_F64,
                                     SLV_BYTES(6), SLV_BYTES(16), SLV_BYTES(20)};
    scene_spec spec;
    if (draw(2)) {
        slv_lattice lattice = (slv_lattice)draw(SLV_D3Q27 + 1);
        spec = lattice_scene(lattice, (slv_streaming)draw(3));
        spec.no_ghosts &= draw(2);
        draw_grid(&spec.grid, 1, splits);
    } else {
        int ndims = 1 + draw(4);
        spec = halo_scene(ndims, (int64_t[SLV_MAX_DIMS]){0}, (slv_stencil)draw(2));
        spec.components = 1 + draw(3);
        for (int axis = 0; axis < ndims; axis++)
            spec.face_centred[axis] = draw(4) == 0;
        draw_grid(&spec.grid, 0, splits);
    }
    spec.order = (slv_order)draw(2);
    spec.components_inside = draw(2);
    spec.padding = draw(2) ? draw(4) : 0;
    spec.mirrored = draw(5) == 0;
    spec.map_bits = 32 * draw(3);
    spec.percent_solid = draw(80) * (spec.map_bits > 0);
    spec.nfields = 1 + draw(5);
    spec.type = types[draw(COUNT(types))];
    spec.listed = draw(2);
    spec.two_arrays = draw(3) == 0;
    return spec;
}

TEST(drawn_scenes_match_the_serial_reference, ANYWHERE)
{
    static const char *const mixes[] = {"staged", "peer,staged", "peer,direct", "direct"};
    const long first = number_from_environment("SEED", 1000L * nranks),
               draws = number_from_environment("DRAWS", 60);
    if (nranks > 2)
        renew_context("SELVAGE_TEST_NODE_SIZE", "3");
    for (long seed = first; seed < first + draws; seed++) {
        NOTE("to repeat: SEED=%ld DRAWS=1 mpiexec -n %d test/selvage-test draws", seed, nranks);
        state = (uint64_t)seed;
        int64_t splits[SLV_MAX_DIMS][64] = {{0}};
        scene_spec spec = draw_scene(splits);
        spec.transport = mixes[draw(slv_context_describe(context)->gpu_aware ? 4 : 2)];
        scene_play(&spec);
    }
}
