/* Writes copy programs for cargo. */
#ifndef SLVI_COMPILE_H
#define SLVI_COMPILE_H

#include "pack/cargo.h"

/* Where a message lies. */
typedef struct slvi_place {
    int slot;       /* SLVI_SLOT_ABSOLUTE or SLVI_SLOT_BUFFER. */
    int64_t offset; /* From that slot: so an address, if it is absolute. */
    int64_t flip;   /* From there to its second buffer, if it has two. */
} slvi_place;

/* A program being written. It starts with only its cargo set. */
typedef struct slvi_compiler {
    const slvi_cargo *cargo;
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

/* Copies a received message from `place` to its destinations. */
slv_status slvi_compile_scatter(slvi_compiler *compiler, int peer, slvi_place place);

/* Copies this rank's message to itself straight from its sources to its destinations. */
slv_status slvi_compile_self_copy(slvi_compiler *compiler);

/* Copies bytes between two addresses. */
slv_status slvi_compile_bytes(slvi_compiler *compiler, void *to, const void *from, int64_t bytes);

/* Uploads the program if `status` is good, and frees the compiler in any case. */
slv_status slvi_compile_finish(slvi_compiler *compiler, slv_status status, slv_stream *stream,
                               slvi_program *program);

/* A whole program between the fields and a buffer that is laid out as the cargo's messages are. */
slv_status slvi_compile_buffer(const slvi_cargo *cargo, slv_way way, bool gather, slv_stream *stream,
                               slvi_program *program);

void slvi_program_free(slv_device *device, slvi_program *program);

#endif
