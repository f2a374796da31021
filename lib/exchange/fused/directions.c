#include "exchange/fused/directions.h"

/* One box, and all that is needed to place it. */
typedef struct subject {
    slv_fused_view *view;
    const slv_fused_box *box;
    int way, component;
    const int *velocity; /* NULL in a halo. */
} subject;

/* Which side of the owned cells a halo's box is on. One that is sent lies within them, short of their length.
 */
static int halo_side(const subject *s, int axis)
{
    const int lo = s->box->lo[axis], owned = s->view->owned[axis];
    if (s->way == SLV_FUSED_RECV)
        return (lo >= owned) - (lo < 0);
    return s->box->extent[axis] == owned ? 0 : lo == 0 ? -1 : 1;
}

/* The axes that a kernel works out for the cell at `offset` within the box. */
static void find_axes(const subject *s, const int *offset, slv_fused_axis *axes)
{
    for (int axis = 0; axis < 3; axis++) {
        const int at = s->box->lo[axis] + offset[axis], c = s->velocity ? s->velocity[axis] : 0;
        axes[axis] = !s->velocity ? slv_fused_halo_axis(s->view, s->way, axis, at, halo_side(s, axis))
                     : s->way == SLV_FUSED_SEND
                         ? slv_fused_lattice_axis(s->way, s->view->owned[axis], at, c)
                         : slv_fused_lattice_axis(s->way, s->view->owned[axis], at + c, -c);
    }
}

static int crossed_axes(const slv_fused_axis *axes)
{
    return (axes[0].side != 0) + 2 * (axes[1].side != 0) + 4 * (axes[2].side != 0);
}

static bool find_depths(const subject *s)
{
    for (int axis = 0; !s->velocity && axis < 3; axis++)
        if (halo_side(s, axis)) {
            int *depth = &s->view->depth[s->way][axis][halo_side(s, axis) > 0];
            *depth = (int)slvi_max(*depth, s->box->extent[axis]);
        }
    return true;
}

/* A direction's buffer starts at the first box that is met in it, which is that of its lowest component. */
static bool place_box(const subject *s)
{
    slv_fused_axis axes[3];
    find_axes(s, (const int[3]){0}, axes);
    if (!crossed_axes(axes))
        return false;
    slv_fused_view *view = s->view;
    const int direction = slv_fused_direction(axes[0], axes[1], axes[2]), size = view->common.wire_bytes;
    slv_fused_buffer *buffer = &view->buffers[s->way][direction];
    if (!buffer->address)
        *buffer = (slv_fused_buffer){s->box->address, (int)(s->box->odd_offset / size),
                                     (int)(s->box->field_stride / size)};
    if (s->way == SLV_FUSED_SEND)
        view->send_directions |= 1U << direction;
    if (s->velocity)
        view->first[s->component][crossed_axes(axes) - 1] =
            (int)(((intptr_t)s->box->address - (intptr_t)buffer->address) / size) -
            slv_fused_index(view, axes[0], axes[1], axes[2]);
    return true;
}

static bool has_right_address(const subject *s, const int *offset)
{
    const slv_fused_box *box = s->box;
    slv_fused_axis axes[3];
    find_axes(s, offset, axes);
    const char *expected = box->address + box->odd_offset + box->field_stride;
    for (int axis = 0; axis < 3; axis++) {
        if (axes[axis].extent != box->extent[axis] || (!s->velocity && axes[axis].at != offset[axis]))
            return false;
        expected += offset[axis] * box->stride[axis];
    }
    const slv_fused_cell cell = {s->view, .odd = !s->way};
    if (!s->velocity)
        return expected == slv_fused_halo_slot(&cell, s->way, 1, s->component, axes[0], axes[1], axes[2]);
    return crossed_axes(axes) &&
           expected == slv_fused_in_buffer(&cell, s->way, slv_fused_direction(axes[0], axes[1], axes[2]), 1,
                                           s->view->first[s->component][crossed_axes(axes) - 1] +
                                               slv_fused_index(s->view, axes[0], axes[1], axes[2]));
}

/* Both ways of finding an address are linear within a box, so they agree everywhere if they do at its
 * corners. */
static bool has_right_corners(const subject *s)
{
    const int *extent = s->box->extent;
    for (int corner = 0; corner < 8; corner++) {
        const int offset[] = {corner & 1 ? extent[0] - 1 : 0, corner & 2 ? extent[1] - 1 : 0,
                              corner & 4 ? extent[2] - 1 : 0};
        if (!has_right_address(s, offset))
            return false;
    }
    return true;
}

static bool holds_for_all(bool (*visit)(const subject *), const slvi_fused_boxes *boxes,
                          const int *velocities, slv_fused_view *view)
{
    for (int way = SLV_FUSED_SEND; way <= SLV_FUSED_RECV; way++)
        for (int component = 0; component < view->components; component++)
            for (int i = boxes[way].first[component]; i < boxes[way].first[component + 1]; i++)
                if (!visit(&(subject){view, &boxes[way].items[i], way, component,
                                      velocities ? velocities + 3 * (ptrdiff_t)component : NULL}))
                    return false;
    return true;
}

/* The arithmetic counts elements in an `int`, over both halves of a message. */
static bool is_short_enough(const slvi_fused_boxes *boxes, int64_t nfields, const slv_fused_view *view)
{
    const int64_t size = view->common.wire_bytes;
    for (int way = SLV_FUSED_SEND; way <= SLV_FUSED_RECV; way++)
        for (int i = 0; i < boxes[way].first[view->components]; i++) {
            const slv_fused_box *box = &boxes[way].items[i];
            if (box->odd_offset % size != 0 ||
                (box->odd_offset + (nfields + 2) * box->field_stride) / size > INT32_MAX)
                return false;
        }
    return true;
}

bool slvi_fit_directions(const slvi_fused_boxes *boxes, const int *velocities, int64_t nfields,
                         slv_fused_view *view)
{
    if ((velocities && view->components > SLV_FUSED_VELOCITIES) || !is_short_enough(boxes, nfields, view))
        return false;
    holds_for_all(find_depths, boxes, velocities, view);
    for (int order = 0; order < 4; order++) {
        slv_fused_view trial = *view;
        trial.x_slowest = order & 1;
        trial.components_inside = order >> 1;
        if (holds_for_all(place_box, boxes, velocities, &trial) &&
            holds_for_all(has_right_corners, boxes, velocities, &trial)) {
            *view = trial;
            return true;
        }
    }
    return false;
}
