/* Reverse exchanges. */
#include "ring.h"

#include <math.h>
#include <sys/resource.h>

enum { NX = 7, NY = 5, WIDTH = 2, FIELDS = 3 };

typedef struct torus {
    slv_grid *grid;
    const slv_grid_info *part;
    slv_pattern *pattern;
    int64_t extent;
} torus;

static torus open_torus(void)
{
    slv_grid_spec box = slv_grid_spec_2d(NX, NY);
    box.periodic[0] = box.periodic[1] = true;
    box.ghost[0] = box.ghost[1] = WIDTH;
    const slv_halo_spec corners = slv_halo_spec_for(SLV_BOX_STENCIL);
    torus made;
    OK(slv_grid_create(context, &box, &made.grid));
    OK(slv_pattern_halo(made.grid, &corners, &made.pattern));
    made.part = slv_grid_describe(made.grid);
    made.extent =
        made.part->owned[0] * made.part->owned[1] > 0 ? made.part->padded[0] * made.part->padded[1] : 0;
    return made;
}

static void close_torus(torus *done)
{
    slv_pattern_destroy(done->pattern);
    slv_grid_destroy(done->grid);
}

/* The global cell that an offset stands for. */
static int cell_of(const slv_grid_info *part, int64_t offset, bool *owned)
{
    const int64_t x = offset % part->padded[0] - WIDTH, y = offset / part->padded[0] - WIDTH;
    *owned = x >= 0 && x < part->owned[0] && y >= 0 && y < part->owned[1];
    return (int)((part->first[0] + x + NX) % NX + NX * ((part->first[1] + y + NY) % NY));
}

static void run(slv_plan *plan, void *values, size_t bytes, int64_t stride, bool blocking)
{
    void *field = placed(SLV_MEMORY_DEVICE, values, bytes);
    if (blocking) {
        OK(slv_exchange(plan, slv_strided(field, stride), stream));
    } else {
        OK(slv_exchange_start(plan, slv_strided(field, stride), stream));
        OK(slv_exchange_wait(plan));
    }
    copy_now(values, field, bytes);
    release(SLV_MEMORY_DEVICE, field);
}

TEST(each_owner_gets_the_sum_minimum_or_maximum_of_its_images, ANYWHERE)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    torus halo = open_torus();
    const int64_t count = FIELDS * halo.extent;
    int32_t *values = zeros(count, sizeof *values), *before = zeros(count, sizeof *before);
    FOR_EACH_TRANSPORT (transport)
        for (slv_op op = SLV_SUM; op <= SLV_MAX; op++) {
            NOTE("transport %s, operation %d", transport, op);
            slv_plan *forward = plan_on(transport, halo.pattern, SLV_I32, FIELDS), *reverse;
            OK(slv_plan_reverse(forward, op, &reverse));
            OK(slv_plan_destroy(forward));
            for (int step = 0; step < 3; step++) {
                int32_t expected[FIELDS][NX * NY];
                bool owned;
                for (int i = 0; i < FIELDS * NX * NY; i++)
                    expected[i / (NX * NY)][i % (NX * NY)] = op == SLV_SUM   ? 0
                                                             : op == SLV_MIN ? INT32_MAX
                                                                             : INT32_MIN;
                for (int64_t i = 0; i < count; i++) {
                    const int32_t value = before[i] = values[i] =
                        (int32_t)(scramble((uint64_t)rank << 40 | (uint64_t)step << 32, i) % 2001) - 1000;
                    int32_t *all = &expected[i / halo.extent][cell_of(halo.part, i % halo.extent, &owned)];
                    *all = op == SLV_SUM ? *all + value : (op == SLV_MIN) == (value < *all) ? value : *all;
                }
                cli_reduce(expected, FIELDS * NX * NY, MPI_INT32_T, ops[op]);
                run(reverse, values, (size_t)count * sizeof *values, halo.extent, step == 1);
                for (int64_t i = 0; i < count; i++) {
                    const int cell = cell_of(halo.part, i % halo.extent, &owned);
                    REQUIRE(values[i] == (owned ? expected[i / halo.extent][cell] : before[i]),
                            "offset %" PRId64 " has %d", i, values[i]);
                }
            }
            OK(slv_plan_destroy(reverse));
        }
    free(before);
    free(values);
    close_torus(&halo);
}

static double uneven(int salt, int64_t i)
{
    const uint64_t code = scramble((uint64_t)rank << 40 | (uint64_t)salt << 32, i);
    return ldexp((double)(code >> 11) - 0x1p52, -52 - (int)(code % 8));
}

TEST(the_reverse_sum_is_the_adjoint_and_has_the_same_bits_on_every_transport, ANYWHERE)
{
    torus halo = open_torus();
    const size_t bytes = (size_t)halo.extent * sizeof(double);
    double *x = zeros(halo.extent, sizeof *x), *y = zeros(halo.extent, sizeof *y), *first = NULL;
    FOR_EACH_TRANSPORT (transport) {
        slv_plan *forward = plan_on(transport, halo.pattern, SLV_F64, 1), *reverse;
        OK(slv_plan_reverse(forward, SLV_SUM, &reverse));
        for (int64_t i = 0; i < halo.extent; i++)
            x[i] = uneven(0, i), y[i] = uneven(1, i);
        run(forward, x, bytes, 0, false);
        run(reverse, y, bytes, 0, false);
        double sides[2] = {0, 0};
        for (int64_t i = 0; i < halo.extent; i++) {
            bool owned;
            cell_of(halo.part, i, &owned);
            sides[0] += x[i] * uneven(1, i);
            sides[1] += owned ? uneven(0, i) * y[i] : 0;
        }
        cli_reduce(sides, 2, MPI_DOUBLE, MPI_SUM);
        ck_assert(fabs(sides[0]) > 1e-6 && fabs(sides[0] - sides[1]) < 1e-13);
        if (!first)
            first = placed(SLV_MEMORY_HOST, y, bytes);
        ck_assert(memcmp(first, y, bytes) == 0);
        OK(slv_plan_destroy(reverse));
        OK(slv_plan_destroy(forward));
    }
    free(first), free(y), free(x);
    close_torus(&halo);
}

TEST(a_reversed_mixture_passes_verification_and_its_checksums, ANYWHERE)
{
    renew_context("SELVAGE_VERIFY", "1");
    torus halo = open_torus();
    slv_pattern *in_place = ring_pattern(TO_SELF, 5), *one_way = ring_pattern(ONE_WAY, 5);
    slv_group groups[] = {slv_group_of(halo.pattern, SLV_U8, 3), slv_group_of(halo.pattern, SLV_F64, 2),
                          slv_group_of(in_place, SLV_F32, 1), slv_group_of(one_way, SLV_U64, 4),
                          slv_group_of(halo.pattern, SLV_I64, 0)};
    groups[1].wire = SLV_F32;
    const size_t bytes = 4 * (size_t)(halo.extent + 20) * sizeof(double);
    char *memory = allocate(SLV_MEMORY_DEVICE, COUNT(groups) * bytes);
    slv_fields fields[COUNT(groups)];
    for (size_t g = 0; g < COUNT(groups); g++)
        fields[g] = slv_strided(memory + g * bytes, halo.extent + 20);
    FOR_EACH_TRANSPORT (transport)
        for (slv_op op = SLV_SUM; op <= SLV_MAX; op++) {
            slv_plan_options options = slv_plan_defaults();
            options.transport = transport;
            slv_plan *forward, *reverse;
            OK(slv_plan_create_groups(groups, COUNT(groups), &options, &forward));
            OK(slv_plan_reverse(forward, op, &reverse));
            for (int step = 0; step < 2; step++) {
                OK(slv_memset(memory, 0x3c + (rank + step) % 4, COUNT(groups) * bytes, stream));
                OK(slv_exchange_groups(reverse, fields, NULL, stream));
            }
            spy.lose_launch_in = rank == 0;
            REFUSED(slv_plan_verify(reverse), SLV_ERR_CORRUPT, "reversed");
            OK(slv_plan_destroy(reverse));
            OK(slv_plan_destroy(forward));
        }
    OK(slv_free(device, memory));
    slv_pattern_destroy(one_way);
    slv_pattern_destroy(in_place);
    close_torus(&halo);
}

TEST(only_numbers_go_backwards_and_ranks_must_combine_alike, ANYWHERE)
{
    slv_pattern *pattern = ring_pattern(BOTH_WAYS, 4);
    slv_plan *bytes = plan_on(NULL, pattern, SLV_BYTES(8), 1), *numbers = plan_on(NULL, pattern, SLV_F64, 1),
             *reverse = NULL;
    REFUSED(slv_plan_reverse(bytes, SLV_SUM, &reverse), SLV_ERR_ARGUMENT, "not numbers");
    REFUSED(slv_plan_reverse(numbers, rank ? SLV_SUM : SLV_REPRODUCIBLE_SUM, &reverse), SLV_ERR_ARGUMENT,
            "combines by");
    if (nranks > 1)
        REFUSED(slv_plan_reverse(numbers, rank ? SLV_SUM : SLV_MAX, &reverse), SLV_ERR_MISMATCH, "combines");
    ck_assert_ptr_null(reverse);
    OK(slv_plan_destroy(numbers));
    OK(slv_plan_destroy(bytes));
    slv_pattern_destroy(pattern);
}

TEST(a_nan_wins_a_reverse_minimum_or_maximum_from_either_end, ANYWHERE)
{
    torus halo = open_torus();
    double *wide = zeros(halo.extent, sizeof *wide);
    float *narrow = zeros(halo.extent, sizeof *narrow);
    for (int variant = 0; variant < 8; variant++) {
        const bool single = variant & 1, in_owned = variant & 2;
        NOTE("variant %d", variant);
        slv_plan *forward = plan_on(NULL, halo.pattern, single ? SLV_F32 : SLV_F64, 1), *reverse;
        OK(slv_plan_reverse(forward, variant & 4 ? SLV_MIN : SLV_MAX, &reverse));
        bool owned;
        int has_nan[NX * NY] = {0};
        for (int64_t i = 0; i < halo.extent; i++) {
            const int cell = cell_of(halo.part, i, &owned);
            const bool is_nan = owned == in_owned && scramble((uint64_t)rank, i) % 4 == 0;
            has_nan[cell] |= is_nan;
            wide[i] = narrow[i] = is_nan ? NAN : (float)uneven(variant, i);
        }
        cli_reduce(has_nan, NX * NY, MPI_INT, MPI_MAX);
        run(reverse, single ? (void *)narrow : wide, (size_t)halo.extent * (single ? 4 : 8), 0, false);
        for (int64_t i = 0; i < halo.extent; i++) {
            const int cell = cell_of(halo.part, i, &owned);
            REQUIRE(!owned || !isnan(single ? narrow[i] : wide[i]) == !has_nan[cell], "cell %d is wrong",
                    cell);
        }
        OK(slv_plan_destroy(reverse));
        OK(slv_plan_destroy(forward));
    }
    free(narrow), free(wide);
    close_torus(&halo);
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* It runs by name, since the peak is the whole process's. Tables for every element would take 500 MB. */
TEST(reversing_a_large_halo_takes_little_more_than_its_buffer, BY_NAME)
{
    slv_grid_spec box = slv_grid_spec_3d(512, 512, 512 * (int64_t)nranks);
    box.periodic[0] = box.periodic[1] = box.periodic[2] = true;
    slv_halo_spec corners = slv_halo_spec_for(SLV_BOX_STENCIL);
    corners.components = 4;
    slv_grid *grid;
    slv_pattern *pattern;
    slv_plan *reverse;
    OK(slv_grid_create(context, &box, &grid));
    OK(slv_pattern_halo(grid, &corners, &pattern));
    slv_plan *forward = plan_on("staged", pattern, SLV_F64, 1);
    const long before = peak_kibibytes();
    OK(slv_plan_reverse(forward, SLV_SUM, &reverse));
    ck_assert_int_lt(peak_kibibytes() - before, 3 * (long)slv_plan_describe(reverse)->buffer_bytes / 1024);
    OK(slv_plan_destroy(reverse));
    OK(slv_plan_destroy(forward));
    slv_pattern_destroy(pattern);
    slv_grid_destroy(grid);
}
