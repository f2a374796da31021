/** @file
 * Patterns from explicit lists of offsets.
 */
#ifndef SELVAGE_LISTS_H
#define SELVAGE_LISTS_H

#include <selvage/context.h>
#include <selvage/pattern.h>

SLV_BEGIN_DECLS

/** A host array of 32- or 64-bit integers. Make one with slv_indices32() or slv_indices64(). */
typedef struct slv_indices {
    const void *values;
    int64_t count;
    int bits;
} slv_indices;

static inline slv_indices slv_indices32(const int32_t *values, int64_t count)
{
    slv_indices indices = {values, count, 32};
    return indices;
}

static inline slv_indices slv_indices64(const int64_t *values, int64_t count)
{
    slv_indices indices = {values, count, 64};
    return indices;
}

/** A send list meets the peer's receive list that has the same key, element for element. */
typedef struct slv_list {
    int peer;            /**< A rank, this one included. A list for `MPI_PROC_NULL` is ignored. */
    int key;             /**< Any number, to tell apart several lists for one peer. */
    slv_indices offsets; /**< Where the elements are, counted from the start of a field. */
} slv_list;

typedef struct slv_lists_spec {
    size_t size;
    const slv_list *sends;
    int nsends;
    const slv_list *recvs; /**< A negative offset drops its element, which then never travels. */
    int nrecvs;
    int64_t extent[2]; /**< Elements in one source field and in one destination field. */
} slv_lists_spec;

/** A spec with no lists yet, for fields of `extent` elements. */
static inline slv_lists_spec slv_lists_spec_for(int64_t extent)
{
    slv_lists_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.extent[SLV_SEND] = spec.extent[SLV_RECV] = extent;
    return spec;
}

/** Collective. Makes a pattern of the lists. It refuses unmatched counts, unknown ranks, repeated keys,
 * offsets outside the extent and destinations that are written twice. */
slv_status slv_pattern_lists(slv_context *context, const slv_lists_spec *spec, slv_pattern **pattern);

SLV_END_DECLS

#endif
