/* Writes copy programs for layout. */
#ifndef SLVI_COMPILE_H
#define SLVI_COMPILE_H

#include "pack/message_layout.h"

/* Where a message lies. */
typedef struct slvi_place {
    int slot;           /* SLVI_SLOT_ABSOLUTE or SLVI_SLOT_BUFFER. */
    int64_t offset;     /* From that slot: so an address, if it is absolute. */
    int64_t odd_offset; /* From there to its second buffer, if it has two. */
} slvi_place;

/* A program being written. It starts with only its layout set. */
typedef struct slvi_compiler {
    const slvi_message_layout *layout;
    slvi_segment *segments;
    int64_t nsegments;
    int64_t npeer_segments; /* For the caller to set, once it has added the peer transport's. */
} slvi_compiler;

static inline int slvi_slot_of(int group, slv_way way)
{
    return SLVI_SLOT_FIELDS + 2 * group + (int)way;
}

/* Copies the sources (SLV_SEND) or the destinations of a message from the fields to `place`. */
slv_status slvi_compile_gather(slvi_compiler *compiler, int peer, slv_way way, slvi_place place);

/* Copies a received message from `place` to its destinations; or combines it with them, in order. */
slv_status slvi_compile_scatter(slvi_compiler *compiler, int peer, slvi_place place);

/* Copies this rank's message to itself straight from its sources to its destinations. */
slv_status slvi_compile_self_copy(slvi_compiler *compiler);

/* Copies bytes between two addresses. */
slv_status slvi_compile_bytes(slvi_compiler *compiler, void *to, const void *from, int64_t bytes);

/* Copies a received message as it is, without the gaps between its groups. */
slv_status slvi_compile_received(slvi_compiler *compiler, int peer, slvi_place from, slvi_place to);

/* Clears listed elements of SLVI_SLOT_BUFFER, from 16 bytes of zeros. Both arrays are in device memory. */
slv_status slvi_compile_zeros(slvi_compiler *compiler, const void *zeros, const int64_t *offsets,
                              int64_t count, int64_t size, int64_t components, int64_t component_stride);

/* Combines all that a group receives with its destinations (merge.c). `places` has where each of the layout's
 * messages lies. The program needs `*tables`, which are in device memory. */
slv_status slvi_compile_merge(slvi_compiler *compiler, int group, const slvi_place *places,
                              slv_stream *stream, void **tables);

/* Adds a segment for so many fields, in as many parts as their number needs. */
slv_status slvi_compile_segment(slvi_compiler *compiler, slvi_segment segment, int64_t field_words,
                                int64_t nfields);

slvi_divisor slvi_divisor_for(int64_t value);

/* Uploads the program if `status` is good, and frees the compiler in any case. */
slv_status slvi_compile_finish(slvi_compiler *compiler, slv_status status, slv_stream *stream,
                               slvi_program *program);

/* A whole program between the fields and a buffer that is laid out as the layout's messages are. */
slv_status slvi_compile_buffer(const slvi_message_layout *layout, slv_way way, bool gather,
                               slv_stream *stream, slvi_program *program);

void slvi_program_free(slv_device *device, slvi_program *program);

#endif
