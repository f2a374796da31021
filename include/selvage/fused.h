/** @file
 * The fused exchange: your kernel takes the place of the pack and the unpack.
 *
 *     slv_fused_view view;
 *     slv_fused_view_of(plan, 0, &view);
 *     slv_fused_begin(plan, slv_strided(f, each), stream);
 *     for (int t = 0; t < steps; t++) {
 *         step<<<..., stream>>>(f, g, view);   // loads what has arrived, and stores what is to be sent
 *         slv_fused_advance(plan, stream);
 *         swap(f, g);
 *     }
 *     slv_fused_end(plan, slv_strided(f, each), stream);
 *
 * This header has the host's calls, and fused_kernel.h has the kernel's. It is the same plan as a plain
 * exchange uses, over the same transports, and it gives the same bits. Ranks need not agree on which form
 * they use: the begin and each advance count as one exchange.
 *
 * Between the begin or an advance and the next advance, your kernels must store every element that this rank
 * sends, once, and may load any that it receives. They must be ordered between the two calls, as they are if
 * all use one stream. The `strict` backend and `SELVAGE_VERIFY` report a kernel that breaks these rules.
 *
 * Reverse plans, walls, ghosts in an array of their own, domains of many boxes and redistributions have no
 * fused form, and give SLV_ERR_UNSUPPORTED.
 */
#ifndef SELVAGE_FUSED_H
#define SELVAGE_FUSED_H

#include <selvage/fused_kernel.h>
#include <selvage/lists.h>
#include <selvage/plan.h>

SLV_BEGIN_DECLS

/** Local. Gives the view of one of a plan's groups for a kernel that works by coordinates. The group's
 * pattern must be a dense halo, or a dense lattice with SLV_PULL, on a grid of up to 3 dimensions. The view
 * is valid until the plan is destroyed. `version` is SLV_FUSED_VERSION, which slv_fused_view_of() supplies.
 */
slv_status slv_fused_get_view(slv_plan *plan, int group, int version, slv_fused_view *view);

static inline slv_status slv_fused_view_of(slv_plan *plan, int group, slv_fused_view *view)
{
    return slv_fused_get_view(plan, group, SLV_FUSED_VERSION, view);
}

/** Local. The same for a kernel that finds its elements through a table, which slv_fused_translate()
 * prepares. It serves any pattern: sparse storage, lists, meshes, and push or in-place streaming. */
slv_status slv_fused_get_list(slv_plan *plan, int group, int version, slv_fused_list *list);

static inline slv_status slv_fused_list_of(slv_plan *plan, int group, slv_fused_list *list)
{
    return slv_fused_get_list(plan, group, SLV_FUSED_VERSION, list);
}

/** Local. Turns a host table of offsets into one field, such as your table of neighbours, into the indices
 * that slv_fused_list_load_f64() and slv_fused_list_store_f64() take. An offset that this rank sends or
 * receives becomes an index of slv_fused_list::extent or more. Every other entry, negative ones too, is
 * copied as it is.
 *
 * `indices` has as many entries as `offsets`, of the same width, and may be the same array. An offset beyond
 * the field is refused, and so is a 32-bit table that could not hold the indices; the array is then left
 * alone. */
slv_status slv_fused_translate(slv_plan *plan, int group, slv_indices offsets, void *indices);

/** Enters the fused form with one ordinary pack of a one-group plan's sources, which it sends and waits for
 * as slv_fused_advance() does. The fields' destinations are not written, and are out of date until the end.
 Ranks must begin their plans in the same order. */
slv_status slv_fused_begin(slv_plan *plan, slv_fields sources, slv_stream *stream);

/** The same, with an entry of `sources` for each group. */
slv_status slv_fused_begin_groups(slv_plan *plan, const slv_fields *sources, slv_stream *stream);

/** Sends what the kernels before it on the stream have stored, and makes those after it wait for what the
 * peers' kernels have. It blocks the host where start and wait would, and can be captured where they can. If
 * several plans are fused, advance them in the same order on every rank, or else use the two calls below. */
slv_status slv_fused_advance(slv_plan *plan, slv_stream *stream);

/** The first half of an advance, which never waits for a peer. Until slv_fused_wait(), kernels may neither
 * load nor store through the plan's views; on a slow link, they can work on slv_fused_view::inner_lo to
 * `inner_hi`. */
slv_status slv_fused_send(slv_plan *plan, slv_stream *stream);

/** The second half, on the same stream. */
slv_status slv_fused_wait(slv_plan *plan);

/** Leaves the fused form with one ordinary unpack of what arrived last, and sends nothing. The fields are
 * then as a plain exchange would have left them. Until this call the plan refuses plain exchanges, and its
 * destruction. A capture must hold both the begin and the end, or neither. */
slv_status slv_fused_end(slv_plan *plan, slv_fields destinations, slv_stream *stream);

/** The same, with an entry of `destinations` for each group. */
slv_status slv_fused_end_groups(slv_plan *plan, const slv_fields *destinations, slv_stream *stream);

SLV_END_DECLS

#endif
