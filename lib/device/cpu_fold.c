/* Folds on the CPU. */
#include "base/util.h"
#include "device/cpu.h"

/* Independent sums, so that additions overlap. */
enum { LANES = 4 };

typedef struct call {
    slvi_fold fold;
    int threads;
} call;

/* Inlined for each kind. */
static inline __attribute__((always_inline)) slvi_partial fold_range(slvi_fold fold, slvi_fold_kind kind,
                                                                     int64_t i, int64_t end)
{
    slvi_partial lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = slvi_partial_empty(kind);
    for (; i + LANES <= end; i += LANES)
#pragma GCC unroll 4
        for (int lane = 0; lane < LANES; lane++)
            slvi_partial_add(&lanes[lane], kind, fold.scale,
                             slvi_term(fold.x, fold.y, fold.single, i + lane));
    for (; i < end; i++)
        slvi_partial_add(lanes, kind, fold.scale, slvi_term(fold.x, fold.y, fold.single, i));
    for (int lane = 1; lane < LANES; lane++)
        slvi_partial_join(lanes, kind, &lanes[lane]);
    return lanes[0];
}

static void run(const void *arguments)
{
    const call *work = arguments;
    const slvi_fold fold = work->fold;
    const int64_t each = (fold.count + fold.npartials - 1) / fold.npartials;
#pragma omp parallel for num_threads(work->threads) if (fold.npartials > 1)
    for (int part = 0; part < fold.npartials; part++) {
        const int64_t first = part * each, end = slvi_min(first + each, fold.count);
        fold.partials[part] = fold.kind == SLVI_FOLD_SUM     ? fold_range(fold, SLVI_FOLD_SUM, first, end)
                              : fold.kind == SLVI_FOLD_RANGE ? fold_range(fold, SLVI_FOLD_RANGE, first, end)
                                                             : fold_range(fold, SLVI_FOLD_LIMBS, first, end);
    }
}

slv_status slvi_cpu_fold(const slvi_fold *fold, slv_stream *stream)
{
    const call work = {*fold, stream->device->info.processors};
    return slv_launch_host(run, &work, sizeof work, stream);
}
