/* The order of a packer's launches. */
#include "harness.h"

enum { FIELDS = 3, LISTS = 5, CELLS = 64 };

/* The second pack finds its table of pointers already uploaded, but by a stream that has not got that far. */
TEST(a_pack_on_another_stream_follows_the_upload_of_its_pointers, GRAPHS)
{
    const int64_t source = 0, destination = 1;
    const slv_list send = {rank, 0, slv_indices64(&source, 1)},
                   receive = {rank, 0, slv_indices64(&destination, 1)};
    slv_lists_spec spec = slv_lists_spec_for(2);
    spec.sends = &send, spec.recvs = &receive;
    spec.nsends = spec.nrecvs = 1;
    slv_pattern *pattern;
    slv_packer *packer;
    slv_stream *other;
    OK(slv_pattern_lists(context, &spec, &pattern));
    const slv_group group = slv_group_of(pattern, SLV_I64, FIELDS);
    OK(slv_packer_create(&group, 1, SLV_MEMORY_DEVICE, &packer));
    OK(slv_stream_create(device, SLV_PRIORITY_NORMAL, &other));
    int64_t values[CELLS], packed[FIELDS];
    for (int i = 0; i < CELLS; i++)
        values[i] = i;
    int64_t *field = placed(SLV_MEMORY_DEVICE, values, sizeof values);
    void *buffers[2] = {allocate(SLV_MEMORY_DEVICE, slv_packer_describe(packer)->bytes[SLV_SEND]),
                        allocate(SLV_MEMORY_DEVICE, slv_packer_describe(packer)->bytes[SLV_SEND])};

    /* The last list replaces the first in a table, so a launch that comes too early packs the first again. */
    for (int64_t list = 0; list < LISTS; list++) {
        const int64_t *pointers[FIELDS] = {field + 10 * list, field + 10 * list + 2, field + 10 * list + 7};
        OK(slv_stream_sync(stream));
        delay_stream(stream, 2000);
        OK(slv_pack(packer, (slv_fields[]){slv_listed(pointers)}, buffers[0], stream));
        if (list == LISTS - 1)
            OK(slv_pack(packer, (slv_fields[]){slv_listed(pointers)}, buffers[1], other));
    }
    OK(slv_stream_sync(other));
    copy_now(packed, buffers[1], sizeof packed);
    REQUIRE(packed[0] == 40 && packed[1] == 42 && packed[2] == 47, "the pack read from cell %" PRId64,
            packed[0]);

    slv_packer_destroy(packer);
    slv_pattern_destroy(pattern);
    OK(slv_stream_destroy(other));
    release(SLV_MEMORY_DEVICE, buffers[1]);
    release(SLV_MEMORY_DEVICE, buffers[0]);
    release(SLV_MEMORY_DEVICE, field);
}
