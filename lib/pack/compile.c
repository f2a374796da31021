#include "pack/compile.h"

enum { WIDEST_WORD = 16 };

/* A copy for all the fields of a group, with dimension 0 still counting the bytes of an element; or
 * counting whole elements, if they are numbers to work on. */
typedef struct shape {
    slvi_end from, to;
    int64_t extent[SLVI_SEGMENT_DIMS];
    int ndims;
    slvi_operation operation;
    slvi_merge merge;
} shape;

slvi_divisor slvi_divisor_for(int64_t value)
{
    uint32_t shift = 0;
    while (INT64_C(1) << shift < value)
        shift++;
    uint64_t magic = ((uint64_t)((INT64_C(1) << shift) - value) << 32) / (uint64_t)value + 1;
    return (slvi_divisor){(uint32_t)value, (uint32_t)magic, shift};
}

/* Removes dimensions of extent 1, and joins those that follow on from each other at both ends. */
static void simplify(shape *copy)
{
    const bool listed = copy->from.list || copy->to.list;
    int kept = 0;
    for (int d = 1; d < copy->ndims; d++) {
        bool follows = copy->from.stride[d] == copy->from.stride[kept] * copy->extent[kept] &&
                       copy->to.stride[d] == copy->to.stride[kept] * copy->extent[kept];
        if (!listed && (follows || copy->extent[d] == 1)) {
            copy->extent[kept] *= copy->extent[d];
            continue;
        }
        kept++;
        copy->extent[kept] = copy->extent[d];
        copy->from.stride[kept] = copy->from.stride[d];
        copy->to.stride[kept] = copy->to.stride[d];
    }
    copy->ndims = kept + 1;
}

static int64_t alignment_bits(const slvi_end *end, int ndims)
{
    int64_t bits = end->offset | end->field_stride | end->odd_offset;
    for (int d = 1; d < ndims; d++)
        bits |= end->stride[d];
    return bits;
}

/* Turns dimension 0 from bytes into the widest words that every row starts and ends on. */
static slvi_segment count_in_words(const shape *copy, int64_t *field_words)
{
    int64_t bits = WIDEST_WORD | copy->extent[0] | alignment_bits(&copy->from, copy->ndims) |
                   alignment_bits(&copy->to, copy->ndims);
    const int64_t word = copy->operation == SLVI_COPY ? bits & -bits : 1;
    slvi_segment segment = {
        .from = copy->from, .to = copy->to, .merge = copy->merge, .operation = copy->operation};
    segment.word_bytes = (int32_t)(copy->operation == SLVI_COPY ? word : copy->from.stride[0]);
    *field_words = 1;
    for (int d = copy->extent[0] == word && copy->ndims > 1; d < copy->ndims; d++, segment.ndims++) {
        int64_t extent = d == 0 ? copy->extent[0] / word : copy->extent[d];
        segment.extent[segment.ndims] = slvi_divisor_for(slvi_min(extent, INT32_MAX));
        segment.from.stride[segment.ndims] = (d == 0 ? word : 1) * copy->from.stride[d];
        segment.to.stride[segment.ndims] = (d == 0 ? word : 1) * copy->to.stride[d];
        *field_words = slvi_times(*field_words, extent);
    }
    return segment;
}

static slv_status add_copy(slvi_compiler *compiler, shape *copy, int64_t nfields)
{
    simplify(copy);
    int64_t field_words;
    slvi_segment segment = count_in_words(copy, &field_words);
    return slvi_compile_segment(compiler, segment, field_words, nfields);
}

slv_status slvi_compile_segment(slvi_compiler *compiler, slvi_segment segment, int64_t field_words,
                                int64_t nfields)
{
    if (field_words > INT32_MAX)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "one field sends one peer %" PRId64
                         " words of %d bytes; the limit is 2^31 - 1 words",
                         field_words, segment.word_bytes);
    segment.field_words = slvi_divisor_for(field_words);
    for (int64_t at_once = INT32_MAX / field_words; segment.first_field < nfields;
         segment.first_field += at_once) {
        segment.words = (uint32_t)(slvi_min(at_once, nfields - segment.first_field) * field_words);
        SLVI_TRY(slvi_grow(&compiler->segments, compiler->nsegments, sizeof segment));
        compiler->segments[compiler->nsegments++] = segment;
    }
    return SLV_OK;
}

/* Sets the copy's extents, and gives the end that lies in the fields. */
static slvi_end field_end(const slvi_message_layout *layout, int g, slv_way way, const slvi_run *run,
                          shape *copy)
{
    const slv_pattern *pattern = layout->groups[g].pattern;
    const int64_t size = slv_type_size(layout->groups[g].type);
    slvi_end end = {.slot = slvi_slot_of(g, way), .wide_list = pattern->wide_list};
    end.stride[0] = copy->operation == SLVI_COPY ? 1 : size;
    copy->extent[0] = pattern->block * size / end.stride[0];
    if (pattern->list) {
        copy->ndims = 2;
        copy->extent[1] = run->count / pattern->block;
        end.stride[1] = pattern->block * size;
        if (run->consecutive)
            end.offset = slvi_run_offset(pattern, run, 0) * size;
        else
            end.list = (const char *)layout->lists[g] + run->list_first * (pattern->wide_list ? 8 : 4);
        return end;
    }
    copy->ndims = 1 + SLVI_BOX_DIMS;
    end.offset = run->box.first * size;
    for (int d = 0; d < SLVI_BOX_DIMS; d++) {
        copy->extent[1 + d] = run->box.extent[d];
        end.stride[1 + d] = run->box.extent[d] > 1 ? run->box.stride[d] * size : 0;
    }
    return end;
}

static slvi_end buffer_end(slvi_place place, int64_t field_stride, int64_t size, const shape *copy)
{
    slvi_end end = {.slot = place.slot,
                    .offset = place.offset,
                    .odd_offset = place.odd_offset,
                    .field_stride = field_stride};
    end.stride[0] = copy->operation == SLVI_COPY ? 1 : size;
    for (int d = 1; d < copy->ndims; d++)
        end.stride[d] = end.stride[d - 1] * copy->extent[d - 1];
    return end;
}

static slv_status add_message(slvi_compiler *compiler, int peer, slv_way way, bool gather, slvi_place place)
{
    const slvi_message_layout *layout = compiler->layout;
    for (int g = 0; g < layout->ngroups; g++) {
        const slv_group *group = &layout->groups[g];
        const slvi_neighbour *neighbour = slvi_pattern_find(group->pattern, peer);
        if (!neighbour || group->nfields == 0)
            continue;
        const int64_t size = slvi_wire_size(group), field_bytes = neighbour->public.count[way] * size;
        slvi_place run_place = place;
        for (int r = 0; r < neighbour->nruns[way]; r++) {
            const slvi_run *run = &group->pattern->runs[neighbour->first_run[way] + r];
            shape copy = {.operation = !group->wire ? SLVI_COPY : gather ? SLVI_NARROW : SLVI_WIDEN};
            if (layout->merges && !gather) {
                copy.operation = SLVI_COMBINE;
                copy.merge = (slvi_merge){.type = group->type, .op = layout->op, .narrowed = group->wire};
            }
            slvi_end fields = field_end(layout, g, way, run, &copy);
            slvi_end buffer = buffer_end(run_place, group->nfields > 1 ? field_bytes : 0, size, &copy);
            copy.from = gather ? fields : buffer;
            copy.to = gather ? buffer : fields;
            SLVI_TRY(add_copy(compiler, &copy, group->nfields));
            run_place.offset += run->count * size;
        }
        place.offset += slvi_group_room(group, peer, way);
    }
    return SLV_OK;
}

slv_status slvi_compile_gather(slvi_compiler *compiler, int peer, slv_way way, slvi_place place)
{
    return add_message(compiler, peer, way, true, place);
}

slv_status slvi_compile_scatter(slvi_compiler *compiler, int peer, slvi_place place)
{
    return add_message(compiler, peer, SLV_RECV, false, place);
}

slv_status slvi_compile_self_copy(slvi_compiler *compiler)
{
    const slvi_message_layout *layout = compiler->layout;
    for (int g = 0; g < layout->ngroups; g++) {
        const slv_pattern *pattern = layout->groups[g].pattern;
        const slvi_neighbour *self = slvi_pattern_find(pattern, layout->context->comm.rank);
        for (int r = 0; self && r < self->nruns[SLV_SEND]; r++) {
            shape copy = {.operation = layout->groups[g].wire ? SLVI_ROUND : SLVI_COPY};
            copy.from = field_end(layout, g, SLV_SEND, &pattern->runs[self->first_run[SLV_SEND] + r], &copy);
            copy.to = field_end(layout, g, SLV_RECV, &pattern->runs[self->first_run[SLV_RECV] + r], &copy);
            SLVI_TRY(add_copy(compiler, &copy, layout->groups[g].nfields));
        }
    }
    return SLV_OK;
}

slv_status slvi_compile_bytes(slvi_compiler *compiler, void *to, const void *from, int64_t bytes)
{
    shape copy = {.from = {.offset = (int64_t)from, .stride = {1}},
                  .to = {.offset = (int64_t)to, .stride = {1}},
                  .extent = {bytes},
                  .ndims = 1};
    return add_copy(compiler, &copy, 1);
}

slv_status slvi_compile_received(slvi_compiler *compiler, int peer, slvi_place from, slvi_place to)
{
    for (int g = 0; g < compiler->layout->ngroups; g++) {
        const slv_group *group = &compiler->layout->groups[g];
        shape copy = {
            .from = {.offset = from.offset, .odd_offset = from.odd_offset, .stride = {1}, .slot = from.slot},
            .to = {.offset = to.offset, .stride = {1}, .slot = to.slot},
            .extent = {slvi_group_bytes(group, peer, SLV_RECV)},
            .ndims = 1};
        if (copy.extent[0] > 0)
            SLVI_TRY(add_copy(compiler, &copy, 1));
        from.offset += slvi_group_room(group, peer, SLV_RECV);
        to.offset += slvi_group_room(group, peer, SLV_RECV);
    }
    return SLV_OK;
}

slv_status slvi_compile_zeros(slvi_compiler *compiler, const void *zeros, const int64_t *offsets,
                              int64_t count, int64_t size, int64_t components, int64_t component_stride)
{
    shape copy = {.from = {.offset = (int64_t)zeros},
                  .to = {.field_stride = component_stride * size,
                         .stride = {1, size},
                         .list = offsets,
                         .slot = SLVI_SLOT_BUFFER,
                         .wide_list = true},
                  .extent = {size, count},
                  .ndims = 2};
    return count > 0 ? add_copy(compiler, &copy, components) : SLV_OK;
}

slv_status slvi_compile_buffer(const slvi_message_layout *layout, slv_way way, bool gather,
                               slv_stream *stream, slvi_program *program)
{
    slvi_compiler compiler = {.layout = layout};
    slv_status status = SLV_OK;
    for (int m = 0; status == SLV_OK && m < layout->info.nmessages; m++) {
        slvi_place place = {SLVI_SLOT_BUFFER, (int64_t)layout->messages[m].offset[way], 0};
        status = add_message(&compiler, layout->messages[m].peer, way, gather, place);
    }
    return slvi_compile_finish(&compiler, status, stream, program);
}
