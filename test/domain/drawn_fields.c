#include "drawn.h"

static bool is_solid(const drawn_fields *fields, const int64_t *cell)
{
    return fields->has_solids && scramble(5, cell_number(fields->drawn, cell)) % 4 == 0;
}

bool is_stored(const drawn_fields *fields, const int64_t *cell)
{
    return box_of(fields->drawn, cell) >= 0 && !is_solid(fields, cell);
}

double value_at(const drawn_domain *drawn, const int64_t *cell, int component, int field)
{
    return (double)((cell_number(drawn, cell) * 32 + component) * MAX_FIELDS + field + 1);
}

double untouched(const drawn_fields *fields, int64_t offset, int field)
{
    return -0.5 - (double)((field * fields->extent + offset) * nranks + rank);
}

/* Lists a box's elements, with the index of each cell, or the offset of a dense element, as its offset. */
static void list_box(drawn_fields *fields, int b, bool sparse)
{
    const slv_domain_spec *spec = &fields->drawn->spec;
    const slv_layout *layout = &fields->layout;
    const slv_box *box = &spec->boxes[b];
    slv_box padded = *box;
    int64_t stride[SLV_MAX_DIMS], size = layout->components_inside && !sparse ? fields->components : 1;
    for (int place = 0; place < SLV_MAX_DIMS; place++) {
        const int axis = layout->order == SLV_X_FASTEST ? place : SLV_MAX_DIMS - 1 - place;
        padded.lo[axis] -= layout->no_ghosts ? 0 : spec->ghost[axis];
        padded.hi[axis] += layout->no_ghosts ? 0 : spec->ghost[axis];
        stride[axis] = size;
        size *= padded.hi[axis] - padded.lo[axis];
    }
    const int64_t start = fields->starts[fields->nlocal] + (size > 0 ? layout->origin : 0);
    const int64_t component_stride = sparse ? 0 : layout->components_inside ? 1 : size;
    fields->starts[++fields->nlocal] = start + volume(&padded) * (sparse ? 1 : fields->components);
    fields->elements =
        realloc(fields->elements,
                (size_t)(1 + fields->nelements + volume(&padded) * fields->components) * sizeof(element));
    element at = {b, .owned = true};
    memcpy(at.cell, padded.lo, sizeof at.cell);
    for (bool more = size > 0; more; more = next_cell(at.cell, &padded))
        for (at.component = 0; at.component < fields->components; at.component++) {
            at.offset = start + at.component * component_stride;
            at.owned = true;
            for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
                at.offset += (at.cell[axis] - padded.lo[axis]) * stride[axis];
                at.owned = at.owned && at.cell[axis] >= box->lo[axis] && at.cell[axis] < box->hi[axis];
            }
            fields->elements[fields->nelements++] = at;
        }
}

/* Gives each fluid cell a site, with the owned ones first or in among the ghosts, and drops the solids. */
static void number_sites(drawn_fields *fields, bool owned_first)
{
    slv_layout *layout = &fields->layout;
    int32_t *map = zeros(fields->starts[fields->nlocal], sizeof *map);
    memset(map, -1, (size_t)fields->starts[fields->nlocal] * sizeof *map);
    for (int pass = 0; pass < 2; pass++)
        for (const element *at = fields->elements; at < fields->elements + fields->nelements; at++)
            if (at->component == 0 && !is_solid(fields, at->cell) && pass == (owned_first && !at->owned))
                map[at->offset] = (int32_t)layout->nsites++;
    int64_t kept = 0;
    for (int64_t i = 0; i < fields->nelements; i++) {
        element at = fields->elements[i];
        const int64_t site = map[at.offset];
        at.offset = layout->components_inside ? site * fields->components + at.component
                                              : site + at.component * layout->nsites;
        if (site >= 0)
            fields->elements[kept++] = at;
    }
    fields->nelements = kept;
    fields->extent = layout->nsites * fields->components;
    layout->site_of_cell = map;
}

drawn_fields *draw_fields(const drawn_domain *drawn, int components, int nfields, unsigned choices)
{
    drawn_fields *fields = zeros(1, sizeof *fields);
    *fields = (drawn_fields){drawn, {.no_ghosts = choices & NO_GHOSTS}, components, .nfields = nfields};
    bool sparse = false;
    if (!(choices & PACKED)) {
        fields->layout.order = (slv_order)choose_by_rank(2);
        fields->layout.components_inside = choose_by_rank(2);
        fields->layout.origin = choose_by_rank(4) ? 0 : 3;
        fields->has_solids = !(choices & NO_SOLIDS) && choose(4) == 0;
        const bool some_ranks_map = choose(6) == 0, this_rank_maps = choose_by_rank(2);
        sparse = fields->has_solids || (some_ranks_map && this_rank_maps);
    }
    for (int b = 0; b < drawn->spec.nboxes; b++)
        if (drawn->owners[b] == rank)
            list_box(fields, b, sparse);
    fields->extent = fields->starts[fields->nlocal];
    const bool owned_first = choose(2);
    if (sparse)
        number_sites(fields, owned_first);
    fields->host = zeros(nfields * fields->extent, sizeof(double));
    for (int field = 0; field < nfields; field++) {
        for (int64_t offset = 0; offset < fields->extent; offset++)
            fields->host[field * fields->extent + offset] = untouched(fields, offset, field);
        for (const element *at = fields->elements; at < fields->elements + fields->nelements; at++)
            if (at->owned)
                *host_value(fields, at, field) = value_at(drawn, at->cell, at->component, field);
    }
    return fields;
}

static void release_pointers(drawn_fields *fields)
{
    while (fields->npointers > 0)
        release(fields->memory, fields->pointers[--fields->npointers]);
}

void free_fields(drawn_fields *fields)
{
    release_pointers(fields);
    free(fields->host);
    free(fields->elements);
    free((void *)fields->layout.site_of_cell);
    free(fields);
}

/* The range of the host's values that one of the pointers holds. */
static int64_t range_of(const drawn_fields *fields, int pointer, int64_t *count)
{
    const int field = pointer % fields->nfields, box = pointer / fields->nfields;
    const bool by_box = fields->bound.stride == SLV_BY_BOX;
    *count = by_box               ? fields->starts[box + 1] - fields->starts[box]
             : fields->bound.list ? fields->extent
                                  : fields->extent * fields->nfields;
    return field * fields->extent + (by_box ? fields->starts[box] : 0);
}

slv_fields upload_fields(drawn_fields *fields, slv_memory memory)
{
    release_pointers(fields);
    const binding drawn = (binding)choose_by_rank(3);
    const binding how = drawn == BY_BOX && fields->layout.site_of_cell ? LISTED : drawn;
    fields->memory = memory;
    fields->npointers = how == STRIDED ? 1 : fields->nfields * (how == BY_BOX ? fields->nlocal : 1);
    fields->bound = how == BY_BOX   ? slv_listed_by_box(fields->pointers)
                    : how == LISTED ? slv_listed(fields->pointers)
                                    : slv_strided(NULL, fields->extent);
    for (int pointer = 0; pointer < fields->npointers; pointer++) {
        int64_t count;
        const double *values = fields->host + range_of(fields, pointer, &count);
        fields->pointers[pointer] = count ? placed(memory, NULL, (size_t)count * sizeof *values) : NULL;
        if (count > 0 && memory == SLV_MEMORY_HOST)
            memcpy(fields->pointers[pointer], values, (size_t)count * sizeof *values);
        else if (count > 0)
            OK(slv_memcpy(fields->pointers[pointer], values, (size_t)count * sizeof *values, stream));
    }
    OK(slv_stream_sync(stream));
    if (how == STRIDED)
        fields->bound.base = fields->pointers[0];
    return fields->bound;
}

void expect_fields(const drawn_fields *fields)
{
    double *found = zeros(fields->nfields * fields->extent, sizeof *found);
    for (int pointer = 0; pointer < fields->npointers; pointer++) {
        int64_t count;
        double *values = found + range_of(fields, pointer, &count);
        if (count > 0)
            OK(slv_memcpy(values, fields->pointers[pointer], (size_t)count * sizeof *values, stream));
    }
    OK(slv_stream_sync(stream));
    for (int64_t i = 0; i < fields->nfields * fields->extent; i++)
        REQUIRE(found[i] == fields->host[i], "offset %" PRId64 " of field %" PRId64 " is %.17g, not %.17g",
                i % fields->extent, i / fields->extent, found[i], fields->host[i]);
    free(found);
}

slv_array_spec array_spec_of(const drawn_fields *fields)
{
    const drawn_domain *drawn = fields->drawn;
    slv_array_spec spec = drawn->grid ? slv_array_spec_on_grid(drawn->grid, SLV_F64, fields->nfields)
                                      : slv_array_spec_on_domain(drawn->domain, SLV_F64, fields->nfields);
    spec.components = fields->components;
    spec.layout = fields->layout;
    return spec;
}
