/* The unpack of a reverse exchange. One thread takes each destination, and combines what arrived for it in
 * order of rank and then of place in the message: so it needs no atomics, and repeats bit for bit. */
#include "base/sort.h"
#include "pack/compile.h"

/* Every block that arrives, in the order of the messages. */
typedef struct arrivals {
    int64_t count;
    int64_t *offsets, *order;
    slvi_share *shares;
    char *image; /* Of the tables: the targets, the sources and the shares. */
} arrivals;

static slv_status list_arrivals(const slvi_message_layout *layout, const slv_pattern *pattern, arrivals *all)
{
    if (pattern->info.count[SLV_RECV] > INT32_MAX)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "a reverse exchange brings a rank fewer than 2^31 elements of a field");
    SLVI_TRY(SLVI_NEW(all->offsets, pattern->info.count[SLV_RECV] / pattern->block));
    SLVI_TRY(SLVI_NEW(all->shares, pattern->info.count[SLV_RECV] / pattern->block));
    for (int m = 0; m < layout->info.nmessages; m++) {
        const slvi_neighbour *neighbour = slvi_pattern_find(pattern, layout->messages[m].peer);
        int64_t index = 0;
        for (int r = 0; neighbour && r < neighbour->nruns[SLV_RECV]; r++) {
            const slvi_run *run = &pattern->runs[neighbour->first_run[SLV_RECV] + r];
            for (int64_t i = 0; i < run->count; i += pattern->block, index += pattern->block) {
                all->offsets[all->count] = slvi_run_offset(pattern, run, i);
                all->shares[all->count++] = (slvi_share){(uint32_t)m, (uint32_t)index};
            }
        }
    }
    return slvi_sort_order(all->offsets, all->count, &all->order);
}

static bool starts_a_target(const arrivals *all, int64_t i)
{
    return i == 0 || all->offsets[all->order[i]] != all->offsets[all->order[i - 1]];
}

static void write_sources(const slvi_message_layout *layout, int g, const slvi_place *places,
                          slvi_merge_source *sources)
{
    for (int m = 0; m < layout->info.nmessages; m++) {
        const int peer = layout->messages[m].peer;
        const slv_group *group = &layout->groups[g];
        sources[m] = (slvi_merge_source){
            places[m].offset, slvi_group_bytes(group, peer, SLV_RECV) / group->nfields, places[m].odd_offset};
        for (int earlier = 0; earlier < g; earlier++)
            sources[m].offset += slvi_group_room(&layout->groups[earlier], peer, SLV_RECV);
    }
}

static void write_targets(const arrivals *all, slvi_target *targets, slvi_share *shares)
{
    int64_t t = -1;
    for (int64_t i = 0; i < all->count; i++) {
        if (starts_a_target(all, i))
            targets[++t] = (slvi_target){all->offsets[all->order[i]], (uint32_t)i, 0};
        targets[t].end = (uint32_t)i + 1;
        shares[i] = all->shares[all->order[i]];
    }
}

static slv_status add_merge(slvi_compiler *compiler, int g, const slvi_place *places, slv_stream *stream,
                            arrivals *all, void **tables)
{
    const slvi_message_layout *layout = compiler->layout;
    const slv_group *group = &layout->groups[g];
    SLVI_TRY(list_arrivals(layout, group->pattern, all));
    int64_t ntargets = 0;
    for (int64_t i = 0; i < all->count; i++)
        ntargets += starts_a_target(all, i);
    const size_t sources = (size_t)ntargets * sizeof(slvi_target);
    const size_t shares = sources + (size_t)layout->info.nmessages * sizeof(slvi_merge_source);
    const size_t bytes = shares + (size_t)all->count * sizeof(slvi_share);
    SLVI_TRY(SLVI_NEW(all->image, (int64_t)bytes));
    write_sources(layout, g, places, (slvi_merge_source *)(all->image + sources));
    write_targets(all, (slvi_target *)all->image, (slvi_share *)(all->image + shares));
    SLVI_TRY(slvi_upload(all->image, bytes, stream, tables));

    const char *on_device = *tables;
    const slvi_segment segment = {
        .to.slot = slvi_slot_of(g, SLV_RECV),
        .merge = {(const slvi_target *)on_device, (const slvi_share *)(on_device + shares),
                  (const slvi_merge_source *)(on_device + sources), group->type, layout->op,
                  group->wire != 0},
        .extent = {slvi_divisor_for(group->pattern->block)},
        .operation = SLVI_MERGE,
    };
    return slvi_compile_segment(compiler, segment, ntargets * group->pattern->block, group->nfields);
}

slv_status slvi_compile_merge(slvi_compiler *compiler, int group, const slvi_place *places,
                              slv_stream *stream, void **tables)
{
    if (!slvi_group_moves(&compiler->layout->groups[group], SLV_RECV))
        return SLV_OK;
    arrivals all = {0};
    const slv_status status = add_merge(compiler, group, places, stream, &all, tables);
    free(all.image);
    free(all.order);
    free(all.shares);
    free(all.offsets);
    return status;
}
