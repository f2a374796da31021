/* Times a whole step of a dense lattice Boltzmann code, by each of the loops that can exchange its halo.
 * Every function is collective. */
#ifndef LOOPS_H
#define LOOPS_H

#include "workload.h"

/* Another library's exchange, in two halves that work on the default stream. */
typedef struct split_exchange {
    void *(*open)(const workload *load); /* NULL if it cannot run on this backend. */
    void (*start)(void *state, double *fields);
    void (*wait)(void *state, double *fields);
    void (*close)(void *state);
} split_exchange;

extern const split_exchange petsc_split_exchange;

/* Selvage's loops replay a graph where the plan can be captured, unless their names say otherwise. */
typedef enum loop_method {
    LOOP_KERNEL, /* No exchange at all. */
    LOOP_FUSED,
    LOOP_PLAIN,   /* Start, wait, and then one kernel. */
    LOOP_OVERLAP, /* Start, the interior, wait, and then the boundary. */
    LOOP_PETSC,   /* The faster of the two below. */
    LOOP_PETSC_PLAIN,
    LOOP_PETSC_OVERLAP,
    LOOP_KERNEL_NO_GRAPH,
    LOOP_FUSED_NO_GRAPH,
    LOOP_PLAIN_NO_GRAPH,
    LOOP_OVERLAP_NO_GRAPH,
    LOOP_FUSED_ANY_VIEW, /* Without slv_fused_simple_cell_at(). */
    LOOP_PLAIN_SECTORS,  /* With slv_lattice_spec::free_padding. */
    LOOP_PLAIN_UNCUT,    /* With slv_grid_spec::uncut_axes. */
    LOOP_OVERLAP_UNCUT,
    LOOP_METHODS
} loop_method;

extern const char *const loop_names[LOOP_METHODS + 1];

typedef struct loop_settings {
    slv_context *context;
    const char *transport;       /* May be NULL. */
    const split_exchange *petsc; /* May be NULL. */
    bool wanted[LOOP_METHODS];
    double seconds; /* To spend on each method. */
    bool csv;
} loop_settings;

/* Gives each method's median step in microseconds, or 0 if it did not run. It reads the lattice, which is
 * D3Q7 or D3Q19, the size and the number of fields. It ends the job unless all methods give the same bits. */
void loops_time(const loop_settings *how, const workload_spec *spec, double *us);

void loops_heading(const loop_settings *how);

/* Times a case, and prints a line for each method. */
void loops_report(const loop_settings *how, const workload_spec *spec);

#endif
