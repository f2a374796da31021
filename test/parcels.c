/* Gather, scatter and sparse messages. */
#include "harness.h"

enum { MOST_BYTES = 300 };

static const slv_memory kinds[] = {SLV_MEMORY_HOST, SLV_MEMORY_PINNED, SLV_MEMORY_DEVICE};

static uint64_t code_of(int from, int to, int round)
{
    return scramble((uint64_t)from << 40 | (uint64_t)to << 20, round);
}

static size_t size_of(int from, int to, int round)
{
    return code_of(from, to, round) % 4 ? code_of(from, to, round) / 4 % MOST_BYTES : 0;
}

static bool writes(int from, int to, int round)
{
    return code_of(from, to, round) >> 63;
}

static size_t compose(int from, int to, int round, uint8_t *text)
{
    for (size_t i = 0; i < size_of(from, to, round); i++)
        text[i] = (uint8_t)scramble(code_of(from, to, round), (int64_t)i);
    return size_of(from, to, round);
}

/* Checks an inbox against its senders' texts for rank `to`, and destroys it. */
static void expect(slv_inbox *inbox, const int *senders, int count, int to, int round, slv_memory kind)
{
    const slv_inbox_info *info = slv_inbox_describe(inbox);
    ck_assert_int_eq(info->nparcels, count);
    size_t at = 0;
    for (int i = 0; i < count; i++) {
        uint8_t expected[MOST_BYTES], found[MOST_BYTES];
        const slv_parcel *parcel = &info->parcels[i];
        ck_assert_int_eq(parcel->rank, senders[i]);
        ck_assert_uint_eq(parcel->bytes, compose(senders[i], to, round, expected));
        ck_assert_uint_eq((uintptr_t)parcel->data, (uintptr_t)info->data + at);
        copy_now(found, parcel->data, parcel->bytes);
        ck_assert(memcmp(found, expected, parcel->bytes) == 0);
        at += parcel->bytes;
    }
    ck_assert_uint_eq(info->bytes, at);
    slv_memory found;
    OK(slv_memory_of(device, info->data, &found));
    ck_assert(at == 0 || backend_is("host") || found == kind);
    slv_inbox_destroy(inbox);
}

TEST(sparse_rounds_with_changing_partners_and_a_slow_rank_never_mix, ANYWHERE)
{
    renew_context("SELVAGE_TEST_MESSAGE_BYTES", "128");
    for (int round = 0; round < 40; round++) {
        static uint8_t texts[64][MOST_BYTES];
        slv_parcel parcels[64];
        int receivers[64], senders[64] = {0}, nparcels = 0, nsenders = 0;
        for (int other = nranks - 1; other >= 0; other--)
            if (writes(rank, other, round)) {
                const size_t bytes = compose(rank, other, round, texts[other]);
                receivers[nparcels] = other;
                parcels[nparcels++] =
                    (slv_parcel){other, placed(kinds[(other + round) % 3], texts[other], bytes), bytes};
            }
        for (int other = 0; other < nranks; other++)
            if (writes(other, rank, round))
                senders[nsenders++] = other;
        slv_inbox *found, *inbox;
        pause_for(round % nranks == rank ? 500 : 0);
        receivers[nparcels] = MPI_PROC_NULL;
        OK(slv_find_senders(context, receivers, nparcels + 1, &found));
        OK(slv_deliver(context, parcels, nparcels, kinds[round / 3 % 3], stream, &inbox));
        ck_assert_int_eq(slv_inbox_describe(found)->nparcels, nsenders);
        for (int i = 0; i < nsenders; i++)
            ck_assert_int_eq(slv_inbox_describe(found)->parcels[i].rank, senders[i]);
        slv_inbox_destroy(found);
        expect(inbox, senders, nsenders, rank, round, kinds[round / 3 % 3]);
        for (int i = 0; i < nparcels; i++)
            release(kinds[(parcels[i].rank + round) % 3], (void *)parcels[i].data);
    }
}

TEST(sizes_that_differ_by_rank_gather_and_scatter, ANYWHERE)
{
    int everyone[64] = {0};
    for (int r = 0; r < nranks; r++)
        everyone[r] = r;
    for (int round = 0; round < 18; round++) {
        if (round == 9)
            renew_context("SELVAGE_TEST_MESSAGE_BYTES", "100");
        const int root = round % nranks;
        const slv_memory from = kinds[(round + rank) % 3], to = kinds[round / 3 % 3];
        uint8_t text[64 * MOST_BYTES];
        size_t sizes[64], bytes = compose(rank, root, round, text);
        slv_inbox *inbox;
        void *data = placed(from, text, bytes);
        OK(slv_gather(context, data, bytes, root, to, stream, &inbox));
        expect(inbox, everyone, rank == root ? nranks : 0, root, round, to);
        OK(slv_allgather(context, data, bytes, to, stream, &inbox));
        expect(inbox, everyone, nranks, root, round, to);
        release(from, data);

        bytes = 0;
        for (int r = 0; rank == root && r < nranks; r++)
            bytes += sizes[r] = compose(root, r, round, text + bytes);
        data = placed(from, text, bytes);
        OK(slv_scatter(context, data, rank == root ? sizes : NULL, root, to, stream, &inbox));
        expect(inbox, &root, 1, rank, round, to);
        release(from, data);
    }
}

TEST(a_bad_parcel_on_one_rank_is_refused_on_all, ANYWHERE)
{
    const bool culprit = rank == nranks - 1;
    const slv_parcel bad[] = {{nranks, "", 1}, {0, NULL, 1}, {0, "", SIZE_MAX}, {0, "", 1}, {0, "", 1}};
    slv_inbox *inbox = NULL;
    REFUSED(slv_deliver(context, bad, culprit, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_ARGUMENT,
            "but the ranks are");
    REFUSED(slv_deliver(context, bad + 1, culprit, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_ARGUMENT,
            "data is NULL");
    REFUSED(slv_deliver(context, bad + 2, culprit, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_LIMIT, "overflow");
    REFUSED(slv_deliver(context, bad + 3, 1 + culprit, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_ARGUMENT,
            "twice");
    REFUSED(slv_allgather(context, culprit ? NULL : "", 1, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_ARGUMENT,
            "is NULL");
    REFUSED(slv_scatter(context, "", NULL, 0, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_ARGUMENT,
            "bytes is NULL");
    if (nranks > 1)
        REFUSED(slv_gather(context, "", 1, culprit, SLV_MEMORY_HOST, NULL, &inbox), SLV_ERR_MISMATCH,
                "the root");
    ck_assert_ptr_null(inbox);
}

TEST(a_gather_of_more_than_two_gibibytes, BY_NAME)
{
    const size_t words = (UINT64_C(9) << 25) / (size_t)nranks;
    uint64_t *own = zeros((int64_t)words, sizeof *own);
    for (size_t i = 0; i < words; i += 4099)
        own[i] = (size_t)rank * words + i;
    for (int to_all = 0; to_all < 2; to_all++) {
        slv_inbox *inbox;
        OK(to_all ? slv_allgather(context, own, words * sizeof *own, SLV_MEMORY_HOST, NULL, &inbox)
                  : slv_gather(context, own, words * sizeof *own, 0, SLV_MEMORY_HOST, NULL, &inbox));
        const slv_inbox_info *info = slv_inbox_describe(inbox);
        ck_assert(rank != 0 || info->bytes > INT32_MAX);
        for (size_t r = 0; r < (size_t)info->nparcels; r++)
            for (size_t i = 0; i < words; i += 4099)
                REQUIRE(((const uint64_t *)info->data)[r * words + i] == r * words + i,
                        "word %zu of rank %zu", i, r);
        slv_inbox_destroy(inbox);
    }
    free(own);
}
