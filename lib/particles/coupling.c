/* Making and destroying couplings. */
#include "particles/coupling.h"

#include <float.h>
#include <math.h>

enum { MAX_ATTRIBUTE_BYTES = 1 << 20 };

static slv_status add_column(slv_coupling *coupling, slv_attribute attribute)
{
    const int index = coupling->ncolumns++;
    const int64_t size = slv_type_size(attribute.type), bytes = slvi_times(size, attribute.count);
    if (size < 1 || (attribute.type != SLV_BYTES(size) && !slvi_is_number(attribute.type)))
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the type of attribute %d is not one such as SLV_F64 or SLV_BYTES(n)", index);
    if (attribute.count < 1 || bytes > MAX_ATTRIBUTE_BYTES)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "attribute %d has %d values; give at least one, and at most 1 MiB",
                         index, attribute.count);
    if (attribute.wire == attribute.type)
        attribute.wire = 0;
    if (attribute.wire && (attribute.wire != SLV_F32 || attribute.type != SLV_F64))
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "attribute %d has a wire type, but only SLV_F64 narrows, to SLV_F32", index);
    const size_t room = coupling->particle_bytes;
    if (room > 0 && (attribute.offset > room || (size_t)bytes > room - attribute.offset))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "attribute %d ends beyond a particle's %zu bytes", index, room);
    coupling->columns[index] =
        (slvi_column){attribute, (size_t)bytes, .wire_bytes = (size_t)(attribute.wire ? bytes / 2 : bytes)};
    return SLV_OK;
}

static slv_status read_axis(slv_coupling *coupling, const slv_coupling_spec *spec, int index)
{
    const slv_attribute *position = &coupling->columns[coupling->position].attribute;
    slvi_axis *axis = &coupling->axes[index];
    axis->periodic = spec->periodic[index] || (spec->grid && spec->grid->info.periodic[index]);
    const bool single = position->wire || position->type == SLV_F32;
    if (!axis->periodic && !spec->grid) {
        axis->most = axis->hi = single ? FLT_MAX : DBL_MAX;
        axis->least = axis->lo = -axis->hi;
        return SLV_OK;
    }
    axis->length = spec->length[index];
    axis->least = axis->lo = spec->origin[index];
    axis->hi = axis->lo + axis->length;
    axis->most = nextafter(axis->hi, -INFINITY);
    if (single) {
        const float lo = (float)axis->lo, hi = (float)axis->hi;
        axis->least = lo < axis->lo ? nextafterf(lo, INFINITY) : lo;
        axis->most = hi < axis->hi ? hi : nextafterf(hi, -INFINITY);
    }
    if (!isfinite(axis->hi) || !(axis->length > 0) || !(axis->least <= axis->most))
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "along axis %d the box has the origin %g and the length %g, so it holds no position",
                         index, axis->lo, axis->length);
    axis->cells_per_length = spec->grid ? (double)spec->grid->info.cells[index] / axis->length : 0;
    return SLV_OK;
}

static slv_status read_box(slv_coupling *coupling, const slv_coupling_spec *spec)
{
    if (spec->position < -1 || spec->position >= coupling->ncolumns)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the position is attribute %d, but there are %d", spec->position,
                         coupling->ncolumns);
    coupling->position = spec->position;
    if (spec->position >= 0) {
        const slv_attribute *position = &coupling->columns[spec->position].attribute;
        if ((position->type != SLV_F64 && position->type != SLV_F32) || position->count > SLV_MAX_DIMS)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "a position is 1 to %d values of SLV_F64 or SLV_F32",
                             SLV_MAX_DIMS);
        coupling->ndims = position->count;
    }
    if (spec->grid && spec->grid->context != coupling->context)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the grid was made from another context");
    if (spec->grid && spec->grid->info.ndims != coupling->ndims)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the grid has %d axes, and `position` names an attribute of %d values",
                         spec->grid->info.ndims, coupling->ndims);
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++)
        if (axis < coupling->ndims)
            SLVI_TRY(read_axis(coupling, spec, axis));
        else if (spec->periodic[axis])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "axis %d is periodic, but `position` has no value for it",
                             axis);
    coupling->grid = spec->grid ? slvi_grid_retain(spec->grid) : NULL;
    return SLV_OK;
}

static slv_status prepare(slv_coupling *coupling, const slv_coupling_spec *given)
{
    slv_coupling_spec spec;
    SLVI_TRY(slvi_read_sized(given, "slv_coupling_spec", sizeof spec, &spec));
    if (spec.nattributes < 1 || spec.nattributes > SLV_MAX_ATTRIBUTES)
        return SLVI_FAIL(SLV_ERR_LIMIT, "there are %d attributes; give 1 to %d", spec.nattributes,
                         SLV_MAX_ATTRIBUTES);
    SLVI_NEED(spec.attributes);
    coupling->particle_bytes = spec.particle_bytes;
    for (int a = 0; a < spec.nattributes; a++)
        SLVI_TRY(add_column(coupling, spec.attributes[a]));
    SLVI_TRY(read_box(coupling, &spec));
    SLVI_TRY(slvi_comm_check_rank(&coupling->context->comm, spec.root, "the root"));
    coupling->root = spec.root;
    SLVI_TRY(slvi_context_device_for(coupling->context, spec.memory, &coupling->device));
    return slv_event_create(coupling->device, false, &coupling->uploaded);
}

static uint64_t mix_double(uint64_t hash, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return slvi_mix(hash, bits);
}

static slv_status agree(const slv_context *context, slv_status status, const slv_coupling *made)
{
    uint64_t attributes = 0, box = made && made->grid ? made->grid->fingerprint : 0;
    for (int a = 0; made && a < made->ncolumns; a++) {
        const slv_attribute *one = &made->columns[a].attribute;
        attributes = slvi_mix(slvi_mix(slvi_mix(attributes, (uint64_t)one->type), (uint64_t)one->wire),
                              (uint64_t)one->count);
    }
    for (int axis = 0; made && axis < made->ndims; axis++)
        box = mix_double(mix_double(slvi_mix(box, made->axes[axis].periodic), made->axes[axis].lo),
                         made->axes[axis].hi);
    const slvi_uniform uniforms[] = {{"the attributes' types or counts", (int64_t)attributes, false},
                                     {"which attribute is the position", made ? made->position : 0, true},
                                     {"the box or the grid", (int64_t)box, false},
                                     {"the root", made ? made->root : 0, true}};
    return slvi_agree_on(&context->comm, status, uniforms, SLVI_COUNT(uniforms));
}

slv_status slv_coupling_create(slv_context *context, const slv_coupling_spec *spec, slv_coupling **coupling)
{
    SLVI_NEED(context);
    slv_coupling *made = NULL;
    slv_status status = coupling ? SLVI_NEW(made, 1) : SLVI_FAIL(SLV_ERR_ARGUMENT, "coupling is NULL");
    if (status == SLV_OK) {
        made->context = slvi_context_retain(context);
        status = prepare(made, spec);
    }
    status = agree(context, status, made);
    if (status == SLV_OK && coupling)
        *coupling = made;
    else
        slv_coupling_destroy(made);
    return status;
}

int64_t slv_coupling_count(const slv_coupling *coupling)
{
    return coupling ? coupling->trip.nheld : 0;
}

slv_status slv_coupling_array(slv_coupling *coupling, int attribute, void **array)
{
    SLVI_NEED(coupling);
    SLVI_NEED(array);
    if (attribute < 0 || attribute >= coupling->ncolumns)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there is no attribute %d: the coupling has %d", attribute,
                         coupling->ncolumns);
    if (!coupling->trip.first)
        return SLVI_FAIL(SLV_ERR_STATE, "there are no arrays until slv_coupling_gather has succeeded");
    slvi_column *column = &coupling->columns[attribute];
    SLVI_TRY(slvi_buffer_reserve(&column->held, coupling->device, SLV_MEMORY_DEVICE,
                                 (size_t)coupling->trip.nheld * column->wire_bytes));
    coupling->trip.handed_out |= SLV_ATTRIBUTE(attribute);
    *array = column->held.data;
    return SLV_OK;
}

void slvi_trip_free(slvi_trip *trip)
{
    free(trip->senders.items);
    free(trip->holders.items);
    free(trip->place);
    free(trip->first);
    *trip = (slvi_trip){0};
}

void slv_coupling_destroy(slv_coupling *coupling)
{
    if (!coupling)
        return;
    if (coupling->uploaded)
        slv_event_sync(coupling->uploaded);
    slv_event_destroy(coupling->uploaded);
    for (slvi_column *column = coupling->columns; column < coupling->columns + coupling->ncolumns; column++) {
        slvi_buffer_free(&column->held);
        slvi_buffer_free(&column->visitors);
        slvi_buffer_free(&column->own);
    }
    slvi_buffer_free(&coupling->mirror);
    slvi_trip_free(&coupling->trip);
    slv_grid_destroy(coupling->grid);
    slvi_context_release(coupling->context);
    free(coupling);
}
