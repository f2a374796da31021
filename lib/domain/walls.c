/* From a ghost that lies in no box, we step back towards its own box, to the nearest cell that lies in one.
 * The axes of those steps give the sides that the ghost is beyond, and its image is as far inside them as it
 * is outside. On boxes that fill a block, that is just what a grid does.
 *
 * The ghosts are taken in layers one cell thick, so that a reflection is only a shift. */
#include "domain/walls.h"

enum { MAX_DEPTH = 8 };

/* The work on a box grows as the square of its neighbours, so one with more than these is taken in parts. */
enum { FEW_NEIGHBOURS = 64 };

typedef struct neighbour {
    int32_t index;
    slv_box cells; /* Of the periodic image that is near. */
} neighbour;

typedef struct box_list {
    slv_box *items;
    int64_t count;
} box_list;

typedef struct builder {
    const slv_domain *domain;
    const slvi_halo *halo;
    slvi_batches *batches;
    bool *wanted;  /* For each box, whether it is this rank's or is near one that is. */
    int32_t index; /* Of the box whose walls are being found. */
    slv_box part;  /* The part of that box which is being worked on. */
    box_list later_parts;
    neighbour *neighbours; /* The boxes within reach of the part, its own included. */
    int64_t nneighbours;
    slv_box layer; /* The ghosts at one distance from the part. */
    box_list left; /* Those of them that have no image yet. */
    box_list rest; /* Room to work out the next `left`. */
} builder;

static slv_box within_reach(const builder *walls, slv_box cells)
{
    return slvi_box_widened(cells, walls->halo->reach);
}

static slv_status add_box(box_list *list, slv_box box)
{
    SLVI_TRY(slvi_grow(&list->items, list->count, sizeof box));
    list->items[list->count++] = box;
    return SLV_OK;
}

/* Adds what is left of `box` without `hole`, which lies within it. */
static slv_status add_difference(box_list *list, slv_box box, const slv_box *hole)
{
    for (int axis = SLV_MAX_DIMS - 1; axis >= 0; axis--) {
        slv_box below = box, above = box;
        below.hi[axis] = box.lo[axis] = hole->lo[axis];
        above.lo[axis] = box.hi[axis] = hole->hi[axis];
        if (below.lo[axis] < below.hi[axis])
            SLVI_TRY(add_box(list, below));
        if (above.lo[axis] < above.hi[axis])
            SLVI_TRY(add_box(list, above));
    }
    return SLV_OK;
}

/* Adds one end of a copy into the walls of the present box. `cells` are counted from the first of its box. */
static slv_status add_end(const builder *walls, slv_way way, const neighbour *sender, slv_box cells,
                          int sides)
{
    const slv_domain *domain = walls->domain;
    const int32_t own = way == SLV_SEND ? sender->index : walls->index;
    const int32_t other = way == SLV_SEND ? walls->index : sender->index;
    if (domain->owners[own] != domain->context->comm.rank)
        return SLV_OK;
    const slvi_box_pair boxes = {{.way = way, .peer = domain->owners[other]},
                                 domain->local_index[own],
                                 {domain->shapes[sender->index], domain->shapes[walls->index]}};
    const int components = walls->halo->spec.components;
    for (int first = 0, end; first < components; first = end) {
        end = slvi_walls_component_end(&walls->halo->walls, first, components);
        const slvi_region region = {cells, first, end - first, .wall = {sides, first}};
        if (slvi_walls_cover(&walls->halo->walls, region.wall))
            SLVI_TRY(slvi_batches_add(walls->batches, &boxes, &region));
    }
    return SLV_OK;
}

/* The sides that `ghosts` lie beyond, when `step` leads from them to the nearest cells of a box. */
static int sides_crossed(const builder *walls, const slv_box *ghosts, const int64_t *step)
{
    const slv_domain_info *info = &walls->domain->info;
    int sides = 0;
    for (int axis = 0; axis < info->ndims; axis++) {
        const int side = step[axis] > 0 ? SLV_LOW_SIDE : SLV_HIGH_SIDE;
        const int64_t end_cell = side == SLV_LOW_SIDE ? 0 : info->cells[axis] - 1;
        const bool is_outer = !info->periodic[axis] && ghosts->lo[axis] + step[axis] == end_cell;
        if (step[axis] != 0)
            sides |= is_outer ? SLVI_SIDE_BIT(axis, side) : SLVI_INNER_SIDE_BITS(axis);
    }
    return sides;
}

static bool has_a_wall(const builder *walls, int sides)
{
    for (int component = 0; component < walls->halo->spec.components; component++)
        if (slvi_walls_cover(&walls->halo->walls, (slvi_wall_tag){sides, component}))
            return true;
    return false;
}

static slv_status add_images(const builder *walls, slv_box ghosts, const int64_t *step)
{
    int64_t to_image[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        to_image[axis] = 2 * step[axis] - (step[axis] > 0) + (step[axis] < 0);
    const int sides = sides_crossed(walls, &ghosts, step);
    const slv_box images = slvi_box_moved(ghosts, to_image);
    int64_t missing = slvi_cells_in(&ghosts);
    for (const neighbour *sender = walls->neighbours; sender < walls->neighbours + walls->nneighbours;
         sender++) {
        if (!slvi_boxes_meet(&sender->cells, &images))
            continue;
        slv_box sent = images;
        slvi_box_intersect(&sent, &sender->cells);
        missing -= slvi_cells_in(&sent);
        const slv_box served = slvi_box_from(sent, to_image), *receiver = &walls->domain->boxes[walls->index];
        SLVI_TRY(add_end(walls, SLV_SEND, sender, slvi_box_from(sent, sender->cells.lo), sides));
        SLVI_TRY(add_end(walls, SLV_RECV, sender, slvi_box_from(served, receiver->lo), sides));
    }
    if (missing > 0 && has_a_wall(walls, sides))
        return SLVI_FAIL(
            SLV_ERR_ARGUMENT,
            "a wall of box %d has ghosts whose images lie in no box: the domain is thinner there "
            "than the halo is deep",
            walls->index);
    return SLV_OK;
}

/* Takes out the ghosts from which `step` leads into a box. Unless it is no step at all, they are walls. */
static slv_status take_step(builder *walls, const int64_t *step, int64_t length)
{
    const slv_box reached = slvi_box_moved(walls->layer, step);
    for (int64_t n = 0; n < walls->nneighbours && walls->left.count > 0; n++) {
        if (!slvi_boxes_meet(&walls->neighbours[n].cells, &reached))
            continue;
        const slv_box leading_there = slvi_box_from(walls->neighbours[n].cells, step);
        walls->rest.count = 0;
        for (int64_t i = 0; i < walls->left.count; i++) {
            slv_box found = walls->left.items[i];
            if (!slvi_box_intersect(&found, &leading_there)) {
                SLVI_TRY(add_box(&walls->rest, walls->left.items[i]));
                continue;
            }
            SLVI_TRY(add_difference(&walls->rest, walls->left.items[i], &found));
            if (length > 0)
                SLVI_TRY(add_images(walls, found, step));
        }
        const box_list spare = walls->left;
        walls->left = walls->rest;
        walls->rest = spare;
    }
    return SLV_OK;
}

/* Moves to the next point of a box, with x fastest. After the last, it wraps and returns false. */
static bool advance(int64_t *point, const slv_box *box)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        if (++point[axis] < box->hi[axis])
            return true;
        point[axis] = box->lo[axis];
    }
    return false;
}

/* `distance` says how many cells below (if negative) or above the box the layer is, along each axis. Returns
 * false if the part does not lie on those sides of its box. */
static bool find_layer(builder *walls, const int64_t *distance)
{
    const slv_box *box = &walls->domain->boxes[walls->index];
    walls->layer = walls->part;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        if (distance[axis] == 0)
            continue;
        const int64_t outermost = distance[axis] < 0 ? box->lo[axis] : box->hi[axis] - 1;
        if (outermost < walls->part.lo[axis] || outermost >= walls->part.hi[axis])
            return false;
        walls->layer.lo[axis] = outermost + distance[axis];
        walls->layer.hi[axis] = walls->layer.lo[axis] + 1;
    }
    return true;
}

/* Tries the steps back towards the box, shortest first, until each ghost of the layer has been taken out. */
static slv_status add_layer(builder *walls, const int64_t *distance)
{
    slv_box counts = {{0}, {0}};
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        counts.hi[axis] = llabs(distance[axis]) + 1;
    walls->left.count = 0;
    SLVI_TRY(add_box(&walls->left, walls->layer));
    for (int64_t length = 0; walls->left.count > 0; length++) {
        int64_t count[SLV_MAX_DIMS] = {0}, step[SLV_MAX_DIMS];
        do {
            if (count[0] + count[1] + count[2] + count[3] != length)
                continue;
            for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
                step[axis] = distance[axis] < 0 ? count[axis] : -count[axis];
            SLVI_TRY(take_step(walls, step, length));
        } while (walls->left.count > 0 && advance(count, &counts));
    }
    return SLV_OK;
}

static slv_status note_neighbour(const slvi_image *image, void *data)
{
    builder *walls = data;
    SLVI_TRY(slvi_grow(&walls->neighbours, walls->nneighbours, sizeof *walls->neighbours));
    walls->neighbours[walls->nneighbours++] =
        (neighbour){image->index, slvi_image_cells(walls->domain, image)};
    return SLV_OK;
}

static bool is_surrounded(const builder *walls, const slv_box *near)
{
    int64_t uncovered = slvi_cells_in(near);
    for (int64_t n = 0; n < walls->nneighbours; n++) {
        slv_box covered = walls->neighbours[n].cells;
        slvi_box_intersect(&covered, near);
        uncovered -= slvi_cells_in(&covered);
    }
    return uncovered == 0;
}

static slv_status add_layers(builder *walls)
{
    const slv_box distances = slvi_halo_around(walls->halo, (slv_box){{0}, {1, 1, 1, 1}});
    int64_t distance[SLV_MAX_DIMS];
    memcpy(distance, distances.lo, sizeof distance);
    do {
        const int axes = !!distance[0] + !!distance[1] + !!distance[2] + !!distance[3];
        const bool is_in_stencil = axes == 1 || (axes > 1 && walls->halo->spec.stencil == SLV_BOX_STENCIL);
        if (is_in_stencil && find_layer(walls, distance))
            SLVI_TRY(add_layer(walls, distance));
    } while (advance(distance, &distances));
    return SLV_OK;
}

static int64_t middle_of(const slv_box *box, int axis)
{
    return (box->lo[axis] + box->hi[axis]) / 2;
}

/* The axis across which the part's halves would share the fewest neighbours, or -1 if it is best left whole.
 */
static int axis_to_halve(const builder *walls)
{
    int best = -1;
    int64_t fewest = walls->nneighbours / 2;
    for (int axis = 0; walls->nneighbours > FEW_NEIGHBOURS && axis < SLV_MAX_DIMS; axis++) {
        const int64_t middle = middle_of(&walls->part, axis), reach = walls->halo->reach[axis];
        int64_t shared = 0;
        for (const neighbour *near = walls->neighbours; near < walls->neighbours + walls->nneighbours; near++)
            shared += near->cells.lo[axis] < middle + reach && near->cells.hi[axis] > middle - reach;
        if (middle > walls->part.lo[axis] && shared < fewest) {
            best = axis;
            fewest = shared;
        }
    }
    return best;
}

/* Adds the walls of the part, or leaves its two halves for later. */
static slv_status take_part(builder *walls)
{
    const slv_box near = within_reach(walls, walls->part);
    walls->nneighbours = 0;
    SLVI_TRY(slvi_domain_search(walls->domain, &near, note_neighbour, walls));
    if (is_surrounded(walls, &near))
        return SLV_OK;
    const int axis = axis_to_halve(walls);
    if (axis < 0)
        return add_layers(walls);
    slv_box lower = walls->part, upper = walls->part;
    lower.hi[axis] = upper.lo[axis] = middle_of(&walls->part, axis);
    SLVI_TRY(add_box(&walls->later_parts, upper));
    return add_box(&walls->later_parts, lower);
}

static slv_status add_walls_of_box(builder *walls)
{
    SLVI_TRY(add_box(&walls->later_parts, walls->domain->boxes[walls->index]));
    while (walls->later_parts.count > 0) {
        walls->part = walls->later_parts.items[--walls->later_parts.count];
        SLVI_TRY(take_part(walls));
    }
    return SLV_OK;
}

static slv_status mark_wanted(const slvi_image *image, void *data)
{
    ((builder *)data)->wanted[image->index] = true;
    return SLV_OK;
}

/* A rank works out the walls of its neighbours' boxes too, since it may hold their images. All ranks go
 * through the boxes in the same order. */
static slv_status add_all_walls(builder *walls)
{
    const slv_domain *domain = walls->domain;
    SLVI_TRY(SLVI_NEW(walls->wanted, domain->info.nboxes));
    for (int64_t local = 0; local < domain->info.nlocal; local++) {
        const slv_box near = within_reach(walls, domain->boxes[domain->local[local].index]);
        SLVI_TRY(slvi_domain_search(domain, &near, mark_wanted, walls));
    }
    for (walls->index = 0; walls->index < domain->info.nboxes; walls->index++)
        if (walls->wanted[walls->index])
            SLVI_TRY(add_walls_of_box(walls));
    return SLV_OK;
}

slv_status slvi_domain_add_walls(const slv_domain *domain, const slvi_halo *halo, slvi_batches *batches)
{
    for (int axis = 0; axis < domain->info.ndims; axis++)
        if (halo->reach[axis] > MAX_DEPTH)
            return SLVI_FAIL(SLV_ERR_LIMIT, "a domain's halo with walls is at most %d layers deep, not %d",
                             MAX_DEPTH, halo->reach[axis]);
    builder walls = {domain, halo, .batches = batches};
    const slv_status status = add_all_walls(&walls);
    free(walls.rest.items);
    free(walls.left.items);
    free(walls.neighbours);
    free(walls.later_parts.items);
    free(walls.wanted);
    return status;
}
