/** @file
 * Grids, domains and red-black blocks. grid.h, domain.h and blocks.h have the contracts.
 */
#ifndef SELVAGE_GRID_HPP
#define SELVAGE_GRID_HPP

#include <selvage/context.hpp>

#include <array>

namespace selvage {

class grid : public owner<slv_grid, slv_grid_destroy> {
  public:
    using owner::owner;

    /** Collective. */
    grid(const context &ranks, const slv_grid_spec &spec)
        : owner(detail::output_of<slv_grid *>(slv_grid_create, ranks.get(), &spec))
    {
    }

    const slv_grid_info &describe() const
    {
        return describe_with(slv_grid_describe);
    }

    /** The rank at so many places from this one along each axis, or `MPI_PROC_NULL` beyond an end. */
    int neighbour(const std::array<int, SLV_MAX_DIMS> &step) const
    {
        return detail::output_of<int>(slv_grid_neighbour, get(), step.data());
    }

    /** An interior and boundary boxes that suit a GPU: see boundary.h. */
    slv_boundary boundary(const slv_boundary_spec &spec = slv_boundary_defaults()) const
    {
        return detail::output_of<slv_boundary>(slv_grid_boundary, get(), &spec);
    }
};

class domain : public owner<slv_domain, slv_domain_destroy> {
  public:
    using owner::owner;

    /** Collective. */
    domain(const context &ranks, const slv_domain_spec &spec)
        : owner(detail::output_of<slv_domain *>(slv_domain_create, ranks.get(), &spec))
    {
    }

    const slv_domain_info &describe() const
    {
        return describe_with(slv_domain_describe);
    }

    /** This rank's boxes, in the order of the spec's list. */
    std::vector<slv_local_box> local_boxes() const
    {
        return list_with(slv_domain_local_box);
    }
};

/** Returns a rank for each box. `weights` has each box's cost, or is empty to count cells. */
inline std::vector<int> balance_boxes(int ndims, const std::vector<slv_box> &boxes, int nranks,
                                      const std::vector<double> &weights = {})
{
    if (!weights.empty() && weights.size() != boxes.size())
        throw error(SLV_ERR_ARGUMENT, "there must be a weight for each box, or none");
    std::vector<int> owners(boxes.size());
    check(slv_balance_boxes(ndims, boxes.data(), weights.empty() ? nullptr : weights.data(),
                            static_cast<int64_t>(boxes.size()), nranks, owners.data()));
    return owners;
}

class blocks : public owner<slv_blocks, slv_blocks_destroy> {
  public:
    using owner::owner;

    /** Collective. */
    blocks(const grid &tiled, const slv_blocks_spec &spec)
        : owner(detail::output_of<slv_blocks *>(slv_blocks_create, tiled.get(), &spec))
    {
    }

    const slv_blocks_info &describe() const
    {
        return describe_with(slv_blocks_describe);
    }

    const slv_site_list &sites(slv_selection selection) const
    {
        return *detail::output_of<const slv_site_list *>(slv_blocks_sites, get(), selection);
    }

    template <class T> void zero_others(slv_selection selection, T *field, const stream &on = {}) const
    {
        check(slv_blocks_zero_others(get(), selection, type_of<T>, field, on.get()));
    }
};

/** The shape of a launch over the rows of a matrix of `b` by `c` blocks: see kernel.h. */
inline slv_shape shape_for(const device &on, int b, int c, int64_t nrows)
{
    return detail::output_of<slv_shape>(slv_shape_for, on.describe().wavefront, b, c, nrows);
}

} // namespace selvage

#endif
