/* A pull lattice on a grid, with all that is needed to check an exchange of it, whoever makes that exchange.
 * Its lists of crossing links are worked out here, and owe nothing to Selvage's pattern. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "cli/cli.h"

/* Steps that can be queued before they are checked. */
#define WORKLOAD_MAX_DEPTH 4

extern const char *const lattice_names[];

typedef struct workload_spec {
    slv_lattice lattice;
    int64_t size; /* Cells a rank along each axis of a periodic box. */
    int64_t nfields;
    slv_type type, wire;
    double porosity; /* Below 1, storage is sparse: with random solids, or those of the image. */
    const uint8_t *image;
    int64_t image_size[3]; /* If not zero, the grid has this size in all, and is not periodic. */
    int depth;             /* Steps that are queued before they are checked. */
    bool aligned_rows;     /* Pads dense rows so that their owned cells start on a multiple of 16 elements. */
    bool whole_sectors;    /* Lets the exchange overwrite that padding. */
    bool uncut_x;          /* Splits the same box among the ranks along y and z alone. */
} workload_spec;

/* The links of one population through one side. In dense storage they make a box. */
typedef struct link_list {
    int peer;
    int direction;        /* Of travel, from 0 to 26. */
    int64_t first, count; /* In the workload's offsets. */
    int64_t extent[3];
} link_list;

typedef struct workload {
    workload_spec spec;
    slv_context *context;
    slv_device *device;
    slv_stream *stream;
    slv_grid *grid;
    const slv_grid_info *part;
    slv_pattern *pattern;
    double pattern_seconds;
    int32_t *site_of_cell;
    int64_t origin, row, plane; /* The first ghost's index, and the steps in index along y and z. */
    int64_t nsites, field_elements;
    void *data;
    slv_fields fields;

    link_list *lists[2]; /* By slv_way, in rising order of direction. */
    int nlists[2];
    int64_t *offsets[2], count[2];
    uint32_t *codes[2]; /* For each offset, a number that both ends know its link by. */

    slv_packer *probe[2]; /* They write the sources, and read the destinations. */
    char *samples[2];     /* Pinned: what they write or read, for each step of the depth. */
} workload;

/* `size` cells a rank along each axis. */
slv_grid_spec workload_periodic_box(int ndims, int64_t size);

/* Collective. */
void workload_open(slv_context *context, const workload_spec *spec, workload *load);
void workload_close(workload *load);

/* Collective. Opens a workload without fields, for a caller that has its own and checks them itself. */
void workload_open_links(slv_context *context, const workload_spec *spec, workload *load);

/* The index of the cell at `at`, which counts from the first owned one. */
int64_t workload_cell(const workload *load, const int64_t *at);

slv_group workload_group(const workload *load);

/* Collective. `transport` may be NULL. */
slv_status workload_plan(const workload *load, const char *transport, slv_plan **plan);

/* These two queue the writing of a step's sources, and the reading of its destinations. */
void workload_stamp(const workload *load, int64_t step);
void workload_sample(const workload *load, int64_t step);

/* Once the stream has done a step, how many of its values were wrong on this rank. */
int64_t workload_errors(const workload *load, int64_t step);

/* The transports that a plan's routes take on any rank, as in "self+peer". Collective. */
const char *transports_of(const slv_plan *plan);

#endif
