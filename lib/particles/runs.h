/* The runs of particles that a caller passes in: checked, copied to the host if they are on the device, and
 * cut into batches. Particles are numbered from 0 through all the runs. */
#ifndef SLVI_RUNS_H
#define SLVI_RUNS_H

#include "particles/coupling.h"

typedef struct slvi_runs {
    const slv_run *given;
    int64_t nruns;
    int64_t *first;    /* The first particle of each run, and then the number of all the particles. */
    slv_run host_copy; /* If the runs are in device memory, this one run stands for them all. */
    void *host_arrays[SLV_MAX_ATTRIBUTES];
} slvi_runs;

/* Checks that the runs have the attributes that are `used`. Free `runs->first` even after a failure. */
slv_status slvi_runs_init(slv_coupling *coupling, const slv_run *given, int64_t nruns, slv_attributes used,
                          slv_stream *stream, slvi_runs *runs);

/* If the runs were copied to the host, copies the attributes that have changed back to the device. */
slv_status slvi_runs_copy_back(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes changed,
                               slv_stream *stream);

/* Consecutive particles of one run, few enough to stay in the cache. */
typedef struct slvi_batch {
    const slv_run *run;
    int64_t index; /* The first particle's index in its run. */
    int64_t first; /* Its number among all the runs. */
    int64_t count;
} slvi_batch;

/* The batch that starts at `particle`, and stops before `end` or at the end of that particle's run. */
slvi_batch slvi_runs_batch(const slvi_runs *runs, int64_t particle, int64_t end);

#define SLVI_NO_PARTICLE INT64_MAX

/* Works on a batch. It returns the number of the first particle that it must refuse, or SLVI_NO_PARTICLE. */
typedef int64_t slvi_batch_function(const slv_coupling *coupling, slvi_batch batch, const void *data);

/* Calls the function for every batch, on the host's threads, and returns the least of its results. */
int64_t slvi_for_each_batch(const slv_coupling *coupling, const slvi_runs *runs,
                            slvi_batch_function *function, const void *data);

/* Returns the address of an attribute of the batch's first particle, and gives the bytes to the next one's.
 */
static inline char *slvi_batch_values(const slv_coupling *coupling, slvi_batch batch, int index,
                                      size_t *stride)
{
    const slvi_attribute *attribute = &coupling->attributes[index];
    *stride = batch.run->arrays ? attribute->bytes : coupling->particle_bytes;
    char *start =
        batch.run->arrays ? batch.run->arrays[index] : (char *)batch.run->structs + attribute->spec.offset;
    return start + (size_t)batch.index * *stride;
}

/* The processor's own prefetcher does not keep up with values that lie a whole struct apart. */
static inline void slvi_prefetch_ahead(const char *values, size_t stride)
{
    __builtin_prefetch((const void *)((uintptr_t)values + 32 * stride));
}

#endif
