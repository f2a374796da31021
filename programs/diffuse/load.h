/* Getting the rock into memory, split so that ranks have about equal numbers of pores. */
#ifndef LOAD_H
#define LOAD_H

#include "image.h"
#include "rock.h"

typedef struct rock_source {
    image *file;                /* NULL for a pack of spheres. */
    int pore_value;             /* Negative for every value but 0. */
    int64_t corner[3], size[3]; /* The part that is wanted. */
} rock_source;

/* Collective. */
void rock_load(slv_context *context, const rock_source *source, int axis, rock *sample);

#endif
