/* A batch is read from memory once. While it is in the cache, each attribute is converted by a loop of its
 * own. */
#include "particles/convert.h"

#include "device/combine.h"
#include "particles/positions.h"

/* The attributes to convert, and those among them that are added to the particles' values. */
typedef struct selection {
    slv_attributes chosen, added;
} selection;

typedef enum conversion { PACK, NARROW, UNPACK, WIDEN, WIDEN_AND_ADD, ADD } conversion;

#define SPECIALISED static inline __attribute__((always_inline))

/* The caller's structs may be packed, so their values may not be aligned. */
SPECIALISED void convert_value(conversion how, char *callers, char *packed, int i, slv_type type)
{
    double value;
    if (how == NARROW) {
        memcpy(&value, callers + (size_t)i * sizeof value, sizeof value);
        ((float *)packed)[i] = (float)value;
    } else if (how == ADD) {
        slvi_combine(callers + i * slv_type_size(type), packed + i * slv_type_size(type), type, SLV_SUM);
    } else {
        value = ((const float *)packed)[i];
        if (how == WIDEN)
            memcpy(callers + (size_t)i * sizeof value, &value, sizeof value);
        else
            slvi_combine(callers + (size_t)i * sizeof value, &value, SLV_F64, SLV_SUM);
    }
}

SPECIALISED void convert_batch(conversion how, const slv_coupling *coupling, slvi_batch batch, int index)
{
    const int64_t *packed_index = coupling->routing.packed_index;
    const slvi_attribute attribute = coupling->attributes[index];
    size_t stride;
    char *callers = slvi_batch_values(coupling, batch, index, &stride);
    for (int64_t p = batch.first; p < batch.first + batch.count; p++, callers += stride) {
        char *packed =
            attribute.packed.data + (size_t)(packed_index ? packed_index[p] : p) * attribute.wire_bytes;
        slvi_prefetch_ahead(callers, stride);
        if (how == PACK)
            memcpy(packed, callers, attribute.bytes);
        else if (how == UNPACK)
            memcpy(callers, packed, attribute.bytes);
        else if (attribute.spec.count == 3)
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++)
                convert_value(how, callers, packed, i, attribute.spec.type);
        else
            for (int i = 0; i < attribute.spec.count; i++)
                convert_value(how, callers, packed, i, attribute.spec.type);
    }
}

static int64_t pack_batch(const slv_coupling *coupling, slvi_batch batch, const void *data)
{
    const selection *which = data;
    int64_t refused = SLVI_NO_PARTICLE;
    for (slv_attributes rest = which->chosen; rest; rest &= rest - 1) {
        const int a = __builtin_ctzll(rest);
        if (a == coupling->position)
            refused = slvi_pack_positions(coupling, batch, coupling->routing.packed_index);
        else if (coupling->attributes[a].spec.wire)
            convert_batch(NARROW, coupling, batch, a);
        else
            convert_batch(PACK, coupling, batch, a);
    }
    return refused;
}

static int64_t unpack_batch(const slv_coupling *coupling, slvi_batch batch, const void *data)
{
    const selection *which = data;
    for (slv_attributes rest = which->chosen; rest; rest &= rest - 1) {
        const int a = __builtin_ctzll(rest);
        const bool narrowed = coupling->attributes[a].spec.wire, added = which->added & SLV_ATTRIBUTE(a);
        if (narrowed && added)
            convert_batch(WIDEN_AND_ADD, coupling, batch, a);
        else if (narrowed)
            convert_batch(WIDEN, coupling, batch, a);
        else if (added)
            convert_batch(ADD, coupling, batch, a);
        else
            convert_batch(UNPACK, coupling, batch, a);
    }
    return SLVI_NO_PARTICLE;
}

slv_status slvi_pack_particles(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes chosen)
{
    const int64_t refused = slvi_for_each_batch(coupling, runs, pack_batch, &(selection){chosen, 0});
    return refused == SLVI_NO_PARTICLE ? SLV_OK : slvi_refuse_position(coupling, runs, refused);
}

void slvi_unpack_particles(const slv_coupling *coupling, const slvi_runs *runs, slv_attributes added,
                           slv_attributes replaced)
{
    slvi_for_each_batch(coupling, runs, unpack_batch, &(selection){added | replaced, added});
}
