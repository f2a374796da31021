/* Arithmetic on an element whose type is known only at run time. C and HIP both read this. */
#ifndef SLVI_COMBINE_H
#define SLVI_COMBINE_H

#include "device/program.h"

#include <selvage/walls.h>

SLV_INLINE bool slvi_is_number(slv_type type)
{
    return type == SLV_U8 || type == SLV_U32 || type == SLV_U64 || type == SLV_I32 || type == SLV_I64 ||
           type == SLV_F32 || type == SLV_F64;
}

/* False for most values that a user gets by passing a size where a type belongs. */
SLV_INLINE bool slvi_is_type(slv_type type)
{
    return slvi_is_number(type) || (type > 0 && type % SLV_BYTES(1) == 0);
}

/* Expands `DO(C type, the type that it is added in)` for a number's type. Integer sums wrap round. */
#define SLVI_SWITCH_ON_NUMBER(type, DO) \
    switch (type) { \
    case SLV_F64: DO(double, double); break; \
    case SLV_F32: DO(float, float); break; \
    case SLV_I64: DO(int64_t, uint64_t); break; \
    case SLV_U64: DO(uint64_t, uint64_t); break; \
    case SLV_I32: DO(int32_t, uint32_t); break; \
    case SLV_U32: DO(uint32_t, uint32_t); break; \
    default: DO(uint8_t, uint8_t); \
    }

/* A NaN on either side gives NaN: `a` is kept unless `b` beats it or is a NaN. */
#define SLVI_COMBINED(T, Sum, op, a, b) \
    ((op) == SLV_SUM                                                             ? (T)((Sum)(a) + (Sum)(b)) \
     : ((op) == SLV_MIN ? (b) < (a) : (b) > (a)) || __builtin_isnan((double)(b)) ? (b) \
                                                                                 : (a))

/* Combines two numbers that may lie at any alignment. */
SLV_INLINE void slvi_combine(void *to, const void *from, slv_type type, slv_op op){
#define SLVI_COMBINE_AS(T, Sum) \
    { \
        T a, b; \
        __builtin_memcpy(&a, to, sizeof a); \
        __builtin_memcpy(&b, from, sizeof b); \
        a = SLVI_COMBINED(T, Sum, op, a, b); \
        __builtin_memcpy(to, &a, sizeof a); \
    }
    SLVI_SWITCH_ON_NUMBER(type, SLVI_COMBINE_AS)}

/* Combines word `index` of a field, unless the segment skips it. Both numbers are aligned. */
SLV_INLINE __attribute__((always_inline)) void slvi_combine_word(const slvi_merge *merge, int64_t to,
                                                                 int64_t from, uint32_t index)
{
    if (merge->skipped && merge->skipped[index / 32] >> index % 32 & 1)
        return;
#define SLVI_COMBINE_WORD_AS(T, Sum) \
    { \
        const T own = *(T *)to; \
        const T other = \
            merge->type == SLV_F64 && merge->narrowed ? (T)(*(const float *)from) : *(const T *)from; \
        *(T *)to = SLVI_COMBINED(T, Sum, merge->op, own, other); \
    }
    SLVI_SWITCH_ON_NUMBER(merge->type, SLVI_COMBINE_WORD_AS)
}

/* Sets a ghost from its image or, in a reverse exchange, a message's word from a ghost. Both are aligned. */
SLV_INLINE __attribute__((always_inline)) void slvi_apply_wall(const slvi_wall_steps *wall, int64_t to,
                                                               int64_t from){
#define SLVI_APPLY_WALL_AS(T, Sum) \
    { \
        const bool is_real = wall->type == SLV_F64 || wall->type == SLV_F32; \
        Sum value = wall->type == SLV_F32 && wall->read == SLVI_NARROW ? (Sum)(*(const double *)from) \
                    : wall->type != SLV_F64 || wall->read == SLVI_COPY ? (Sum)(*(const T *)from) \
                    : wall->read == SLVI_WIDEN                         ? (Sum)(*(const float *)from) \
                                                                       : (Sum)(float)(*(const double *)from); \
        for (int step = 0; step < wall->count; step++) { \
            const Sum operand = is_real ? (Sum)wall->operand[step] : (Sum)(int64_t)wall->operand[step]; \
            value = wall->kind[step] == SLV_WALL_CONSTANT     ? operand \
                    : wall->kind[step] == SLV_WALL_FACE_VALUE ? (Sum)(operand - value) \
                                                              : (Sum)(-value); \
        } \
        *(T *)to = (T)value; \
    }
    SLVI_SWITCH_ON_NUMBER(wall->type, SLVI_APPLY_WALL_AS)}

/* Merges word `index` of the field that starts at `to`. Type and operation are the segment's own, and are
 * passed so that the compiler can specialise a loop for constant ones. */
SLV_INLINE __attribute__((always_inline)) void slvi_merge_word(const slvi_segment *segment, int64_t to,
                                                               int64_t position, uint32_t index,
                                                               int64_t parity, slv_type type, slv_op op)
{
    const slvi_merge *merge = &segment->merge;
    const uint32_t block = slvi_divide(index, segment->extent[0]),
                   inner = index - block * segment->extent[0].value;
    const slvi_merge_target target = merge->targets[block];
#define SLVI_MERGE_AS(T, Sum) \
    { \
        T value = ((T *)to)[target.offset + inner]; \
        for (uint32_t s = target.first; s < target.end; s++) { \
            const slvi_contribution next = merge->contributions[s]; \
            const slvi_merge_source *source = &merge->sources[next.source]; \
            const int64_t from = \
                source->offset + position * source->field_stride + parity * source->odd_offset; \
            const T other = type == SLV_F64 && merge->narrowed \
                                ? (T)((const float *)from)[next.index + inner] \
                                : ((const T *)from)[next.index + inner]; \
            value = SLVI_COMBINED(T, Sum, op, value, other); \
        } \
        ((T *)to)[target.offset + inner] = value; \
    }
    SLVI_SWITCH_ON_NUMBER(type, SLVI_MERGE_AS)
}

#endif
