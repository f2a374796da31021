#include "fortran/bridge.h"

#include "context/context.h"

slv_status slv_fortran_context(MPI_Fint comm, const slv_context_options *options, slv_context **context)
{
    /* If MPI is not running, the conversion would abort, whereas the creation explains what is wrong. */
    return slv_context_create(slv_mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_WORLD, options, context);
}

slv_status slv_fortran_grid(slv_context *context, const slv_grid_spec *spec, const MPI_Fint *cartesian,
                            slv_grid **grid)
{
    return slv_fortran_grid_v2(context, spec, cartesian, 0, grid);
}

slv_status slv_fortran_grid_v2(slv_context *context, const slv_grid_spec *spec, const MPI_Fint *cartesian,
                               uint64_t uncut_axes, slv_grid **grid)
{
    slv_grid_spec whole = slv_grid_spec_for(0, NULL);
    memcpy(&whole, spec, offsetof(slv_grid_spec, cartesian));
    whole.size = sizeof whole;
    whole.uncut_axes = uncut_axes;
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

bool slv_fortran_site_is_active(const slv_colouring *colouring, slv_selection selection, slv_site site)
{
    return slv_site_is_active(colouring, selection, site);
}

bool slv_fortran_hop_counts(const slv_colouring *colouring, slv_piece piece, slv_site site, slv_site hop)
{
    return slv_hop_counts(colouring, piece, site, hop);
}

int64_t slv_fortran_site_offset(const slv_colouring *colouring, slv_site site)
{
    return slv_site_offset(colouring, site);
}
