/* A batch is read from memory once, and then each attribute takes its turn with a loop of its own. */
#include "particles/coupling.h"

typedef struct orders {
    slv_attributes chosen, added;
    const int64_t *place;
} orders;

typedef enum motion { COPY_OUT, NARROW, COPY_BACK, WIDEN, WIDEN_AND_ADD, ADD } motion;

#define SPECIALISED static inline __attribute__((always_inline))

/* The caller's structs may be packed, so nothing there counts as aligned. */
SPECIALISED void move_value(motion how, char *theirs, char *ours, int i, slv_type type)
{
    double value;
    if (how == NARROW) {
        memcpy(&value, theirs + (size_t)i * sizeof value, sizeof value);
        ((float *)ours)[i] = (float)value;
    } else if (how == ADD) {
        slvi_combine(theirs + i * slv_type_size(type), ours + i * slv_type_size(type), type, SLV_SUM);
    } else {
        value = ((const float *)ours)[i];
        if (how == WIDEN)
            memcpy(theirs + (size_t)i * sizeof value, &value, sizeof value);
        else
            slvi_combine(theirs + (size_t)i * sizeof value, &value, SLV_F64, SLV_SUM);
    }
}

SPECIALISED void move_batch(motion how, const slv_coupling *coupling, slvi_batch batch, int attribute,
                            const int64_t *place)
{
    const slvi_column column = coupling->columns[attribute];
    size_t stride;
    char *theirs = slvi_batch_values(coupling, batch, attribute, &stride);
    for (int64_t p = batch.first; p < batch.first + batch.count; p++, theirs += stride) {
        char *ours = column.own.data + (size_t)(place ? place[p] : p) * column.wire_bytes;
        slvi_prefetch_ahead(theirs, stride);
        if (how == COPY_OUT)
            memcpy(ours, theirs, column.bytes);
        else if (how == COPY_BACK)
            memcpy(theirs, ours, column.bytes);
        else if (column.attribute.count == 3)
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++)
                move_value(how, theirs, ours, i, column.attribute.type);
        else
            for (int i = 0; i < column.attribute.count; i++)
                move_value(how, theirs, ours, i, column.attribute.type);
    }
}

static int64_t pack_batch(const slv_coupling *coupling, slvi_batch batch, const void *data)
{
    const orders *todo = data;
    int64_t fault = INT64_MAX;
    for (slv_attributes rest = todo->chosen; rest; rest &= rest - 1) {
        const int a = __builtin_ctzll(rest);
        if (a == coupling->position)
            fault = slvi_pack_positions(coupling, batch, todo->place);
        else if (coupling->columns[a].attribute.wire)
            move_batch(NARROW, coupling, batch, a, todo->place);
        else
            move_batch(COPY_OUT, coupling, batch, a, todo->place);
    }
    return fault;
}

static int64_t unpack_batch(const slv_coupling *coupling, slvi_batch batch, const void *data)
{
    const orders *todo = data;
    for (slv_attributes rest = todo->chosen; rest; rest &= rest - 1) {
        const int a = __builtin_ctzll(rest);
        const bool narrowed = coupling->columns[a].attribute.wire, added = todo->added & SLV_ATTRIBUTE(a);
        if (narrowed && added)
            move_batch(WIDEN_AND_ADD, coupling, batch, a, todo->place);
        else if (narrowed)
            move_batch(WIDEN, coupling, batch, a, todo->place);
        else if (added)
            move_batch(ADD, coupling, batch, a, todo->place);
        else
            move_batch(COPY_BACK, coupling, batch, a, todo->place);
    }
    return INT64_MAX;
}

slv_status slvi_pack_particles(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes chosen,
                               const int64_t *place)
{
    const int64_t fault = slvi_crowd_visit(coupling, crowd, pack_batch, &(orders){chosen, 0, place});
    return fault == INT64_MAX ? SLV_OK : slvi_refuse_position(coupling, crowd, fault);
}

void slvi_unpack_particles(const slv_coupling *coupling, const slvi_crowd *crowd, slv_attributes added,
                           slv_attributes replaced)
{
    slvi_crowd_visit(coupling, crowd, unpack_batch, &(orders){added | replaced, added, coupling->trip.place});
}
