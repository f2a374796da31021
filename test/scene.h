/* The serial reference for grids. A scene works out, cell by cell from global coordinates, what every element
 * must hold before and after an exchange. It uses nothing of the library but the owned box. */
#ifndef SCENE_H
#define SCENE_H

#include "harness.h"

typedef struct scene_spec {
    slv_grid_spec grid;
    slv_velocities velocities; /* None: a halo. */
    slv_streaming streaming;
    slv_stencil stencil;
    int components;
    bool face_centred[SLV_MAX_DIMS];

    slv_order order;
    bool components_inside, no_ghosts;
    int padding;       /* Extra elements after each axis; the strides are then given explicitly. */
    bool mirrored;     /* Axis 0 has a negative stride. */
    int percent_solid; /* For sparse storage. */
    int map_bits;      /* 32 or 64; 0 for dense storage. */

    int64_t nfields;
    slv_type type;
    bool listed, two_arrays;
    int misalignment; /* Bytes. */
    const char *transport;
} scene_spec;

typedef struct scene {
    scene_spec spec;
    slv_grid *grid;
    const slv_grid_info *part;
    slv_pattern *pattern;
    int64_t margin[SLV_MAX_DIMS], extent[SLV_MAX_DIMS], ncells, map_size;
    slv_layout layout; /* With every stride filled in. */
    int64_t *map;
    int64_t field_elements;
    size_t bytes; /* Of all the fields of one array. */
    char *arrays[2];
    void **pointers[2];
    slv_fields sources, destinations;
} scene;

/* One fp64 field, dense, on a periodic box. */
scene_spec halo_scene(int ndims, const int64_t *cells, slv_stencil stencil);
scene_spec lattice_scene(slv_lattice lattice, slv_streaming streaming);

void scene_open(const scene_spec *spec, scene *view);
void scene_close(scene *view);
void scene_fill(const scene *view, int step);
/* Returns how many elements of one field were to arrive. */
int64_t scene_check(const scene *view, int step);

/* Opens the scene, exchanges in both forms, and checks the values and that nothing else travelled. */
void scene_play(const scene_spec *spec);

/* The coordinates of a stored cell, counted from the first owned one; and its index in the map. */
int64_t scene_cell(const scene *view, int64_t number, int64_t *at);

#endif
