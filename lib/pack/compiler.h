/* Collects the segments of a copy program, cuts them into tiles, and puts them where the device can run them.
 */
#ifndef SLVI_COMPILER_H
#define SLVI_COMPILER_H

#include "pack/message_layout.h"

/* A program being written. It starts with only its layout, and perhaps `omits_walls`, set. */
typedef struct slvi_compiler {
    const slvi_message_layout *layout;
    slvi_segment *segments;
    int64_t nsegments;
    int64_t npeer_segments; /* The caller sets this once it has added all that peers are signalled about. */
    bool omits_walls;       /* Gathers leave out the ghosts beyond walls, and their images. */
} slvi_compiler;

/* The fields of a group from `first` up to, but not including, `end`. */
typedef struct slvi_field_range {
    int group;
    int64_t first, end;
} slvi_field_range;

/* Adds a segment for a range of fields; or several, if one would have too many words. */
slv_status slvi_compile_segment(slvi_compiler *compiler, const slvi_segment *segment, int64_t field_words,
                                slvi_field_range fields);

/* The same for a copy. */
slv_status slvi_compile_copy(slvi_compiler *compiler, const slvi_copy *copy, slvi_field_range fields);

/* Uploads the program if `status` is good, and frees the compiler in any case. */
slv_status slvi_compile_finish(slvi_compiler *compiler, slv_status status, slv_stream *stream,
                               slvi_program *program);

void slvi_program_free(slv_device *device, slvi_program *program);

#endif
