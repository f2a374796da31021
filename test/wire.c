/* fp64 fields that travel as fp32. */
#include "ring.h"

#include <float.h>
#include <math.h>

static double value_at(int64_t field, int64_t x, int64_t y)
{
    static const double awkward[] = {1 + 0x1p-24, 1 + 0x3p-24, -0.0, 1e-42, 1e-60, FLT_MAX, 1e300, -INFINITY};
    const uint64_t code = scramble(scramble((uint64_t)field, x), y);
    return code % 4 ? (double)(int64_t)code * 0x1p-60 : awkward[code / 4 % COUNT(awkward)];
}

/* Fields [0, 3) are in a rounded group, and field 3 is in an exact one. */
enum { ROUNDED = 3, FIELDS = 4 };

static void expect(const slv_grid_info *part, bool exchanged, double *values)
{
    for (int64_t field = 0; field < FIELDS; field++)
        for (int64_t y = -1; y <= part->owned[1]; y++)
            for (int64_t x = -1; x <= part->owned[0]; x++) {
                const double value = value_at(field, (part->first[0] + x + part->cells[0]) % part->cells[0],
                                              (part->first[1] + y + part->cells[1]) % part->cells[1]);
                const bool ghost = x < 0 || y < 0 || x == part->owned[0] || y == part->owned[1];
                *values++ = ghost && !exchanged ? 7 : ghost && field < ROUNDED ? (float)value : value;
            }
}

TEST(every_transport_rounds_ghosts_alike_and_nothing_else, ANYWHERE)
{
    slv_grid_spec box = slv_grid_spec_for(2, (int64_t[]){301, 23});
    box.periodic[0] = box.periodic[1] = true;
    slv_halo_spec corners = slv_halo_spec_for(SLV_BOX_STENCIL);
    slv_grid *grid;
    slv_pattern *pattern;
    renew_context("SELVAGE_VERIFY", nranks % 2 ? "1" : "0");
    OK(slv_grid_create(context, &box, &grid));
    OK(slv_pattern_halo(grid, &corners, &pattern));
    const slv_grid_info *part = slv_grid_describe(grid);
    const int64_t each = part->padded[0] * part->padded[1];
    const size_t bytes = FIELDS * (size_t)each * sizeof(double);
    double *found = zeros(1, bytes), *expected = zeros(1, bytes), *array = allocate(SLV_MEMORY_DEVICE, bytes);
    slv_group groups[] = {slv_group_of(pattern, SLV_F64, ROUNDED), slv_group_of(pattern, SLV_F64, 1)};
    groups[0].wire = SLV_F32;
    FOR_EACH_TRANSPORT (transport) {
        NOTE("transport %s", transport);
        slv_plan_options options = slv_plan_defaults();
        options.transport = transport;
        slv_plan *plan;
        OK(slv_plan_create_groups(groups, 2, &options, &plan));
        expect(part, false, found);
        copy_now(array, found, bytes);
        const slv_fields fields[] = {slv_strided(array, each), slv_field(array + ROUNDED * each)};
        OK(slv_exchange_groups(plan, fields, NULL, stream));
        copy_now(found, array, bytes);
        expect(part, true, expected);
        REQUIRE(memcmp(found, expected, bytes) == 0, "the fields differ from the reference");
        OK(slv_plan_destroy(plan));
    }
    OK(slv_free(device, array));
    free(expected);
    free(found);
    slv_pattern_destroy(pattern);
    slv_grid_destroy(grid);
}

TEST(a_packer_makes_floats_in_half_the_bytes_and_widens_them, ANYWHERE)
{
    enum { N = 64 };
    slv_group group = slv_group_of(ring_pattern(TO_SELF, N / 2), SLV_F64, 1);
    group.wire = SLV_F32;
    slv_packer *packer;
    OK(slv_packer_create(&group, 1, SLV_MEMORY_DEVICE, &packer));
    ck_assert_uint_eq(slv_packer_message(packer, 0)->bytes[SLV_SEND], N * sizeof(float));
    double *field = allocate(SLV_MEMORY_PINNED, N * sizeof *field);
    float *buffer = allocate(SLV_MEMORY_PINNED, N * sizeof *buffer);
    for (int i = 0; i < N; i++)
        field[i] = i / 3.0;
    const slv_fields fields = slv_field(field), skewed = slv_field((char *)field + 4);
    OK(slv_pack(packer, &fields, buffer, stream));
    OK(slv_unpack(packer, buffer, &fields, stream));
    OK(slv_stream_sync(stream));
    int64_t sources[N], destinations[N];
    OK(slv_pattern_offsets(group.pattern, 0, SLV_SEND, sources));
    OK(slv_pattern_offsets(group.pattern, 0, SLV_RECV, destinations));
    for (int i = 0; i < N; i++)
        ck_assert(buffer[i] == (float)((double)sources[i] / 3) && field[destinations[i]] == buffer[i]);
    REFUSED(slv_pack(packer, &skewed, buffer, stream), SLV_ERR_ARGUMENT, "not aligned as its type");
    REFUSED(slv_pack(packer, &fields, (char *)buffer + 1, stream), SLV_ERR_ARGUMENT,
            "not aligned as a float");
    slv_packer_destroy(packer);
    OK(slv_free(device, buffer));
    OK(slv_free(device, field));
    slv_pattern_destroy(group.pattern);
}

TEST(a_wire_type_that_is_wrong_or_on_one_rank_only_is_refused, ANYWHERE)
{
    slv_group group = slv_group_of(ring_pattern(BOTH_WAYS, 4), SLV_I64, 1);
    group.wire = rank == 0 ? SLV_F32 : 0;
    slv_plan *plan;
    REFUSED(slv_plan_create_groups(&group, 1, NULL, &plan), SLV_ERR_ARGUMENT, "SLV_F32 for SLV_F64 fields");
    group.type = SLV_F64;
    if (nranks > 1)
        REFUSED(slv_plan_create_groups(&group, 1, NULL, &plan), SLV_ERR_MISMATCH, "the wire type of group 0");
    slv_pattern_destroy(group.pattern);
}

enum { POPULATIONS = 9 };

/* Stores all of a rank's rows of D2Q9 into the send buffers, or loads their ghosts. */
typedef struct rows_work {
    slv_fused_view view;
    double *array;
    bool loads;
} rows_work;

static void visit_all_rows(const void *subject)
{
    const rows_work *work = subject;
    const int64_t row = work->view.owned[0] + 2, each = row * (work->view.owned[1] + 2);
    const slv_fused_rows rows = {&work->view, .count = work->view.owned[1], .stride = row};
    const int *c = slv_lattice_velocities(SLV_D2Q9).c;
    for (int q = 0; q < POPULATIONS; q++, c += 2) {
        double *first = work->array + q * each + row + 1;
        if (work->loads)
            slv_fused_lattice_load_rows_f64(&rows, 0, q, c[0], c[1], 0, first - c[0] - c[1] * row);
        else
            slv_fused_lattice_store_rows_f64(&rows, 0, q, c[0], c[1], 0, first);
    }
}

TEST(fused_rows_round_as_the_plain_exchange_does, ANYWHERE)
{
    if (slv_device_describe(device)->is_gpu)
        skip("rows are for a CPU");
    slv_grid_spec box = slv_grid_spec_for(2, (int64_t[]){5 * (int64_t)nranks, 7});
    box.periodic[0] = box.periodic[1] = true;
    const slv_lattice_spec lattice = slv_lattice_spec_for(SLV_D2Q9, SLV_PULL);
    slv_grid *grid;
    slv_pattern *pattern;
    slv_plan *plan;
    OK(slv_grid_create(context, &box, &grid));
    OK(slv_pattern_lattice(grid, &lattice, &pattern));
    slv_group group = slv_group_of(pattern, SLV_F64, 1);
    group.wire = SLV_F32;
    OK(slv_plan_create_groups(&group, 1, NULL, &plan));
    const int64_t count = slv_pattern_describe(pattern)->extent[SLV_SEND];
    const size_t bytes = (size_t)count * sizeof(double);
    double *plain = allocate(SLV_MEMORY_PINNED, bytes), *earlier = allocate(SLV_MEMORY_PINNED, bytes);
    rows_work work = {.array = allocate(SLV_MEMORY_PINNED, bytes)};
    for (int64_t i = 0; i < count; i++) {
        plain[i] = work.array[i] = value_at(0, rank, i);
        earlier[i] = 7;
    }
    OK(slv_exchange(plan, slv_field(plain), stream));

    OK(slv_fused_view_of(plan, 0, &work.view));
    OK(slv_fused_begin(plan, slv_field(earlier), stream));
    OK(slv_launch_host(visit_all_rows, &work, sizeof work, stream));
    OK(slv_fused_advance(plan, stream));
    work.loads = true;
    OK(slv_launch_host(visit_all_rows, &work, sizeof work, stream));
    OK(slv_fused_end(plan, slv_field(earlier), stream));
    OK(slv_stream_sync(stream));
    REQUIRE(memcmp(work.array, plain, bytes) == 0, "the rows' ghosts differ from the plain exchange's");

    OK(slv_plan_destroy(plan));
    OK(slv_free(device, work.array));
    OK(slv_free(device, earlier));
    OK(slv_free(device, plain));
    slv_pattern_destroy(pattern);
    slv_grid_destroy(grid);
}
