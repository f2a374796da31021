#include "comm/node.h"
#include "device/cpu.h"

struct slv_runtime {
    bool started_mpi;
};

static slv_status check_level(int wanted)
{
    int level;
    SLVI_TRY(SLVI_MPI(MPI_Query_thread(&level)));
    if (level < wanted)
        return SLVI_FAIL(SLV_ERR_UNSUPPORTED, "%s was asked for, and MPI is running with %s",
                         slvi_threading_name(wanted), slvi_threading_name(level));
    return SLV_OK;
}

static slv_status share_cores(slv_status status)
{
    slvi_comm world;
    slvi_node node = {.comm = MPI_COMM_NULL};
    slv_status opened = slvi_comm_init(MPI_COMM_WORLD, &world);
    if (opened == SLV_OK)
        opened = slvi_agree(&world, status);
    if (opened == SLV_OK)
        opened = slvi_node_init(&world, world.size, &node);
    if (opened == SLV_OK)
        slvi_cpu_limit_threads(node.size);
    slvi_node_free(&node);
    slvi_comm_free(&world);
    return opened;
}

slv_status slv_runtime_start(int *argc, char ***argv, int threading, slv_runtime **runtime)
{
    SLVI_NEED(runtime);
    if (threading < MPI_THREAD_SINGLE || threading > MPI_THREAD_MULTIPLE)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%d is not a thread level, such as MPI_THREAD_FUNNELED",
                         threading);
    int started, provided;
    MPI_Initialized(&started);
    if (started && !slv_mpi_is_running())
        return SLVI_FAIL(SLV_ERR_STATE, "MPI has been finalised, and cannot be started again");
    if (!started)
        SLVI_TRY(SLVI_MPI(MPI_Init_thread(argc, argv, threading, &provided)));
    slv_runtime *made = NULL;
    slv_status status = SLVI_NEW(made, 1);
    status = share_cores(status == SLV_OK ? check_level(threading) : status);
    if (status != SLV_OK || !made) {
        free(made);
        return status;
    }
    made->started_mpi = !started;
    *runtime = made;
    return SLV_OK;
}

slv_status slv_runtime_stop(slv_runtime *runtime)
{
    const bool ours = runtime && runtime->started_mpi;
    free(runtime);
    return ours && slv_mpi_is_running() ? SLVI_MPI(MPI_Finalize()) : SLV_OK;
}
