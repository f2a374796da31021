/* Tells fields that overlap from fields that only interleave.
 *
 * The elements of a field are all those of its layout, where the pattern knows that. A pattern of explicit
 * lists only knows the elements that it moves, so those are compared. */
#ifndef SLVI_OVERLAP_H
#define SLVI_OVERLAP_H

#include "pattern/pattern.h"

/* Sorts the pattern's offsets if slvi_fields_overlap() will need them, so that it need not allocate. */
slv_status slvi_overlap_prepare(slv_pattern *pattern);

/* Whether two destination fields that start `distance` bytes apart share a byte, for elements of `size`
 * bytes. `in_place` says that they are the source fields too. */
bool slvi_fields_overlap(const slv_pattern *pattern, int64_t size, int64_t distance, bool in_place);

/* Fields that start this many elements apart, or more, cannot overlap. */
static inline int64_t slvi_overlap_reach(const slv_pattern *pattern, bool in_place)
{
    return slvi_max(pattern->info.extent[SLV_RECV], in_place ? pattern->info.extent[SLV_SEND] : 0);
}

#endif
