#include "pattern/draft.h"

static void name_key(int key, char *text, size_t size)
{
    slvi_append(text, size, "key %d", key);
}

static slv_status add_list(slvi_draft *draft, slv_way way, const slv_list *list, int index)
{
    const char *what = way == SLV_SEND ? "send list" : "receive list";
    if (list->peer == MPI_PROC_NULL)
        return SLV_OK;
    SLVI_TRY(slvi_check_peer(draft->context, list->peer, what, index));
    SLVI_TRY(slvi_check_indices(list->offsets, what, index));
    if (list->offsets.count == 0)
        return SLV_OK;
    int64_t *offsets;
    SLVI_TRY(slvi_draft_list(draft, (slvi_address){way, list->peer, .key = list->key}, list->offsets.count,
                             &offsets));
    for (int64_t i = 0; i < list->offsets.count; i++) {
        offsets[i] = slvi_index_at(list->offsets, i);
        if (offsets[i] >= draft->extent[way] || (offsets[i] < 0 && way == SLV_SEND))
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "entry %" PRId64 " of %s %d is %" PRId64 ", outside the extent of %" PRId64, i,
                             what, index, offsets[i], draft->extent[way]);
    }
    return SLV_OK;
}

static slv_status add_lists(slvi_draft *draft, const slv_lists_spec *given)
{
    slv_lists_spec spec;
    SLVI_TRY(slvi_read_sized(given, "slv_lists_spec", sizeof spec, &spec));
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        const slv_list *lists = way == SLV_SEND ? spec.sends : spec.recvs;
        int count = way == SLV_SEND ? spec.nsends : spec.nrecvs;
        if (count < 0 || (count > 0 && !lists))
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "the spec has %d %s lists at %p", count,
                             way == SLV_SEND ? "send" : "receive", (const void *)lists);
        if (spec.extent[way] < 0 || spec.extent[way] >= SLVI_MAX_BYTES)
            return SLVI_FAIL(SLV_ERR_LIMIT, "an extent of %" PRId64 " is not between 0 and 2^56",
                             spec.extent[way]);
        draft->extent[way] = spec.extent[way];
        for (int i = 0; i < count; i++)
            SLVI_TRY(add_list(draft, way, &lists[i], i));
    }
    return SLV_OK;
}

slv_status slv_pattern_lists(slv_context *context, const slv_lists_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(context);
    slvi_draft draft = {.context = context, .listed = true, .name_key = name_key};
    return slvi_draft_finish(&draft, add_lists(&draft, spec), pattern);
}
