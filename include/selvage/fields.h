/** @file
 * What is moved: element types, groups of like fields, and where the fields are.
 */
#ifndef SELVAGE_FIELDS_H
#define SELVAGE_FIELDS_H

#include <selvage/pattern.h>

SLV_BEGIN_DECLS

/** The type of an element: a size in bytes and a kind. */
typedef int64_t slv_type;

#define SLV_BYTES(n) ((slv_type)(n)*16) /**< Any `n` bytes, such as a struct, at any alignment. */
#define SLV_U8 (SLV_BYTES(1) + 1)
#define SLV_U32 (SLV_BYTES(4) + 1)
#define SLV_U64 (SLV_BYTES(8) + 1)
#define SLV_I32 (SLV_BYTES(4) + 2)
#define SLV_I64 (SLV_BYTES(8) + 2)
#define SLV_F32 (SLV_BYTES(4) + 3)
#define SLV_F64 (SLV_BYTES(8) + 3)

static inline int64_t slv_type_size(slv_type type)
{
    return type / 16;
}

/** How values combine. */
typedef enum slv_op {
    SLV_SUM,
    SLV_MIN,
    SLV_MAX,
    /** For slv_fold() and slv_dot(): a sum whose bits depend only on its terms, and not on their order, the
     * number of ranks or the backend. Each term is first rounded to 2^-123 of the largest. */
    SLV_REPRODUCIBLE_SUM
} slv_op;

/** The most groups in a plan or a packer. A group holds any number of fields. */
#define SLV_MAX_GROUPS 16

/** Fields that share a pattern and a type, such as all the species of a mixture. */
typedef struct slv_group {
    size_t size;
    slv_pattern *pattern;
    slv_type type;
    int64_t nfields; /**< May be 0. */
    /** 0, or SLV_F32 to send SLV_F64 fields in half the bytes. Every transport, `self` too, rounds to
     * nearest. Only halos are rounded, so results then depend on how the domain is split. */
    slv_type wire;
} slv_group;

static inline slv_group slv_group_of(slv_pattern *pattern, slv_type type, int64_t nfields)
{
    slv_group group = {sizeof(slv_group), pattern, type, nfields, 0};
    return group;
}

/** Where a group's fields start. Fields may interleave, but no two share an element. Pointers may be
 * null on a rank that moves nothing through them. */
typedef struct slv_fields {
    const void *base;
    int64_t stride;
    const void *list;
} slv_fields;

/** Field `i` starts `i * stride` elements after `base`. */
static inline slv_fields slv_strided(const void *base, int64_t stride)
{
    slv_fields fields = {base, stride, NULL};
    return fields;
}

/** The only field of a group. */
static inline slv_fields slv_field(const void *base)
{
    return slv_strided(base, 0);
}

/** `pointers` is a host array with a pointer to each field, such as a `double *[n]`. It is copied. */
static inline slv_fields slv_listed(const void *pointers)
{
    slv_fields fields = {NULL, 0, pointers};
    return fields;
}

SLV_END_DECLS

#endif
