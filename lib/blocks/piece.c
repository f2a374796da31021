/* The pattern of a piece. Sender and receiver both work out, from global coordinates, which cells it reads.
 */
#include "blocks/blocks.h"

typedef struct builder {
    const slv_blocks *blocks;
    slv_piece piece;
    slvi_draft draft;
    slv_site *read; /* The sender's cells that the receiver reads, for the current pair of boxes. */
    int64_t nread;
} builder;

static bool is_read(const builder *work, const slv_box *receiver, slv_site source)
{
    for (const slv_site *hop = work->blocks->hops; hop < work->blocks->hops + work->blocks->nhops; hop++) {
        slv_site reader;
        bool owned = true;
        for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
            reader.at[axis] = source.at[axis] - hop->at[axis];
            owned = owned && reader.at[axis] >= receiver->lo[axis] && reader.at[axis] < receiver->hi[axis];
        }
        if (owned && slv_hop_counts(&work->blocks->info.colouring, work->piece, reader, *hop))
            return true;
    }
    return false;
}

static slv_status add_pair(const slvi_pair *pair, void *data)
{
    builder *work = data;
    const slv_blocks *blocks = work->blocks;
    slv_box near = pair->receiver;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        near.lo[axis] -= blocks->grid->info.ghost[axis];
        near.hi[axis] += blocks->grid->info.ghost[axis];
    }
    if (pair->is_same_box || !slvi_box_intersect(&near, &pair->sender))
        return SLV_OK;
    work->nread = 0;
    slv_site site = slvi_box_first(&near);
    do
        if (is_read(work, &pair->receiver, site)) {
            SLVI_TRY(slvi_grow(&work->read, work->nread, sizeof site));
            work->read[work->nread++] = site;
        }
    while (slvi_box_next(&near, &site));
    if (work->nread == 0)
        return SLV_OK;

    const int64_t components = blocks->components, count = work->nread;
    const bool inside = blocks->storage.order[0] == SLVI_COMPONENT;
    int64_t *offsets;
    SLVI_TRY(slvi_draft_list(&work->draft, (slvi_address){.way = pair->way, .peer = pair->peer},
                             count * components, &offsets));
    for (int64_t c = 0; c < components; c++)
        for (int64_t i = 0; i < count; i++)
            offsets[inside ? i * components + c : c * count + i] =
                slvi_blocks_offset(blocks, work->read[i], c);
    return SLV_OK;
}

slv_status slv_pattern_piece(slv_blocks *blocks, slv_piece piece, slv_pattern **pattern)
{
    SLVI_NEED(blocks);
    slv_status status = slvi_check_selection(piece.output);
    if (status == SLV_OK)
        status = slvi_check_selection(piece.input);
    const slvi_uniform claim = {
        "the piece", ((int64_t)piece.output * SLVI_SELECTIONS + piece.input) * 2 + piece.cut, false};
    SLVI_TRY(slvi_agree_on(&blocks->context->comm, status, &claim, 1));
    builder work = {blocks, piece, .draft = blocks->storage.draft};
    work.draft.listed = true;
    status = slvi_grid_walk(blocks->grid, blocks->grid->info.ghost, add_pair, &work);
    free(work.read);
    return slvi_draft_finish(&work.draft, status, pattern);
}
