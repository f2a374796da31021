/* Patterns from global indices. */
#include "harness.h"

enum { EACH = 300, NEEDED = 500 };

typedef enum numbering { RANGES, SCRAMBLED, MIXED } numbering;

static int64_t count_on(int of_rank)
{
    return of_rank == 1 ? 0 : EACH - 7 * of_rank;
}

/* Ranges fall as ranks rise, with gaps between, and pass from positive to negative. */
static int64_t index_of(numbering how, int of_rank, int64_t place)
{
    return how == SCRAMBLED ? (int64_t)scramble((uint64_t)of_rank << 32, place)
                            : (1 - of_rank) * (INT64_C(1) << 59) - 100 + place;
}

static void pick(int of_rank, int i, bool in_order, int *owner, int64_t *place)
{
    const uint64_t code = scramble((uint64_t)of_rank << 20, i);
    *owner = in_order ? i * nranks / NEEDED : (int)(code % (uint64_t)nranks);
    *owner -= count_on(*owner) == 0;
    *place = (int64_t)(code >> 8) % count_on(*owner);
}

static double value_of(int64_t index, int64_t component)
{
    return (double)(scramble((uint64_t)index, component) >> 44);
}

static slv_pattern *make_pattern(numbering how, int block, bool apart, int64_t *owned, int64_t *needed)
{
    for (int64_t i = 0; i < count_on(rank); i++)
        owned[i] = index_of(how, rank, i);
    for (int i = 0; i < NEEDED; i++) {
        int owner;
        int64_t place;
        pick(rank, i, apart, &owner, &place);
        needed[i] = index_of(how, owner, place);
    }
    const slv_indices ghosts = slv_indices64(needed, NEEDED);
    slv_ghosts_spec spec = how == RANGES || (how == MIXED && rank > 0)
                               ? slv_ghosts_spec_for_range(index_of(how, rank, 0), count_on(rank), ghosts)
                               : slv_ghosts_spec_for(slv_indices64(owned, count_on(rank)), ghosts);
    spec.block = block;
    spec.ghosts_apart = apart;
    slv_pattern *pattern;
    OK(slv_pattern_ghosts(context, &spec, &pattern));
    return pattern;
}

static void go_there_and_back(numbering how, int block, bool apart)
{
    int64_t owned[EACH], needed[NEEDED], images[EACH] = {0};
    const int64_t nowned = count_on(rank) * block, count = nowned + (int64_t)NEEDED * block;
    slv_pattern *pattern = make_pattern(how, block, apart, owned, needed);
    ck_assert_int_eq(slv_pattern_describe(pattern)->extent[SLV_RECV], count - apart * nowned);
    slv_group group = slv_group_of(pattern, SLV_F64, 1);
    group.wire = how == MIXED ? SLV_F32 : 0;
    slv_plan *plan, *reverse;
    OK(slv_plan_create_groups(&group, 1, NULL, &plan));
    OK(slv_plan_reverse(plan, SLV_SUM, &reverse));
    OK(slv_plan_verify(reverse));
    double *values = zeros(count, sizeof *values);
    for (int64_t i = 0; i < nowned; i++)
        values[i] = value_of(owned[i / block], i % block);
    double *field = placed(SLV_MEMORY_DEVICE, values, (size_t)count * sizeof *values);
    const slv_fields owners = slv_field(field), ghosts = slv_field(field + apart * nowned);
    if (apart && nowned > 0)
        REFUSED(slv_exchange(plan, owners, stream), SLV_ERR_ARGUMENT, "has its ghosts apart");
    OK(slv_exchange_groups(plan, &owners, &ghosts, stream));
    OK(slv_exchange_groups(reverse, &ghosts, &owners, stream));
    copy_now(values, field, (size_t)count * sizeof *values);
    for (int i = 0; i < nranks * NEEDED; i++) {
        int owner;
        int64_t place;
        pick(i / NEEDED, i % NEEDED, apart, &owner, &place);
        images[place] += owner == rank;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = i / block;
        const double expected = i < nowned ? (double)(1 + images[at]) * value_of(owned[at], i % block)
                                           : value_of(needed[at - count_on(rank)], i % block);
        REQUIRE(values[i] == expected, "offset %" PRId64 " has %g, not %g", i, values[i], expected);
    }
    release(SLV_MEMORY_DEVICE, field);
    free(values);
    OK(slv_plan_destroy(reverse));
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
}

TEST(ghosts_get_their_owners_values_and_give_theirs_back, ANYWHERE)
{
    for (numbering how = RANGES; how <= MIXED; how++)
        for (int block = 1; block <= 4; block++) {
            NOTE("numbering %d, block %d", how, block);
            go_there_and_back(how, block, (block + how) % 2);
        }
}

static slv_status try_ghosts(slv_ghosts_spec spec)
{
    slv_pattern *pattern = NULL;
    const slv_status status = slv_pattern_ghosts(context, &spec, &pattern);
    ck_assert((status == SLV_OK) == (pattern != NULL));
    slv_pattern_destroy(pattern);
    return status;
}

TEST(an_index_with_no_owner_or_with_two_is_named, ANYWHERE)
{
    const bool culprit = rank == nranks - 1;
    const int32_t owned[] = {10 * rank, 10 * rank + 1, 1}, missing[] = {0, 5, -3};
    const slv_indices none = slv_indices32(NULL, 0), two = slv_indices32(owned, 2);
    REFUSED(try_ghosts(slv_ghosts_spec_for(two, slv_indices32(missing, 1 + culprit))), SLV_ERR_ARGUMENT,
            "index 5 is needed (entry 1), but no rank owns it");
    REFUSED(try_ghosts(slv_ghosts_spec_for_range(owned[0], 2, slv_indices32(missing, 1 + culprit))),
            SLV_ERR_ARGUMENT, "index 5 is needed");
    REFUSED(try_ghosts(slv_ghosts_spec_for_range(owned[0], 2, slv_indices32(missing + 2, culprit))),
            SLV_ERR_ARGUMENT, "index -3 is needed");
    REFUSED(try_ghosts(slv_ghosts_spec_for(none, slv_indices32(missing, culprit))), SLV_ERR_ARGUMENT,
            "index 0 is needed");
    REFUSED(try_ghosts(slv_ghosts_spec_for(slv_indices32(owned, 2 + culprit), none)), SLV_ERR_ARGUMENT,
            nranks > 1 ? "index 1 is owned by both rank 0 and rank" : "rank 0 owns index 1 twice");
    REFUSED(try_ghosts(slv_ghosts_spec_for_range(culprit ? INT64_MAX : 0, 2, none)), SLV_ERR_ARGUMENT,
            "no range has");
    OK(try_ghosts(slv_ghosts_spec_for(none, none)));
    OK(try_ghosts(
        slv_ghosts_spec_for_range((int64_t)rank << 40, INT64_C(1) << 40, slv_indices32(missing, 2))));
}

TEST(ranks_that_disagree_on_owners_or_on_the_block_are_refused, PEERS)
{
    const int32_t owned[] = {10 * rank, 10 * rank + 1};
    const slv_indices two = slv_indices32(owned, 2), none = slv_indices32(NULL, 0);
    const bool culprit = rank == nranks - 1;
    REFUSED(try_ghosts(slv_ghosts_spec_for_range(owned[0], rank ? 10 : 11, none)), SLV_ERR_ARGUMENT,
            "index 10 is owned by both rank 0 and rank 1");
    slv_ghosts_spec spec = slv_ghosts_spec_for(two, none);
    spec.block += culprit;
    REFUSED(try_ghosts(spec), SLV_ERR_MISMATCH, "the block: from 1 to 2");
}
