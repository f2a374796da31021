/** @file
 * A coupling gathers attributes of your particles into device arrays, and scatters results back to the same
 * particles. The rank whose arrays a particle is in *holds* it. That is either one root rank, or the rank
 * that owns the particle's cell of a grid.
 */
#ifndef SELVAGE_PARTICLES_H
#define SELVAGE_PARTICLES_H

#include <selvage/fields.h>
#include <selvage/grid.h>

SLV_BEGIN_DECLS

typedef struct slv_coupling slv_coupling;

/** A set of attributes, such as `SLV_ATTRIBUTE(POSITION) | SLV_ATTRIBUTE(CHARGE)`. */
typedef uint64_t slv_attributes;
#define SLV_MAX_ATTRIBUTES 64
#define SLV_ATTRIBUTE(index) ((slv_attributes)1 << (index))

/** One member of your particles, such as the position or the charge.
 *
 * This struct is closed: it has no `size` and is passed in arrays, so it will never gain a member. A new
 * property of attributes would come as a further array at the end of slv_coupling_spec. */
typedef struct slv_attribute {
    size_t offset; /**< Where it starts in your struct, as `offsetof` gives. */
    slv_type type;
    int count; /**< How many values of that type lie side by side: 3 for a vector. At most 1 MiB in all. */
    slv_type wire; /**< 0, or SLV_F32 to have SLV_F64 values travel, and be held, as floats. */
} slv_attribute;

/** Every rank gives the same spec, except that the attributes' offsets and `particle_bytes` may differ. */
typedef struct slv_coupling_spec {
    size_t size;
    const slv_attribute *attributes;
    int nattributes;
    /** The index of the attribute that is the position, which has a value for each axis; or -1, the default.
     */
    int position;
    size_t particle_bytes; /**< The size of your struct; 0 if you only have separate arrays. */
    /** The box that the particles are in. It is needed along periodic axes, and along all if there is a grid.
     */
    double origin[SLV_MAX_DIMS], length[SLV_MAX_DIMS];
    /** Along these axes, and a grid's periodic ones, the held positions are folded into
     * `[origin, origin + length)`, and `x - origin < length` holds even after rounding. Your own positions
     * stay as they are. */
    bool periodic[SLV_MAX_DIMS];
    int root; /**< The rank that holds all the particles, unless there is a grid. */
    /** NULL, or a grid whose cells fill the box. A particle then goes to the owner of the cell
     * `floor((x - origin) * (cells / length))`, worked out in double precision from `x` as it is held. That
     * is always a cell of the grid: a position that would round to the upper end is held just below it. A
     * position outside the box, along an axis that is not periodic, is an error. */
    slv_grid *grid;
    /** Where the held arrays are: SLV_MEMORY_DEVICE, the default; or SLV_MEMORY_HOST, for which calls first
     * wait for the stream, if one is given. */
    slv_memory memory;
} slv_coupling_spec;

/** A spec that sends every particle to rank 0, and treats no attribute as a position. */
static inline slv_coupling_spec slv_coupling_spec_for(const slv_attribute *attributes, int nattributes,
                                                      size_t particle_bytes)
{
    slv_coupling_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.attributes = attributes;
    spec.nattributes = nattributes;
    spec.particle_bytes = particle_bytes;
    spec.position = -1;
    return spec;
}

/** Particles that lie together in memory, such as those of one cell. A call's runs are all in one kind of
 * memory, and have at most 2^35 particles in all.
 *
 * This struct is closed, as slv_attribute is. Another way of storing particles would come as a new struct,
 * with a gather and a scatter of its own. */
typedef struct slv_run {
    int64_t count;
    void *structs;
    void *const *arrays; /**< In place of `structs`: a packed array for each attribute that the call uses. */
} slv_run;

static inline slv_run slv_run_of_structs(void *structs, int64_t count)
{
    slv_run run = {count, structs, NULL};
    return run;
}

static inline slv_run slv_run_of_arrays(void *const *arrays, int64_t count)
{
    slv_run run = {count, NULL, arrays};
    return run;
}

/** Collective. Makes a coupling, which holds no particles until the first gather. */
slv_status slv_coupling_create(slv_context *context, const slv_coupling_spec *spec, slv_coupling **coupling);

/** Collective. Fills the arrays of the chosen attributes, after the work on the stream and before any that is
 * queued later. They hold the particles in order of rank, of run, and of place in the run. Your particles
 * have been read when it returns. A position that is not finite is an error that gives its index. A NULL
 * stream is the default one. */
slv_status slv_coupling_gather(slv_coupling *coupling, const slv_run *runs, int64_t nruns,
                               slv_attributes chosen, slv_stream *stream);

/** How many particles the last gather left this rank holding. */
int64_t slv_coupling_count(const slv_coupling *coupling);

/** Local. An attribute's array, with each held particle's values side by side, valid until the next gather.
 * If the attribute was not gathered, the array is there for you to write, and starts undefined. */
slv_status slv_coupling_array(slv_coupling *coupling, int attribute, void **array);

/** Collective. Once the stream has done its work, adds some arrays to your particles, and replaces their
 * values with others. The runs may have moved since the gather, but must hold the same particles in the same
 * order: a count that has changed is an error. A refusal changes no particle. */
slv_status slv_coupling_scatter(slv_coupling *coupling, const slv_run *runs, int64_t nruns,
                                slv_attributes added, slv_attributes replaced, slv_stream *stream);

/** Local. No queued work of yours may still be using its arrays. */
void slv_coupling_destroy(slv_coupling *coupling);

SLV_END_DECLS

#endif
