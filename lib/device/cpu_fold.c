/* Folds on the CPU. */
#include "base/util.h"
#include "device/cpu.h"

#include <math.h>

/* Terms are worked out so many at a time, which leaves loops that are simple enough to vectorise. */
enum { CHUNK = 512 };

typedef struct call {
    slvi_fold fold;
    int threads;
} call;

static void add_sum(const double *terms, int count, slvi_partial *partial)
{
    double sums[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += terms[i + lane];
    for (; i < count; i++)
        sums[0] += terms[i];
    partial->value += (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_range(const double *terms, int count, slvi_partial *partial)
{
    double least = terms[0], most = terms[0], nans = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : nans)
    for (int i = 0; i < count; i++) {
        least = terms[i] < least ? terms[i] : least;
        most = terms[i] > most ? terms[i] : most;
        nans += isnan(terms[i]) ? 1 : 0;
    }
    slvi_partial_add(partial, SLVI_FOLD_RANGE, NULL, nans > 0 ? NAN : least);
    slvi_partial_add(partial, SLVI_FOLD_RANGE, NULL, most);
}

static void add_limbs(const double *terms, int count, const double *scale, slvi_partial *partial)
{
    _Static_assert(SLVI_LIMBS == 4, "a sum for each limb");
    uint64_t a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
    for (int i = 0; i < count; i++) {
        double rest = terms[i] * scale[0] * scale[1];
        a += slvi_limb_of(rest), rest = slvi_rest_of(rest);
        b += slvi_limb_of(rest), rest = slvi_rest_of(rest);
        c += slvi_limb_of(rest), rest = slvi_rest_of(rest);
        d += slvi_limb_of(rest);
    }
    slvi_partial_join(partial, SLVI_FOLD_LIMBS, &(slvi_partial){.limbs = {a, b, c, d}});
}

static slvi_partial fold_range(const slvi_fold *fold, int64_t first, int64_t end)
{
    slvi_partial partial = slvi_partial_empty(fold->kind);
    for (double room[CHUNK] = {0}; first < end; first += CHUNK) {
        const int count = (int)slvi_min(CHUNK, end - first);
        const double *terms = fold->single || fold->y ? room : (const double *)fold->x + first;
        for (int i = 0; terms == room && i < count; i++)
            room[i] = slvi_term(fold->x, fold->y, fold->single, first + i);
        if (fold->kind == SLVI_FOLD_SUM)
            add_sum(terms, count, &partial);
        else if (fold->kind == SLVI_FOLD_RANGE)
            add_range(terms, count, &partial);
        else
            add_limbs(terms, count, fold->scale, &partial);
    }
    return partial;
}

static void run(const void *arguments)
{
    const call *work = arguments;
    const slvi_fold fold = work->fold;
    const int64_t each = (fold.count + fold.npartials - 1) / fold.npartials;
#pragma omp parallel for num_threads(work->threads) if (fold.npartials > 1)
    for (int part = 0; part < fold.npartials; part++)
        fold.partials[part] = fold_range(&fold, part * each, slvi_min((part + 1) * each, fold.count));
}

slv_status slvi_cpu_fold(const slvi_fold *fold, slv_stream *stream)
{
    const call work = {*fold, stream->device->info.processors};
    return slv_launch_host(run, &work, sizeof work, stream);
}
