#ifndef SLVI_SORT_H
#define SLVI_SORT_H

#include <selvage/status.h>

/* A new array of the keys' places, in rising order of key and then of place. No key is negative. The time
 * is linear. Free it even after a failure. */
slv_status slvi_sort_order(const int64_t *keys, int64_t count, int64_t **order);

#endif
