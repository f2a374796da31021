#ifndef SCHWARZ_KERNELS_H
#define SCHWARZ_KERNELS_H

#include "cli/each.h"

#include <selvage/colours.h>

/* The operator is the negative Laplacian in four dimensions, plus the square of a mass. */
#define DIAGONAL (8 + 0.5)

typedef struct application {
    slv_colouring colouring;
    slv_piece piece;
    const slv_site *sites; /* Those of the piece's output. */
    const double *in;
    const double *from; /* If not NULL, the result is subtracted from this. */
    double *out;
} application;

SLV_INLINE void apply(const application *work, int64_t i)
{
    const slv_site site = work->sites[i];
    double sum = 0;
    for (int h = -1; h < 8; h++) {
        slv_site hop = {{0}};
        if (h >= 0)
            hop.at[h / 2] = h % 2 ? -1 : 1;
        if (slv_hop_counts(&work->colouring, work->piece, site, hop))
            sum += (h < 0 ? DIAGONAL : -1) *
                   work->in[slv_site_offset(&work->colouring, slv_site_after(site, hop))];
    }
    const int64_t here = slv_site_offset(&work->colouring, site);
    work->out[here] = work->from ? work->from[here] - sum : sum;
}
EACH(apply, application)

typedef struct relaxation {
    slv_colouring colouring;
    const slv_site *sites;
    const int64_t *block_starts;
    const double *image; /* Of the residual, under its own block's operator. */
    double *residual, *solution;
} relaxation;

/* One minimal-residual step in one block. */
SLV_INLINE void relax(const relaxation *work, int64_t block)
{
    const slv_site *first = work->sites + work->block_starts[block],
                   *end = work->sites + work->block_starts[block + 1];
    double along = 0, squared = 0;
    for (const slv_site *site = first; site < end; site++) {
        const int64_t here = slv_site_offset(&work->colouring, *site);
        along += work->image[here] * work->residual[here];
        squared += work->image[here] * work->image[here];
    }
    for (const slv_site *site = first; squared > 0 && site < end; site++) {
        const int64_t here = slv_site_offset(&work->colouring, *site);
        work->solution[here] += along / squared * work->residual[here];
        work->residual[here] -= along / squared * work->image[here];
    }
}
EACH(relax, relaxation)

#endif
