/* Cuts a program's segments into tiles, and puts it where its device can run it. */
#include "pack/compile.h"

enum { CPU_TILE_WORDS = 4096, RESIDENT_BLOCKS = 8 };

#define KNOB(name, value) (getenv(name) ? atoi(getenv(name)) : (value))

static bool is_strided(const slvi_segment *segment)
{
    return slvi_max(llabs(segment->from.stride[0]), llabs(segment->to.stride[0])) > 16;
}

/* A small program is spread over as many threads as it has words; a large one keeps more loads in flight. */
static void size_tiles(slvi_compiler *compiler, slvi_program *program)
{
    const slv_device_info *device = &compiler->cargo->device->info;
    int64_t words = 0;
    for (int64_t s = 0; s < compiler->nsegments; s++)
        words += compiler->segments[s].words;
    const bool fills_gpu = words > (int64_t)device->processors * KNOB("K_FILL", RESIDENT_BLOCKS) * SLVI_BLOCK;
    for (slvi_segment *segment = compiler->segments; segment < compiler->segments + compiler->nsegments;
         segment++) {
        const bool deep = fills_gpu && KNOB("K_DEEP", 2) > is_strided(segment);
        segment->tile_words = !device->is_gpu ? CPU_TILE_WORDS
                              : deep          ? SLVI_BLOCK * SLVI_DEEP_TILE
                                              : SLVI_BLOCK;
        program->tile_words = (uint32_t)slvi_max(program->tile_words, segment->tile_words);
    }
}

static slv_status count_tiles(const slvi_compiler *compiler, slvi_program *program)
{
    int64_t ntiles = 0;
    for (int64_t s = 0; s < compiler->nsegments; s++) {
        const slvi_segment *segment = &compiler->segments[s];
        ntiles += ((int64_t)segment->words + segment->tile_words - 1) / segment->tile_words;
        if (ntiles > UINT32_MAX / SLVI_BLOCK) /* HIP counts a grid's threads in 32 bits. */
            return SLVI_FAIL(SLV_ERR_LIMIT, "one exchange moves at most 2^34 words on a rank");
        if (s < compiler->npeer_segments)
            program->npeer_tiles = (uint32_t)ntiles;
    }
    program->ntiles = (uint32_t)ntiles;
    return SLV_OK;
}

static int by_share_done(const void *a, const void *b, void *segments)
{
    const slvi_tile *first = a, *second = b;
    const slvi_segment *all = segments;
    const int64_t lead = (int64_t)first->first_word * all[second->segment].words -
                         (int64_t)second->first_word * all[first->segment].words;
    return lead ? (lead > 0) - (lead < 0) : (int)(first->segment - second->segment);
}

static void list_tiles(const slvi_compiler *compiler, const slvi_program *program, slvi_tile *tiles)
{
    slvi_tile *next = tiles;
    for (uint32_t s = 0; s < compiler->nsegments; s++)
        for (uint32_t word = 0; word < compiler->segments[s].words; word += compiler->segments[s].tile_words)
            *next++ = (slvi_tile){s, word};
    if (!KNOB("K_MIX", 0))
        return;
    qsort_r(tiles, program->npeer_tiles, sizeof *tiles, by_share_done, compiler->segments);
    qsort_r(tiles + program->npeer_tiles, program->ntiles - program->npeer_tiles, sizeof *tiles,
            by_share_done, compiler->segments);
}

/* The segments and the tiles share one allocation. */
static slv_status upload(slvi_compiler *compiler, slv_stream *stream, slvi_program *program)
{
    size_tiles(compiler, program);
    SLVI_TRY(count_tiles(compiler, program));
    const size_t segment_bytes = (size_t)compiler->nsegments * sizeof(slvi_segment);
    const size_t bytes = segment_bytes + program->ntiles * sizeof(slvi_tile);
    char *image;
    SLVI_TRY(SLVI_NEW(image, (int64_t)bytes));
    memcpy(image, compiler->segments, segment_bytes);
    list_tiles(compiler, program, (slvi_tile *)(image + segment_bytes));
    void *copy;
    slv_status status = slvi_upload(image, bytes, stream, &copy);
    free(image);
    SLVI_TRY(status);
    program->segments = copy;
    program->tiles = (const slvi_tile *)((char *)copy + segment_bytes);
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

void slvi_program_free(slv_device *device, slvi_program *program)
{
    slv_free(device, (void *)program->segments);
    *program = (slvi_program){0};
}
