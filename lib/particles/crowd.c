/* The caller's runs: checked, brought to the host if they are on the device, and cut into batches. */
#include "collective/staging.h"
#include "particles/coupling.h"

enum { BATCH = 128, BATCHES_WORTH_THREADS = 32 };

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
    for (int a = 0; run->arrays && a < coupling->ncolumns; a++)
        if (used & SLV_ATTRIBUTE(a) && !run->arrays[a])
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "run %" PRId64 " has no array for attribute %d", index, a);
    return SLV_OK;
}

static slv_status copy_part(char *mirror, void *theirs, slv_way way, size_t bytes, slv_stream *stream)
{
    return way == SLV_SEND ? slv_memcpy(mirror, theirs, bytes, stream)
                           : slv_memcpy(theirs, mirror, bytes, stream);
}

static slv_status copy_mirror(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes used,
                              slv_way way, slv_stream *stream)
{
    for (int64_t r = 0; r < crowd->nruns; r++) {
        const slv_run *run = &crowd->runs[r];
        const size_t first = (size_t)crowd->first[r], count = (size_t)run->count;
        if (count == 0)
            continue;
        if (!run->arrays != !crowd->mirror.arrays)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "runs in device memory must be all structs, or all arrays");
        if (!run->arrays)
            SLVI_TRY(copy_part((char *)crowd->mirror.structs + first * coupling->particle_bytes, run->structs,
                               way, count * coupling->particle_bytes, stream));
        for (int a = 0; run->arrays && a < coupling->ncolumns; a++) {
            const size_t each = coupling->columns[a].bytes;
            if (used & SLV_ATTRIBUTE(a))
                SLVI_TRY(copy_part((char *)crowd->mirror_arrays[a] + first * each, run->arrays[a], way,
                                   count * each, stream));
        }
    }
    return slv_stream_sync(stream);
}

static slv_status make_mirror(slv_coupling *coupling, slvi_crowd *crowd, bool arrays, slv_attributes used,
                              slv_stream *stream)
{
    const int64_t count = crowd->first[crowd->nruns];
    size_t starts[SLV_MAX_ATTRIBUTES + 1] = {0};
    for (int a = 0; a < coupling->ncolumns; a++)
        starts[a + 1] =
            starts[a] + (used & SLV_ATTRIBUTE(a) ? (size_t)count * coupling->columns[a].bytes : 0);
    const size_t bytes =
        arrays ? starts[coupling->ncolumns] : (size_t)slvi_times(count, (int64_t)coupling->particle_bytes);
    SLVI_TRY(slvi_buffer_reserve(&coupling->mirror, coupling->context->device, SLV_MEMORY_PINNED, bytes));
    for (int a = 0; arrays && a < coupling->ncolumns; a++)
        crowd->mirror_arrays[a] = coupling->mirror.data + starts[a];
    crowd->mirror = arrays ? slv_run_of_arrays(crowd->mirror_arrays, count)
                           : slv_run_of_structs(coupling->mirror.data, count);
    return copy_mirror(coupling, crowd, used, SLV_SEND, stream);
}

slv_status slvi_crowd_init(slv_coupling *coupling, const slv_run *runs, int64_t nruns, slv_attributes used,
                           slv_stream *stream, slvi_crowd *crowd)
{
    if (nruns < 0 || nruns > MAX_PARTICLES || (nruns > 0 && !runs))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there are %" PRId64 " runs at %p", nruns, (const void *)runs);
    if (coupling->ncolumns < SLV_MAX_ATTRIBUTES && used >> coupling->ncolumns)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there is no attribute %d: the coupling has %d",
                         63 - __builtin_clzll(used), coupling->ncolumns);
    *crowd = (slvi_crowd){runs, .nruns = nruns};
    SLVI_TRY(SLVI_NEW(crowd->first, nruns + 1));
    const slv_run *sample = NULL;
    for (int64_t r = 0; r < nruns; r++) {
        SLVI_TRY(check_run(coupling, &runs[r], r, used));
        crowd->first[r + 1] = crowd->first[r] + runs[r].count;
        if (crowd->first[r + 1] > MAX_PARTICLES)
            return SLVI_FAIL(SLV_ERR_LIMIT, "a rank has at most 2^35 particles");
        sample = runs[r].count > 0 ? &runs[r] : sample;
    }
    if (!sample || !used)
        return SLV_OK;
    bool on_device;
    const void *data = sample->arrays ? sample->arrays[__builtin_ctzll(used)] : sample->structs;
    SLVI_TRY(slvi_staging_needed(coupling->context, data, 1, "a run", stream, &on_device));
    return on_device ? make_mirror(coupling, crowd, sample->arrays, used, stream) : SLV_OK;
}

slv_status slvi_crowd_store(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes changed,
                            slv_stream *stream)
{
    return crowd->mirror.count ? copy_mirror(coupling, crowd, changed, SLV_RECV, stream) : SLV_OK;
}

slvi_batch slvi_crowd_batch(const slvi_crowd *crowd, int64_t particle, int64_t end)
{
    if (crowd->mirror.count)
        return (slvi_batch){&crowd->mirror, particle, particle, end - particle};
    const int64_t r = slvi_last_at_or_below(crowd->first, crowd->nruns, particle);
    return (slvi_batch){&crowd->runs[r], particle - crowd->first[r], particle,
                        slvi_min(end, crowd->first[r + 1]) - particle};
}

int64_t slvi_crowd_visit(const slv_coupling *coupling, const slvi_crowd *crowd, slvi_batch_visitor *visit,
                         const void *data)
{
    const int64_t count = crowd->first[crowd->nruns];
    int64_t fault = INT64_MAX;
    const int threads SLVI_UNUSED =
        count / BATCH > BATCHES_WORTH_THREADS ? coupling->context->host->info.processors : 1;
#pragma omp parallel for reduction(min : fault) num_threads(threads)
    for (int64_t first = 0; first < count; first += BATCH)
        for (int64_t next = first, end = slvi_min(first + BATCH, count); next < end;) {
            const slvi_batch batch = slvi_crowd_batch(crowd, next, end);
            fault = slvi_min(fault, visit(coupling, batch, data));
            next += batch.count;
        }
    return fault;
}
