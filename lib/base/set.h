/* A set of non-negative integers, of a capacity fixed when it is made. */
#ifndef SLVI_SET_H
#define SLVI_SET_H

#include <selvage/status.h>

typedef struct slvi_set {
    uint64_t *slots;
    uint64_t mask;
} slvi_set;

slv_status slvi_set_init(slvi_set *set, int64_t capacity);
void slvi_set_free(slvi_set *set);
void slvi_set_clear(slvi_set *set);

/* False if the value was there already. */
bool slvi_set_add(slvi_set *set, int64_t value);
bool slvi_set_has(const slvi_set *set, int64_t value);

#endif
