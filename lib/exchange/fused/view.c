/* The view for a kernel that works by coordinates. It is worked out from the pattern's runs, whatever made
 * them. */
#include "exchange/fused/directions.h"
#include "exchange/fused/fused.h"

typedef struct builder {
    slv_plan *plan;
    int group;
    const slv_pattern *pattern;
    slv_fused_view view;
    slvi_fused_boxes boxes[2];
    int *velocities; /* Three for each component of a lattice. */
} builder;

/* A run's first component as a box, with the number of its components and the bytes between them. */
typedef struct run_boxes {
    slv_fused_box box;
    int first_component, components;
    int64_t component_stride;
} run_boxes;

/* Each of a run's dimensions is the axis, or the component, that has its stride in the field. */
static run_boxes read_run(const builder *state, const slvi_run *run, slvi_fused_place place)
{
    const slvi_naming *naming = &state->pattern->naming;
    int64_t index[SLVI_BOX_DIMS], bytes = state->view.common.wire_bytes;
    slvi_box_indices(&naming->field, run->box.first, index);
    run_boxes found = {{place.address, place.odd_offset, place.field_stride, .extent = {1, 1, 1}},
                       (int)index[SLVI_COMPONENT],
                       .components = 1};
    for (int axis = 0; axis < 3; axis++)
        found.box.lo[axis] = (int)(index[axis] - naming->margin[axis]);
    for (int d = 0; d < SLVI_BOX_DIMS; bytes *= run->box.extent[d++])
        for (int axis = 0; run->box.extent[d] > 1 && axis < SLVI_BOX_DIMS; axis++) {
            if (naming->field.stride[axis] != run->box.stride[d] || naming->field.extent[axis] == 1)
                continue;
            if (axis == SLVI_COMPONENT) {
                found.components = (int)run->box.extent[d];
                found.component_stride = bytes;
            } else if (axis < 3) {
                found.box.extent[axis] = (int)run->box.extent[d];
                found.box.stride[axis] = bytes;
            }
        }
    return found;
}

/* Adds one to `next[component]` for each box; and writes the box there, unless the boxes are only being
 * counted. */
static void visit_runs(const builder *state, slv_way way, int *next, slv_fused_box *boxes)
{
    const slvi_connections *connections = &state->plan->connections;
    for (const slvi_link *link = connections->links; link < connections->links + connections->nlinks;
         link++) {
        const slvi_neighbour *neighbour = slvi_pattern_find(state->pattern, link->route.peer);
        slvi_fused_place place = slvi_fused_place_of(state->plan, state->group, link, way);
        for (int r = 0; neighbour && place.field_stride > 0 && r < neighbour->nruns[way]; r++) {
            const slvi_run *run = &state->pattern->runs[neighbour->first_run[way] + r];
            run_boxes found = read_run(state, run, place);
            for (int c = 0; c < found.components; c++, found.box.address += found.component_stride) {
                const int at = next[found.first_component + c]++;
                if (boxes)
                    boxes[at] = found.box;
            }
            place.address += run->count * state->view.common.wire_bytes;
        }
    }
}

static slv_status list_boxes(builder *state, slv_way way)
{
    slvi_fused_boxes *boxes = &state->boxes[way];
    const int components = state->view.components;
    SLVI_TRY(SLVI_NEW(boxes->first, components + 2));
    visit_runs(state, way, boxes->first + 2, NULL);
    for (int c = 2; c < components + 2; c++)
        boxes->first[c] += boxes->first[c - 1];
    SLVI_TRY(SLVI_NEW(boxes->items, boxes->first[components + 1]));
    visit_runs(state, way, boxes->first + 1, boxes->items);
    return SLV_OK;
}

/* The last faces of a face-centred field are owned too, as the boxes that send them show. */
static void find_owned_cells(builder *state)
{
    const slvi_naming *naming = &state->pattern->naming;
    const slvi_fused_boxes *sent = &state->boxes[SLV_SEND];
    slv_fused_view *view = &state->view;
    for (int axis = 0; axis < 3; axis++) {
        int64_t owned = naming->owned[axis];
        for (int i = 0; i < sent->first[view->components]; i++)
            owned = slvi_max(owned, sent->items[i].lo[axis] + sent->items[i].extent[axis]);
        view->owned[axis] = (int)owned;
        view->inner_lo[axis] = (int)slvi_min(naming->rim[axis][0], owned);
        view->inner_hi[axis] = (int)slvi_max(owned - naming->rim[axis][1], view->inner_lo[axis]);
    }
}

static bool receives_only_ghosts(const builder *state)
{
    const slvi_fused_boxes *received = &state->boxes[SLV_RECV];
    for (int i = 0; i < received->first[state->view.components]; i++) {
        const slv_fused_box *box = &received->items[i];
        bool outside = false;
        for (int axis = 0; axis < 3; axis++)
            outside =
                outside || box->lo[axis] + box->extent[axis] <= 0 || box->lo[axis] >= state->view.owned[axis];
        if (!outside)
            return false;
    }
    return true;
}

/* One allocation holds both ways' boxes, and then both ways' starts. */
static slv_status upload_boxes(builder *state, void **tables)
{
    const int components = state->view.components;
    const size_t first_bytes = ((size_t)components + 1) * sizeof(int),
                 box_bytes[] = {(size_t)state->boxes[SLV_SEND].first[components] * sizeof(slv_fused_box),
                                (size_t)state->boxes[SLV_RECV].first[components] * sizeof(slv_fused_box)};
    const size_t all_box_bytes = box_bytes[SLV_SEND] + box_bytes[SLV_RECV];
    SLVI_TRY(
        slv_alloc(state->plan->layout.device, SLV_MEMORY_DEVICE, all_box_bytes + 2 * first_bytes, tables));
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        char *boxes = (char *)*tables + way * box_bytes[SLV_SEND],
             *first = (char *)*tables + all_box_bytes + way * first_bytes;
        SLVI_TRY(slvi_copy_now(boxes, state->boxes[way].items, box_bytes[way], state->plan->stream));
        SLVI_TRY(slvi_copy_now(first, state->boxes[way].first, first_bytes, state->plan->stream));
        state->view.boxes[way] = (const slv_fused_box *)boxes;
        state->view.first_box[way] = (const int *)first;
    }
    return SLV_OK;
}

static slv_status refuse(const builder *state, const char *reason)
{
    return SLVI_FAIL(SLV_ERR_UNSUPPORTED,
                     "group %d of plan %s cannot be viewed by coordinates, since %s; use slv_fused_list_of",
                     state->group, state->plan->name, reason);
}

static slv_status check_pattern(const builder *state)
{
    const slvi_naming *naming = &state->pattern->naming;
    if (naming->ndims == 0 || naming->sites || state->pattern->list)
        return refuse(state, "it is not stored densely on a grid by every rank");
    if (naming->ndims > 3)
        return refuse(state, "its grid has more than 3 dimensions");
    for (int axis = 0; axis < 3; axis++)
        if (naming->field.extent[axis] > INT32_MAX / 2)
            return refuse(state, "it has 2^30 cells or more along an axis");
    return SLV_OK;
}

static slv_status list_velocities(builder *state)
{
    const slvi_naming *naming = &state->pattern->naming;
    if (naming->velocities)
        SLVI_TRY(SLVI_NEW(state->velocities, 3 * (int64_t)state->view.components));
    for (int i = 0; naming->velocities && i < state->view.components * naming->ndims; i++)
        state->velocities[i / naming->ndims * 3 + i % naming->ndims] = naming->velocities[i];
    return SLV_OK;
}

static slv_status build(builder *state, slvi_fused_group *tables)
{
    SLVI_TRY(check_pattern(state));
    state->view.components = (int)state->pattern->naming.field.extent[SLVI_COMPONENT];
    SLVI_TRY(list_velocities(state));
    SLVI_TRY(list_boxes(state, SLV_SEND));
    SLVI_TRY(list_boxes(state, SLV_RECV));
    find_owned_cells(state);
    if (!receives_only_ghosts(state))
        return refuse(state, "it streams by push or in place");
    slv_free(state->plan->layout.device, tables->boxes); /* Left by a call that failed. */
    tables->boxes = NULL;
    if (!slvi_fit_directions(state->boxes, state->velocities,
                             state->plan->layout.groups[state->group].nfields, &state->view))
        SLVI_TRY(upload_boxes(state, &tables->boxes));
    SLVI_TRY(SLVI_NEW(tables->view, 1));
    *tables->view = state->view;
    return SLV_OK;
}

slv_status slv_fused_get_view(slv_plan *plan, int group, int version, slv_fused_view *view)
{
    SLVI_NEED(view);
    builder state = {plan, .group = group};
    SLVI_TRY(slvi_fused_common_for(plan, group, version, &state.view.common));
    state.pattern = plan->layout.groups[group].pattern;
    slvi_fused_group *tables = &plan->fused->groups[group];
    const slv_status status = tables->view ? SLV_OK : build(&state, tables);
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        free(state.boxes[way].items);
        free(state.boxes[way].first);
    }
    free(state.velocities);
    if (status == SLV_OK)
        *view = *tables->view;
    return status;
}
