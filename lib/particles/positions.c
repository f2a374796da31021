#include "particles/positions.h"

#include <math.h>

/* Whether a position is made of floats in the caller's particles, and in the held array. */
typedef struct precision {
    bool single, held_single;
} precision;

static precision precision_of(const slv_coupling *coupling)
{
    const slv_attribute *position = &coupling->attributes[coupling->position].spec;
    return (precision){position->type == SLV_F32, position->type == SLV_F32 || position->wire};
}

static inline double read_coordinate(const char *position, int axis, precision kind)
{
    float narrow;
    double wide;
    if (kind.single) {
        memcpy(&narrow, position + (size_t)axis * sizeof narrow, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, position + (size_t)axis * sizeof wide, sizeof wide);
    return wide;
}

/* Returns the nearest coordinate that may be held, after folding, or NaN if it must be refused. */
static double fold_outlier(const slvi_axis *axis, double x)
{
    if (axis->periodic && (x < axis->lo || x >= axis->hi)) {
        const double within = fmod(x - axis->lo, axis->length);
        x = axis->lo + (within < 0 ? within + axis->length : within);
    }
    if (!(x >= axis->lo && x <= axis->hi))
        return NAN;
    return fmin(fmax(x, axis->least), axis->most);
}

/* Brings a coordinate between `least` and `most`, where rounding to a float will leave it. Returns false if
 * it must be refused. */
static inline bool fold_coordinate(const slvi_axis *axis, double *x)
{
    if (*x >= axis->least && *x <= axis->most)
        return true;
    *x = fold_outlier(axis, *x);
    return !isnan(*x);
}

static inline __attribute__((always_inline)) int64_t pack_positions(const slv_coupling *coupling,
                                                                    slvi_batch batch,
                                                                    const int64_t *packed_index,
                                                                    precision kind, int ndims)
{
    void *packed = coupling->attributes[coupling->position].packed.data;
    size_t stride;
    const char *position = slvi_batch_values(coupling, batch, coupling->position, &stride);
    for (int64_t p = batch.first; p < batch.first + batch.count; p++, position += stride) {
        slvi_prefetch_ahead(position, stride);
        const int64_t at = (packed_index ? packed_index[p] : p) * ndims;
#pragma GCC unroll 3
        for (int axis = 0; axis < ndims; axis++) {
            double x = read_coordinate(position, axis, kind);
            if (!fold_coordinate(&coupling->axes[axis], &x))
                return p;
            if (kind.held_single)
                ((float *)packed)[at + axis] = (float)x;
            else
                ((double *)packed)[at + axis] = x;
        }
    }
    return SLVI_NO_PARTICLE;
}

/* The usual case, three doubles that are held as floats, is compiled as a loop of its own. */
int64_t slvi_pack_positions(const slv_coupling *coupling, slvi_batch batch, const int64_t *packed_index)
{
    const precision kind = precision_of(coupling);
    if (coupling->ndims == 3 && !kind.single && kind.held_single)
        return pack_positions(coupling, batch, packed_index, (precision){false, true}, 3);
    return pack_positions(coupling, batch, packed_index, kind, coupling->ndims);
}

slv_status slvi_refuse_position(const slv_coupling *coupling, const slvi_runs *runs, int64_t particle)
{
    const precision kind = precision_of(coupling);
    size_t stride;
    const char *position = slvi_batch_values(coupling, slvi_runs_batch(runs, particle, particle + 1),
                                             coupling->position, &stride);
    int axis = 0;
    while (fold_coordinate(&coupling->axes[axis], &(double){read_coordinate(position, axis, kind)}))
        axis++;
    const double x = read_coordinate(position, axis, kind);
    const int64_t run = slvi_last_at_or_below(runs->first, runs->nruns, particle);
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "particle %" PRId64 " (index %" PRId64 " of run %" PRId64
                     ") has the position %g on axis %d, which is %s",
                     particle, particle - runs->first[run], run, x, axis,
                     !isfinite(x)                      ? "not finite"
                     : coupling->axes[axis].length > 0 ? "outside the box"
                                                       : "too large for a float");
}

/* Finds the place in the process grid, numbered x fastest, whose box each particle is in. */
static int64_t locate_batch(const slv_coupling *coupling, slvi_batch batch, const void *data)
{
    int64_t *places = (int64_t *)data;
    const precision kind = precision_of(coupling);
    const slv_grid_info *info = &coupling->grid->info;
    size_t stride;
    const char *position = slvi_batch_values(coupling, batch, coupling->position, &stride);
    for (int64_t p = batch.first; p < batch.first + batch.count; p++, position += stride)
        for (int a = coupling->ndims - 1; a >= 0; a--) {
            const slvi_axis *axis = &coupling->axes[a];
            double x = read_coordinate(position, a, kind);
            slvi_prefetch_ahead(position, stride);
            if (!fold_coordinate(axis, &x))
                return p;
            x = kind.held_single ? (float)x : x;
            const int64_t cell = (int64_t)((x - axis->lo) * axis->cells_per_length);
            places[p] = places[p] * info->procs[a] + slvi_grid_coordinate(coupling->grid, a, cell);
        }
    return SLVI_NO_PARTICLE;
}

static slv_status rank_at(const slv_grid *grid, int64_t place, int *rank)
{
    int step[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; place /= grid->info.procs[axis++])
        step[axis] = (int)(place % grid->info.procs[axis]) - grid->info.coords[axis];
    return slv_grid_neighbour(grid, step, rank);
}

/* Groups the particles by their places in the process grid, and then looks up one rank for each group. Until
 * the grouping, `packed_index` holds the places. */
static slv_status route_by_grid(const slv_coupling *coupling, const slvi_runs *runs, int64_t **order,
                                slvi_routing *routing)
{
    const int64_t count = runs->first[runs->nruns];
    SLVI_TRY(SLVI_NEW(routing->packed_index, count));
    const int64_t refused = slvi_for_each_batch(coupling, runs, locate_batch, routing->packed_index);
    if (refused != SLVI_NO_PARTICLE)
        return slvi_refuse_position(coupling, runs, refused);
    SLVI_TRY(slvi_group_by_rank(routing->packed_index, count, order, &routing->holders));
    for (int64_t i = 0; i < count; i++)
        routing->packed_index[(*order)[i]] = i;
    for (slvi_message *holder = routing->holders.items;
         holder < routing->holders.items + routing->holders.count; holder++)
        SLVI_TRY(rank_at(coupling->grid, holder->rank, &holder->rank));
    return SLV_OK;
}

slv_status slvi_route_particles(const slv_coupling *coupling, const slvi_runs *runs, slvi_routing *routing)
{
    const int64_t count = runs->first[runs->nruns];
    if (count == 0)
        return SLV_OK;
    if (!coupling->grid)
        return slvi_messages_add_view(&routing->holders, coupling->root, count, NULL);
    int64_t *order = NULL;
    const slv_status status = route_by_grid(coupling, runs, &order, routing);
    free(order);
    return status;
}
