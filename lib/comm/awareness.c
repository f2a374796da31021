/* The queries are looked up at run time, since clusters swap one build of an MPI for another under a
 * program that is already linked. */
#include "comm/awareness.h"

#include "comm/comm.h"

#include <dlfcn.h>

static slvi_awareness ask_open_mpi(int (*query)(void), const char **reason)
{
    if (!query()) {
        *reason = "Open MPI says that it is not GPU-aware";
        return SLVI_UNAWARE;
    }
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(version, &length);
    const char *number = strstr(version, "Open MPI v");
    if (number && strtol(number + strlen("Open MPI v"), NULL, 10) < 5) {
        *reason = "before version 5, Open MPI only says how it was built; SELVAGE_GPU_AWARE=1 trusts it";
        return SLVI_PERHAPS_AWARE;
    }
    *reason = "Open MPI says that it is GPU-aware";
    return SLVI_AWARE;
}

slvi_awareness slvi_mpi_awareness(const char *vendor, const char **reason)
{
    enum { MPICH_CUDA = 0, MPICH_HIP = 2 };
    bool amd = strcmp(vendor, "amd") == 0;
    int (*ask_mpich)(int, int *), (*ask)(void);
    *(void **)&ask_mpich = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
    *(void **)&ask = dlsym(RTLD_DEFAULT, amd ? "MPIX_Query_rocm_support" : "MPIX_Query_cuda_support");

    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED");
    if (cray && strcmp(cray, "1") == 0) {
        *reason = "MPICH_GPU_SUPPORT_ENABLED is 1";
        return SLVI_AWARE;
    }
    if (ask_mpich) {
        int supported = 0;
        ask_mpich(amd ? MPICH_HIP : MPICH_CUDA, &supported);
        *reason = supported ? "MPICH says that it is GPU-aware" : "MPICH says that it is not GPU-aware";
        return supported ? SLVI_AWARE : SLVI_UNAWARE;
    }
    if (ask)
        return ask_open_mpi(ask, reason);
    *reason = "this MPI does not say that it is GPU-aware; if it is, set SELVAGE_GPU_AWARE=1";
    return SLVI_UNAWARE;
}
