#include "pack/message_layout.h"

enum { MAX_FIELDS = 1 << 24, MAX_ELEMENT_BYTES = 1 << 30 };

slv_status slvi_context_of_groups(const slv_group *groups, int ngroups, slv_context **context)
{
    SLVI_NEED(groups);
    if (ngroups < 1)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "at least one group is needed, not %d", ngroups);
    if (!groups->pattern)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the pattern of group 0 is NULL");
    *context = groups->pattern->context;
    return SLV_OK;
}

static slv_status check_group(const slv_context *context, const slv_group *group, int index)
{
    if (!group->pattern || group->pattern->context != context)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the pattern of group %d is %s", index,
                         group->pattern ? "from another context" : "NULL");
    int64_t size = slv_type_size(group->type);
    if (size < 1 || size > MAX_ELEMENT_BYTES)
        return SLVI_FAIL(
            SLV_ERR_ARGUMENT,
            "the type of group %d must be SLV_F64 or the like, or SLV_BYTES(n) with n from 1 to 2^30", index);
    if (group->wire && (group->wire != SLV_F32 || group->type != SLV_F64))
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the wire type of group %d must be 0, or SLV_F32 for SLV_F64 fields", index);
    if (group->nfields < 0 || group->nfields > MAX_FIELDS)
        return SLVI_FAIL(group->nfields < 0 ? SLV_ERR_ARGUMENT : SLV_ERR_LIMIT,
                         "group %d has %" PRId64 " fields; give 0 to %d", index, group->nfields, MAX_FIELDS);
    const slv_pattern_info *info = &group->pattern->info;
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
        if (slvi_times(slvi_times(slvi_max(info->extent[way], info->count[way]), size), group->nfields) >=
            SLVI_MAX_BYTES)
            return SLVI_FAIL(SLV_ERR_LIMIT, "the fields of group %d would take 2^56 bytes or more", index);
    return SLV_OK;
}

static slv_status find_list(slv_pattern *pattern, slv_stream *stream, const void **list)
{
    bool on_host = stream->device->backend->immediate;
    if (!on_host && !pattern->device_list)
        SLVI_TRY(slvi_upload(pattern->list, slvi_pattern_list_bytes(pattern), stream, &pattern->device_list));
    *list = on_host ? pattern->list : pattern->device_list;
    return SLV_OK;
}

/* The lowest rank above `after` that any group trades with, or -1. `next` holds each group's place. */
static int next_peer(const slvi_message_layout *layout, int after, int *next)
{
    int peer = -1;
    for (int g = 0; g < layout->ngroups; g++) {
        const slv_neighbour *neighbour = slv_pattern_neighbour(layout->groups[g].pattern, next[g]);
        if (neighbour && neighbour->rank == after)
            neighbour = slv_pattern_neighbour(layout->groups[g].pattern, ++next[g]);
        if (neighbour && layout->groups[g].nfields > 0 && (peer < 0 || neighbour->rank < peer))
            peer = neighbour->rank;
    }
    return peer;
}

static size_t message_bytes(const slvi_message_layout *layout, int peer, slv_way way)
{
    size_t bytes = 0;
    for (int g = 0; g < layout->ngroups; g++) {
        const slv_group *group = &layout->groups[g];
        const slvi_neighbour *neighbour = slvi_pattern_find(group->pattern, peer);
        int64_t elements = neighbour ? neighbour->public.count[way] * group->nfields : 0;
        if (elements > 0)
            bytes = slvi_round_up(bytes, SLVI_GROUP_ALIGNMENT) + (size_t)(elements * slvi_wire_size(group));
    }
    return bytes;
}

static slv_status lay_out_messages(slvi_message_layout *layout)
{
    slv_packer_info *info = &layout->info;
    int next[SLV_MAX_GROUPS] = {0};
    for (int peer = next_peer(layout, -1, next); peer >= 0; peer = next_peer(layout, peer, next)) {
        SLVI_TRY(slvi_grow(&layout->messages, info->nmessages, sizeof *layout->messages));
        slv_message *message = &layout->messages[info->nmessages++];
        message->peer = peer;
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
            message->offset[way] = info->bytes[way];
            message->bytes[way] = message_bytes(layout, peer, way);
            info->bytes[way] += slvi_round_up(message->bytes[way], SLVI_MESSAGE_ALIGNMENT);
        }
    }
    return SLV_OK;
}

slv_status slvi_message_layout_init(const slv_group *groups, int ngroups, slv_stream *stream,
                                    slvi_message_layout *layout)
{
    if (ngroups > SLV_MAX_GROUPS)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "%d groups are more than the limit of %d; put like fields in one group", ngroups,
                         SLV_MAX_GROUPS);
    layout->context = groups->pattern->context;
    layout->device = stream->device;
    for (int g = 0; g < ngroups; g++) {
        slv_group *group = &layout->groups[g];
        /* The array's stride is the size that the caller was compiled with. */
        SLVI_TRY(slvi_read_sized((const char *)groups + (size_t)g * groups->size, "slv_group", sizeof *group,
                                 group));
        if (group->wire == group->type)
            group->wire = 0;
        SLVI_TRY(check_group(layout->context, group, g));
        slvi_pattern_retain(group->pattern);
        layout->ngroups++;
        SLVI_TRY(find_list(group->pattern, stream, &layout->lists[g]));
    }
    return lay_out_messages(layout);
}

void slvi_message_layout_free(slvi_message_layout *layout)
{
    free(layout->messages);
    for (int g = 0; g < layout->ngroups; g++)
        slv_pattern_destroy(layout->groups[g].pattern);
}

slv_status slvi_stream_for(const slvi_message_layout *layout, slv_stream **stream)
{
    if (*stream && (*stream)->device == layout->device)
        return SLV_OK;
    if (*stream && !layout->device->backend->immediate)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the stream is not from slv_context_device() of this context");
    if (*stream && slvi_is_capturing(*stream))
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "work on host arrays cannot be captured into a graph");
    if (*stream) {
        SLVI_TRY(slv_stream_sync(*stream)); /* order: host-arrays-after-stream */
    }
    *stream = slv_default_stream(layout->device);
    return SLV_OK;
}
