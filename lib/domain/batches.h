/* Builds a pattern from regions of many boxes.
 *
 * A piece for each region would make set-up slow, and leave most of a GPU's threads idle on edges and
 * corners. So regions of the same size, between boxes of the same sizes, form a batch, which becomes one
 * repeated box. Two ranks that add the regions they share in the same order find the same batches, with no
 * message. */
#ifndef SLVI_BATCHES_H
#define SLVI_BATCHES_H

#include "domain/box_storage.h"
#include "domain/domain.h"
#include "domain/numbering.h"

/* A builder sets the draft's context and `storage`, and leaves the rest zero. */
typedef struct slvi_batches {
    slvi_draft draft;
    const slvi_box_storage *storage[2]; /* Of the sources and of the destinations. */
    int order[SLVI_BOX_DIMS];           /* The dimensions, fastest on the wire first. */
    slvi_numbering keys;                /* Of the batches. */
    struct slvi_batch *batches;
    struct slvi_member *members;
    int64_t nmembers;
} slvi_batches;

/* A collective step, before any region is added. Checks that ranks make the same claims, and settles how
 * elements are ordered on the wire. */
slv_status slvi_batches_agree(slvi_batches *batches, slv_status status, const slvi_uniform *claims,
                              int nclaims);

/* Adds a region of one of this rank's boxes. None of its axes may be `backwards`. */
slv_status slvi_batches_add(slvi_batches *batches, const slvi_box_pair *boxes, const slvi_region *region);

/* A collective step, which also frees the batches. */
slv_status slvi_batches_finish(slvi_batches *batches, slv_status status, slv_pattern **pattern);

#endif
