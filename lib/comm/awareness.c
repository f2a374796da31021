/* The queries are looked up at run time, since clusters swap one build of an MPI for another under a
 * program that is already linked. */
#include "comm/awareness.h"

#include "comm/comm.h"

#include <dlfcn.h>

static slvi_answer answer_of(bool yes)
{
    return yes ? SLVI_SAYS_YES : SLVI_SAYS_NO;
}

static slvi_answer ask_mpich(bool amd)
{
    enum { MPICH_CUDA = 0, MPICH_HIP = 2 };
    int (*query)(int, int *), supported = 0;
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
    if (!query)
        return SLVI_NO_ANSWER;
    query(amd ? MPICH_HIP : MPICH_CUDA, &supported);
    return answer_of(supported);
}

static slvi_answer ask_open_mpi(bool amd)
{
    int (*query)(void);
    *(void **)&query = dlsym(RTLD_DEFAULT, amd ? "MPIX_Query_rocm_support" : "MPIX_Query_cuda_support");
    return query ? answer_of(query()) : SLVI_NO_ANSWER;
}

/* Opens a UCX context with the settings that Open MPI's has, and returns a bit for each kind of memory that
 * it can move. UCX reads and writes only the members that a struct's mask names, so these leading members of
 * ucp_params_t and ucp_context_attr_t suit every version. Versions before 1.10 report no kinds. */
static uint64_t ucx_memory_types(void *ucx)
{
    enum { API_MAJOR = 1, API_MINOR = 10, HAS_FEATURES = 1, FEATURE_TAG = 1, WANTS_MEMORY_TYPES = 4 };
    const struct {
        uint64_t mask, features;
    } parameters = {HAS_FEATURES, FEATURE_TAG};
    struct {
        uint64_t mask;
        size_t request_size;
        int thread_mode;
        uint64_t memory_types;
    } attributes = {.mask = WANTS_MEMORY_TYPES};
    int8_t (*init)(unsigned, unsigned, const void *, const void *, void **), (*query)(void *, void *);
    void (*cleanup)(void *), *context;
    *(void **)&init = dlsym(ucx, "ucp_init_version");
    *(void **)&query = dlsym(ucx, "ucp_context_query");
    *(void **)&cleanup = dlsym(ucx, "ucp_cleanup");
    if (init(API_MAJOR, API_MINOR, &parameters, NULL, &context) != 0)
        return 0;
    query(context, &attributes);
    cleanup(context);
    return attributes.memory_types;
}

/* UCX is not asked if it is not loaded, or if Open MPI was told to use its own `ob1` layer instead. */
static slvi_answer ask_ucx(bool amd)
{
    enum { UCX_CUDA = 1 << 1, UCX_ROCM = 1 << 3 };
    const char *layer = getenv("OMPI_MCA_pml");
    if (layer && (strcmp(layer, "ob1") == 0 || strcmp(layer, "^ucx") == 0))
        return SLVI_NO_ANSWER;
    void *ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (!ucx)
        return SLVI_NO_ANSWER;
    static _Atomic uint64_t types; /* Asking opens every network device, and the answer never changes. */
    if (!types)
        types = ucx_memory_types(ucx);
    dlclose(ucx);
    return answer_of(types & (amd ? UCX_ROCM : UCX_CUDA));
}

static slvi_awareness because(slvi_awareness awareness, const char *why, const char **reason)
{
    *reason = why;
    return awareness;
}

/* Version 5 says yes once it has found a GPU, whether or not the layer beneath can move that GPU's memory. */
static slvi_awareness awareness_of_open_mpi(const slvi_mpi_claims *claims, const char **reason)
{
    if (claims->open_mpi == SLVI_SAYS_NO)
        return because(SLVI_UNAWARE, "Open MPI says that it is not GPU-aware", reason);
    if (claims->ucx == SLVI_SAYS_NO)
        return because(SLVI_UNAWARE,
                       "UCX cannot move GPU memory (see UCX_TLS); if Open MPI does not use UCX, set "
                       "SELVAGE_GPU_AWARE=1",
                       reason);
    const char *number = strstr(claims->version, "Open MPI v");
    if (number && strtol(number + strlen("Open MPI v"), NULL, 10) < 5)
        return because(SLVI_PERHAPS_AWARE,
                       "before version 5, Open MPI only says how it was built; SELVAGE_GPU_AWARE=1 trusts it",
                       reason);
    return because(SLVI_AWARE, "Open MPI says that it is GPU-aware", reason);
}

slvi_awareness slvi_awareness_of(const slvi_mpi_claims *claims, const char **reason)
{
    /* Sites export this variable for every job, but only Cray's MPI reads it. */
    if (claims->cray_enabled && strcasestr(claims->version, "CRAY MPICH"))
        return because(SLVI_AWARE, "MPICH_GPU_SUPPORT_ENABLED is 1", reason);
    if (claims->mpich == SLVI_SAYS_YES)
        return because(SLVI_AWARE, "MPICH says that it is GPU-aware", reason);
    if (claims->mpich == SLVI_SAYS_NO)
        return because(SLVI_UNAWARE, "MPICH says that it is not GPU-aware", reason);
    if (claims->open_mpi != SLVI_NO_ANSWER)
        return awareness_of_open_mpi(claims, reason);
    return because(SLVI_UNAWARE,
                   "this MPI does not say that it is GPU-aware; if it is, set SELVAGE_GPU_AWARE=1", reason);
}

slvi_awareness slvi_mpi_awareness(const char *vendor, const char **reason)
{
    const bool amd = strcmp(vendor, "amd") == 0;
    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED");
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(version, &length);
    slvi_mpi_claims claims = {version, cray && strcmp(cray, "1") == 0, ask_mpich(amd), ask_open_mpi(amd),
                              SLVI_NO_ANSWER};
    if (claims.open_mpi == SLVI_SAYS_YES)
        claims.ucx = ask_ucx(amd);
    return slvi_awareness_of(&claims, reason);
}
