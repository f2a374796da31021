/* A user's walls, checked, and which of them applies where. */
#ifndef SLVI_WALLS_H
#define SLVI_WALLS_H

#include <selvage/walls.h>

#define SLVI_SIDE_BIT(axis, side) (1 << (2 * (axis) + (side)))

/* Both of an axis's bits stand for a side of a box within a domain, where only walls for every side hold. */
#define SLVI_INNER_SIDE 2
#define SLVI_INNER_SIDE_BITS(axis) (SLVI_SIDE_BIT(axis, SLV_LOW_SIDE) | SLVI_SIDE_BIT(axis, SLV_HIGH_SIDE))

/* SLV_LOW_SIDE, SLV_HIGH_SIDE or SLVI_INNER_SIDE; or -1 if `sides` has none on this axis. */
static inline int slvi_side_on(int sides, int axis)
{
    return (sides >> 2 * axis & 3) - 1;
}

/* Marks ghosts that lie beyond walls, and the images that they are set from. It is zero for all others. */
typedef struct slvi_wall_tag {
    int sides;     /* The SLVI_SIDE_BIT() of each side that they lie beyond, at most one for an axis. */
    int component; /* Their first component. The same walls apply to their other ones. */
} slvi_wall_tag;

typedef struct slvi_walls {
    slv_wall *items; /* A draft borrows the user's array, and a pattern owns a copy. */
    int64_t count;
    uint64_t hash; /* For checking that every rank has the same walls. */
} slvi_walls;

/* Local. Checks a user's array for cells of so many axes and components, and borrows it. */
slv_status slvi_walls_read(const slv_wall *given, int64_t count, int ndims, int components,
                           slvi_walls *walls);
slv_status slvi_walls_copy(const slvi_walls *walls, slvi_walls *copy);

/* The end of the components, from `first` on, to which the same walls apply; and the same for fields. */
int slvi_walls_component_end(const slvi_walls *walls, int first, int components);
int64_t slvi_walls_field_end(const slvi_walls *walls, int64_t first, int64_t nfields);

/* The wall that applies to a component of a field on one side, or NULL if its ghosts are left alone. */
const slv_wall *slvi_wall_at(const slvi_walls *walls, int axis, int side, int component, int64_t field);

/* False if the tagged ghosts are certain to be left alone in every field, so that they need no piece. */
bool slvi_walls_cover(const slvi_walls *walls, slvi_wall_tag tag);

#endif
