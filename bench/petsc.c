/* PetscSF: one star forest over all the elements, told the kind of memory so that it need not ask.
 * PETSC_OPTIONS can change its type or any other option. */
#include "method.h"

#include <petscsf.h>

#define PETSC(call) PetscCallAbort(MPI_COMM_WORLD, call)

typedef struct forest {
    const workload *load;
    PetscSF sf;
    PetscMemType memory;
} forest;

void petsc_start(bool gpu_aware)
{
    if (!gpu_aware)
        PETSC(PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0"));
    PETSC(PetscInitializeNoArguments());
}

void petsc_stop(void)
{
    PETSC(PetscFinalize());
}

static bool find_memory(const slv_device_info *device, PetscMemType *memory)
{
    *memory = !device->is_gpu                      ? PETSC_MEMTYPE_HOST
              : strcmp(device->vendor, "amd") == 0 ? PETSC_MEMTYPE_HIP
                                                   : PETSC_MEMTYPE_CUDA;
    if (device->is_gpu)
        return (const bool[]){PetscDefined(HAVE_CUDA), PetscDefined(HAVE_HIP)}[*memory == PETSC_MEMTYPE_HIP];
    return strcmp(device->backend, "host") == 0;
}

/* Every rank has the same layout, so a peer's source offsets are this rank's for the same direction. */
static void set_graph(const workload *load, PetscSF sf)
{
    const int64_t count = load->count[SLV_RECV], nleaves = count * load->spec.nfields;
    PetscInt *leaves = cli_calloc(nleaves, sizeof *leaves);
    PetscSFNode *roots = cli_calloc(nleaves, sizeof *roots);
    for (int64_t field = 0; field < load->spec.nfields; field++)
        for (int l = 0; l < load->nlists[SLV_RECV]; l++) {
            const link_list *list = &load->lists[SLV_RECV][l];
            for (int64_t i = list->first; i < list->first + list->count; i++) {
                leaves[field * count + i] =
                    (PetscInt)(field * load->field_elements + load->offsets[SLV_RECV][i]);
                roots[field * count + i].rank = list->peer;
                roots[field * count + i].index =
                    (PetscInt)(field * load->field_elements + load->offsets[SLV_SEND][i]);
            }
        }
    PETSC(PetscSFSetGraph(sf, (PetscInt)(load->spec.nfields * load->field_elements), (PetscInt)nleaves,
                          leaves, PETSC_COPY_VALUES, roots, PETSC_COPY_VALUES));
    free(roots);
    free(leaves);
}

static void *open_forest(const workload *load)
{
    PetscMemType memory;
    if (!find_memory(slv_device_describe(load->device), &memory))
        return NULL;
    forest *state = cli_calloc(1, sizeof *state);
    *state = (forest){.load = load, .memory = memory};
    PETSC(PetscSFCreate(MPI_COMM_WORLD, &state->sf));
    PETSC(PetscSFSetFromOptions(state->sf));
    set_graph(load, state->sf);
    PETSC(PetscSFSetUp(state->sf));
    return state;
}

/* PETSc works on the default stream. */
static void exchange_forest(void *opened)
{
    const forest *state = opened;
    void *data = state->load->data;
    PETSC(PetscSFBcastWithMemTypeBegin(state->sf, MPI_DOUBLE, state->memory, data, state->memory, data,
                                       MPI_REPLACE));
    PETSC(PetscSFBcastEnd(state->sf, MPI_DOUBLE, data, data, MPI_REPLACE));
    SLV_CHECK(slv_stream_sync(slv_default_stream(state->load->device)));
}

static void close_forest(void *opened)
{
    PETSC(PetscSFDestroy(&((forest *)opened)->sf));
    free(opened);
}

const method petsc_method = {open_forest, exchange_forest, close_forest};
