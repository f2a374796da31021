/* Ranks that users name. */
#include "base/set.h"
#include "comm/comm.h"

slv_status slvi_comm_check_rank(const slvi_comm *comm, int rank, const char *what)
{
    if (rank < 0 || rank >= comm->size)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is %d, but the ranks are 0 to %d", what, rank, comm->size - 1);
    return SLV_OK;
}

slv_status slvi_comm_check_ranks(const slvi_comm *comm, const int *ranks, int count, size_t stride)
{
    if (count < 0 || (count > 0 && !ranks))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the list has %d entries at %p", count, (const void *)ranks);
    slvi_set seen = {0};
    slv_status status = slvi_set_init(&seen, count);
    for (int i = 0; status == SLV_OK && i < count; i++) {
        const int rank = *(const int *)((const char *)ranks + (size_t)i * stride);
        status = slvi_comm_check_rank(comm, rank, "a rank in the list");
        if (status == SLV_OK && !slvi_set_add(&seen, rank))
            status = SLVI_FAIL(SLV_ERR_ARGUMENT, "rank %d is in the list twice", rank);
    }
    slvi_set_free(&seen);
    return status;
}

slv_status slvi_comm_subgroup(const slvi_comm *comm, const int *ranks, int count, MPI_Comm *members)
{
    SLVI_TRY(slvi_comm_check(comm));
    SLVI_TRY(slvi_comm_check_ranks(comm, ranks, count, sizeof *ranks));
    int place = 0;
    while (place < count && ranks[place] != comm->rank)
        place++;
    if (place == count)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "rank %d is not in the subgroup, and only members make one",
                         comm->rank);
    if (comm->serial)
        return SLV_OK;
    MPI_Group all, some;
    SLVI_TRY(SLVI_MPI(MPI_Comm_group(comm->control, &all)));
    slv_status status = SLVI_MPI(MPI_Group_incl(all, count, ranks, &some));
    MPI_Group_free(&all);
    SLVI_TRY(status);
    status = SLVI_MPI(MPI_Comm_create_group(comm->control, some, SLVI_SUBGROUP_TAG, members));
    MPI_Group_free(&some);
    return status;
}
