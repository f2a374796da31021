/* Finds the boxes, and their periodic images, that lie near this rank's. */
#include "domain/domain.h"

enum { MAX_IMAGES = 1 << 16 };

slv_box slvi_image_cells(const slv_domain *domain, const slvi_image *image)
{
    int64_t origin[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        origin[axis] = -image->periods[axis] * domain->info.cells[axis];
    return slvi_box_from(domain->boxes[image->index], origin);
}

typedef struct image_search {
    slvi_image image;
    slvi_image_visitor *visit;
    void *data;
} image_search;

static slv_status visit_image(int32_t index, void *data)
{
    image_search *search = data;
    search->image.index = index;
    return search->visit(&search->image, search->data);
}

/* How many periods from the domain a cell lies, along one axis. */
static int64_t period_of(const slv_domain_info *info, int axis, int64_t cell)
{
    if (!info->periodic[axis] || (cell >= 0 && cell < info->cells[axis]))
        return 0;
    return cell < 0 ? (cell + 1) / info->cells[axis] - 1 : cell / info->cells[axis];
}

slv_status slvi_domain_search(const slv_domain *domain, const slv_box *sought, slvi_image_visitor *visit,
                              void *data)
{
    slv_box periods;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        periods.lo[axis] = period_of(&domain->info, axis, sought->lo[axis]);
        periods.hi[axis] = period_of(&domain->info, axis, sought->hi[axis] - 1) + 1;
    }
    const int64_t count = slvi_cells_in(&periods);
    if (count > MAX_IMAGES)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the ghosts are so wide that they reach more than %d periodic images",
                         MAX_IMAGES);
    image_search search = {.visit = visit, .data = data};
    for (int i = 0; i < count; i++) {
        int64_t origin[SLV_MAX_DIMS];
        for (int axis = 0, rest = i; axis < SLV_MAX_DIMS; axis++) {
            const int choices = (int)(periods.hi[axis] - periods.lo[axis]);
            search.image.periods[axis] = (int32_t)periods.lo[axis] + rest % choices;
            origin[axis] = search.image.periods[axis] * domain->info.cells[axis];
            rest /= choices;
        }
        const slv_box within = slvi_box_from(*sought, origin);
        SLVI_TRY(slvi_box_tree_search(&domain->tree, &within, visit_image, &search));
    }
    return SLV_OK;
}

/* A box, and an image that is near it. */
typedef struct contact {
    int32_t index;
    slvi_image other;
} contact;

/* The same contact, as the other box sees it. */
static contact turned_round(contact seen)
{
    contact turned = {seen.other.index, {.index = seen.index}};
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        turned.other.periods[axis] = -seen.other.periods[axis];
    return turned;
}

static int compare_contacts(const void *first, const void *second)
{
    const contact *a = first, *b = second;
    if (a->index != b->index)
        return a->index - b->index;
    if (a->other.index != b->other.index)
        return a->other.index - b->other.index;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        if (a->other.periods[axis] != b->other.periods[axis])
            return a->other.periods[axis] - b->other.periods[axis];
    return 0;
}

typedef struct walk {
    const slv_domain *domain;
    slvi_box_pair_visitor *visit;
    void *data;
    int32_t index;   /* Of the box whose neighbours are being sought. */
    contact *shared; /* The contacts with other ranks' boxes. */
    int64_t nshared;
} walk;

/* Visits what the first box of a contact sends or receives, if that box is this rank's. */
static slv_status visit_side(const walk *state, contact seen, slv_way way)
{
    const slv_domain *domain = state->domain;
    if (domain->owners[seen.index] != domain->context->comm.rank)
        return SLV_OK;
    const int64_t *origin = domain->boxes[seen.index].lo;
    const slv_box here = slvi_box_from(domain->boxes[seen.index], origin),
                  there = slvi_box_from(slvi_image_cells(domain, &seen.other), origin);
    const bool sending = way == SLV_SEND;
    slvi_box_pair boxes = {.pair = {.way = way,
                                    .peer = domain->owners[seen.other.index],
                                    .sender = sending ? here : there,
                                    .receiver = sending ? there : here},
                           .local = domain->local_index[seen.index]};
    boxes.shapes[way] = domain->shapes[seen.index];
    boxes.shapes[!way] = domain->shapes[seen.other.index];
    return state->visit(&boxes, state->data);
}

/* What the first box sends comes before what it receives, at both ends. */
static slv_status visit_contact(const walk *state, contact seen)
{
    const contact turned = turned_round(seen);
    SLVI_TRY(visit_side(state, seen, SLV_SEND));
    SLVI_TRY(visit_side(state, turned, SLV_RECV));
    SLVI_TRY(visit_side(state, turned, SLV_SEND));
    return visit_side(state, seen, SLV_RECV);
}

/* Each contact can be written in two ways, of which the lesser is used. One between two of this rank's boxes
 * is found from both. One with another rank is kept, to be sorted into the order that both ranks use. */
static slv_status note_contact(const slvi_image *image, void *data)
{
    walk *state = data;
    const contact seen = {state->index, *image}, turned = turned_round(seen);
    const bool is_lesser = compare_contacts(&seen, &turned) < 0;
    if (state->domain->owners[image->index] == state->domain->context->comm.rank)
        return is_lesser ? visit_contact(state, seen) : SLV_OK;
    SLVI_TRY(slvi_grow(&state->shared, state->nshared, sizeof seen));
    state->shared[state->nshared++] = is_lesser ? seen : turned;
    return SLV_OK;
}

static slv_status find_contacts(walk *state, const int *reach)
{
    const slv_domain *domain = state->domain;
    for (int64_t local = 0; local < domain->info.nlocal; local++) {
        state->index = (int32_t)domain->local[local].index;
        const slv_box *box = &domain->boxes[state->index], near = slvi_box_widened(*box, reach);
        if (slvi_cells_in(box) > 0)
            SLVI_TRY(slvi_domain_search(domain, &near, note_contact, state));
    }
    return SLV_OK;
}

slv_status slvi_domain_walk(const slv_domain *domain, const int *reach, slvi_box_pair_visitor *visit,
                            void *data)
{
    walk state = {domain, visit, .data = data};
    slv_status status = find_contacts(&state, reach);
    if (status == SLV_OK && state.nshared > 1)
        qsort(state.shared, (size_t)state.nshared, sizeof *state.shared, compare_contacts);
    for (int64_t i = 0; status == SLV_OK && i < state.nshared; i++)
        status = visit_contact(&state, state.shared[i]);
    free(state.shared);
    return status;
}
