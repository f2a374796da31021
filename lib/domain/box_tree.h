/* A tree of bounding boxes, which finds the boxes that meet a given one. It is built in n log n time. */
#ifndef SLVI_BOX_TREE_H
#define SLVI_BOX_TREE_H

#include "base/util.h"

#include <selvage/grid.h>

/* It starts as zero. Node 1 is the root, and the two halves of node `n` are nodes `2n` and `2n + 1`. */
typedef struct slvi_box_tree {
    const slv_box *boxes; /* The caller's, which must outlive the tree. */
    int32_t *order;       /* The indices of the boxes that have cells. Each node is a range of these. */
    int64_t count;
    slv_box *bounds; /* Of each node. */
} slvi_box_tree;

slv_status slvi_box_tree_init(const slv_box *boxes, int64_t nboxes, slvi_box_tree *tree);
void slvi_box_tree_free(slvi_box_tree *tree);

typedef slv_status slvi_box_visitor(int32_t index, void *data);

/* Visits each box that shares a cell with `sought`, until a visit fails. */
slv_status slvi_box_tree_search(const slvi_box_tree *tree, const slv_box *sought, slvi_box_visitor *visit,
                                void *data);

/* Whether two boxes, neither of them empty, share a cell. */
static inline bool slvi_boxes_meet(const slv_box *a, const slv_box *b)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        if (a->hi[axis] <= b->lo[axis] || b->hi[axis] <= a->lo[axis])
            return false;
    return true;
}

/* The number of cells in a box, held at SLVI_MAX_BYTES. */
static inline int64_t slvi_cells_in(const slv_box *box)
{
    int64_t count = 1;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        count = slvi_times(count, box->hi[axis] - box->lo[axis]);
    return count;
}

#endif
