/* Exchanges between 64 boxes of 32^3 cells a rank, by Selvage and by PetscSF, in turns within one run.
 *
 * PetscSF has one star forest over all the elements of all the species, with its leaves in the order of
 * memory, and is told the kind of memory. It needs all the boxes in one array. Selvage is timed on that
 * array, and with an allocation for each box. PETSC_OPTIONS can change the forest's type or any other option.
 */
#include "boxes.h"

#include <stdlib.h>

#ifdef WITH_PETSC
#include <petscsf.h>
#define PETSC(call) PetscCallAbort(MPI_COMM_WORLD, call)
#endif

enum { WIDTH = 32, PADDED = WIDTH + 2, PADDED_CELLS = PADDED * PADDED * PADDED, ACROSS = 4, BOXES = 64 };

typedef struct exchange_case {
    const char *name;
    int nfields;
    int axes; /* A ghost is filled if it is beyond at most so many sides; or 0, for D3Q19. */
} exchange_case;

typedef struct problem {
    exchange_case which;
    slv_device *device;
    int64_t counts[3]; /* Of boxes. */
    int procs[3], components;
    int64_t box_elements, elements; /* Of one field of one box; and of all fields of all boxes. */
    slv_domain *domain;
    slv_plan *plan;
    double *array, *boxes[BOXES], **pointers;
} problem;

/* An element of a rank's one array, which holds the fields in turn, and within each the boxes. */
typedef struct place {
    int64_t rank, index;
} place;

/* Where an element of this rank's gets its value from: its own place, unless an exchange fills it. */
static place source_of(const problem *given, int64_t index)
{
    const int64_t field = index / given->box_elements / BOXES, box = index / given->box_elements % BOXES;
    const int64_t component = index % given->box_elements / PADDED_CELLS;
    const int *velocity = slv_lattice_velocities(SLV_D3Q19).c + 3 * component;
    const slv_local_box *own = slv_domain_local_box(given->domain, box);
    int64_t beyond[3], rank = 0, source_box = 0, source_cell = 0;
    bool streams_in = true;
    for (int axis = 2, stride = PADDED * PADDED; axis >= 0; axis--, stride /= PADDED) {
        const int64_t x = index / stride % PADDED - 1, cells = given->counts[axis] * WIDTH;
        const int64_t global = (own->first[axis] + x + cells) % cells;
        beyond[axis] = (x >= WIDTH) - (x < 0);
        streams_in = streams_in && x + velocity[axis] >= 0 && x + velocity[axis] < WIDTH;
        rank = rank * given->procs[axis] + global / WIDTH / ACROSS;
        source_box = source_box * ACROSS + global / WIDTH % ACROSS;
        source_cell = source_cell * PADDED + global % WIDTH + 1;
    }
    const int64_t sides = llabs(beyond[0]) + llabs(beyond[1]) + llabs(beyond[2]);
    if (sides == 0 || (given->which.axes > 0 ? sides > given->which.axes : !streams_in))
        return (place){cli_rank(), index};
    return (place){rank, (field * BOXES + source_box) * given->box_elements + component * PADDED_CELLS +
                             source_cell};
}

static void make_domain(slv_context *context, problem *made)
{
    MPI_Dims_create(cli_nranks(), 3, made->procs);
    for (int axis = 0; axis < 3; axis++)
        made->counts[axis] = (int64_t)ACROSS * made->procs[axis];
    slv_domain_spec spec = boxes_block(made->counts, WIDTH);
    int *owners = cli_calloc(spec.nboxes, sizeof *owners);
    for (int64_t b = 0; b < spec.nboxes; b++)
        for (int axis = 2; axis >= 0; axis--)
            owners[b] = owners[b] * made->procs[axis] + (int)(spec.boxes[b].lo[axis] / WIDTH / ACROSS);
    spec.owners = owners;
    cli_require_ok(slv_domain_create(context, &spec, &made->domain));
    free(owners);
    free((void *)spec.boxes);
}

static void open_problem(slv_context *context, exchange_case which, problem *made)
{
    *made = (problem){which, slv_context_device(context), .components = which.axes ? 1 : 19};
    make_domain(context, made);
    const slv_halo_spec halo = slv_halo_spec_for(which.axes == 1 ? SLV_STAR_STENCIL : SLV_BOX_STENCIL);
    const slv_lattice_spec lattice = slv_lattice_spec_for(SLV_D3Q19, SLV_PULL);
    slv_pattern *pattern;
    cli_require_ok(which.axes ? slv_pattern_domain_halo(made->domain, &halo, &pattern)
                              : slv_pattern_domain_lattice(made->domain, &lattice, &pattern));
    cli_require_ok(slv_plan_create(pattern, SLV_F64, which.nfields, &made->plan));
    slv_pattern_destroy(pattern);
    made->box_elements = (int64_t)made->components * PADDED_CELLS;
    made->elements = made->box_elements * BOXES * which.nfields;
    made->array = cli_upload(made->device, NULL, (size_t)made->elements * sizeof(double));
    made->pointers = cli_calloc((int64_t)BOXES * which.nfields, sizeof *made->pointers);
    for (int b = 0; b < BOXES; b++) {
        made->boxes[b] = cli_upload(made->device, NULL, (size_t)(made->elements / BOXES) * sizeof(double));
        for (int field = 0; field < which.nfields; field++)
            made->pointers[b * which.nfields + field] = made->boxes[b] + field * made->box_elements;
    }
}

static void close_problem(problem *made)
{
    for (int b = 0; b < BOXES; b++)
        SLV_CHECK(slv_free(made->device, made->boxes[b]));
    SLV_CHECK(slv_free(made->device, made->array));
    free(made->pointers);
    SLV_CHECK(slv_plan_destroy(made->plan));
    slv_domain_destroy(made->domain);
}

static void exchange_array(void *state)
{
    const problem *given = state;
    SLV_CHECK(slv_exchange(given->plan, slv_strided(given->array, given->box_elements * BOXES), NULL));
}

static void exchange_boxes(void *state)
{
    const problem *given = state;
    SLV_CHECK(slv_exchange(given->plan, slv_listed_by_box(given->pointers), NULL));
}

/* Copies between the host's image of the one array, and that array or the separate boxes. */
static void copy_fields(const problem *given, bool by_box, double *host, bool to_host)
{
    slv_stream *stream = slv_default_stream(given->device);
    for (int64_t part = 0; part < (int64_t)BOXES * given->which.nfields; part++) {
        double *image = host + part * given->box_elements;
        double *stored = by_box ? given->pointers[part % BOXES * given->which.nfields + part / BOXES]
                                : given->array + part * given->box_elements;
        SLV_CHECK(slv_memcpy(to_host ? image : stored, to_host ? stored : image,
                             (size_t)given->box_elements * sizeof *host, stream));
    }
    SLV_CHECK(slv_stream_sync(stream));
}

/* The ghosts that an exchange fills, in the order of memory, and their sources. */
typedef struct ghosts {
    int64_t count, *indices;
    place *sources;
} ghosts;

static ghosts list_ghosts(const problem *given)
{
    const int64_t most = given->elements / PADDED_CELLS * (PADDED_CELLS - WIDTH * WIDTH * WIDTH);
    ghosts all = {0, cli_calloc(most, sizeof *all.indices), cli_calloc(most, sizeof *all.sources)};
    for (int64_t row = 0; row < given->elements / PADDED; row++) {
        const bool is_inner = (row + 1) % PADDED > 1 && (row / PADDED + 1) % PADDED > 1;
        for (int64_t index = row * PADDED; index < (row + 1) * PADDED; index += is_inner ? PADDED - 1 : 1) {
            const place source = source_of(given, index);
            if (source.rank == cli_rank() && source.index == index)
                continue;
            all.indices[all.count] = index;
            all.sources[all.count++] = source;
        }
    }
    return all;
}

static void verify(const problem *given, const ghosts *filled, action timed, const char *who)
{
    double *host = cli_calloc(given->elements, sizeof *host);
    for (int64_t i = 0; i < given->elements; i++)
        host[i] = (double)(cli_rank() * given->elements + i);
    copy_fields(given, timed.run == exchange_boxes, host, false);
    timed.run(timed.state);
    copy_fields(given, timed.run == exchange_boxes, host, true);
    bool right = true;
    for (int64_t i = 0, ghost = 0; i < given->elements; i++) {
        const bool is_ghost = ghost < filled->count && filled->indices[ghost] == i;
        const place source = is_ghost ? filled->sources[ghost++] : (place){cli_rank(), i};
        right = right && host[i] == (double)(source.rank * given->elements + source.index);
    }
    cli_require(right, "%s gave a wrong value in the case '%s'", who, given->which.name);
    free(host);
}

#ifdef WITH_PETSC
typedef struct forest {
    const problem *given;
    PetscSF sf;
    PetscMemType memory;
} forest;

static void exchange_forest(void *state)
{
    const forest *own = state;
    double *array = own->given->array;
    PETSC(PetscSFBcastWithMemTypeBegin(own->sf, MPI_DOUBLE, own->memory, array, own->memory, array,
                                       MPI_REPLACE));
    PETSC(PetscSFBcastEnd(own->sf, MPI_DOUBLE, array, array, MPI_REPLACE));
    SLV_CHECK(slv_stream_sync(slv_default_stream(own->given->device)));
}

/* It has no state if this PETSc cannot use the device. */
static action open_forest(const problem *given, const ghosts *filled)
{
    const slv_device_info *device = slv_device_describe(given->device);
    const bool amd = device->is_gpu && strcmp(device->vendor, "amd") == 0;
    const bool supported[] = {PetscDefined(HAVE_CUDA), PetscDefined(HAVE_HIP)};
    if (device->is_gpu ? !supported[amd] : strcmp(device->backend, "host") != 0)
        return (action){0};
    forest *own = cli_calloc(1, sizeof *own);
    *own = (forest){given, .memory = amd              ? PETSC_MEMTYPE_HIP
                                     : device->is_gpu ? PETSC_MEMTYPE_CUDA
                                                      : PETSC_MEMTYPE_HOST};
    PetscInt *leaves;
    PetscSFNode *roots;
    PETSC(PetscMalloc1((size_t)filled->count, &leaves));
    PETSC(PetscMalloc1((size_t)filled->count, &roots));
    for (int64_t i = 0; i < filled->count; i++) {
        leaves[i] = (PetscInt)filled->indices[i];
        roots[i] = (PetscSFNode){(int)filled->sources[i].rank, (PetscInt)filled->sources[i].index};
    }
    PETSC(PetscSFCreate(MPI_COMM_WORLD, &own->sf));
    PETSC(PetscSFSetFromOptions(own->sf));
    PETSC(PetscSFSetGraph(own->sf, (PetscInt)given->elements, (PetscInt)filled->count, leaves,
                          PETSC_OWN_POINTER, roots, PETSC_OWN_POINTER));
    PETSC(PetscSFSetUp(own->sf));
    return (action){.run = exchange_forest, .state = own};
}
#endif

static void time_case(slv_context *context, exchange_case which, double seconds)
{
    static const char *const names[] = {"Selvage", "Selvage with an allocation for each box", "PetscSF"};
    problem given;
    open_problem(context, which, &given);
    const ghosts filled = list_ghosts(&given);
    action actions[3] = {{.run = exchange_array, .state = &given}, {.run = exchange_boxes, .state = &given}};
#ifdef WITH_PETSC
    actions[2] = open_forest(&given, &filled);
#endif
    double us[3];
    timing_in_turns(actions, 3, seconds, us);
    for (int i = 0; i < 3 && actions[i].state; i++)
        verify(&given, &filled, actions[i], names[i]);
    cli_print("%-26s %10.1f %10.1f", which.name, us[0], us[1]);
    cli_print(actions[2].state ? " %10.1f %6.2fx %6.2fx\n" : "\n", us[2], us[2] / us[0], us[2] / us[1]);
#ifdef WITH_PETSC
    if (actions[2].state)
        PETSC(PetscSFDestroy(&((forest *)actions[2].state)->sf));
#endif
    free(actions[2].state);
    free(filled.sources);
    free(filled.indices);
    close_problem(&given);
}

void boxes_time_exchanges(slv_context *context, double seconds)
{
    static const exchange_case cases[] = {
        {"faces", 1, 1}, {"faces, edges and corners", 1, 3}, {"faces of 8 species", 8, 1}, {"D3Q19", 1, 0}};
#ifdef WITH_PETSC
    if (!slv_context_describe(context)->gpu_aware)
        PETSC(PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0"));
    PETSC(PetscInitializeNoArguments());
#endif
    cli_print("\nMedian us of the slowest rank, for 64 boxes of 32^3 a rank.\n%-26s %10s %10s %10s %15s\n",
              "case", "one array", "by box", "PetscSF", "its ratios");
    for (int c = 0; c < CLI_COUNT(cases); c++)
        time_case(context, cases[c], seconds);
#ifdef WITH_PETSC
    PETSC(PetscFinalize());
#endif
}
