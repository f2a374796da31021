/* Arithmetic on an element whose type is known only at run time. C and HIP both read this. */
#ifndef SLVI_COMBINE_H
#define SLVI_COMBINE_H

#include "device/program.h"

SLV_INLINE bool slvi_is_number(slv_type type)
{
    return type == SLV_U8 || type == SLV_U32 || type == SLV_U64 || type == SLV_I32 || type == SLV_I64 ||
           type == SLV_F32 || type == SLV_F64;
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

#define SLVI_COMBINED(T, Sum, op, a, b) \
    ((op) == SLV_SUM ? (T)((Sum)(a) + (Sum)(b)) : ((op) == SLV_MIN ? (b) < (a) : (b) > (a)) ? (b) : (a))

/* At any alignment. */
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

/* Merges word `index` of the field that starts at `to`. Type and operation are the segment's own, and are
 * passed so that a caller can have a loop made for them. */
SLV_INLINE __attribute__((always_inline)) void slvi_merge_word(const slvi_segment *segment, int64_t to,
                                                               int64_t field, uint32_t index, int64_t parity,
                                                               slv_type type, slv_op op)
{
    const slvi_merge *merge = &segment->merge;
    const uint32_t block = slvi_divide(index, segment->extent[0]),
                   inner = index - block * segment->extent[0].value;
    const slvi_target target = merge->targets[block];
#define SLVI_MERGE_AS(T, Sum) \
    { \
        T value = ((T *)to)[target.offset + inner]; \
        for (uint32_t s = target.first; s < target.end; s++) { \
            const slvi_share share = merge->shares[s]; \
            const slvi_merge_source *source = &merge->sources[share.source]; \
            const int64_t from = \
                source->offset + field * source->field_stride + parity * source->odd_offset; \
            const T other = type == SLV_F64 && merge->narrowed \
                                ? (T)((const float *)from)[share.index + inner] \
                                : ((const T *)from)[share.index + inner]; \
            value = SLVI_COMBINED(T, Sum, op, value, other); \
        } \
        ((T *)to)[target.offset + inner] = value; \
    }
    SLVI_SWITCH_ON_NUMBER(type, SLVI_MERGE_AS)
}

#endif
