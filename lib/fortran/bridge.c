#include "fortran/bridge.h"

#include "exchange/plan.h"

slv_status slv_fortran_context(MPI_Fint comm, const slv_context_options *options, slv_context **context)
{
    /* Without MPI, the conversion would abort where the creation can explain. */
    return slv_context_create(slv_mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_WORLD, options, context);
}

slv_status slv_fortran_grid(slv_context *context, const slv_grid_spec *spec, const MPI_Fint *cartesian,
                            slv_grid **grid)
{
    slv_grid_spec whole = slv_grid_spec_for(0, NULL);
    memcpy(&whole, spec, offsetof(slv_grid_spec, cartesian));
    whole.size = sizeof whole;
    if (cartesian && slv_mpi_is_running())
        whole.cartesian = MPI_Comm_f2c(*cartesian);
    return slv_grid_create(context, &whole, grid);
}

slv_status slv_fortran_refuse(slv_context *context, const char *fault)
{
    const slv_status status = *fault ? SLVI_FAIL(SLV_ERR_ARGUMENT, "%s", fault) : SLV_OK;
    if (!context)
        return status;
    SLVI_TRY(slvi_comm_check(&context->comm));
    return slvi_agree(&context->comm, status);
}

/* An array may merge the layout's dimensions, and may split its components, but nothing else. */
static bool has_the_shape(const slv_fortran_array *array, const slvi_box *field, int64_t extent)
{
    const int64_t component = field->stride[SLVI_COMPONENT];
    int64_t step = 1;
    for (int dimension = 0; dimension < array->rank && step < extent; step *= array->shape[dimension++]) {
        bool known = step == 1 || (step % component == 0 && step < component * field->extent[SLVI_COMPONENT]);
        for (int d = 0; d < SLVI_BOX_DIMS; d++)
            known = known || step == field->stride[d];
        if (!known)
            return false;
    }
    return true;
}

static slv_status check_array(const slv_fortran_array *array, const slv_group *group, slv_way way, int number)
{
    if (!array->contiguous)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "array %d is a section that is not contiguous: pass the whole array", number);
    if (array->type != group->type)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "array %d is not of the plan's type: its elements have %" PRId64
                         " bytes, and the plan's %" PRId64,
                         number, slv_type_size(array->type), slv_type_size(group->type));
    int64_t count = 1;
    bool fields_last = group->nfields <= 1 || array->rank <= 1;
    for (int dimension = array->rank - 1; dimension >= 0; dimension--) {
        count *= array->shape[dimension];
        fields_last = fields_last || count == group->nfields;
    }
    const int64_t extent = group->pattern->info.extent[way];
    if (count != extent * group->nfields)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "array %d has %" PRId64 " elements, but the plan is for %" PRId64
                         " fields of %" PRId64 ", ghosts included",
                         number, count, group->nfields, extent);
    if (!fields_last && count > 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the last dimension of array %d must count the %" PRId64
                         " fields; if the first does, make them components, with components_inside",
                         number, group->nfields);
    const slvi_naming *naming = &group->pattern->naming;
    if (count > 0 && naming->ndims > 0 && !has_the_shape(array, &naming->field, extent))
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "array %d does not have the pattern's shape: x or the site comes first, or with "
                         "components_inside "
                         "the component",
                         number);
    return SLV_OK;
}

slv_status slv_fortran_fields(slv_plan *plan, const slv_fortran_array *arrays, int narrays, slv_way way,
                              slv_fields *fields)
{
    SLVI_NEED(plan);
    if (narrays != plan->layout.ngroups)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "plan %s needs an array for each of its %d groups, not %d",
                         plan->name, plan->layout.ngroups, narrays);
    for (int g = 0; g < narrays; g++) {
        const slv_group *group = &plan->layout.groups[g];
        SLVI_TRY(check_array(&arrays[g], group, way, g + 1));
        fields[g] = slv_strided(arrays[g].base, group->pattern->info.extent[way]);
    }
    return SLV_OK;
}
