/** @file
 * Patterns for unstructured meshes and sparse matrices, from "I own these global indices, and I need those".
 *
 * A field holds `block` values for each owned index, in the order given, and then as many for each needed
 * one.
 */
#ifndef SELVAGE_GHOSTS_H
#define SELVAGE_GHOSTS_H

#include <selvage/lists.h>

SLV_BEGIN_DECLS

typedef struct slv_ghosts_spec {
    size_t size;
    slv_indices owned; /**< The global indices that this rank owns: any numbers, in any order. */
    bool is_range;     /**< It owns `owned.count` indices from `first`, and lists no values. */
    int64_t first;
    slv_indices needed; /**< Those that it needs, in any order. They may repeat, or be its own. */
    int block;          /**< The values for each index; 1 by default. */
    bool ghosts_apart;  /**< The needed values have a field of their own, which is the destination. */
} slv_ghosts_spec;

/** A spec for a rank that lists the indices that it owns. */
static inline slv_ghosts_spec slv_ghosts_spec_for(slv_indices owned, slv_indices needed)
{
    slv_ghosts_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.size = sizeof spec;
    spec.owned = owned;
    spec.needed = needed;
    spec.block = 1;
    return spec;
}

/** A spec for a rank that owns `count` indices from `first`. The ranks' ranges may lie in any order, and with
 * gaps. If all ranks own ranges, the cost of set-up does not grow with their length. */
static inline slv_ghosts_spec slv_ghosts_spec_for_range(int64_t first, int64_t count, slv_indices needed)
{
    slv_ghosts_spec spec = slv_ghosts_spec_for(slv_indices64(NULL, count), needed);
    spec.is_range = true;
    spec.first = first;
    return spec;
}

/** Collective. Owners are found through a directory that is spread over the ranks. An index that is needed
 * and has no owner, or that has two, is an error that names it. */
slv_status slv_pattern_ghosts(slv_context *context, const slv_ghosts_spec *spec, slv_pattern **pattern);

SLV_END_DECLS

#endif
