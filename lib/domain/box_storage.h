/* Where a rank keeps the cells of each of its boxes within one field. */
#ifndef SLVI_BOX_STORAGE_H
#define SLVI_BOX_STORAGE_H

#include "pattern/storage.h"

#include <selvage/domain.h>

/* It starts as zero. */
typedef struct slvi_box_storage {
    int64_t nboxes;
    /* Each box's owned cells and their components, as offsets; or, if sparse, as indices into the map. The
     * ghosts are at negative and larger coordinates. */
    slvi_box *owned;
    int64_t *starts; /* The same for the start of each box's stored cells, and for the end of the last. */
    int64_t extent;  /* The elements in a field. */
    int components;
    bool sparse;
    bool dense; /* Every offset below the extent belongs to the field. */
    slvi_sites sites;
    slvi_naming naming; /* All zero for a field of several dense boxes. */
} slvi_box_storage;

/* Local. A sparse layout's map is borrowed. */
slv_status slvi_box_storage_init(const slv_domain_info *domain, const slv_local_box *boxes,
                                 const slv_layout *layout, int components, slvi_box_storage *storage);
void slvi_box_storage_free(slvi_box_storage *storage);

/* The offset, or the index into the map, of component 0 of a cell that is counted from its box's first. */
static inline int64_t slvi_cell_in_box(const slvi_box *owned, const int64_t *cell)
{
    int64_t offset = owned->first;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        offset += cell[axis] * owned->stride[axis];
    return offset;
}

#endif
