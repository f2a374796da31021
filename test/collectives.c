/* Reductions, broadcast, and contexts that are made from others. */
#include "ring.h"

#include <float.h>
#include <math.h>

static const slv_memory kinds[] = {SLV_MEMORY_HOST, SLV_MEMORY_PINNED, SLV_MEMORY_DEVICE};

static void set_number(void *array, int i, slv_type type, int value)
{
    switch (type) {
    case SLV_U8: ((uint8_t *)array)[i] = (uint8_t)value; break;
    case SLV_F32: ((float *)array)[i] = (float)value; break;
    case SLV_F64: ((double *)array)[i] = value; break;
    case SLV_I32:
    case SLV_U32: ((int32_t *)array)[i] = value; break;
    default: ((int64_t *)array)[i] = value;
    }
}

static int combined_over_ranks(int i, slv_op op, int shift)
{
    int all = (int)(scramble(0, i) % 30) + shift;
    for (int r = 1; r < nranks; r++) {
        const int value = (int)(scramble((uint64_t)r << 32, i) % 30) + shift;
        all = op == SLV_SUM ? all + value : (op == SLV_MIN) == (value < all) ? value : all;
    }
    return all;
}

TEST(arrays_of_each_type_reduce_in_any_memory_in_place_or_not, ANYWHERE)
{
    enum { N = 37 };
    static const slv_type types[] = {SLV_U8, SLV_U32, SLV_U64, SLV_I32, SLV_I64, SLV_F32, SLV_F64};
    renew_context("SELVAGE_TEST_MESSAGE_BYTES", "100");
    for (int c = 0; c < COUNT(types) * 3; c++) {
        const slv_type type = types[c / 3];
        const slv_op op = (slv_op)(c % 3);
        const int shift = c / 3 >= 3 ? -15 : 0;
        int64_t values[N] = {0}, expected[N] = {0}, found[N];
        for (int i = 0; i < N; i++) {
            set_number(values, i, type, (int)(scramble((uint64_t)rank << 32, i) % 30) + shift);
            set_number(expected, i, type, combined_over_ranks(i, op, shift));
        }
        for (int apart = 0; apart < 2; apart++) {
            const slv_memory from = kinds[(c + c / 3 + rank) % 3], to = kinds[(c / 2) % 3];
            void *in = placed(from, values, sizeof values),
                 *out = apart ? placed(to, NULL, sizeof values) : in;
            OK(slv_reduce(context, in, N, type, op, stream, out));
            copy_now(found, out, sizeof found);
            REQUIRE(memcmp(found, expected, N * (size_t)slv_type_size(type)) == 0, "case %d", c);
            release(from, in);
            release(to, apart ? out : NULL);
        }
    }
    OK(slv_reduce(context, NULL, 0, SLV_F64, SLV_SUM, NULL, NULL));
}

TEST(a_nan_on_any_rank_is_the_minimum_and_the_maximum, ANYWHERE)
{
    for (int holder = 0; holder < nranks; holder++)
        for (slv_op op = SLV_MIN; op <= SLV_MAX; op++) {
            double one;
            float some[] = {rank == holder ? -NAN : INFINITY, rank == holder ? NAN : -INFINITY, (float)-rank};
            OK(slv_reduce_f64(context, rank == holder ? NAN : (double)rank, op, &one));
            OK(slv_reduce(context, some, COUNT(some), SLV_F32, op, NULL, some));
            ck_assert(isnan(one) && isnan(some[0]) && isnan(some[1]) &&
                      some[2] == (op == SLV_MIN ? 1 - nranks : 0));
        }
}

TEST(scalars_reduce_and_summaries_name_the_extreme_ranks, ANYWHERE)
{
    double real;
    int64_t whole;
    OK(slv_reduce_f64(context, rank + 0.5, SLV_SUM, &real));
    ck_assert(real == 0.5 * nranks * nranks);
    OK(slv_reduce_i64(context, INT64_MIN + rank, SLV_MAX, &whole));
    ck_assert(whole == INT64_MIN + nranks - 1);
    OK(slv_reduce_f64(context, -rank, SLV_MIN, &real));
    ck_assert(real == 1 - nranks);

    const double values[] = {(rank + 1) % nranks, 7, rank == nranks - 1 ? NAN : 1};
    slv_summary all[COUNT(values)];
    void *on_device = placed(SLV_MEMORY_DEVICE, values, sizeof values);
    OK(slv_summarise(context, on_device, COUNT(values), stream, all));
    ck_assert(all[0].min == 0 && all[0].min_rank == nranks - 1 && all[0].max == nranks - 1);
    ck_assert_int_eq(all[0].max_rank, (2 * nranks - 2) % nranks);
    ck_assert(all[0].mean == (nranks - 1) / 2.0 && all[0].sum == all[0].mean * nranks);
    ck_assert(all[1].min_rank == 0 && all[1].max_rank == 0 && all[1].mean == 7);
    ck_assert(isnan(all[2].min) && isnan(all[2].max) && all[2].max_rank == nranks - 1);
    release(SLV_MEMORY_DEVICE, on_device);
}

TEST(a_broadcast_reaches_any_memory_from_any_root, ANYWHERE)
{
    renew_context("SELVAGE_TEST_MESSAGE_BYTES", "100");
    for (int c = 0; c < 3 * nranks; c++) {
        uint64_t values[40];
        const int root = c / 3;
        const slv_memory kind = kinds[(c + rank) % 3];
        for (int i = 0; i < COUNT(values); i++)
            values[i] = scramble((uint64_t)rank << 32, i + c);
        void *data = placed(kind, values, sizeof values);
        OK(slv_broadcast(context, data, sizeof values, root, stream));
        copy_now(values, data, sizeof values);
        for (int i = 0; i < COUNT(values); i++)
            ck_assert_uint_eq(values[i], scramble((uint64_t)root << 32, i + c));
        release(kind, data);
    }
}

TEST(a_bad_collective_on_one_rank_is_refused_on_all, ANYWHERE)
{
    const bool culprit = rank == nranks - 1;
    double x[4] = {0}, sum;
    REFUSED(slv_reduce(context, culprit ? NULL : x, 4, SLV_F64, SLV_SUM, stream, x), SLV_ERR_ARGUMENT,
            "values is NULL");
    REFUSED(slv_reduce(context, x, 4, culprit ? SLV_BYTES(8) : SLV_F64, SLV_SUM, stream, x), SLV_ERR_ARGUMENT,
            "only numbers");
    REFUSED(slv_reduce(context, x, culprit ? INT64_MAX : 4, SLV_F64, SLV_SUM, stream, x), SLV_ERR_LIMIT,
            "overflow");
    REFUSED(slv_reduce_f64(context, 1, SLV_REPRODUCIBLE_SUM, &sum), SLV_ERR_ARGUMENT,
            "SLV_SUM, SLV_MIN or SLV_MAX");
    REFUSED(slv_broadcast(context, x, 8, culprit ? nranks : 0, stream), SLV_ERR_ARGUMENT, "the root is");
    REFUSED(slv_fold(context, x, culprit ? -1 : 4, SLV_F64, SLV_SUM, stream, &sum), SLV_ERR_LIMIT,
            "the count is -1");
    REFUSED(slv_dot(context, x, culprit ? NULL : x, 4, SLV_F64, SLV_SUM, stream, &sum), SLV_ERR_ARGUMENT,
            "y is NULL");
}

TEST(ranks_that_disagree_on_a_collective_are_refused, PEERS)
{
    const bool culprit = rank == nranks - 1;
    double x[1000] = {0}, sum;
    REFUSED(slv_reduce(context, x, culprit ? 1000 : 1, SLV_F64, SLV_SUM, stream, x), SLV_ERR_MISMATCH,
            "the count: from 1 to 1000");
    REFUSED(slv_broadcast(context, x, culprit ? 8 : sizeof x, 0, stream), SLV_ERR_MISMATCH,
            "the number of bytes");
    REFUSED(slv_reduce(context, x, 3 + culprit, SLV_F64, SLV_SUM, stream, x), SLV_ERR_MISMATCH,
            "the count: from 3 to 4");
    REFUSED(slv_broadcast(context, x, 8, culprit, stream), SLV_ERR_MISMATCH, "the root");
    REFUSED(slv_fold(context, x, 4, SLV_F64, culprit ? SLV_MIN : SLV_SUM, stream, &sum), SLV_ERR_MISMATCH,
            "the operation");
}

static long messages_and_collectives(void)
{
    return spy_seen.requests_made + spy_seen.collectives;
}

TEST(a_hot_collective_takes_one_allreduce, PEERS)
{
    double x[32] = {0}, sum, *on_device = placed(SLV_MEMORY_DEVICE, x, sizeof x);
    slv_summary summaries[COUNT(x)];
    long before = messages_and_collectives();
    OK(slv_reduce_f64(context, 1, SLV_SUM, &sum));
    const long for_one = messages_and_collectives() - before;
    before += for_one;
    OK(slv_reduce(context, on_device, COUNT(x), SLV_F64, SLV_MAX, stream, on_device));
    OK(slv_summarise(context, x, COUNT(x), stream, summaries));
    OK(slv_fold(context, on_device, COUNT(x), SLV_F64, SLV_MIN, stream, &sum));
    OK(slv_dot(context, x, x, COUNT(x), SLV_F64, SLV_REPRODUCIBLE_SUM, stream, &sum));
    OK(slv_broadcast(context, on_device, sizeof x, nranks - 1, stream));
    ck_assert(for_one > 0 && messages_and_collectives() - before == 5 * for_one);
    release(SLV_MEMORY_DEVICE, on_device);
}

TEST(long_arrays_reduce_as_short_ones_do, ANYWHERE)
{
    enum { N = 700 };
    renew_context("SELVAGE_TEST_MESSAGE_BYTES", "3000");
    double values[N], least[N];
    slv_summary summaries[N];
    for (int i = 0; i < N; i++)
        values[i] = i % 100 == 0 && rank == i % nranks ? NAN : (double)((rank + i) % nranks - i);
    OK(slv_reduce(context, values, N, SLV_F64, SLV_MIN, stream, least));
    OK(slv_summarise(context, values, N, stream, summaries));
    for (int i = 0; i < N; i++)
        REQUIRE(i % 100 ? least[i] == -i && summaries[i].max == nranks - 1 - i
                        : isnan(least[i]) && isnan(summaries[i].max),
                "element %d", i);
}

/* An uneven share of the terms, and none for rank 1. */
static int64_t first_term(int of_rank, int64_t count)
{
    const int64_t place = of_rank == 2 && nranks > 2 ? 1 : of_rank;
    return count * place * place / ((int64_t)nranks * nranks);
}

static double fold_shared(const void *x, const void *y, int64_t count, slv_type type, slv_op op,
                          slv_memory kind)
{
    const size_t size = (size_t)slv_type_size(type), first = (size_t)first_term(rank, count) * size;
    const int64_t own = first_term(rank + 1, count) - first_term(rank, count);
    void *a = placed(kind, (const char *)x + first, (size_t)own * size);
    void *b = y ? placed(kind, (const char *)y + first, (size_t)own * size) : NULL;
    double result;
    OK(y ? slv_dot(context, a, b, own, type, op, stream, &result)
         : slv_fold(context, a, own, type, op, stream, &result));
    release(kind, a);
    release(kind, b);
    return result;
}

TEST(device_arrays_fold_to_one_number, ANYWHERE)
{
    for (int64_t count = 1; count < 3000000; count = 37 * count + 1) {
        double *x = zeros(count, sizeof *x), sum = 0, squares = 0, least = INFINITY, most = -INFINITY;
        float *narrow = zeros(count, sizeof *narrow);
        for (int64_t i = 0; i < count; i++) {
            x[i] = narrow[i] = (float)(scramble(1, i) % 4000001) / 256 - 9000;
            sum += x[i];
            least = fmin(least, x[i]);
            most = fmax(most, x[i]);
        }
        const slv_memory kind = kinds[count % 2 ? 2 : rank % 3];
        ck_assert(fold_shared(x, NULL, count, SLV_F64, SLV_SUM, kind) == sum);
        ck_assert(fold_shared(narrow, NULL, count, SLV_F32, SLV_SUM, kind) == sum);
        ck_assert(fold_shared(narrow, NULL, count, SLV_F32, SLV_REPRODUCIBLE_SUM, kind) == sum);
        ck_assert(fold_shared(x, NULL, count, SLV_F64, SLV_MIN, kind) == least);
        ck_assert(fold_shared(narrow, NULL, count, SLV_F32, SLV_MAX, kind) == most);
        for (int64_t i = 0; i < count; i++)
            squares += x[i] * x[i];
        ck_assert_double_eq_tol(fold_shared(x, x, count, SLV_F64, SLV_SUM, kind) / squares, 1, 1e-10);
        free(narrow);
        free(x);
    }
}

/* The terms span 80 binary orders, and each has its opposite somewhere else, but for three. */
TEST(the_reproducible_sum_has_the_same_bits_anywhere, ANYWHERE)
{
    enum { HALF = 100003, N = 2 * HALF + 3 };
    double *x = zeros(N, sizeof *x), *y = zeros(N, sizeof *y), alone;
    slv_context_options options = slv_context_defaults();
    options.backend = "host";
    slv_context *serial;
    OK(slv_context_create_serial(&options, &serial));
    for (int shift = -1000; shift <= 900; shift += 950) {
        for (int64_t i = 0; i < HALF; i++) {
            x[i] = ldexp((double)(scramble(2, i) >> 11), (int)(scramble(3, i) % 80) - 53 + shift);
            x[HALF + i * 7 % HALF] = -x[i];
        }
        for (int i = 0; i < 3; i++)
            x[N - 1 - i] = ldexp(0.75, shift);
        for (int64_t i = 0; i < N; i++)
            y[i] = 0.1 + 1e-3 * (double)(i % 1000);
        ck_assert(fold_shared(x, NULL, N, SLV_F64, SLV_REPRODUCIBLE_SUM, SLV_MEMORY_DEVICE) ==
                  ldexp(2.25, shift));
        OK(slv_dot(serial, x, y, N, SLV_F64, SLV_REPRODUCIBLE_SUM, NULL, &alone));
        ck_assert(fold_shared(x, y, N, SLV_F64, SLV_REPRODUCIBLE_SUM, SLV_MEMORY_DEVICE) == alone);
        long double wide = 0;
        for (int64_t i = 0; i < N; i++)
            wide += x[i] * y[i];
        ck_assert_double_eq_tol(alone / (double)wide, 1, 1e-12);
    }
    OK(slv_context_destroy(serial));
    free(y);
    free(x);
}

/* Two huge terms cancel, and leave what survives of terms of every size below them. */
TEST(the_reproducible_sum_drops_the_same_digits_in_any_order, ANYWHERE)
{
    enum { N = 3000 };
    double x[N], turned[N];
    for (int top = -900; top < 1000; top += 211) {
        for (int i = 0; i < N; i++)
            x[i] = ldexp((double)(int64_t)scramble(4, i), top - 63 - 110 - (int)(scramble(5, i) % 60));
        x[0] = -(x[1] = ldexp(1, top));
        for (int i = 0; i < N; i++)
            turned[i] = x[(7 * i + 1000) % N];
        const double sum = fold_shared(x, NULL, N, SLV_F64, SLV_REPRODUCIBLE_SUM, SLV_MEMORY_DEVICE);
        ck_assert(sum != 0 &&
                  sum == fold_shared(turned, NULL, N, SLV_F64, SLV_REPRODUCIBLE_SUM, SLV_MEMORY_HOST));
        const double without_the_huge = fold_shared(x + 2, NULL, N - 2, SLV_F64, SLV_SUM, SLV_MEMORY_HOST);
        ck_assert_double_le(fabs(sum - without_the_huge), N * ldexp(1, top - 124));
    }
}

TEST(folds_take_no_terms_and_odd_ones, ANYWHERE)
{
    static const struct {
        double terms[3];
        int64_t count;
        double sum, least;
    } cases[] = {
        {{0}, 0, 0, INFINITY},
        {{0, 0, 0}, 3, 0, 0},
        {{1, NAN, 2}, 3, NAN, NAN},
        {{1, -INFINITY, 2}, 3, -INFINITY, -INFINITY},
        {{INFINITY, 1, -INFINITY}, 3, NAN, -INFINITY},
        {{1, 0x1p-53, 0x1p-120}, 3, 1 + 0x1p-52, 0x1p-120}, /* Just above a tie, and just below one. */
        {{1 + 0x1p-52, 0x1p-53, -0x1p-120}, 3, 1 + 0x1p-52, -0x1p-120},
        {{DBL_MAX, DBL_MAX, -DBL_MAX}, 3, DBL_MAX, -DBL_MAX},
        {{DBL_TRUE_MIN, DBL_TRUE_MIN, DBL_TRUE_MIN}, 3, 3 * DBL_TRUE_MIN, DBL_TRUE_MIN},
    };
    for (int c = 0; c < COUNT(cases); c++) {
        const double sum = fold_shared(cases[c].terms, NULL, cases[c].count, SLV_F64, SLV_REPRODUCIBLE_SUM,
                                       SLV_MEMORY_DEVICE);
        const double least =
            fold_shared(cases[c].terms, NULL, cases[c].count, SLV_F64, SLV_MIN, SLV_MEMORY_DEVICE);
        REQUIRE(isnan(cases[c].sum) ? isnan(sum) : sum == cases[c].sum, "case %d has the sum %g", c, sum);
        REQUIRE(isnan(cases[c].least) ? isnan(least) : least == cases[c].least, "case %d has the least %g", c,
                least);
    }
}

TEST(a_subgroup_needs_only_its_members_and_inherits_the_settings, ANYWHERE)
{
    renew_context("SELVAGE_TIMEOUT", "42");
    int members[64] = {0}, count = 0;
    for (int r = nranks - 1; r >= 0; r -= 2)
        members[count++] = r;
    slv_context *some = NULL, *copy;
    REFUSED(slv_context_subgroup(context, (int[]){rank, rank}, 2, &some), SLV_ERR_ARGUMENT, "twice");
    if ((nranks - 1 - rank) % 2) {
        REFUSED(slv_context_subgroup(context, members, count, &some), SLV_ERR_ARGUMENT, "only members");
    } else {
        OK(slv_context_subgroup(context, members, count, &some));
        const slv_context_info *info = slv_context_describe(some);
        ck_assert(info->nranks == count && members[info->rank] == rank && info->timeout == 42);
        int64_t least;
        OK(slv_reduce_i64(some, rank, SLV_MIN, &least));
        ck_assert_int_eq(least, members[count - 1]);
        OK(slv_context_destroy(some));
    }

    OK(slv_context_duplicate(context, &copy));
    ck_assert_ptr_eq(slv_context_device(copy), device);
    slv_context *original = context;
    ring first = ring_open(NULL, BOTH_WAYS, 8, 1);
    context = copy;
    ring second = ring_open(NULL, BOTH_WAYS, 8, 1);
    context = original;
    ring_step(&second, 0);
    ring_step(&first, 0);
    ring_close(&second);
    ring_close(&first);
    OK(slv_context_destroy(copy));
}
