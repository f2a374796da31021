/* What cannot be tested inside a running MPI: a device that is chosen before MPI_Init or after it, an MPI
 * without threads, and objects that outlive MPI_Finalize. It is plain C that is also C++, and links as a
 * user's program does. */
#include "expect.h"

#include <selvage.h>

static slv_device *choose_last_device(void)
{
    const char *backend = getenv("SELVAGE_BACKEND") ? getenv("SELVAGE_BACKEND") : "host";
    int count = 0;
    slv_device *device = NULL;
    SLV_CHECK(slv_device_count(backend, &count));
    SLV_CHECK(slv_device_open(backend, count - 1, &device));
    return device;
}

/* An MPI may give more than it is asked for. */
static void start_mpi(int threading)
{
    int provided;
    MPI_Init_thread(NULL, NULL, threading, &provided);
    if (provided == MPI_THREAD_MULTIPLE)
        return;
    slv_context_options options = slv_context_defaults();
    options.progress_thread = true;
    slv_context *context = NULL;
    EXPECT(slv_context_create(MPI_COMM_WORLD, &options, &context) != SLV_OK);
    EXPECT(strstr(slv_error_message(), "MPI_THREAD_MULTIPLE"));
}

int main(int argc, char **argv)
{
    slv_context *context = NULL;
    EXPECT(slv_context_create(MPI_COMM_WORLD, NULL, &context) == SLV_ERR_STATE);
    slv_device *chosen = argc > 1 && strcmp(argv[1], "before") == 0 ? choose_last_device() : NULL;
    start_mpi(getenv("SELVAGE_PROGRESS_THREAD") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (!chosen)
        chosen = choose_last_device();
    SLV_CHECK(slv_context_create(MPI_COMM_WORLD, NULL, &context));
    slv_device *device = slv_context_device(context);
    EXPECT(slv_device_describe(device)->ordinal == slv_device_describe(chosen)->ordinal);
    slv_device_close(chosen);

    const int64_t cells = slv_context_describe(context)->nranks;
    slv_grid_spec line = slv_grid_spec_for(1, &cells);
    line.periodic[0] = true;
    slv_halo_spec star = slv_halo_spec_for(SLV_STAR_STENCIL);
    slv_grid *grid = NULL;
    slv_pattern *pattern = NULL, *too_late = NULL;
    slv_plan *plan = NULL;
    void *memory = NULL;
    SLV_CHECK(slv_grid_create(context, &line, &grid));
    SLV_CHECK(slv_pattern_halo(grid, &star, &pattern));
    SLV_CHECK(slv_plan_create(pattern, SLV_I64, 1, &plan));
    SLV_CHECK(slv_alloc(device, SLV_MEMORY_PINNED, 3 * sizeof(int64_t), &memory));
    int64_t *field = (int64_t *)memory, *fields[] = {field};
    field[1] = slv_grid_describe(grid)->first[0];
    SLV_CHECK(slv_exchange(plan, slv_listed(fields), NULL));
    EXPECT(field[2] == (field[1] + 1) % cells);

    /* The host may reach MPI_Finalize with an exchange still queued. */
    field[2] = -1;
    SLV_CHECK(slv_exchange_start(plan, slv_field(field), NULL));
    SLV_CHECK(slv_exchange_wait(plan));
    MPI_Finalize();
    SLV_CHECK(slv_stream_sync(slv_default_stream(device)));
    EXPECT(field[2] == (field[1] + 1) % cells);
    EXPECT(slv_pattern_halo(grid, &star, &too_late) == SLV_ERR_STATE);
    EXPECT(slv_exchange(plan, slv_field(field), NULL) == SLV_ERR_STATE);
    EXPECT(slv_reduce_i64(context, 1, SLV_SUM, field) == SLV_ERR_STATE);
    SLV_CHECK(slv_context_destroy(context));
    slv_grid_destroy(grid);
    slv_pattern_destroy(pattern);
    SLV_CHECK(slv_plan_destroy(plan));
    SLV_CHECK(slv_free(device, memory));
    return EXIT_SUCCESS;
}
