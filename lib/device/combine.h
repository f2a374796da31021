/* Arithmetic on an element whose type is known only at run time. C and HIP both read this. */
#ifndef SLVI_COMBINE_H
#define SLVI_COMBINE_H

#include "device/program.h"

SLVI_INLINE bool slvi_is_number(slv_type type)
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
SLVI_INLINE void slvi_combine(void *to, const void *from, slv_type type, slv_op op)
{
#define SLVI_COMBINE_AS(T, Sum) \
    { \
        T a, b; \
        __builtin_memcpy(&a, to, sizeof a); \
        __builtin_memcpy(&b, from, sizeof b); \
        a = SLVI_COMBINED(T, Sum, op, a, b); \
        __builtin_memcpy(to, &a, sizeof a); \
    }
    SLVI_SWITCH_ON_NUMBER(type, SLVI_COMBINE_AS)
}

#endif
