/* A pattern's walls, applied to a group's fields and type. */
#ifndef SLVI_PACK_WALLS_H
#define SLVI_PACK_WALLS_H

#include "device/program.h"
#include "pattern/pattern.h"

/* Refuses walls that name a field which the group lacks, or that its type cannot take. */
slv_status slvi_check_group_walls(const slv_group *group, int index);

/* Appends the steps that turn an image into a tagged ghost of a field. Returns false if the ghost is left
 * alone. A ghost that lies beyond no wall, or only beyond mirrors, needs no steps. */
bool slvi_wall_steps_for(const slvi_walls *walls, slvi_wall_tag tag, int64_t field, slvi_wall_steps *steps);

/* For a reverse exchange: the steps that turn a tagged ghost of a field into what is combined with its image.
 * A ghost that does not depend on its image becomes the value that changes nothing under `op`. */
slvi_wall_steps slvi_wall_steps_reversed(const slv_group *group, slvi_wall_tag tag, int64_t field, slv_op op);

#endif
