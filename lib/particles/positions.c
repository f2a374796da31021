/* Folding positions into the box, and finding the rank that each is on. */
#include "particles/coupling.h"

#include <math.h>

/* How a position is stored, and how it is held. */
typedef struct precision {
    bool single, held_single;
} precision;

static precision precision_of(const slv_coupling *coupling)
{
    const slv_attribute *position = &coupling->columns[coupling->position].attribute;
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

/* NaN for a coordinate that must be refused. */
static double bring_inside(const slvi_axis *axis, double x)
{
    if (axis->periodic && (x < axis->lo || x >= axis->hi)) {
        const double within = fmod(x - axis->lo, axis->length);
        x = axis->lo + (within < 0 ? within + axis->length : within);
    }
    if (!(x >= axis->lo && x <= axis->hi))
        return NAN;
    return fmin(fmax(x, axis->least), axis->most);
}

/* Brings a coordinate between `least` and `most`, where rounding will leave it. False if it must be refused.
 */
static inline bool hold(const slvi_axis *axis, double *x)
{
    if (*x >= axis->least && *x <= axis->most)
        return true;
    *x = bring_inside(axis, *x);
    return !isnan(*x);
}

static inline __attribute__((always_inline)) int64_t pack_positions(const slv_coupling *coupling,
                                                                    slvi_batch batch, const int64_t *place,
                                                                    precision kind, int ndims)
{
    void *own = coupling->columns[coupling->position].own.data;
    size_t stride;
    const char *position = slvi_batch_values(coupling, batch, coupling->position, &stride);
    for (int64_t p = batch.first; p < batch.first + batch.count; p++, position += stride) {
        slvi_prefetch_ahead(position, stride);
        const int64_t at = (place ? place[p] : p) * ndims;
#pragma GCC unroll 3
        for (int axis = 0; axis < ndims; axis++) {
            double x = read_coordinate(position, axis, kind);
            if (!hold(&coupling->axes[axis], &x))
                return p;
            if (kind.held_single)
                ((float *)own)[at + axis] = (float)x;
            else
                ((double *)own)[at + axis] = x;
        }
    }
    return INT64_MAX;
}

/* The usual case has a loop of its own. */
int64_t slvi_pack_positions(const slv_coupling *coupling, slvi_batch batch, const int64_t *place)
{
    const precision kind = precision_of(coupling);
    if (coupling->ndims == 3 && !kind.single && kind.held_single)
        return pack_positions(coupling, batch, place, (precision){false, true}, 3);
    return pack_positions(coupling, batch, place, kind, coupling->ndims);
}

slv_status slvi_refuse_position(const slv_coupling *coupling, const slvi_crowd *crowd, int64_t particle)
{
    const precision kind = precision_of(coupling);
    size_t stride;
    const char *position = slvi_batch_values(coupling, slvi_crowd_batch(crowd, particle, particle + 1),
                                             coupling->position, &stride);
    int axis = 0;
    while (hold(&coupling->axes[axis], &(double){read_coordinate(position, axis, kind)}))
        axis++;
    const double x = read_coordinate(position, axis, kind);
    const int64_t run = slvi_last_at_or_below(crowd->first, crowd->nruns, particle);
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "particle %" PRId64 " (index %" PRId64 " of run %" PRId64
                     ") has the position %g on axis %d, which is %s",
                     particle, particle - crowd->first[run], run, x, axis,
                     !isfinite(x)                      ? "not finite"
                     : coupling->axes[axis].length > 0 ? "outside the box"
                                                       : "too large for a float");
}

/* Numbers each particle's place in the process grid, x fastest. */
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
            if (!hold(axis, &x))
                return p;
            x = kind.held_single ? (float)x : x;
            const int64_t cell =
                slvi_min((int64_t)((x - axis->lo) * axis->cells_per_length), info->cells[a] - 1);
            places[p] = places[p] * info->procs[a] + slvi_grid_coordinate(coupling->grid, a, cell);
        }
    return INT64_MAX;
}

static slv_status rank_at(const slv_grid *grid, int64_t place, int *rank)
{
    int step[SLV_MAX_DIMS];
    for (int axis = 0; axis < SLV_MAX_DIMS; place /= grid->info.procs[axis++])
        step[axis] = (int)(place % grid->info.procs[axis]) - grid->info.coords[axis];
    return slv_grid_neighbour(grid, step, rank);
}

/* Particles are grouped by their places in the process grid, which only then become ranks. */
static slv_status route_by_grid(const slv_coupling *coupling, const slvi_crowd *crowd, int64_t **order,
                                slvi_trip *trip)
{
    const int64_t count = crowd->first[crowd->nruns];
    SLVI_TRY(SLVI_NEW(trip->place, count));
    const int64_t fault = slvi_crowd_visit(coupling, crowd, locate_batch, trip->place);
    if (fault != INT64_MAX)
        return slvi_refuse_position(coupling, crowd, fault);
    SLVI_TRY(slvi_group_by_rank(trip->place, count, order, &trip->holders));
    for (int64_t i = 0; i < count; i++)
        trip->place[(*order)[i]] = i;
    for (slvi_message *holder = trip->holders.items; holder < trip->holders.items + trip->holders.count;
         holder++)
        SLVI_TRY(rank_at(coupling->grid, holder->rank, &holder->rank));
    return SLV_OK;
}

slv_status slvi_route(const slv_coupling *coupling, const slvi_crowd *crowd, slvi_trip *trip)
{
    const int64_t count = crowd->first[crowd->nruns];
    if (count == 0)
        return SLV_OK;
    if (!coupling->grid)
        return slvi_messages_add_view(&trip->holders, coupling->root, count, NULL);
    int64_t *order = NULL;
    const slv_status status = route_by_grid(coupling, crowd, &order, trip);
    free(order);
    return status;
}
