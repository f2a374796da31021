/* Cuts a program's segments into tiles, and puts it where its device can run it. */
#include "pack/compile.h"

enum { CPU_TILE_WORDS = 4096 };

typedef struct ranked_tile {
    slvi_tile tile;
    int rank;    /* By slice; within one, those that flags stand for come first. */
    float share; /* Of its segment that lies before it. */
} ranked_tile;

static slv_status count_tiles(const slvi_compiler *compiler, slvi_program *program)
{
    program->tile_words = compiler->cargo->device->info.is_gpu ? SLVI_BLOCK : CPU_TILE_WORDS;
    int64_t ntiles = 0;
    for (int64_t s = 0; s < compiler->nsegments; s++) {
        ntiles += ((int64_t)compiler->segments[s].words + program->tile_words - 1) / program->tile_words;
        if (ntiles > UINT32_MAX / SLVI_BLOCK) /* HIP counts a grid's threads in 32 bits. */
            return SLVI_FAIL(SLV_ERR_LIMIT, "one exchange moves at most 2^32 words on a rank");
        if (s < compiler->npeer_segments)
            program->npeer_tiles = (uint32_t)ntiles;
    }
    program->ntiles = (uint32_t)ntiles;
    return SLV_OK;
}

/* A tile packs in time for its first word to be sent, and unpacks once its last has come. */
static int slice_of(const slvi_compiler *compiler, slvi_tile tile, uint32_t tile_words)
{
    if (!compiler->slice_at)
        return 0;
    const slvi_segment *segment = &compiler->segments[tile.segment];
    const bool packs = segment->from.slot >= SLVI_SLOT_FIELDS;
    const slvi_end *buffer = packs ? &segment->to : &segment->from;
    if (buffer->slot != SLVI_SLOT_ABSOLUTE)
        return 0;
    const int64_t word = packs ? tile.first_word : slvi_min(tile.first_word + tile_words, segment->words) - 1;
    const int64_t each = segment->field_words.value;
    const int64_t field = slvi_field_address(buffer, (slvi_slot){0}, segment->first_field + word / each, 0);
    return compiler->slice_at(compiler->slicer, packs ? SLV_SEND : SLV_RECV,
                              field + word % each * buffer->stride[0]);
}

static int by_rank(const void *first, const void *second)
{
    const ranked_tile *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    if (a->share != b->share)
        return a->share < b->share ? -1 : 1;
    if (a->tile.segment != b->tile.segment)
        return a->tile.segment < b->tile.segment ? -1 : 1;
    return a->tile.first_word < b->tile.first_word ? -1 : 1;
}

/* On a GPU all segments advance together, so that contiguous faces stream while strided ones wait for memory.
 */
static slv_status list_tiles(slvi_compiler *compiler, const slvi_program *program, slvi_tile *tiles)
{
    const bool interleave = compiler->cargo->device->info.is_gpu;
    ranked_tile *ranked;
    SLVI_TRY(SLVI_NEW(ranked, program->ntiles));
    ranked_tile *next = ranked;
    for (uint32_t s = 0; s < compiler->nsegments; s++)
        for (slvi_tile tile = {s, 0}; tile.first_word < compiler->segments[s].words;
             tile.first_word += program->tile_words) {
            const int slice = slice_of(compiler, tile, program->tile_words);
            const float share = interleave ? (float)tile.first_word / (float)compiler->segments[s].words : 0;
            *next++ = (ranked_tile){tile, 2 * slice + (s >= compiler->npeer_segments), share};
            compiler->slice_tiles[slice]++;
        }
    qsort(ranked, program->ntiles, sizeof *ranked, by_rank);
    for (uint32_t t = 0; t < program->ntiles; t++)
        tiles[t] = ranked[t].tile;
    free(ranked);
    return SLV_OK;
}

/* The segments and the tiles share one allocation. */
static slv_status upload(slvi_compiler *compiler, slv_stream *stream, slvi_program *program)
{
    SLVI_TRY(count_tiles(compiler, program));
    const size_t segment_bytes = (size_t)compiler->nsegments * sizeof(slvi_segment);
    const size_t bytes = segment_bytes + program->ntiles * sizeof(slvi_tile);
    char *image;
    SLVI_TRY(SLVI_NEW(image, (int64_t)bytes));
    memcpy(image, compiler->segments, segment_bytes);
    void *copy = NULL;
    slv_status status = list_tiles(compiler, program, (slvi_tile *)(image + segment_bytes));
    if (status == SLV_OK)
        status = slvi_upload(image, bytes, stream, &copy);
    free(image);
    SLVI_TRY(status);
    program->segments = copy;
    program->tiles = (const slvi_tile *)((char *)copy + segment_bytes);
    return SLV_OK;
}

void slvi_program_slice(const slvi_compiler *compiler, slvi_program rest, slvi_program *slices)
{
    for (int slice = 0; slice < SLVI_SLICES; slice++) {
        slices[slice] = rest;
        slices[slice].ntiles = compiler->slice_tiles[slice];
        slices[slice].npeer_tiles = (uint32_t)slvi_min(rest.npeer_tiles, slices[slice].ntiles);
        rest.npeer_tiles = 0;
        if (slices[slice].ntiles > 0)
            rest.tiles += slices[slice].ntiles;
    }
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

void slvi_program_free(slv_device *device, slvi_program *program)
{
    slv_free(device, (void *)program->segments);
    *program = (slvi_program){0};
}
