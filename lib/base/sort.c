#include "base/sort.h"

#include "base/util.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* A NULL `from` is the keys' own order. */
static void sort_by_digit(const int64_t *keys, int64_t count, int shift, const int64_t *from, int64_t *to)
{
    int64_t next[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        next[(keys[i] >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        next[digit + 1] += next[digit];
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = from ? from[i] : i;
        to[next[(keys[place] >> shift) % DIGITS]++] = place;
    }
}

slv_status slvi_sort_order(const int64_t *keys, int64_t count, int64_t **order)
{
    int64_t most = 0;
    for (int64_t i = 0; i < count; i++)
        most = slvi_max(most, keys[i]);
    SLVI_TRY(SLVI_NEW(*order, count));
    sort_by_digit(keys, count, 0, NULL, *order);
    for (int shift = DIGIT_BITS; shift < 64 && most >> shift; shift += DIGIT_BITS) {
        int64_t *sorted;
        SLVI_TRY(SLVI_NEW(sorted, count));
        sort_by_digit(keys, count, shift, *order, sorted);
        free(*order);
        *order = sorted;
    }
    return SLV_OK;
}
