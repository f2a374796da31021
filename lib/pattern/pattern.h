/* The one representation that every builder produces. */
#ifndef SLVI_PATTERN_H
#define SLVI_PATTERN_H

#include "context/context.h"

#include <selvage/grid.h>
#include <selvage/pattern.h>

/* The axes of a grid, and then the component. */
#define SLVI_BOX_DIMS (SLV_MAX_DIMS + 1)
#define SLVI_COMPONENT SLV_MAX_DIMS

/* Offsets in a regular arrangement, with dimension 0 fastest. */
typedef struct slvi_box {
    int64_t first;
    int64_t extent[SLVI_BOX_DIMS], stride[SLVI_BOX_DIMS];
} slvi_box;

/* A box of offsets; or, in a listed pattern, a range of the pattern's list. */
typedef struct slvi_run {
    int64_t count;
    slvi_box box;
    int64_t list_first;
    bool consecutive; /* Its entries count up by one, so a copy need not read them. */
} slvi_run;

/* A neighbour's runs match this rank's one for one, in the same order and with the same extents. */
typedef struct slvi_neighbour {
    slv_neighbour public;
    int first_run[2], nruns[2];
} slvi_neighbour;

/* How to say which cell an offset is. All zero if that is not known. */
typedef struct slvi_naming {
    int ndims;
    bool sites;                  /* Dimension 0 of `field` is a site, and the cell is not known. */
    slvi_box field;              /* The whole field. */
    int64_t first[SLV_MAX_DIMS]; /* The global coordinates of its first cell. */
    int *velocities;             /* For a lattice, its own copy. */
} slvi_naming;

struct slv_pattern {
    slv_context *context;
    int64_t serial; /* The same on every rank. */
    slv_pattern_info info;
    slvi_neighbour *neighbours;
    slvi_run *runs;
    int nruns;
    int64_t least[2], most[2]; /* Of the offsets, by way. */
    void *list;                /* NULL if the runs are boxes. */
    bool wide_list;
    int64_t block;     /* An entry `e` of the list stands for this many offsets, from `e * block`. */
    void *device_list; /* Uploaded for the first plan, and shared by all. */
    slvi_naming naming;
    bool apart; /* Sources and destinations are different fields. */
    int64_t references;
};

static inline slv_pattern *slvi_pattern_retain(slv_pattern *pattern)
{
    pattern->references++;
    return pattern;
}

static inline size_t slvi_pattern_list_bytes(const slv_pattern *pattern)
{
    size_t entries =
        pattern->list ? (size_t)(pattern->info.count[SLV_SEND] + pattern->info.count[SLV_RECV]) : 0;
    return entries / (size_t)pattern->block * (pattern->wide_list ? sizeof(int64_t) : sizeof(int32_t));
}

/* Local. A copy with the two ways exchanged, whose destinations may repeat. */
slv_status slvi_pattern_reverse(const slv_pattern *pattern, slv_pattern **reverse);

/* NULL if the rank is not a neighbour. */
const slvi_neighbour *slvi_pattern_find(const slv_pattern *pattern, int rank);

static inline int64_t slvi_list_entry(const slv_pattern *pattern, int64_t at)
{
    return pattern->wide_list ? ((const int64_t *)pattern->list)[at] : ((const int32_t *)pattern->list)[at];
}

int64_t slvi_run_offset(const slv_pattern *pattern, const slvi_run *run, int64_t index);

int64_t slvi_box_count(const slvi_box *box);
void slvi_box_span(const slvi_box *box, int64_t *least, int64_t *most);

/* Appends, say, " (cell 3,0,7, direction 1,0,0)". */
void slvi_pattern_name_offset(const slv_pattern *pattern, int64_t offset, char *text, size_t size);

#endif
