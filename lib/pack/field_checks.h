/* Checks a caller's fields before a launch reads or writes them. */
#ifndef SLVI_FIELD_CHECKS_H
#define SLVI_FIELD_CHECKS_H

#include "pack/message_layout.h"

/* What the checks remember, so that repeating a start costs nothing. It starts with only its device set. */
typedef struct slvi_field_checker {
    slv_device *device;
    int64_t reachable[2 * SLV_MAX_GROUPS]; /* Addresses that were lately found to be in device memory. */
    int next_reachable;
    /* The last stride at which a group's fields only interleaved, when not in place and when in place. */
    int64_t interleaving_stride[SLV_MAX_GROUPS][2];
} slvi_field_checker;

/* The sources or the destinations of one group. */
typedef struct slvi_group_side {
    const slv_group *group;
    int index; /* Of the group. */
    slv_way way;
    bool in_place;     /* They are both the sources and the destinations. */
    int64_t alignment; /* A plain copy takes any address, but arithmetic does not. */
} slvi_group_side;

/* The bytes from `lo` to `hi`, both included. */
typedef struct slvi_span {
    int64_t lo, hi;
} slvi_span;

/* The bytes that are touched, counted from the start of a field. */
static inline slvi_span slvi_touched_span(slvi_group_side side)
{
    const int64_t size = slv_type_size(side.group->type);
    return (slvi_span){side.group->pattern->least[side.way] * size,
                       (side.group->pattern->most[side.way] + 1) * size - 1};
}

/* In the following, `entry` is a field's index; or, for fields that are listed by box, its index in that
 * list. */

/* Refuses a pointer that is null or misaligned. */
slv_status slvi_refuse_pointer(slvi_group_side side, int64_t entry, int64_t address);

static inline slv_status slvi_check_pointer(slvi_group_side side, int64_t entry, int64_t address)
{
    return address && !(address & (side.alignment - 1)) ? SLV_OK : slvi_refuse_pointer(side, entry, address);
}

/* Refuses a byte that the device cannot reach. */
slv_status slvi_check_byte(slvi_field_checker *checker, slvi_group_side side, int64_t entry, int64_t address);

/* The same for any pointer. The message starts with `what`. */
slv_status slvi_check_memory(slvi_field_checker *checker, const void *pointer, const char *what);

/* Refuses destination fields that share an element, when they start `stride` bytes apart. */
slv_status slvi_check_stride(slvi_field_checker *checker, slvi_group_side side, int64_t stride);

/* The same for a list of addresses, one for each field or one for each field of each box. `order` is scratch
 * space for as many indices. */
slv_status slvi_check_addresses(slvi_group_side side, const int64_t *addresses, bool by_box, int32_t *order);

#endif
