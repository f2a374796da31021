/* Explicit lists, and packing without a transport. */
#include "context/context.h"
#include "harness.h"

#include "comm/sparse_exchange.h"

static int right(void)
{
    return (rank + 1) % nranks;
}

static int left(void)
{
    return (rank + nranks - 1) % nranks;
}

static slv_status build(int64_t extent, const slv_list *sends, int nsends, const slv_list *recvs, int nrecvs,
                        slv_pattern **pattern)
{
    slv_lists_spec spec = slv_lists_spec_for(extent);
    spec.sends = sends;
    spec.nsends = nsends;
    spec.recvs = recvs;
    spec.nrecvs = nrecvs;
    return slv_pattern_lists(context, &spec, pattern);
}

/* Key 5 takes offsets 2, 0, 1 to 6, nowhere, 4; key -1 takes offset 3 to 7. */
static slv_pattern *keyed_pattern(void)
{
    static const int32_t from[] = {2, 0, 1}, last[] = {7};
    static const int64_t to[] = {6, -1, 4}, third[] = {3};
    const slv_list sends[] = {{right(), 5, slv_indices32(from, 3)},
                              {MPI_PROC_NULL, 0, slv_indices32(from, 3)},
                              {right(), -1, slv_indices64(third, 1)}};
    const slv_list recvs[] = {{left(), -1, slv_indices32(last, 1)}, {left(), 5, slv_indices64(to, 3)}};
    slv_pattern *pattern;
    OK(build(8, sends, 3, recvs, 2, &pattern));
    return pattern;
}

TEST(lists_meet_by_key_and_dropped_elements_never_travel, ANYWHERE)
{
    slv_pattern *pattern = keyed_pattern();
    const slv_pattern_info *info = slv_pattern_describe(pattern);
    ck_assert(info->count[SLV_SEND] == 3 && info->count[SLV_RECV] == 3 && info->disjoint);
    FOR_EACH_TRANSPORT (transport) {
        int32_t values[8], *field = allocate(SLV_MEMORY_DEVICE, sizeof values), mine = 10 * rank,
                           theirs = 10 * left();
        for (int i = 0; i < 8; i++)
            values[i] = mine + i;
        copy_now(field, values, sizeof values);
        slv_plan *plan = plan_on(transport, pattern, SLV_I32, 1);
        ck_assert_uint_eq(slv_plan_describe(plan)->bytes[SLV_SEND], 3 * sizeof(int32_t));
        OK(slv_exchange(plan, slv_field(field), NULL));
        copy_now(values, field, sizeof values);
        const int32_t expected[] = {mine,       mine + 1, mine + 2,   mine + 3,
                                    theirs + 1, mine + 5, theirs + 2, theirs + 3};
        ck_assert_mem_eq(values, expected, sizeof values);
        OK(slv_plan_destroy(plan));
        OK(slv_free(device, field));
    }
    slv_pattern_destroy(pattern);
}

static void carry_by_hand(const slv_packer *packer, char *const *buffers)
{
    MPI_Request requests[4];
    int count = 0;
    const slv_message *message;
    for (int i = 0; (message = slv_packer_message(packer, i)); i++) {
        MPI_Irecv(buffers[SLV_RECV] + message->offset[SLV_RECV], (int)message->bytes[SLV_RECV], MPI_BYTE,
                  message->peer, 0, MPI_COMM_WORLD, &requests[count++]);
        MPI_Isend(buffers[SLV_SEND] + message->offset[SLV_SEND], (int)message->bytes[SLV_SEND], MPI_BYTE,
                  message->peer, 0, MPI_COMM_WORLD, &requests[count++]);
    }
    OK(slvi_comm_wait(&context->comm, count, requests));
}

TEST(pack_and_unpack_work_alone_with_the_documented_layout, ANYWHERE)
{
    slv_pattern *pattern = keyed_pattern();
    const slv_group groups[] = {slv_group_of(pattern, SLV_U8, 1), slv_group_of(pattern, SLV_F64, 2)};
    slv_packer *packer;
    OK(slv_packer_create(groups, 2, SLV_MEMORY_DEVICE, &packer));
    struct {
        double doubles[2][8];
        uint8_t bytes[8];
    } host, *fields = allocate(SLV_MEMORY_DEVICE, sizeof host);
    for (int i = 0; i < 16; i++) {
        host.doubles[i / 8][i % 8] = 100 * rank + i;
        host.bytes[i % 8] = (uint8_t)(8 * rank + i % 8);
    }
    copy_now(fields, &host, sizeof host);
    const slv_fields where[] = {slv_field(fields->bytes), slv_strided(fields->doubles, 8)};
    char *buffers[2];
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        buffers[way] = allocate(SLV_MEMORY_PINNED, slv_packer_describe(packer)->bytes[way]);
    OK(slv_pack(packer, where, buffers[SLV_SEND], stream));
    OK(slv_stream_sync(stream));

    int index = 0;
    while (slv_packer_message(packer, index)->peer != right())
        index++;
    int64_t offsets[3];
    OK(slv_pattern_offsets(pattern, index, SLV_SEND, offsets));
    ck_assert(offsets[0] == 3 && offsets[1] == 2 && offsets[2] == 1);
    const char *message = buffers[SLV_SEND] + slv_packer_message(packer, index)->offset[SLV_SEND];
    for (int i = 0; i < 6; i++) {
        ck_assert_int_eq(message[i % 3], 8 * (int64_t)rank + offsets[i % 3]);
        ck_assert_double_eq(((const double *)(message + 16))[i], host.doubles[i / 3][offsets[i % 3]]);
    }

    carry_by_hand(packer, buffers);
    OK(slv_unpack(packer, buffers[SLV_RECV], where, stream));
    copy_now(&host, fields, sizeof host);
    ck_assert_int_eq(host.bytes[7], 8 * left() + 3);
    ck_assert_double_eq(host.doubles[0][6], 100 * left() + 2);
    ck_assert_double_eq(host.doubles[1][4], 100 * left() + 9);
    ck_assert_double_eq(host.doubles[1][5], 100 * rank + 13);
    slv_packer_destroy(packer);
    slv_pattern_destroy(pattern);
    OK(slv_free(device, buffers[SLV_SEND]));
    OK(slv_free(device, buffers[SLV_RECV]));
    OK(slv_free(device, fields));
}

/* Sends elements 0 to n - 1 of each field to the right, where they land backwards at n to 2n - 1. */
static void send_many(const char *transport, int64_t n, int64_t nfields)
{
    int64_t *offsets = zeros(2 * n, sizeof *offsets), *values = zeros(2 * n, sizeof *values);
    for (int64_t i = 0; i < n; i++) {
        offsets[i] = i;
        offsets[n + i] = 2 * n - 1 - i;
    }
    slv_list send = {right(), 0, slv_indices64(offsets, n)},
             recv = {left(), 0, slv_indices64(offsets + n, n)};
    slv_pattern *pattern;
    OK(build(2 * n, &send, 1, &recv, 1, &pattern));
    slv_plan *plan = plan_on(transport, pattern, SLV_I64, nfields);
    const size_t bytes = (size_t)n * sizeof *values;
    int64_t *fields = allocate(SLV_MEMORY_DEVICE, 2 * bytes * (size_t)nfields);
    for (int64_t field = 0; field < nfields; field++) {
        for (int64_t i = 0; i < n; i++)
            values[i] = (field * n + i) * nranks + rank;
        copy_now(fields + 2 * n * field, values, bytes);
    }
    OK(slv_exchange(plan, slv_strided(fields, 2 * n), stream));
    for (int64_t field = 0; field < nfields; field++) {
        copy_now(values, fields + 2 * n * field + n, bytes);
        for (int64_t i = 0; i < n; i++)
            REQUIRE(values[n - 1 - i] == (field * n + i) * nranks + left(), "%s: element %" PRId64, transport,
                    i);
    }
    OK(slv_plan_destroy(plan));
    OK(slv_free(device, fields));
    slv_pattern_destroy(pattern);
    free(values);
    free(offsets);
}

TEST(a_list_longer_than_any_fixed_launch, ANYWHERE)
{
    send_many("peer,staged", 524288 + 77, 1);
}

TEST(a_message_longer_than_mpi_can_count_goes_in_parts, PEERS)
{
    renew_context("SELVAGE_TEST_MESSAGE_BYTES", "10000");
    const long before = spy_seen.messages;
    send_many("staged", 5000, 3);
    ck_assert_int_eq(spy_seen.messages - before, 24);
    if (slv_context_describe(context)->gpu_aware)
        send_many("direct", 5000, 3);
}

/* Needs 9 GB a rank. */
TEST(a_message_over_two_gibibytes, PEERS | BY_NAME)
{
    FOR_EACH_TRANSPORT (transport) {
        send_many(transport, 1 << 20, 260);
        renew_context(NULL, NULL);
    }
}

TEST(offsets_beyond_32_bits, ANYWHERE)
{
    /* On the host only the pages that are touched take memory. */
    const bool on_gpu = backend_is("hip");
    const int64_t far = (INT64_C(1) << 32) + 5, near = 3;
    slv_list send = {right(), 0, slv_indices64(&far, 1)}, recv = {left(), 0, slv_indices64(&near, 1)};
    slv_pattern *pattern;
    OK(build(far + 1, &send, 1, &recv, 1, &pattern));
    slv_group group = slv_group_of(pattern, SLV_U8, 1);
    slv_plan_options options = slv_plan_defaults();
    options.memory = on_gpu ? SLV_MEMORY_DEVICE : SLV_MEMORY_HOST;
    slv_plan *plan;
    OK(slv_plan_create_groups(&group, 1, &options, &plan));
    uint8_t *field = on_gpu ? allocate(SLV_MEMORY_DEVICE, (size_t)far + 1) : malloc((size_t)far + 1);
    uint8_t value = (uint8_t)(40 + rank);
    copy_now(field + far, &value, 1);
    OK(slv_exchange(plan, slv_field(field), stream));
    copy_now(&value, field + near, 1);
    ck_assert_int_eq(value, 40 + left());
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
    if (on_gpu)
        OK(slv_free(device, field));
    else
        free(field);
}

TEST(a_bad_list_on_one_rank_is_refused_on_all, ANYWHERE)
{
    static const int32_t good[] = {0, 1}, ghosts[] = {2, 3}, outside[] = {0, 4}, negative[] = {0, -1},
                         twice[] = {2, 2};
    const slv_list send = {right(), 7, slv_indices32(good, 2)}, recv = {left(), 7, slv_indices32(ghosts, 2)};
    const struct {
        slv_list send, recv;
        slv_status status;
        const char *words;
    } cases[] = {
        {{right(), 7, slv_indices32(good, 1)}, recv, SLV_ERR_MISMATCH, "with key 7, which expects 2"},
        {{right(), 8, slv_indices32(good, 2)}, recv, SLV_ERR_MISMATCH, "which expects"},
        {{right(), 7, slv_indices32(good, 0)}, recv, SLV_ERR_MISMATCH, "sends 0 elements"},
        {{nranks, 7, slv_indices32(good, 2)}, recv, SLV_ERR_ARGUMENT, "but the ranks are 0 to"},
        {{right(), 7, slv_indices32(outside, 2)}, recv, SLV_ERR_ARGUMENT, "entry 1 of send list 0 is 4"},
        {{right(), 7, slv_indices32(negative, 2)}, recv, SLV_ERR_ARGUMENT, "is -1, outside the extent"},
        {{right(), 7, slv_indices32(NULL, 2)}, recv, SLV_ERR_ARGUMENT, "send list 0 is NULL"},
        {{right(), 7, slv_indices32(good, INT64_MAX)}, recv, SLV_ERR_LIMIT, "the limit is"},
        {send, {left(), 7, slv_indices32(outside, 2)}, SLV_ERR_ARGUMENT, "receive list 0 is 4"},
        {send, {left(), 7, slv_indices32(twice, 2)}, SLV_ERR_ARGUMENT, "offset 2 is written twice"},
    };
    const bool culprit = rank == nranks - 1;
    slv_pattern *pattern = NULL;
    for (int i = 0; i < COUNT(cases); i++) {
        NOTE("case %d", i);
        REFUSED(build(4, culprit ? &cases[i].send : &send, 1, culprit ? &cases[i].recv : &recv, 1, &pattern),
                cases[i].status, cases[i].words);
    }
    const slv_list same_key[] = {send, send};
    REFUSED(build(4, same_key, 1 + culprit, &recv, 1, &pattern), SLV_ERR_ARGUMENT, "have key 7");
    ck_assert_ptr_null(pattern);
}

static bool writes_to(int from, int to, int round)
{
    return scramble(scramble((uint64_t)from, to), round) % 3 == 0;
}

TEST(back_to_back_sparse_rounds_never_mix, ANYWHERE)
{
    slvi_comm comm;
    OK(slvi_comm_init(MPI_COMM_WORLD, &comm));
    for (int round = 0; round < 40; round++) {
        slvi_messages out = {0}, in = {0};
        for (int to = 0; to < nranks; to++) {
            int *text;
            if (!writes_to(rank, to, round))
                continue;
            OK(slvi_messages_add(&out, to, (1 + round) * (int64_t)sizeof *text, &text));
            text[round] = 100 * round + rank;
        }
        pause_for(round % nranks == rank ? 500 : 0);
        OK(slvi_sparse_exchange(&comm, SLV_OK, &out, &in));
        int count = 0;
        for (int from = 0; from < nranks; from++)
            if (writes_to(from, rank, round)) {
                REQUIRE(count < in.count, "round %d: nothing from rank %d", round, from);
                ck_assert_int_eq(((int *)in.items[count++].data)[round], 100 * round + from);
            }
        ck_assert_int_eq(in.count, count);
        slvi_messages_free(&in);
        slvi_messages_free(&out);
    }
    slvi_comm_free(&comm);
}
