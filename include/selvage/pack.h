/** @file
 * Packing and unpacking alone, for callers with their own transport or their own use for the values.
 *
 * A buffer holds one message for each neighbour, this rank included, in rising order of rank. A message
 * holds each group in turn, starting at a multiple of 16 bytes; a group holds each field in turn; and a
 * field's elements come in the order of slv_pattern_offsets(), in the group's wire type if it has one.
 */
#ifndef SELVAGE_PACK_H
#define SELVAGE_PACK_H

#include <selvage/device.h>
#include <selvage/fields.h>

SLV_BEGIN_DECLS

typedef struct slv_packer slv_packer;

typedef struct slv_packer_info {
    int nmessages;
    size_t bytes[2]; /**< The size of the send buffer and of the receive buffer, by slv_way. */
} slv_packer_info;

typedef struct slv_message {
    int peer;
    size_t offset[2], bytes[2]; /**< Its place in the send buffer and in the receive buffer. */
} slv_message;

/** Local. `memory` says where fields and buffers will be: SLV_MEMORY_DEVICE (pinned and managed memory
 * do too) or SLV_MEMORY_HOST. */
slv_status slv_packer_create(const slv_group *groups, int ngroups, slv_memory memory, slv_packer **packer);

/** The totals, which the packer owns. */
const slv_packer_info *slv_packer_describe(const slv_packer *packer);

/** One neighbour's message, or NULL past the last. */
const slv_message *slv_packer_message(const slv_packer *packer, int index);

/** Queues one launch that gathers every message. `sources` has an entry for each group. A NULL stream
 * is the default one. */
slv_status slv_pack(slv_packer *packer, const slv_fields *sources, void *buffer, slv_stream *stream);

/** Queues one launch that scatters every message. */
slv_status slv_unpack(slv_packer *packer, const void *buffer, const slv_fields *destinations,
                      slv_stream *stream);

/** Local. Waits for the packer's queued work. */
void slv_packer_destroy(slv_packer *packer);

SLV_END_DECLS

#endif
