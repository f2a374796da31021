#include "base/set.h"

#include "base/util.h"

slv_status slvi_set_init(slvi_set *set, int64_t capacity)
{
    int64_t slots = 2;
    while (slots < 2 * capacity)
        slots *= 2;
    set->mask = (uint64_t)slots - 1;
    return SLVI_NEW(set->slots, slots);
}

void slvi_set_free(slvi_set *set)
{
    free(set->slots);
    set->slots = NULL;
}

void slvi_set_clear(slvi_set *set)
{
    memset(set->slots, 0, (set->mask + 1) * sizeof *set->slots);
}

/* A slot holds its value plus one, so that zeroed memory is an empty set. */
static uint64_t *slot_for(const slvi_set *set, int64_t value)
{
    uint64_t at = slvi_mix(0, (uint64_t)value) & set->mask;
    while (set->slots[at] && set->slots[at] != (uint64_t)value + 1)
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

bool slvi_set_add(slvi_set *set, int64_t value)
{
    uint64_t *slot = slot_for(set, value);
    bool is_new = *slot == 0;
    *slot = (uint64_t)value + 1;
    return is_new;
}

bool slvi_set_has(const slvi_set *set, int64_t value)
{
    return value >= 0 && *slot_for(set, value) != 0;
}
