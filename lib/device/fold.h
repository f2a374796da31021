/* A fold reduces an array to a few partial results, which the host finishes. C and HIP both read this. */
#ifndef SLVI_FOLD_H
#define SLVI_FOLD_H

#include "device/program.h"

typedef enum slvi_fold_kind {
    SLVI_FOLD_SUM,
    SLVI_FOLD_RANGE, /* The largest term, and the largest of their negations. A NaN beats all. */
    SLVI_FOLD_LIMBS  /* The sum in fixed point, which is the same in any order. */
} slvi_fold_kind;

#define SLVI_LIMBS 4
#define SLVI_LIMB_BITS 31

typedef struct slvi_partial {
    double value, negated;
    uint64_t limbs[SLVI_LIMBS]; /* Most significant first, in two's complement. */
} slvi_partial;

typedef struct slvi_fold {
    const void *x, *y; /* A term is x[i], or x[i] * y[i] if there is a y. */
    int64_t count;
    bool single; /* The arrays hold floats. */
    slvi_fold_kind kind;
    double scale[2];        /* Powers of two, whose product brings every term within one limb. */
    slvi_partial *partials; /* Pinned. Each takes fewer than 2^31 terms. */
    int npartials;
} slvi_fold;

SLV_INLINE slvi_partial slvi_partial_empty(slvi_fold_kind kind)
{
    const double least = kind == SLVI_FOLD_RANGE ? -__builtin_huge_val() : 0;
    const slvi_partial empty = {least, least, {0}};
    return empty;
}

SLV_INLINE double slvi_larger(double a, double b)
{
    return b > a || b != b ? b : a;
}

SLV_INLINE double slvi_term(const void *x, const void *y, bool single, int64_t i)
{
    const double first = single ? (double)((const float *)x)[i] : ((const double *)x)[i];
    return !y ? first : first * (single ? (double)((const float *)y)[i] : ((const double *)y)[i]);
}

/* Adding 1.5 * 2^52 rounds a number to an integer, and leaves that in the low bits. */
#define SLVI_SHIFTER 6755399441055744.0

SLV_INLINE uint64_t slvi_limb_of(double value)
{
    const double shifted = value + SLVI_SHIFTER;
    uint64_t bits;
    __builtin_memcpy(&bits, &shifted, sizeof bits);
    return bits - UINT64_C(0x4338000000000000);
}

/* What is left after that, on the scale of the next limb. */
SLV_INLINE double slvi_rest_of(double value)
{
    return (value - ((value + SLVI_SHIFTER) - SLVI_SHIFTER)) * (double)(INT64_C(1) << SLVI_LIMB_BITS);
}

SLV_INLINE void slvi_partial_add(slvi_partial *partial, slvi_fold_kind kind, const double *scale, double term)
{
    if (kind == SLVI_FOLD_SUM) {
        partial->value += term;
    } else if (kind == SLVI_FOLD_RANGE) {
        partial->value = slvi_larger(partial->value, term);
        partial->negated = slvi_larger(partial->negated, -term);
    } else {
        term = term * scale[0] * scale[1];
        for (int i = 0; i < SLVI_LIMBS; i++, term = slvi_rest_of(term))
            partial->limbs[i] += slvi_limb_of(term);
    }
}

SLV_INLINE void slvi_partial_join(slvi_partial *partial, slvi_fold_kind kind, const slvi_partial *other)
{
    if (kind == SLVI_FOLD_SUM) {
        partial->value += other->value;
    } else if (kind == SLVI_FOLD_RANGE) {
        partial->value = slvi_larger(partial->value, other->value);
        partial->negated = slvi_larger(partial->negated, other->negated);
    } else {
        for (int i = 0; i < SLVI_LIMBS; i++)
            partial->limbs[i] += other->limbs[i];
    }
}

#endif
