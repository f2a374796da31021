#include "particles/runs.h"

#include "collective/staging.h"

enum { BATCH = 128, MIN_BATCHES_FOR_THREADS = 32 };

#define MAX_PARTICLES (INT64_C(1) << 35)

static slv_status check_run(const slv_coupling *coupling, const slv_run *run, int64_t index,
                            slv_attributes used)
{
    if (run->count < 0 || run->count > MAX_PARTICLES)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "run %" PRId64 " has %" PRId64 " particles", index, run->count);
    if (run->count == 0)
        return SLV_OK;
    if (!run->structs == !run->arrays)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "run %" PRId64 " needs either structs or arrays", index);
    if (run->structs && coupling->particle_bytes == 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "run %" PRId64 " has structs, but particle_bytes is 0", index);
    for (int a = 0; run->arrays && a < coupling->nattributes; a++)
        if (used & SLV_ATTRIBUTE(a) && !run->arrays[a])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "run %" PRId64 " has no array for attribute %d", index, a);
    return SLV_OK;
}

static slv_status copy_part(char *host_copy, void *on_device, slv_way way, size_t bytes, slv_stream *stream)
{
    return way == SLV_SEND ? slv_memcpy(host_copy, on_device, bytes, stream)
                           : slv_memcpy(on_device, host_copy, bytes, stream);
}

/* Copies the runs to the host for SLV_SEND, and back for SLV_RECV. */
static slv_status copy_runs(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes used,
                            slv_way way, slv_stream *stream)
{
    for (int64_t r = 0; r < runs->nruns; r++) {
        const slv_run *run = &runs->given[r];
        const size_t first = (size_t)runs->first[r], count = (size_t)run->count;
        if (count == 0)
            continue;
        if (!run->arrays != !runs->host_copy.arrays)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "runs in device memory must be all structs, or all arrays");
        if (!run->arrays)
            SLVI_TRY(copy_part((char *)runs->host_copy.structs + first * coupling->particle_bytes,
                               run->structs, way, count * coupling->particle_bytes, stream));
        for (int a = 0; run->arrays && a < coupling->nattributes; a++) {
            const size_t each = coupling->attributes[a].bytes;
            if (used & SLV_ATTRIBUTE(a))
                SLVI_TRY(copy_part((char *)runs->host_arrays[a] + first * each, run->arrays[a], way,
                                   count * each, stream));
        }
    }
    return slv_stream_sync(stream);
}

static slv_status copy_to_host(slv_coupling *coupling, slvi_runs *runs, bool arrays, slv_attributes used,
                               slv_stream *stream)
{
    const int64_t count = runs->first[runs->nruns];
    size_t starts[SLV_MAX_ATTRIBUTES + 1] = {0};
    for (int a = 0; a < coupling->nattributes; a++)
        starts[a + 1] =
            starts[a] + (used & SLV_ATTRIBUTE(a) ? (size_t)count * coupling->attributes[a].bytes : 0);
    const size_t bytes =
        arrays ? starts[coupling->nattributes] : (size_t)slvi_times(count, (int64_t)coupling->particle_bytes);
    SLVI_TRY(slvi_buffer_reserve(&coupling->host_copy, coupling->context->device, SLV_MEMORY_PINNED, bytes));
    for (int a = 0; arrays && a < coupling->nattributes; a++)
        runs->host_arrays[a] = coupling->host_copy.data + starts[a];
    runs->host_copy = arrays ? slv_run_of_arrays(runs->host_arrays, count)
                             : slv_run_of_structs(coupling->host_copy.data, count);
    return copy_runs(coupling, runs, used, SLV_SEND, stream);
}

slv_status slvi_runs_init(slv_coupling *coupling, const slv_run *given, int64_t nruns, slv_attributes used,
                          slv_stream *stream, slvi_runs *runs)
{
    if (nruns < 0 || nruns > MAX_PARTICLES || (nruns > 0 && !given))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there are %" PRId64 " runs at %p", nruns, (const void *)given);
    if (coupling->nattributes < SLV_MAX_ATTRIBUTES && used >> coupling->nattributes)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there is no attribute %d: the coupling has %d",
                         63 - __builtin_clzll(used), coupling->nattributes);
    *runs = (slvi_runs){given, .nruns = nruns};
    SLVI_TRY(SLVI_NEW(runs->first, nruns + 1));
    const slv_run *sample = NULL;
    for (int64_t r = 0; r < nruns; r++) {
        SLVI_TRY(check_run(coupling, &given[r], r, used));
        runs->first[r + 1] = runs->first[r] + given[r].count;
        if (runs->first[r + 1] > MAX_PARTICLES)
            return SLVI_FAIL(SLV_ERR_LIMIT, "a rank has at most 2^35 particles");
        sample = given[r].count > 0 ? &given[r] : sample;
    }
    if (!sample || !used)
        return SLV_OK;
    bool on_device;
    const void *data = sample->arrays ? sample->arrays[__builtin_ctzll(used)] : sample->structs;
    SLVI_TRY(slvi_staging_needed(coupling->context, data, 1, "a run", stream, &on_device));
    return on_device ? copy_to_host(coupling, runs, sample->arrays, used, stream) : SLV_OK;
}

slv_status slvi_runs_copy_back(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes changed,
                               slv_stream *stream)
{
    return runs->host_copy.count ? copy_runs(coupling, runs, changed, SLV_RECV, stream) : SLV_OK;
}

slvi_batch slvi_runs_batch(const slvi_runs *runs, int64_t particle, int64_t end)
{
    if (runs->host_copy.count)
        return (slvi_batch){&runs->host_copy, particle, particle, end - particle};
    const int64_t r = slvi_last_at_or_below(runs->first, runs->nruns, particle);
    return (slvi_batch){&runs->given[r], particle - runs->first[r], particle,
                        slvi_min(end, runs->first[r + 1]) - particle};
}

int64_t slvi_for_each_batch(const slv_coupling *coupling, const slvi_runs *runs,
                            slvi_batch_function *function, const void *data)
{
    const int64_t count = runs->first[runs->nruns];
    int64_t refused = SLVI_NO_PARTICLE;
    const int threads SLVI_UNUSED =
        count / BATCH > MIN_BATCHES_FOR_THREADS ? coupling->context->host->info.processors : 1;
#pragma omp parallel for reduction(min : refused) num_threads(threads)
    for (int64_t first = 0; first < count; first += BATCH)
        for (int64_t next = first, end = slvi_min(first + BATCH, count); next < end;) {
            const slvi_batch batch = slvi_runs_batch(runs, next, end);
            refused = slvi_min(refused, function(coupling, batch, data));
            next += batch.count;
        }
    return refused;
}
