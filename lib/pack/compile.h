/* Adds the copies of whole messages to a program. */
#ifndef SLVI_COMPILE_H
#define SLVI_COMPILE_H

#include "pack/compiler.h"

/* Copies the sources (SLV_SEND) or the destinations of a message from the fields to `place`. */
slv_status slvi_compile_gather(slvi_compiler *compiler, int peer, slv_way way, slvi_place place);

/* Copies a received message from `place` to its destinations. In a reverse exchange it combines the message
 * with them instead, which is only safe on one CPU thread, since that runs the tiles in their order. */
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

/* Copies every message between the fields and SLVI_SLOT_BUFFER, where they lie as the layout says. */
slv_status slvi_compile_buffer(slvi_compiler *compiler, slv_way way, bool gather);

#endif
