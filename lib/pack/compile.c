#include "pack/compile.h"

enum { WIDEST_WORD = 16, CPU_TILE_WORDS = 4096, RESIDENT_BLOCKS = 8 };

/* A copy for all the fields of a group, with dimension 0 still counting the bytes of an element. */
typedef struct shape {
    slvi_end from, to;
    int64_t extent[SLVI_SEGMENT_DIMS];
    int ndims;
} shape;

static slvi_divisor divisor_for(int64_t value)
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
    int64_t bits = end->offset | end->field_stride | end->flip;
    for (int d = 1; d < ndims; d++)
        bits |= end->stride[d];
    return bits;
}

/* Turns dimension 0 from bytes into the widest words that every row starts and ends on. */
static slvi_segment count_in_words(const shape *copy, int64_t *field_words)
{
    int64_t bits = WIDEST_WORD | copy->extent[0] | alignment_bits(&copy->from, copy->ndims) |
                   alignment_bits(&copy->to, copy->ndims);
    const int64_t word = bits & -bits;
    slvi_segment segment = {.from = copy->from, .to = copy->to, .word_bytes = (int32_t)word};
    *field_words = 1;
    for (int d = copy->extent[0] == word && copy->ndims > 1; d < copy->ndims; d++, segment.ndims++) {
        int64_t extent = d == 0 ? copy->extent[0] / word : copy->extent[d];
        segment.extent[segment.ndims] = divisor_for(slvi_min(extent, INT32_MAX));
        segment.from.stride[segment.ndims] = d == 0 ? word : copy->from.stride[d];
        segment.to.stride[segment.ndims] = d == 0 ? word : copy->to.stride[d];
        *field_words = slvi_times(*field_words, extent);
    }
    return segment;
}

static slv_status add_copy(slvi_compiler *compiler, shape *copy, int64_t nfields)
{
    copy->from.stride[0] = copy->to.stride[0] = 1;
    simplify(copy);
    int64_t field_words;
    slvi_segment segment = count_in_words(copy, &field_words);
    if (field_words > INT32_MAX)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "one field sends one peer %" PRId64
                         " words of %d bytes; the limit is 2^31 - 1 words",
                         field_words, segment.word_bytes);
    segment.field_words = divisor_for(field_words);
    for (int64_t at_once = INT32_MAX / field_words; segment.first_field < nfields;
         segment.first_field += at_once) {
        segment.words = (uint32_t)(slvi_min(at_once, nfields - segment.first_field) * field_words);
        SLVI_TRY(slvi_grow(&compiler->segments, compiler->nsegments, sizeof segment));
        compiler->segments[compiler->nsegments++] = segment;
    }
    return SLV_OK;
}

/* Sets the copy's extents, and gives the end that lies in the fields. */
static slvi_end field_end(const slvi_cargo *cargo, int g, slv_way way, const slvi_run *run, shape *copy)
{
    const slv_pattern *pattern = cargo->groups[g].pattern;
    const int64_t size = slv_type_size(cargo->groups[g].type);
    slvi_end end = {.slot = slvi_slot_of(g, way), .wide_list = pattern->wide_list};
    copy->extent[0] = size;
    if (pattern->list) {
        copy->ndims = 2;
        copy->extent[1] = run->count;
        end.stride[1] = size;
        end.list = (const char *)cargo->lists[g] + run->list_first * (pattern->wide_list ? 8 : 4);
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

static slvi_end buffer_end(slvi_place place, int64_t field_stride, const shape *copy)
{
    slvi_end end = {
        .slot = place.slot, .offset = place.offset, .flip = place.flip, .field_stride = field_stride};
    end.stride[0] = 1;
    for (int d = 1; d < copy->ndims; d++)
        end.stride[d] = end.stride[d - 1] * copy->extent[d - 1];
    return end;
}

static slv_status add_message(slvi_compiler *compiler, int peer, slv_way way, bool gather, slvi_place place)
{
    const slvi_cargo *cargo = compiler->cargo;
    for (int g = 0; g < cargo->ngroups; g++) {
        const slv_group *group = &cargo->groups[g];
        const slvi_neighbour *neighbour = slvi_pattern_find(group->pattern, peer);
        if (!neighbour || group->nfields == 0)
            continue;
        const int64_t size = slv_type_size(group->type), field_bytes = neighbour->public.count[way] * size;
        slvi_place run_place = place;
        for (int r = 0; r < neighbour->nruns[way]; r++) {
            const slvi_run *run = &group->pattern->runs[neighbour->first_run[way] + r];
            shape copy;
            slvi_end fields = field_end(cargo, g, way, run, &copy);
            slvi_end buffer = buffer_end(run_place, group->nfields > 1 ? field_bytes : 0, &copy);
            copy.from = gather ? fields : buffer;
            copy.to = gather ? buffer : fields;
            SLVI_TRY(add_copy(compiler, &copy, group->nfields));
            run_place.offset += run->count * size;
        }
        place.offset += (int64_t)slvi_round_up((size_t)(field_bytes * group->nfields), SLVI_GROUP_ALIGNMENT);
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
    const slvi_cargo *cargo = compiler->cargo;
    for (int g = 0; g < cargo->ngroups; g++) {
        const slv_pattern *pattern = cargo->groups[g].pattern;
        const slvi_neighbour *self = slvi_pattern_find(pattern, cargo->context->comm.rank);
        for (int r = 0; self && r < self->nruns[SLV_SEND]; r++) {
            shape copy;
            copy.from = field_end(cargo, g, SLV_SEND, &pattern->runs[self->first_run[SLV_SEND] + r], &copy);
            copy.to = field_end(cargo, g, SLV_RECV, &pattern->runs[self->first_run[SLV_RECV] + r], &copy);
            SLVI_TRY(add_copy(compiler, &copy, cargo->groups[g].nfields));
        }
    }
    return SLV_OK;
}

slv_status slvi_compile_bytes(slvi_compiler *compiler, void *to, const void *from, int64_t bytes)
{
    shape copy = {.from.offset = (int64_t)from, .to.offset = (int64_t)to, .extent = {bytes}, .ndims = 1};
    return add_copy(compiler, &copy, 1);
}

/* A small program is spread over as many threads as it has words; a large one keeps more loads in flight. */
static uint32_t choose_tile(const slvi_compiler *compiler)
{
    const slv_device_info *device = &compiler->cargo->device->info;
    if (!device->is_gpu)
        return CPU_TILE_WORDS;
    int64_t words = 0;
    for (int64_t s = 0; s < compiler->nsegments; s++)
        words += compiler->segments[s].words;
    bool fills_gpu = words > (int64_t)device->processors * RESIDENT_BLOCKS * SLVI_BLOCK;
    return fills_gpu ? SLVI_BLOCK * SLVI_DEEP_TILE : SLVI_BLOCK;
}

static slv_status number_tiles(slvi_compiler *compiler, slvi_program *program)
{
    program->tile_words = choose_tile(compiler);
    int64_t ntiles = 0;
    for (int64_t s = 0; s < compiler->nsegments; s++) {
        compiler->segments[s].first_tile = (uint32_t)ntiles;
        ntiles += ((int64_t)compiler->segments[s].words + program->tile_words - 1) / program->tile_words;
        if (ntiles > UINT32_MAX / SLVI_BLOCK) /* HIP counts a grid's threads in 32 bits. */
            return SLVI_FAIL(SLV_ERR_LIMIT, "one exchange moves at most 2^34 words on a rank");
        if (s < compiler->npeer_segments)
            program->npeer_tiles = (uint32_t)ntiles;
    }
    program->ntiles = (uint32_t)ntiles;
    return SLV_OK;
}

/* The segments and the table of tiles share one allocation. */
static slv_status upload(slvi_compiler *compiler, slv_stream *stream, slvi_program *program)
{
    SLVI_TRY(number_tiles(compiler, program));
    const size_t segment_bytes = (size_t)compiler->nsegments * sizeof(slvi_segment);
    const size_t bytes = segment_bytes + program->ntiles * sizeof(uint32_t);
    char *image;
    SLVI_TRY(SLVI_NEW(image, (int64_t)bytes));
    memcpy(image, compiler->segments, segment_bytes);
    uint32_t *segment_of_tile = (uint32_t *)(image + segment_bytes);
    for (uint32_t tile = 0, s = 0; tile < program->ntiles; tile++) {
        s += s + 1 < compiler->nsegments && compiler->segments[s + 1].first_tile == tile;
        segment_of_tile[tile] = s;
    }
    void *copy;
    slv_status status = slvi_upload(image, bytes, stream, &copy);
    free(image);
    SLVI_TRY(status);
    program->segments = copy;
    program->segment_of_tile = (const uint32_t *)((char *)copy + segment_bytes);
    return SLV_OK;
}

slv_status slvi_compile_finish(slvi_compiler *compiler, slv_status status, slv_stream *stream,
                               slvi_program *program)
{
    *program = (slvi_program){0};
    if (status == SLV_OK && compiler->nsegments > 0)
        status = upload(compiler, stream, program);
    free(compiler->segments);
    return status;
}

slv_status slvi_compile_buffer(const slvi_cargo *cargo, slv_way way, bool gather, slv_stream *stream,
                               slvi_program *program)
{
    slvi_compiler compiler = {.cargo = cargo};
    slv_status status = SLV_OK;
    for (int m = 0; status == SLV_OK && m < cargo->info.nmessages; m++) {
        slvi_place place = {SLVI_SLOT_BUFFER, (int64_t)cargo->messages[m].offset[way], 0};
        status = add_message(&compiler, cargo->messages[m].peer, way, gather, place);
    }
    return slvi_compile_finish(&compiler, status, stream, program);
}

void slvi_program_free(slv_device *device, slvi_program *program)
{
    slv_free(device, (void *)program->segments);
    *program = (slvi_program){0};
}
