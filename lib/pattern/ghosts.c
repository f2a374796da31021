/* Each rank finds its ghosts' owners, and tells each of them the places that it needs. */
#include "pattern/directory.h"
#include "pattern/draft.h"

typedef struct builder {
    slv_ghosts_spec spec;
    slvi_draft draft;
    slvi_owner *owners;
    int64_t *ranks, *order;
    slvi_messages wanted, asked;
} builder;

static slv_status read_spec(builder *work, const slv_ghosts_spec *given)
{
    slv_ghosts_spec *spec = &work->spec;
    SLVI_TRY(slvi_read_sized(given, "slv_ghosts_spec", sizeof *spec, spec));
    const int rank = work->draft.context->comm.rank;
    SLVI_TRY(slvi_check_indices(spec->needed, "`needed` on rank", rank));
    if (!spec->is_range)
        SLVI_TRY(slvi_check_indices(spec->owned, "`owned` on rank", rank));
    int64_t last;
    if (spec->is_range && (spec->owned.count < 0 ||
                           __builtin_add_overflow(spec->first, slvi_max(spec->owned.count - 1, 0), &last)))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "no range has %" PRId64 " indices from %" PRId64,
                         spec->owned.count, spec->first);
    if (spec->block < 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the block has %d values; give at least one", spec->block);
    const int64_t owned = slvi_times(spec->owned.count, spec->block),
                  needed = slvi_times(spec->needed.count, spec->block);
    if (owned + needed >= SLVI_MAX_BYTES)
        return SLVI_FAIL(SLV_ERR_LIMIT, "a field would have 2^56 elements or more");
    work->draft.extent[SLV_SEND] = spec->ghosts_apart ? owned : owned + needed;
    work->draft.extent[SLV_RECV] = spec->ghosts_apart ? needed : owned + needed;
    work->draft.block = spec->block;
    return SLVI_NEW(work->owners, spec->needed.count);
}

static slv_status add_receives(builder *work)
{
    const slv_ghosts_spec *spec = &work->spec;
    SLVI_TRY(SLVI_NEW(work->ranks, spec->needed.count));
    for (int64_t i = 0; i < spec->needed.count; i++) {
        work->ranks[i] = work->owners[i].rank;
        if (work->ranks[i] < 0)
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "index %" PRId64 " is needed (entry %" PRId64 "), but no rank owns it",
                             slvi_index_at(spec->needed, i), i);
    }
    SLVI_TRY(slvi_group_by_rank(work->ranks, spec->needed.count, &work->order, &work->wanted));
    for (int l = 0; l < work->wanted.count; l++)
        work->wanted.items[l].bytes *= (int64_t)sizeof(int64_t);
    SLVI_TRY(slvi_messages_allocate(&work->wanted));
    const int64_t *ghost = work->order, first_ghost = spec->ghosts_apart ? 0 : spec->owned.count;
    for (const slvi_message *message = work->wanted.items; message < work->wanted.items + work->wanted.count;
         message++) {
        int64_t *offsets, *places = message->data, count = message->bytes / (int64_t)sizeof *places;
        SLVI_TRY(slvi_draft_list(&work->draft, (slvi_address){.way = SLV_RECV, .peer = message->rank}, count,
                                 &offsets));
        for (int64_t i = 0; i < count; i++, ghost++) {
            offsets[i] = first_ghost + *ghost;
            places[i] = work->owners[*ghost].place;
        }
    }
    return SLV_OK;
}

static slv_status add_sends(builder *work)
{
    for (const slvi_message *message = work->asked.items; message < work->asked.items + work->asked.count;
         message++) {
        int64_t *offsets;
        SLVI_TRY(slvi_draft_list(&work->draft, (slvi_address){.way = SLV_SEND, .peer = message->rank},
                                 message->bytes / (int64_t)sizeof *offsets, &offsets));
        memcpy(offsets, message->data, (size_t)message->bytes);
    }
    return SLV_OK;
}

slv_status slv_pattern_ghosts(slv_context *context, const slv_ghosts_spec *spec, slv_pattern **pattern)
{
    SLVI_NEED(context);
    const slvi_comm *comm = &context->comm;
    builder work = {.draft = {.context = context, .listed = true, .dense = true}};
    slv_status status = read_spec(&work, spec);
    status = slvi_agree_on(comm, status, &(slvi_uniform){"the block", work.spec.block, true}, 1);
    status = slvi_directory_look_up(comm, status, &work.spec, work.owners);
    status = slvi_sparse_exchange(comm, status == SLV_OK ? add_receives(&work) : status, &work.wanted,
                                  &work.asked);
    free(work.order);
    free(work.ranks);
    free(work.owners);
    slvi_messages_free(&work.wanted);
    if (status == SLV_OK)
        status = add_sends(&work);
    slvi_messages_free(&work.asked);
    SLVI_TRY(slvi_draft_finish(&work.draft, status, pattern));
    (*pattern)->apart = work.spec.ghosts_apart && work.spec.owned.count > 0 && work.spec.needed.count > 0;
    return SLV_OK;
}
