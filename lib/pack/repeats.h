/* Finds the destinations of a reverse exchange that more than one value arrives for. */
#ifndef SLVI_REPEATS_H
#define SLVI_REPEATS_H

#include "pattern/pattern.h"

/* A bit for each offset. Where the offsets are spread very thinly, several share a bit, so an offset may be
 * taken to repeat when it does not. The opposite never happens. */
typedef struct slvi_repeats {
    uint64_t *bits;
    int64_t nbits, least;
} slvi_repeats;

/* Free `bits` even after a failure. */
slv_status slvi_repeats_find(const slv_pattern *pattern, slvi_repeats *repeats);

static inline int64_t slvi_repeats_bit(const slvi_repeats *repeats, int64_t offset)
{
    offset -= repeats->least;
    return offset < repeats->nbits ? offset : offset % repeats->nbits;
}

/* `offset` is the first of a block. */
static inline bool slvi_may_repeat(const slvi_repeats *repeats, int64_t offset)
{
    const int64_t bit = slvi_repeats_bit(repeats, offset);
    return repeats->bits[bit / 64] >> bit % 64 & 1;
}

#endif
