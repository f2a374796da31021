#include "scene.h"

enum { UNTOUCHED = 0x5a };

scene_spec halo_scene(int ndims, const int64_t *cells, slv_stencil stencil)
{
    scene_spec spec = {.grid = slv_grid_spec_for(ndims, cells), .stencil = stencil, .components = 1};
    spec.nfields = 1;
    spec.type = SLV_F64;
    for (int axis = 0; axis < ndims; axis++)
        spec.grid.periodic[axis] = true;
    return spec;
}

scene_spec lattice_scene(slv_lattice lattice, slv_streaming streaming)
{
    slv_velocities velocities = slv_lattice_velocities(lattice);
    scene_spec spec = halo_scene(velocities.ndims, (int64_t[SLV_MAX_DIMS]){7, 6, 5}, SLV_BOX_STENCIL);
    spec.velocities = velocities;
    spec.components = velocities.count;
    spec.streaming = streaming;
    spec.no_ghosts = streaming == SLV_IN_PLACE;
    return spec;
}

int64_t scene_cell(const scene *view, int64_t number, int64_t *at)
{
    int64_t cell = view->layout.origin;
    for (int axis = 0; axis < SLV_MAX_DIMS; number /= view->extent[axis++]) {
        at[axis] = number % view->extent[axis] - view->margin[axis];
        cell += number % view->extent[axis] * view->layout.stride[axis];
    }
    return cell;
}

/* A number for the global cell (or face), or -1 beyond a physical boundary. */
static int64_t global_place(const scene *view, const int64_t *at)
{
    const slv_grid_info *part = view->part;
    int64_t place = 0;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        int64_t n = part->cells[axis], global = part->first[axis] + at[axis];
        if (part->periodic[axis])
            global = (global % n + n) % n;
        else if (global < 0 || global >= n + view->spec.face_centred[axis])
            return -1;
        place = place * (n + 1) + global;
    }
    return place;
}

static bool is_fluid(const scene *view, const int64_t *at)
{
    return global_place(view, at) >= 0 &&
           (int)(scramble(7, global_place(view, at)) % 100) >= view->spec.percent_solid;
}

static bool is_owned(const scene *view, const int64_t *at)
{
    bool owned = true;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        int64_t n = view->part->owned[axis];
        bool last = !view->part->periodic[axis] && view->part->first[axis] + n == view->part->cells[axis];
        owned = owned && n > 0 && at[axis] >= 0 && at[axis] < n + (view->spec.face_centred[axis] && last);
    }
    return owned;
}

static int velocity(const scene *view, int q, int axis)
{
    const slv_velocities *velocities = &view->spec.velocities;
    return axis < velocities->ndims ? velocities->c[q * velocities->ndims + axis] : 0;
}

static int opposite(const scene *view, int q)
{
    for (int other = 0;; other++) {
        bool found = true;
        for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
            found = found && velocity(view, other, axis) == -velocity(view, q, axis);
        if (found)
            return other;
    }
}

/* What an element holds: the value that was put at this place, by its owner or in a ghost of it. */
typedef struct value {
    int64_t place;
    int component;
    bool from_owner;
} value;

static bool halo_arrives(const scene *view, const int64_t *at)
{
    int outside = 0;
    bool has_cells = true;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        outside += at[axis] < 0 || at[axis] >= view->part->owned[axis] + view->spec.face_centred[axis];
        has_cells = has_cells && view->part->owned[axis] > 0;
    }
    return has_cells && !is_owned(view, at) && is_fluid(view, at) &&
           (view->spec.stencil == SLV_BOX_STENCIL || outside <= 1);
}

/* Whether the exchange writes this component of this cell, and with what. */
static bool arrives(const scene *view, const int64_t *at, int slot, value *result)
{
    if (view->spec.velocities.count == 0) {
        *result = (value){global_place(view, at), slot, true};
        return halo_arrives(view, at);
    }
    const slv_streaming streaming = view->spec.streaming;
    const int q = streaming == SLV_IN_PLACE ? opposite(view, slot) : slot;
    int64_t tail[SLV_MAX_DIMS], head[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        tail[axis] = at[axis] - (streaming == SLV_PULL ? 0 : velocity(view, q, axis));
        head[axis] = tail[axis] + velocity(view, q, axis);
    }
    *result = (value){global_place(view, streaming == SLV_PUSH ? head : tail), q, streaming != SLV_PUSH};
    return is_owned(view, head) && !is_owned(view, tail) && is_fluid(view, head) && is_fluid(view, tail);
}

static void write_value(const scene *view, value what, int step, int64_t offset, char *image)
{
    const size_t size = (size_t)slv_type_size(view->spec.type);
    const uint64_t code = scramble(scramble(scramble(what.from_owner, what.place), what.component), step);
    for (int64_t field = 0; field < view->spec.nfields; field++) {
        char *element = image + ((char *)view->pointers[0][field] - view->arrays[0]) + (size_t)offset * size;
        for (size_t at = 0; at < size; at += 8) {
            uint64_t bits = scramble(code, field * 1000 + (int64_t)at);
            memcpy(element + at, &bits, size - at < 8 ? size - at : 8);
        }
    }
}

static char *make_image(const scene *view, int step, bool initial, int64_t *arrivals)
{
    char *image = memset(zeros((int64_t)view->bytes, 1), UNTOUCHED, view->bytes);
    const int64_t site_stride = view->spec.components_inside ? view->spec.components : 1;
    for (int64_t number = 0; number < view->ncells; number++) {
        int64_t at[SLV_MAX_DIMS], cell = scene_cell(view, number, at);
        int64_t first = view->map ? view->map[cell] * site_stride : cell;
        for (int slot = 0; first >= 0 && slot < view->spec.components; slot++) {
            value before = {global_place(view, at), slot, is_owned(view, at)}, after;
            int64_t offset = first + slot * view->layout.component_stride;
            if (arrivals && arrives(view, at, slot, &after)) {
                write_value(view, after, step, offset, image);
                ++*arrivals;
            } else if (initial) {
                write_value(view, before, step, offset, image);
            }
        }
    }
    return image;
}

void scene_fill(const scene *view, int step)
{
    char *image = make_image(view, step, true, NULL);
    if (view->spec.two_arrays)
        OK(slv_memset(view->arrays[1], UNTOUCHED, view->bytes, stream));
    copy_now(view->arrays[0], image, view->bytes);
    free(image);
}

static void compare(const scene *view, int array, char *expected)
{
    char *found = zeros((int64_t)view->bytes, 1);
    copy_now(found, view->arrays[array], view->bytes);
    for (size_t at = 0; at < view->bytes; at++)
        REQUIRE(found[at] == expected[at],
                "byte %zu of array %d is %02hhx, not %02hhx (%" PRId64 " elements a field)", at, array,
                found[at], expected[at], view->field_elements);
    free(found);
    free(expected);
}

int64_t scene_check(const scene *view, int step)
{
    int64_t arrivals = 0;
    compare(view, view->spec.two_arrays, make_image(view, step, !view->spec.two_arrays, &arrivals));
    if (view->spec.two_arrays)
        compare(view, 0, make_image(view, step, true, NULL));
    return arrivals;
}

static void lay_out(scene *view)
{
    const scene_spec *spec = &view->spec;
    slv_layout *layout = &view->layout;
    int64_t size = spec->components_inside && !spec->map_bits ? spec->components : 1;
    view->ncells = 1;
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        view->margin[axis] = spec->no_ghosts ? 0 : view->part->ghost[axis];
        view->extent[axis] = view->part->owned[axis] + 2 * view->margin[axis] + spec->face_centred[axis];
        view->ncells *= view->extent[axis];
    }
    for (int place = 0; place < spec->grid.ndims; place++) {
        int axis = spec->order == SLV_X_FASTEST ? place : spec->grid.ndims - 1 - place;
        layout->stride[axis] = size;
        size = size * view->extent[axis] + spec->padding;
    }
    if (spec->mirrored && view->ncells > 0) {
        layout->origin = (view->extent[0] - 1) * layout->stride[0];
        layout->stride[0] *= -1;
    }
    view->map_size = size;
    layout->component_stride = spec->components_inside ? 1 : size;
    view->field_elements = spec->components_inside ? size : size * spec->components;
}

static void number_sites(scene *view)
{
    slv_layout *layout = &view->layout;
    view->map = zeros(view->map_size, sizeof *view->map);
    for (int64_t number = view->ncells - 1; number >= 0; number--) {
        int64_t at[SLV_MAX_DIMS], cell = scene_cell(view, number, at);
        view->map[cell] =
            is_fluid(view, at) || global_place(view, at) < 0 ? layout->nsites++ : -1 - number % 2;
    }
    layout->component_stride = view->spec.components_inside ? 1 : layout->nsites + view->spec.padding;
    view->field_elements = (layout->nsites + view->spec.padding) * view->spec.components;
}

static void make_pattern(scene *view)
{
    const scene_spec *spec = &view->spec;
    slv_layout layout =
        spec->padding || spec->mirrored ? view->layout : (slv_layout){.nsites = view->layout.nsites};
    layout.order = spec->order;
    layout.components_inside = spec->components_inside;
    layout.no_ghosts = spec->no_ghosts;
    int32_t *narrow = zeros(view->map_size, sizeof *narrow);
    for (int64_t cell = 0; view->map && cell < view->map_size; cell++)
        narrow[cell] = (int32_t)view->map[cell];
    layout.site_of_cell = spec->map_bits == 32 ? narrow : NULL;
    layout.site_of_cell64 = spec->map_bits == 64 ? view->map : NULL;
    if (spec->velocities.count > 0) {
        slv_lattice_spec lattice = slv_lattice_spec_for(SLV_D3Q7, spec->streaming);
        lattice.velocities = spec->velocities;
        lattice.layout = layout;
        OK(slv_pattern_lattice(view->grid, &lattice, &view->pattern));
    } else {
        slv_halo_spec halo = slv_halo_spec_for(spec->stencil);
        halo.components = spec->components;
        memcpy(halo.face_centred, spec->face_centred, sizeof halo.face_centred);
        halo.layout = layout;
        OK(slv_pattern_halo(view->grid, &halo, &view->pattern));
    }
    free(narrow);
}

static slv_fields make_array(scene *view, int array)
{
    const scene_spec *spec = &view->spec;
    const int64_t stride = view->field_elements + 1, size = slv_type_size(spec->type);
    view->bytes = (size_t)(spec->nfields * stride * size + spec->misalignment);
    view->arrays[array] = allocate(SLV_MEMORY_DEVICE, view->bytes);
    view->pointers[array] = zeros(spec->nfields, sizeof(void *));
    for (int64_t field = 0; field < spec->nfields; field++) {
        int64_t place = spec->listed ? (field + 1) % spec->nfields : field;
        view->pointers[array][field] = view->arrays[array] + spec->misalignment + place * stride * size;
    }
    return spec->listed ? slv_listed(view->pointers[array]) : slv_strided(view->pointers[array][0], stride);
}

void scene_open(const scene_spec *spec, scene *view)
{
    *view = (scene){.spec = *spec};
    OK(slv_grid_create(context, &spec->grid, &view->grid));
    view->part = slv_grid_describe(view->grid);
    lay_out(view);
    if (spec->map_bits)
        number_sites(view);
    make_pattern(view);
    view->sources = make_array(view, 0);
    view->destinations = spec->two_arrays ? make_array(view, 1) : view->sources;
}

void scene_close(scene *view)
{
    for (int array = 0; array < 2; array++) {
        OK(slv_free(device, view->arrays[array]));
        free(view->pointers[array]);
    }
    free(view->map);
    slv_pattern_destroy(view->pattern);
    slv_grid_destroy(view->grid);
}

void scene_play(const scene_spec *spec)
{
    scene view;
    scene_open(spec, &view);
    slv_plan *plan = plan_on(spec->transport, view.pattern, spec->type, spec->nfields);
    for (int step = 0; step < 2; step++) {
        scene_fill(&view, step);
        if (step == 0) {
            OK(slv_exchange_start_groups(plan, &view.sources, &view.destinations, stream));
            OK(slv_exchange_wait(plan));
        } else {
            OK(slv_exchange_groups(plan, &view.sources, &view.destinations, stream));
        }
        int64_t needed = scene_check(&view, step),
                received = slv_pattern_describe(view.pattern)->count[SLV_RECV];
        REQUIRE(received == needed, "%" PRId64 " elements travel, but %" PRId64 " are needed", received,
                needed);
    }
    OK(slv_plan_destroy(plan));
    scene_close(&view);
}
