#include "comm/cartesian.h"

slv_status slvi_cartesian_init(const slvi_comm *comm, MPI_Comm users, int ndims, int *procs, int *periodic,
                               int *coords, slvi_cartesian *cartesian)
{
    if (comm->serial)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a serial context takes no `cartesian`");
    int topology, likeness, their_ndims;
    SLVI_TRY(SLVI_MPI(MPI_Topo_test(users, &topology)));
    if (topology != MPI_CART)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the grid's `cartesian` is not from MPI_Cart_create");
    SLVI_TRY(SLVI_MPI(MPI_Comm_compare(users, comm->setup, &likeness)));
    if (likeness == MPI_UNEQUAL)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the grid's `cartesian` and the context have different processes");
    SLVI_TRY(SLVI_MPI(MPI_Cartdim_get(users, &their_ndims)));
    if (their_ndims != ndims)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the grid has %d dimensions and its `cartesian` has %d", ndims,
                         their_ndims);
    SLVI_TRY(SLVI_MPI(MPI_Cart_get(users, ndims, procs, periodic, coords)));
    *cartesian = (slvi_cartesian){true, MPI_GROUP_NULL, MPI_GROUP_NULL};
    SLVI_TRY(SLVI_MPI(MPI_Comm_group(users, &cartesian->theirs)));
    return SLVI_MPI(MPI_Comm_group(comm->setup, &cartesian->ours));
}

void slvi_cartesian_free(slvi_cartesian *cartesian)
{
    if (!cartesian->given || !slv_mpi_is_running())
        return;
    if (cartesian->theirs != MPI_GROUP_NULL)
        MPI_Group_free(&cartesian->theirs);
    if (cartesian->ours != MPI_GROUP_NULL)
        MPI_Group_free(&cartesian->ours);
}

slv_status slvi_cartesian_translate(const slvi_cartesian *cartesian, int theirs, int *ours)
{
    return SLVI_MPI(MPI_Group_translate_ranks(cartesian->theirs, 1, &theirs, cartesian->ours, ours));
}
