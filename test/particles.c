/* Couplings. A particle's values follow from its identity, so any rank can check any particle. */
#include "harness.h"

#include <math.h>

typedef struct __attribute__((packed)) particle {
    char name[3];
    double position[2], force[2], charge;
    int64_t identity;
    int32_t hits;
} particle;

enum { POSITION, FORCE, CHARGE, IDENTITY, HITS, NAME, ATTRIBUTES };
enum { RUNS = 5, MOST = 6000 };

#define SET(a) SLV_ATTRIBUTE(a)

static const slv_attribute attributes[ATTRIBUTES] = {
    {offsetof(particle, position), SLV_F64, 2, SLV_F32}, {offsetof(particle, force), SLV_F64, 2, SLV_F32},
    {offsetof(particle, charge), SLV_F64, 1, 0},         {offsetof(particle, identity), SLV_I64, 1, 0},
    {offsetof(particle, hits), SLV_I32, 1, 0},           {offsetof(particle, name), SLV_BYTES(3), 1, 0},
};
static const double origin[] = {-0.1, 0}, length[] = {10.3, 7};

static int64_t count_on(int of_rank, int step)
{
    return (of_rank + step) % 3 == 0 ? 0 : (int64_t)(scramble((uint64_t)of_rank << 32, step) % MOST);
}

/* Along the periodic x, some lie many boxes away, and some just below either end. */
static particle particle_for(int64_t identity)
{
    const double unit = (double)(scramble(5, identity) >> 11) * 0x1p-53;
    const double edges[] = {origin[0] - 1e-12, origin[0] + length[0] - 1e-12, origin[0],
                            origin[0] + length[0]};
    const double x = identity % 50 < 4 ? edges[identity % 50] : 200 * unit - 100;
    const double y = identity % 31 ? length[1] * fmod(977 * unit, 1) : length[1];
    return (particle){"ab", {x, y}, {1, 0.1}, unit, identity, 7};
}

/* The same particles, in each of the ways that a caller may keep them. */
typedef struct storage {
    int64_t count;
    bool apart;
    slv_memory kind;
    char *image, *memory; /* Structs, or each attribute's array in turn. The image is on the host. */
    void *arrays[RUNS][ATTRIBUTES];
    slv_run runs[RUNS];
} storage;

static size_t bytes_of(int a)
{
    return (size_t)(slv_type_size(attributes[a].type) * attributes[a].count);
}

static size_t place_of(const storage *own, int a, int64_t i)
{
    return own->apart ? attributes[a].offset * (size_t)own->count + (size_t)i * bytes_of(a)
                      : attributes[a].offset + (size_t)i * sizeof(particle);
}

static void fill_storage(storage *own, int step)
{
    *own =
        (storage){count_on(rank, step), step % 2, .kind = step / 2 % 2 ? SLV_MEMORY_DEVICE : SLV_MEMORY_HOST};
    own->image = zeros(own->count, sizeof(particle));
    for (int64_t i = 0; i < own->count; i++) {
        const particle one = particle_for((int64_t)rank * MOST + i);
        for (int a = 0; a < ATTRIBUTES; a++)
            memcpy(own->image + place_of(own, a, i), (const char *)&one + attributes[a].offset, bytes_of(a));
    }
    own->memory = placed(own->kind, own->image, ((size_t)own->count + 1) * sizeof(particle));
    for (int64_t r = 0; r < RUNS; r++) {
        const int64_t first = own->count * ((r + 1) / 2 * 2) / (RUNS + 1),
                      end = own->count * ((r + 2) / 2 * 2) / (RUNS + 1);
        for (int a = 0; a < ATTRIBUTES; a++)
            own->arrays[r][a] = own->memory + place_of(own, a, first);
        own->runs[r] = own->apart
                           ? slv_run_of_arrays(own->arrays[r], end - first)
                           : slv_run_of_structs(own->memory + (size_t)first * sizeof(particle), end - first);
    }
}

static particle read_back(const storage *own, int64_t i)
{
    particle one;
    for (int a = 0; a < ATTRIBUTES; a++)
        memcpy((char *)&one + attributes[a].offset, own->image + place_of(own, a, i), bytes_of(a));
    return one;
}

static void free_storage(storage *own)
{
    release(own->kind, own->memory);
    free(own->image);
}

static slv_coupling_spec spec_for(slv_grid *grid)
{
    slv_coupling_spec spec = slv_coupling_spec_for(attributes, ATTRIBUTES, sizeof(particle));
    spec.position = POSITION;
    memcpy(spec.origin, origin, sizeof origin);
    memcpy(spec.length, length, sizeof length);
    spec.periodic[0] = !grid;
    spec.root = nranks - 1;
    spec.grid = grid;
    return spec;
}

static void move(slv_coupling *coupling, int a, void *values, size_t each, slv_way way)
{
    void *array;
    OK(slv_coupling_array(coupling, a, &array));
    const size_t bytes = (size_t)slv_coupling_count(coupling) * each;
    OK(slv_memcpy(way == SLV_SEND ? array : values, way == SLV_SEND ? values : array, bytes, stream));
    if (way == SLV_RECV)
        OK(slv_stream_sync(stream));
}

static void check_position(const slv_grid *grid, int64_t identity, const float *held)
{
    const particle one = particle_for(identity);
    const double gap = fabs(remainder(held[0] - one.position[0], length[0]));
    REQUIRE(gap < 2e-6 && held[0] >= origin[0] && held[0] < origin[0] + length[0] &&
                fabs(held[1] - one.position[1]) < 1e-6,
            "%.17g is held as %.9g", one.position[0], held[0]);
    for (int axis = 0; grid && axis < 2; axis++) {
        const slv_grid_info *part = slv_grid_describe(grid);
        const double cell = floor((held[axis] - origin[axis]) * ((double)part->cells[axis] / length[axis]));
        REQUIRE(cell >= (double)part->first[axis] && cell < (double)(part->first[axis] + part->owned[axis]),
                "cell %g is not here", cell);
    }
}

static void make_round_trip(slv_coupling *coupling, const slv_grid *grid, int step)
{
    storage own;
    fill_storage(&own, step);
    OK(slv_coupling_gather(coupling, own.runs, RUNS, SET(POSITION) | SET(IDENTITY) | SET(CHARGE), stream));
    int64_t held = slv_coupling_count(coupling), surplus = held - own.count;
    cli_reduce(&surplus, 1, MPI_INT64_T, MPI_SUM);
    ck_assert(surplus == 0 && (grid || rank == nranks - 1 || held == 0));
    int64_t *identities = zeros(held, sizeof *identities);
    float(*vectors)[2] = zeros(held, sizeof *vectors);
    double *charges = zeros(held, sizeof *charges);
    int32_t *hits = zeros(held, sizeof *hits);
    move(coupling, IDENTITY, identities, sizeof *identities, SLV_RECV);
    move(coupling, POSITION, vectors, sizeof *vectors, SLV_RECV);
    move(coupling, CHARGE, charges, sizeof *charges, SLV_RECV);
    for (int64_t i = 0; i < held; i++) {
        REQUIRE(i == 0 || identities[i] > identities[i - 1], "particle %" PRId64 " is out of order", i);
        REQUIRE(charges[i] == particle_for(identities[i]).charge, "particle %" PRId64 " has another's charge",
                i);
        check_position(grid, identities[i], vectors[i]);
        vectors[i][0] = vectors[i][1] = (float)identities[i];
        charges[i] = -charges[i];
        hits[i] = (int32_t)-identities[i];
    }
    delay_stream(stream, 200);
    move(coupling, FORCE, vectors, sizeof *vectors, SLV_SEND);
    move(coupling, CHARGE, charges, sizeof *charges, SLV_SEND);
    move(coupling, HITS, hits, sizeof *hits, SLV_SEND);
    const bool adds = step % 4 != 1;
    OK(slv_coupling_scatter(coupling, own.runs, RUNS, SET(HITS) | adds * SET(FORCE),
                            SET(CHARGE) | !adds * SET(FORCE), stream));
    copy_now(own.image, own.memory, (size_t)own.count * sizeof(particle));
    for (int64_t i = 0; i < own.count; i++) {
        particle expected = particle_for((int64_t)rank * MOST + i), found = read_back(&own, i);
        for (int axis = 0; axis < 2; axis++)
            expected.force[axis] = adds * expected.force[axis] + (double)expected.identity;
        expected.charge = -expected.charge;
        expected.hits -= (int32_t)expected.identity;
        const bool same = memcmp(&expected, &found, sizeof found) == 0; /* NOLINT: it is packed */
        REQUIRE(same, "particle %" PRId64 " came back wrong", i);
    }
    free(hits), free(charges), free(vectors), free(identities);
    free_storage(&own);
}

static slv_grid *make_grid(int variant)
{
    int64_t splits[64] = {0};
    slv_grid_spec box = slv_grid_spec_2d(13, 5);
    box.periodic[0] = true;
    box.rank_order = variant % 2 ? SLV_X_SLOWEST : SLV_X_FASTEST;
    if (variant == 2) {
        splits[0] += 4, splits[nranks - 1] += 9;
        box.procs[0] = nranks;
        box.splits[0] = splits;
    }
    slv_grid *grid;
    OK(slv_grid_create(context, &box, &grid));
    return grid;
}

TEST(particles_go_to_a_root_or_to_their_cells_and_results_come_back, ANYWHERE)
{
    for (int variant = 0; variant < 5; variant++) {
        slv_grid *grid = variant < 3 ? make_grid(variant) : NULL;
        slv_coupling_spec spec = spec_for(grid);
        spec.memory = variant == 4 ? SLV_MEMORY_HOST : SLV_MEMORY_DEVICE;
        slv_coupling *coupling;
        OK(slv_coupling_create(context, &spec, &coupling));
        for (int step = 0; step < 6; step++) {
            NOTE("variant %d, step %d", variant, step);
            make_round_trip(coupling, grid, step);
        }
        slv_grid_destroy(grid);
        slv_coupling_destroy(coupling);
    }
}

TEST(a_second_gather_allocates_no_device_or_pinned_memory, ANYWHERE)
{
    const slv_coupling_spec spec = spec_for(NULL);
    slv_coupling *coupling;
    OK(slv_coupling_create(context, &spec, &coupling));
    particle few[] = {particle_for(1), particle_for(2), particle_for(3)};
    for (int64_t count = 3; count > 0; count--) {
        const slv_run run = slv_run_of_structs(few, count);
        spy_seen.device_allocations = 0;
        OK(slv_coupling_gather(coupling, &run, 1, SET(POSITION) | SET(CHARGE), stream));
        OK(slv_coupling_scatter(coupling, &run, 1, 0, SET(CHARGE), stream));
        ck_assert((spy_seen.device_allocations > 0) == (count == 3));
    }
    slv_coupling_destroy(coupling);
}

TEST(bad_particles_on_one_rank_are_refused_on_all_and_none_is_changed, ANYWHERE)
{
    const bool culprit = rank == nranks / 2;
    slv_grid *grid = make_grid(0);
    for (int routed = 0; routed < 2; routed++) {
        const slv_coupling_spec spec = spec_for(routed ? grid : NULL);
        slv_coupling *coupling;
        OK(slv_coupling_create(context, &spec, &coupling));
        particle few[] = {particle_for(10), particle_for(11), particle_for(12), particle_for(13)};
        slv_run runs[] = {slv_run_of_structs(few, 1), slv_run_of_structs(few + 1, 3)};
        REFUSED(slv_coupling_scatter(coupling, runs, 2, SET(FORCE), 0, stream), SLV_ERR_STATE,
                "nothing to scatter");
        few[3].position[0] = culprit ? INFINITY : 0;
        REFUSED(slv_coupling_gather(coupling, runs, 2, SET(POSITION), stream), SLV_ERR_ARGUMENT,
                "particle 3 (index 2 of run 1) has the position inf on axis 0, which is not finite");
        few[3].position[0] = 0, few[2].position[1] = culprit ? 1e300 : 0;
        REFUSED(slv_coupling_gather(coupling, runs, 2, SET(POSITION), stream), SLV_ERR_ARGUMENT,
                routed ? "outside the box" : "too large for a float");
        few[2].position[1] = 0;
        REFUSED(slv_coupling_gather(coupling, runs, 2, SET(culprit ? 9 : 0), stream), SLV_ERR_ARGUMENT,
                "no attribute 9");
        if (nranks > 1)
            REFUSED(slv_coupling_gather(coupling, runs, 2, SET(culprit), stream), SLV_ERR_MISMATCH,
                    "attributes to gather");

        OK(slv_coupling_gather(coupling, runs, 2, SET(HITS) | SET(NAME), stream));
        REFUSED(slv_coupling_scatter(coupling, runs, 2, SET(FORCE), 0, stream), SLV_ERR_ARGUMENT,
                "has no values");
        REFUSED(slv_coupling_scatter(coupling, runs, 2, SET(NAME), 0, stream), SLV_ERR_ARGUMENT,
                "cannot be added");
        REFUSED(slv_coupling_scatter(coupling, runs, 2, SET(HITS), SET(HITS), stream), SLV_ERR_ARGUMENT,
                "both");
        runs[0].count += culprit, runs[1].count -= culprit;
        REFUSED(slv_coupling_scatter(coupling, runs, 2, SET(HITS), 0, stream), SLV_ERR_MISMATCH,
                "run 0 has 2 particles, but had 1");
        runs[0].count = 1, runs[1].count = 3;
        OK(slv_coupling_scatter(coupling, runs, 2, SET(HITS), 0, stream));
        ck_assert(few[0].hits == 14 && few[3].hits == 14);
        slv_coupling_destroy(coupling);
    }
    slv_grid_destroy(grid);
}

TEST(a_bad_coupling_on_one_rank_is_refused_on_all, ANYWHERE)
{
    const slv_coupling_spec good = spec_for(NULL);
    slv_coupling_spec bad[] = {good, good, good, good, good, good};
    bad[0].particle_bytes = 20;
    bad[1].position = HITS;
    bad[2].length[0] = 0;
    bad[3].root = -1;
    bad[4].position = -1;
    bad[5].attributes = (slv_attribute[ATTRIBUTES]){{0, SLV_I64, 2, SLV_F32}};
    static const char *const words[] = {"ends beyond",    "a position is", "holds no position",
                                        "the root is -1", "is periodic",   "narrows"};
    slv_coupling *coupling = NULL;
    for (int i = 0; i < COUNT(bad); i++)
        REFUSED(slv_coupling_create(context, rank == 0 ? &bad[i] : &good, &coupling), SLV_ERR_ARGUMENT,
                words[i]);
    bad[2].length[0] = 1 + rank;
    if (nranks > 1)
        REFUSED(slv_coupling_create(context, &bad[2], &coupling), SLV_ERR_MISMATCH, "the box");
    ck_assert_ptr_null(coupling);
}
