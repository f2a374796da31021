/* Seeded random domains, and fields on them. All that the tests expect is worked out here from global
 * coordinates, without the library. */
#ifndef DOMAIN_DRAWN_H
#define DOMAIN_DRAWN_H

#include "harness.h"

#ifndef NPY_SAMPLES /* The build gives the whole path. */
#define NPY_SAMPLES "test/domain/samples"
#endif

enum { MAX_BOXES = 300, MAX_FIELDS = 3 };

/* Runs its body for each seed. DRAWS and SEED in the environment change which. */
#define FOR_EACH_SEED(seed, count) \
    for (long seed = number_from_environment("SEED", 0), \
              end_ = seed + number_from_environment("DRAWS", count); \
         seed < end_ && NOTE("seed %ld", seed); seed++)

/* The next number below `limit`, of a sequence that the seed decides. */
void seed_choices(long seed);
int choose(int limit);

/* The same, but different on each rank. */
int choose_by_rank(int limit);

typedef struct drawn_domain {
    slv_domain_spec spec;
    slv_box boxes[MAX_BOXES];
    int owners[MAX_BOXES];
    int *box_at;        /* For each global cell, the box that has it, or -1. */
    slv_domain *domain; /* Either this is made... */
    slv_grid *grid;     /* ...or this, and then only this rank's box is listed. */
} drawn_domain;

/* The dimensions, cells, ghosts and periodicity of a space, with no boxes yet. */
slv_domain_spec draw_space(int ndims, int least_ghost, int most_ghost);

/* Cuts the space into equal boxes or into uneven ones, leaves some out, and deals them to random ranks. */
drawn_domain *draw_domain(slv_domain_spec space);
drawn_domain *draw_grid(slv_domain_spec space);

/* One box fills the lower half of the last axis. Boxes one cell wide stand on it, in tufts two cells wide. */
drawn_domain *draw_brush(slv_domain_spec space);

/* The cells of `box`, all on the root, for an array from slv_array_on_root(). */
drawn_domain *box_on_root(slv_domain_spec space, slv_box box, int root);
void free_domain(drawn_domain *drawn);

/* A cell's number with x fastest, after any periodic wrap; or -1 beyond an end. */
int64_t cell_number(const drawn_domain *drawn, const int64_t *cell);
int box_of(const drawn_domain *drawn, const int64_t *cell);

int64_t volume(const slv_box *box);

/* Moves to the next cell of a box with x fastest, and returns false after the last. */
bool next_cell(int64_t *cell, const slv_box *box);

/* One component of a cell that this rank stores. */
typedef struct element {
    int box;
    int64_t cell[SLV_MAX_DIMS]; /* Global, and not wrapped. */
    int component;
    bool owned;
    int64_t offset;
} element;

typedef enum binding { STRIDED, LISTED, BY_BOX } binding;

typedef struct drawn_fields {
    const drawn_domain *drawn;
    slv_layout layout;
    int components, nfields;
    bool has_solids; /* On every rank, and so some rank's layout is sparse. */
    element *elements;
    int64_t nelements, extent;
    int nlocal;
    int64_t starts[MAX_BOXES + 1];
    double *host; /* Each field, `extent` apart. */

    slv_memory memory;
    slv_fields bound;
    int npointers;
    double *pointers[MAX_BOXES * MAX_FIELDS];
} drawn_fields;

typedef enum layout_choices { ANY_LAYOUT = 0, NO_GHOSTS = 1, NO_SOLIDS = 2, PACKED = 4 } layout_choices;

/* Ranks draw different layouts. Owned elements start with value_at(), and all others with untouched(). */
drawn_fields *draw_fields(const drawn_domain *drawn, int components, int nfields, unsigned choices);
void free_fields(drawn_fields *fields);

bool is_stored(const drawn_fields *fields, const int64_t *cell);
double value_at(const drawn_domain *drawn, const int64_t *cell, int component, int field);
double untouched(const drawn_fields *fields, int64_t offset, int field);

static inline double *host_value(const drawn_fields *fields, const element *at, int field)
{
    return &fields->host[field * fields->extent + at->offset];
}

/* Copies the host's values to new memory, as one array, an array for each field, or one for each box too. */
slv_fields upload_fields(drawn_fields *fields, slv_memory memory);

/* Checks every element of the uploaded fields, padding included, against the host's values. */
void expect_fields(const drawn_fields *fields);

slv_array_spec array_spec_of(const drawn_fields *fields);

#endif
