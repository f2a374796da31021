/* A program that starts no MPI until it has done its work, and then leaves that to Selvage. */
#include "expect.h"

#include <selvage.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static void exchange_with_itself(slv_context *context)
{
    slv_grid_spec line = slv_grid_spec_for(1, (int64_t[]){2});
    line.periodic[0] = true;
    const slv_halo_spec star = slv_halo_spec_for(SLV_STAR_STENCIL);
    slv_grid *grid;
    slv_pattern *pattern;
    slv_plan *plan;
    double *field, sum;
    SLV_CHECK(slv_grid_create(context, &line, &grid));
    SLV_CHECK(slv_pattern_halo(grid, &star, &pattern));
    SLV_CHECK(slv_plan_create(pattern, SLV_F64, 1, &plan));
    SLV_CHECK(slv_alloc(slv_context_device(context), SLV_MEMORY_PINNED, sizeof(double[4]), (void **)&field));
    field[1] = 1, field[2] = 2;
    SLV_CHECK(slv_exchange(plan, slv_field(field), NULL));
    SLV_CHECK(slv_fold(context, field, 4, SLV_F64, SLV_REPRODUCIBLE_SUM, NULL, &sum));
    EXPECT(field[0] == 2 && sum == 6);
    SLV_CHECK(slv_free(slv_context_device(context), field));
    SLV_CHECK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
    slv_grid_destroy(grid);
}

static void talk_to_itself(slv_context *context)
{
    double value = 3;
    slv_summary summary;
    SLV_CHECK(slv_reduce(context, &value, 1, SLV_F64, SLV_SUM, NULL, &value));
    SLV_CHECK(slv_broadcast(context, &value, sizeof value, 0, NULL));
    SLV_CHECK(slv_summarise(context, &value, 1, NULL, &summary));
    EXPECT(summary.mean == 3);
    slv_inbox *gathered, *shared;
    SLV_CHECK(slv_gather(context, "one", 4, 0, SLV_MEMORY_DEVICE, NULL, &gathered));
    SLV_CHECK(slv_allgather(context, slv_inbox_describe(gathered)->data, 4, SLV_MEMORY_HOST, NULL, &shared));
    EXPECT(strcmp(slv_inbox_describe(shared)->data, "one") == 0);
    slv_inbox_destroy(shared);
    slv_inbox_destroy(gathered);
}

int main(void)
{
    slv_context_options options = slv_context_defaults();
    options.verify = options.stats = true;
    slv_context *context, *copy;
    SLV_CHECK(slv_context_create_serial(&options, &context));
    SLV_CHECK(slv_context_subgroup(context, (int[]){0}, 1, &copy));
    exchange_with_itself(copy);
    talk_to_itself(context);
    SLV_CHECK(slv_context_destroy(copy));
    SLV_CHECK(slv_context_destroy(context));
    EXPECT(!slv_mpi_is_running());

    slv_runtime *outer, *inner;
    SLV_CHECK(slv_runtime_start(NULL, NULL, MPI_THREAD_FUNNELED, &outer));
    SLV_CHECK(slv_runtime_start(NULL, NULL, MPI_THREAD_SINGLE, &inner));
    SLV_CHECK(slv_runtime_stop(inner));
    EXPECT(slv_mpi_is_running());
#ifdef _OPENMP
    int nranks;
    MPI_Comm_size(MPI_COMM_WORLD, &nranks);
    if (getenv("OMP_NUM_THREADS"))
        EXPECT(omp_get_max_threads() == strtol(getenv("OMP_NUM_THREADS"), NULL, 10));
    else
        EXPECT(omp_get_max_threads() == 1 ||
               (long)omp_get_max_threads() * nranks <= sysconf(_SC_NPROCESSORS_ONLN));
#endif
    SLV_CHECK(slv_runtime_stop(outer));
    EXPECT(!slv_mpi_is_running() &&
           slv_runtime_start(NULL, NULL, MPI_THREAD_SINGLE, &outer) == SLV_ERR_STATE);
    return EXIT_SUCCESS;
}
