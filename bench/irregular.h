/* An irregular workload: each rank owns a range of indices, and needs scattered ones of up to six other
 * ranks. Its ghosts follow its own values, rank by rank, as in a sparse matrix. Every function is collective.
 */
#ifndef IRREGULAR_H
#define IRREGULAR_H

#include "timing.h"

typedef struct irregular {
    slv_context *context;
    slv_stream *stream;
    int64_t nowned, nghosts;
    int block;
    int64_t *needed;
    double *field;
} irregular;

/* One method's way of running it. `state` is the method's own. */
typedef struct passage {
    const irregular *load;
    bool reverse;
    void *state;
} passage;

/* Gives the median of the forward exchange by Selvage and by PETSc, and then of the reverse sum; or 0. */
void irregular_time(slv_context *context, int64_t nghosts, int block, const bool *wanted, double budget,
                    double us[2][2]);

/* Gives the median time to build a pattern with so many ghosts a rank, from scrambled 64-bit numbers. */
double irregular_time_set_up(slv_context *context, int64_t nghosts);

/* petsc.c. The first gives NULL if PETSc cannot run on this backend. */
void *petsc_open_irregular(const irregular *load);
void petsc_pass(void *way);
void petsc_close(void *state);

#endif
